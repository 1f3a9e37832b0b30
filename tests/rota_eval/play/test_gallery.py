import shutil

import numpy as np
import pytest

from rota.render.images import from_png
from rota_cli.main import main
from rota_eval.play import routing
from rota_eval.runs.store import read_run
from tests.rota_eval.play.support import serving


@pytest.fixture(scope="module")
def visitor(release_path):
    with serving(release_path) as browser:
        yield browser()


@pytest.mark.slow
def test_filters_find_what_a_scan_of_the_release_finds(visitor, release):
    def found(**filters):
        return [row["task_id"] for row in visitor.get("/api/tasks", params=filters).json()["items"]]

    def having(**fields):
        return [t.task_id for t in release.values() if all(getattr(t, k) == v for k, v in fields.items())]

    assert found(name="", split="") == list(release)
    assert found(name="no such icon") == []
    for task in release.values():
        assert found(name=task.icon.upper().replace("/", " ")) == found(name=task.task_id) == [task.task_id]
        assert found(family=task.family) == having(family=task.family)
        assert found(split=task.split, length=task.reference_length) == having(
            split=task.split, reference_length=task.reference_length
        )


def test_pages_hold_every_task_once(visitor, release, monkeypatch):
    monkeypatch.setattr(routing, "PAGE_SIZE", 5)
    pages = [visitor.get("/api/tasks", params={"page": page}).json() for page in (1, 2, 99)]
    assert [row["task_id"] for page in pages for row in page["items"]] == list(release)


def test_a_tasks_pictures_are_rasters_and_its_path_succeeds(visitor, release):
    task = release[next(iter(release))]
    address = f"/api/tasks/{task.task_id}"
    icon, front = visitor.get(f"{address}/icon.png"), visitor.get(f"{address}/front.png")
    assert icon.headers["content-type"] == "image/png" and icon.content.startswith(b"\x89PNG")
    assert np.array_equal(from_png(front.content), task.silhouette(np.eye(3)))
    reference = visitor.get(address).json()["reference"]
    assert (reference["end_reason"], reference["frames"][-1]["iou"]) == ("success", task.reference_iou)


def test_a_runs_address_opens_that_run_or_none_whatever_is_replayed(release_path, tmp_path):
    stored = release_path.parents[1]
    first = shutil.copytree(stored / "study1", tmp_path / "a" / "0")
    second = shutil.copytree(stored / "format1" / "run", tmp_path / "b" / "0")
    with serving(release_path, replay=[first, second]) as browser:
        runs = browser().get("/api/runs").json()["runs"]
    with serving(release_path, replay=[second]) as browser:
        assert browser().get(f"/api/runs/{runs[0]['id']}").status_code == 404
        assert browser().get(f"/api/runs/{runs[1]['id']}").json()["id"] == runs[1]["id"] != runs[0]["id"]


@pytest.mark.slow
def test_a_run_with_fresh_scrambles_replays_from_its_own_starts(release_path, out):
    flags = ["--policy", "iou-greedy", "--scramble-lengths", "1", "2"]
    assert main(["eval", *flags, "--release", str(release_path), "--out", str(out)]) == 0
    with serving(release_path, replay=[out]) as browser:
        (run,) = browser().get("/api/runs").json()["runs"]
        for episode in read_run(out).episodes:
            shown = (
                browser()
                .get(f"/api/runs/{run['id']}/episode", params={"episode_id": episode.episode_id})
                .json()
            )
            assert shown["played"]["frames"][-1]["iou"] == episode.final_iou
            assert shown["reference"]["frames"][0] == shown["played"]["frames"][0]
            assert shown["reference"]["end_reason"] == "success"


@pytest.mark.parametrize("path", ["/api/tasks/none", "/api/tasks/none/icon.png", "/api/runs/0", "/api/study"])
def test_what_is_not_there_is_not_found(visitor, path):
    assert visitor.get(path).status_code == 404
