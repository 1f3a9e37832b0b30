import json

import numpy as np
import pytest

import rota
from rota.episode import replay
from rota_eval.replies import parse_reply
from tests.evaluation.support import images_of, snapshot, text_of


@pytest.fixture
def export(cli, release_path, out):
    return lambda *options: cli("export", "--release", release_path, "--out", out, *options)


@pytest.fixture
def load(out, tmp_path, monkeypatch):
    import datasets

    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    return lambda: datasets.load_dataset(str(out), cache_dir=str(tmp_path / "cache"))


def answer(row):
    return row["messages"][2]["content"][0]["text"]


def test_datasets_opens_the_train_split_with_its_images(export, load, release):
    assert export().code == 0
    splits = load()
    assert list(splits) == ["train"]
    paths = {}
    for row in splits["train"]:
        assert [message["role"] for message in row["messages"]] == ["system", "user", "assistant"]
        slots = [part for part in row["messages"][1]["content"] if part["type"] == "image"]
        assert [image.size for image in row["images"]] == [(972, 320)] * len(slots) and len(slots) == row[
            "step"
        ]
        assert json.loads(answer(row))["cot"] == "" and row["author"]
        paths.setdefault(row["task_id"], []).append(parse_reply(answer(row)).action)
    assert paths == {task_id: list(release[task_id].reference_path) for task_id in release.task_ids("train")}


def test_a_row_is_the_request_that_evaluation_sends(export, load, run_model, server, tmp_path):
    switches = ["--split", "test", "--limit", 1, "--history", 2, "--no-shaded"]
    export(*switches, "--cot", "template")
    rows = list(load()["test"])
    server.play(*map(answer, rows))
    run_model(*switches, "--out", tmp_path / "played")
    assert json.loads(answer(rows[0]))["cot"].startswith("Rotate by ")
    for row, request in zip(rows, server.requests, strict=True):
        assert text_of({"messages": row["messages"][:2]}) == text_of(request)
        assert np.array_equal([np.asarray(image) for image in row["images"]], images_of(request))


def test_wrong_moves_are_recovered_from_and_never_taught(export, load, release):
    export("--mistakes", 0.5, "--limit", 3, "--repeats", 2)
    episodes = {}
    for row in load()["train"].remove_columns("images"):
        episodes.setdefault((row["task_id"], row["repeat"]), []).append(row)
    assert len(episodes) == 6 and any(row["recovery"] for rows in episodes.values() for row in rows)
    for (task_id, _), rows in episodes.items():
        task, lines = release[task_id], text_of(rows[-1]).splitlines()
        moves = [line.partition("you played ")[2].rstrip(".").replace(" ", ":") for line in lines]
        path = [*rota.parse_path(" ".join(moves)), parse_reply(answer(rows[-1])).action]
        played = replay(task.solid.views, task.initial_pose, path)
        assert played.success and played.actions == path
        wrong = set(range(1, len(path) + 1)) - {row["step"] for row in rows}
        assert wrong == {row["step"] - 1 for row in rows if row["recovery"]}
        for step in wrong:
            before, after = (replay(task.solid.views, task.initial_pose, path[:n]) for n in (step - 1, step))
            assert task.pose_error(after.pose) > task.pose_error(before.pose)


def test_an_export_replaces_only_an_export(export, out, release_path):
    export("--split", "all", "--history", "none")
    assert "test tasks" in (out / "README.md").read_text()
    (out / "data/notes.txt").write_text("mine")
    export("--limit", 1, "--mistakes", 0.3)
    first = snapshot(out)
    assert set(first) == {".rota-export", "README.md", "data/notes.txt", "data/train-00000.parquet"}
    export("--limit", 1, "--mistakes", 0.3)
    assert snapshot(out) == first
    result = export("--out", out / "data")
    assert result.code == 1 and "new or empty" in result.err and snapshot(out) == first
