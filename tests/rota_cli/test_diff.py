"""`rota diff` opens with totals, and says what kind of version they make."""

import shutil

import pytest

from rota_cli.main import main
from tests.conftest import DATA
from tests.pipeline.helpers import build_release, copy_icons, rewrite, write_svg
from tests.rota_cli.audit.conftest import edited  # noqa: F401

TRAIN, TEST = "single_00000", "single_00001"


def diff(capsys, old, new):
    assert main(["diff", str(old), str(new)]) == 1
    return capsys.readouterr().out.splitlines()


def only(task_id, *changes):
    """Replace one task with a copy for each of `changes`."""
    return lambda row: [row | change for change in changes] if row["task_id"] == task_id else [row]


@pytest.mark.parametrize(
    ("change", "total", "version"),
    [
        (only(TRAIN, {}, {"task_id": "new"}), "Added: 1 (1 train, 0 test)", "minor"),
        (only(TEST), "Retired: 1 (0 train, 1 test)", "major"),
        (only(TEST, {"split": "train"}), "Moved: 1 (1 from test to train, 0 from train to test)", "major"),
        (only(TRAIN, {"split": "test"}), "Moved: 1 (0 from test to train, 1 from train to test)", "major"),
        (only(TEST, {"scramble": []}), "Changed: 1", "major"),
        (only(TEST, {"reference_length": 40}), "Changed: 1", "major"),
        (only(TEST, {"author": "Ada"}), "Changed: 1 (1 only in how they are described)", "patch"),
    ],
)
def test_each_kind_of_change_has_its_total(release_path, edited, capsys, change, total, version):  # noqa: F811
    lines = diff(capsys, release_path, edited(release_path, change).path)
    assert [line for line in lines[:4] if not line.endswith(": 0")] == [total]
    assert lines[4].startswith(f"This is a {version} version")


def test_a_task_that_moved_is_listed_first(release_path, edited, capsys):  # noqa: F811
    def change(row):
        return (
            [] if row["task_id"] == TRAIN else [row | {"split": "train"} if row["task_id"] == TEST else row]
        )

    lines = diff(capsys, release_path, edited(release_path, change).path)
    assert lines[6] == f"~ {TEST}: split (from test to train)"


def test_another_solid_or_protocol_is_a_major_version(release_path, tmp_path, capsys):
    copy = shutil.copytree(release_path, tmp_path / "copy")
    manifest = (copy / "manifest.json").read_text()
    (copy / "manifest.json").write_text(manifest.replace('"success_iou": 0.9', '"success_iou": 0.8'))
    assert diff(capsys, release_path, copy)[4] == "This is a major version: the protocol changed."
    (copy / "manifest.json").write_text(manifest)
    rewrite(copy, "meshes/part-00000.parquet", lambda row: {"vertices": row["vertices"][::-1]})
    lines = diff(capsys, release_path, copy)
    assert lines[3] == "Changed: 1" and "major" in lines[4]


def test_a_proof_alone_is_a_patch(release_path, capsys):
    lines = diff(capsys, release_path, DATA / "proved/release")
    assert lines[3] == "Changed: 12 (12 only in how they are described)" and "patch" in lines[4]


@pytest.mark.slow
def test_steps_panels_measures_and_rejects_pictures_are_compared(tmp_path, capsys):
    icons = copy_icons(tmp_path / "icons", [0])
    write_svg(icons / "sliver.svg", '<path d="M0 49H100V51H0Z"/>')
    build_release(tmp_path, icons)
    old, new = tmp_path / "release", shutil.copytree(tmp_path / "release", tmp_path / "new")
    rewrite(new, "steps/train-00000.parquet", lambda row: {"pose_error": row["pose_error"] + 1e-9})
    assert main(["diff", str(old), str(new)]) == 0
    rewrite(new, "steps/train-00000.parquet", lambda row: {"outcomes": row["outcomes"][::-1]})
    rewrite(new, "tasks/train-00000.parquet", lambda row: {"initial_panel": row["target_image"]})
    rewrite(new, "icons.parquet", lambda row: {"aspect": 9.0})
    rewrite(new, "rejects.parquet", lambda row: {"picture": None})
    task, reject = diff(capsys, old, new)[-3:-1]
    assert task.endswith(": initial_panel, aspect, steps") and reject == "~ reject icons/sliver: picture"
