import json
import pickle
import shutil

import numpy as np
import pytest

import rota
from rota.release.solid_store import SolidStore


@pytest.fixture
def copy(release_path, tmp_path):
    return shutil.copytree(release_path, tmp_path / "release")


def edit_manifest(folder, **changes):
    path = folder / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_format_1_opens_whole(release):
    assert release.manifest["format_version"] == 1
    assert list(release) == [f"single_{number:05}" for number in range(12)]
    assert release.task_ids("test") == ["single_00001", "single_00006"]
    task = release["single_00001"]
    assert (task.icon, task.author, task.license) == ("delapouite/chestnut-leaf", "Delapouite", "CC-BY-3.0")
    assert rota.format_path(task.scramble[:2]) == "ROLL_POS:30 PITCH_POS:30"
    for task in release.values():
        assert task.vertices.shape[1] == task.faces.shape[1] == 3
        assert np.array_equal(task.symmetries[0], np.eye(3))
        assert task.iou(task.initial_pose) == task.initial_iou
        assert release.icon_png(task.task_id).startswith(b"\x89PNG")


def test_it_is_a_mapping_whose_tasks_pickle(release):
    assert "single_00003" in release
    assert release.get("nope") is None
    task = pickle.loads(pickle.dumps(release["single_00003"]))
    assert task.iou(task.initial_pose) == task.initial_iou


def test_only_the_meshes_in_use_are_read(release_path, monkeypatch):
    read, original = [], SolidStore._read_row
    monkeypatch.setattr(
        SolidStore, "_read_row", lambda self, *asked: read.append(asked) or original(self, *asked)
    )
    tasks = list(rota.load(release_path).values())
    assert not read
    tasks[4].silhouette(np.eye(3)), tasks[4].shaded(np.eye(3))
    assert [solid_id for solid_id, _ in read] == [tasks[4].solid_id]


def test_pose_error_is_the_angle_to_the_nearest_symmetry(release):
    plain = next(task for task in release.values() if len(task.symmetries) == 1)
    symmetric = next(task for task in release.values() if len(task.symmetries) > 1)
    turn = rota.actions.apply_path(rota.parse_path("YAW_POS:10 YAW_POS:30"))
    assert plain.pose_error(turn) == pytest.approx(40)
    assert symmetric.pose_error(turn @ symmetric.symmetries) == pytest.approx(40)


def test_a_missing_release_says_how_to_build_one(tmp_path):
    for folder in (tmp_path, tmp_path / "absent"):
        with pytest.raises(rota.ReleaseError, match=r"no release at .*rota build"):
            rota.load(folder)


def test_a_newer_format_says_to_upgrade(copy):
    edit_manifest(copy, format_version=99)
    with pytest.raises(rota.ReleaseError, match=r"format 99.*Upgrade"):
        rota.load(copy)


def test_a_manifest_cannot_point_outside_its_folder(copy):
    edit_manifest(copy, files={"tasks/../../secret.parquet": ""})
    with pytest.raises(rota.ReleaseError, match="no file of a release"):
        rota.load(copy)


def flip_bytes(data):
    return bytes(byte ^ (index % 97 == 50) for index, byte in enumerate(data[:-30000])) + data[-30000:]


@pytest.mark.parametrize("name", ["manifest.json", "tasks/train-00000.parquet", "meshes/part-00000.parquet"])
@pytest.mark.parametrize(
    "damage", [lambda data: data[: len(data) // 2], lambda data: b"", lambda data: b"[]"]
)
def test_a_cut_file_is_named(copy, name, damage):
    (copy / name).write_bytes(damage((copy / name).read_bytes()))
    with pytest.raises(rota.ReleaseError, match=rf"{name} is damaged.*rota build"):
        [task.vertices for task in rota.load(copy).values()]


def test_flipped_bits_are_never_read_as_a_mesh(copy):
    path = copy / "meshes/part-00000.parquet"
    path.write_bytes(flip_bytes(path.read_bytes()))
    with pytest.raises(rota.ReleaseError, match="is damaged"):
        rota.load(copy)["single_00000"].silhouette(np.eye(3))


def test_a_release_rebuilt_under_a_reader_is_not_mixed_with_the_old(copy):
    release = rota.load(copy)
    edit_manifest(copy, files=release.manifest["files"] | {"meshes/part-00000.parquet": "other"})
    with pytest.raises(rota.ReleaseError, match="Load it again"):
        release["single_00000"].silhouette(np.eye(3))
