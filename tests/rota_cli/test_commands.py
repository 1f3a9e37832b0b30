import json
import shutil

import numpy as np
import pytest
import trimesh
from PIL import Image

from pipeline import published
from rota_cli.main import COMMANDS, main
from tests.pipeline.helpers import build_release, copy_icons, rewrite, run_rota


@pytest.fixture
def copy(release_path, tmp_path):
    return shutil.copytree(release_path, tmp_path / "copy")


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help_with_an_example(command, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    assert f"  rota {command}" in capsys.readouterr().out.partition("example")[2]


@pytest.mark.slow
def test_format_1_verifies(release_path, capsys):
    assert main(["verify", str(release_path)]) == 0
    assert "all 12 reference paths replay" in capsys.readouterr().out


@pytest.mark.slow
def test_paths_replay_on_a_generic_cpu(tmp_path, release_path):
    features = " ".join(np._core._multiarray_umath.__cpu_dispatch__)
    result = run_rota(
        tmp_path,
        "verify",
        release_path,
        NUMBA_CPU_NAME="generic",
        NPY_DISABLE_CPU_FEATURES=features,
        NUMBA_CACHE_DIR=str(tmp_path),
    )
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        (lambda row: {"reference_path": row["reference_path"][:-1]}, "does not succeed"),
        (lambda row: {"reference_path": row["reference_path"] * 2}, "not its length"),
        (lambda row: {"reference_path": [{"action": "SPIN", "angle": 3}]}, "not a move"),
        (lambda row: {"reference_iou": 0.999}, "reference IoU"),
        (lambda row: {"initial_pose": np.eye(3).ravel().tolist()}, "initial pose"),
        (lambda row: {"scramble": row["scramble"][1:]}, "digest"),
        (lambda row: {"split": "train"}, "in a test file"),
        (lambda row: {"solid_id": "gone"}, "no solid gone"),
        (lambda row: {"target_image": row["initial_image"]}, "target_image"),
        (lambda row: {"reference_length": None}, "not its length"),
        (lambda row: {"front_iou": 0.97}, "front_iou is under 0.98"),
    ],
)
@pytest.mark.slow
def test_verify_finds_wrong_content(copy, capsys, change, fault):
    rewrite(copy, "tasks/test-00000.parquet", change)
    assert main(["verify", str(copy)]) == 1
    assert fault in capsys.readouterr().out


def test_verify_names_changed_missing_and_stray_files(copy, capsys):
    (copy / "tasks/test-00000.parquet").write_text("edited")
    (copy / "rejects.parquet").rename(copy / "tasks/train-00009.parquet")
    assert main(["verify", str(copy)]) == 1
    output = capsys.readouterr().out
    for fault in (
        "test-00000.parquet does not have the SHA-256",
        "rejects.parquet is missing",
        "00009.parquet is not in the manifest",
    ):
        assert fault in output


@pytest.mark.slow
def test_verify_fails_when_a_published_length_changes(tmp_path, monkeypatch, capsys):
    build_release(tmp_path, limit=2)
    assert main(["verify", "release"]) == 0
    record = json.loads(published.RECORD.read_text())
    record["reference_lengths"]["single_00001"] += 1
    (tmp_path / "record.json").write_text(json.dumps(record))
    monkeypatch.setattr(published, "RECORD", tmp_path / "record.json")
    assert main(["verify", "release"]) == 1
    assert "single_00001: the reference length" in capsys.readouterr().out


@pytest.mark.slow
def test_diff_names_tasks_and_columns(copy, release_path, capsys):
    assert main(["diff", str(release_path), str(copy)]) == 0
    rewrite(copy, "tasks/test-00000.parquet", lambda row: {"author": None, "reference_path": []})
    rewrite(copy, "tasks/train-00000.parquet", lambda row: {"task_id": "renamed"})
    rewrite(copy, "meshes/part-00000.parquet", lambda row: {"faces": row["faces"][::-1]})
    assert main(["diff", str(release_path), str(copy)]) == 1
    output = capsys.readouterr().out
    for line in (
        "~ single_00001: author, reference_path",
        "- single_00000: only in",
        "+ renamed: only in",
        " faces\n",
    ):
        assert line in output


@pytest.mark.slow
@pytest.mark.parametrize("suffix", ["glb", "stl"])
def test_show_writes_a_picture_and_an_upright_solid(release, suffix):
    task = release["single_00001"]
    assert main(["show", task.task_id, "--release", str(release.path), "--solid", f"solid.{suffix}"]) == 0
    with Image.open("build/show/single_00001.png") as picture:
        assert np.array_equal(np.asarray(picture)[70:390, 16:336, 0], task.silhouette(np.eye(3)))
    solid = trimesh.load_mesh(f"solid.{suffix}", process=False)
    ours = trimesh.Trimesh(task.vertices, task.faces, process=False)
    assert solid.volume == pytest.approx(ours.volume) != -ours.volume
    assert solid.center_mass == pytest.approx(ours.center_mass * (1, -1, 1), abs=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["verify"], "no release at build/release"),
        (["show", "nope", "--release", "copy"], "no task 'nope'"),
        (
            ["show", "single_00001", "--release", "copy", "--solid", "a.obj"],
            "a.obj: the name must end in .glb or .stl",
        ),
        (["build", "--icons", "absent"], "absent"),
        (["build", "--config", "absent.toml"], "absent.toml: cannot read"),
        (["build", "--out", "x", "--cache", "x/cache"], "inside the release folder"),
    ],
)
def test_bad_input_gets_one_clear_error(copy, capsys, arguments, message):
    assert main(arguments) == 1
    errors = capsys.readouterr().err
    assert message in errors.partition("rota: error: ")[2]
    assert "Traceback" not in errors


@pytest.mark.slow
def test_a_name_that_the_terminal_cannot_show_is_escaped(tmp_path):
    icons = copy_icons(tmp_path / "icons", [0])
    (icons / "猫.svg").touch()
    result = run_rota(tmp_path, "build", "--icons", icons, "--workers", 1, PYTHONIOENCODING="ascii")
    assert result.returncode == 0, result.stderr
    assert r"icons/\u732b: The file is empty" in result.stdout


@pytest.mark.slow
@pytest.mark.parametrize("out", ["loop", "loop/release", "file/release", "file/deeper/release", "x" * 250])
def test_an_out_that_cannot_be_written_is_refused_before_any_work(tmp_path, capsys, out):
    (tmp_path / "loop").symlink_to("loop")
    (tmp_path / "file").write_text("mine")
    assert main(["build", "--limit", "1", "--out", out]) == 1
    assert f"Cannot write the release to {out}: " in capsys.readouterr().err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["file", "loop"]


@pytest.mark.slow
def test_the_summary_has_times_with_progress_bars_off(tmp_path):
    result = run_rota(tmp_path, "build", "--limit", 2, "--workers", 1, TQDM_DISABLE="1")
    (row,) = (line.split() for line in result.stdout.splitlines() if line.startswith("outlines"))
    assert row[1:3] == ["0", "2"]
    assert float(row[3]) > 0
    assert "%|" not in result.stderr
