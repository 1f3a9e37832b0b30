import json
import subprocess

import numpy as np
import pyarrow.parquet as pq
import pytest

import rota
from rota.actions import apply_path
from rota.episode import replay
from rota_eval import Conversation
from rota_eval.prompting.replies import parse_reply
from rota_eval.training import export as exporting
from tests.rota_eval.support import command, images_of, snapshot, text_of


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


@pytest.mark.slow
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


@pytest.mark.slow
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


@pytest.mark.slow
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


@pytest.mark.slow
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


def table(folder):
    return pq.read_table(sorted(folder.rglob("*.parquet"))).to_pylist()


@pytest.mark.slow
def test_every_format_holds_the_same_conversations(export, load, out):
    rows = {}
    for name in ("messages", "llama-factory", "prompt-completion"):
        assert export("--format", name, "--limit", 1, "--history", 2, "--cot", "template").code == 0
        rows[name] = table(out)
        assert load()["train"][-1]["images"][2].size == (972, 320)
    assert sorted(snapshot(out)) == [".rota-export", "README.md", "data/train-00000.parquet"]
    assert not (out / "train").exists()
    for row, plain, pair in zip(*rows.values(), strict=True):
        messages = row.pop("messages")
        assert (pair.pop("prompt"), pair.pop("completion")) == (messages[:2], messages[2:])
        assert plain.pop("messages") == [
            {"role": m["role"], "content": "".join(part["text"] or "<image>" for part in m["content"])}
            for m in messages
        ]
        assert row == plain == pair


@pytest.mark.slow
def test_llama_factorys_entries_keep_the_splits_apart(export, out, release):
    assert "rota_train" in export("--format", "llama-factory", "--split", "all", "--history", "none").out
    entries = json.loads((out / "dataset_info.json").read_text())
    assert list(entries) == ["rota_train", "rota_test"]
    for name, entry in entries.items():
        rows = pq.read_table(list((out / entry["file_name"]).iterdir())).to_pylist()
        assert {row["task_id"] for row in rows} == set(release.task_ids(name.removeprefix("rota_")))
        tags, messages = entry["tags"], rows[0][entry["columns"]["messages"]]
        roles = [tags[f"{role}_tag"] for role in ("system", "user", "assistant")]
        assert [message[tags["role_tag"]] for message in messages] == roles
        assert messages[1][tags["content_tag"]].count("<image>") == len(rows[0][entry["columns"]["images"]])


@pytest.mark.slow
def test_fresh_scrambles_give_new_episodes_that_succeed(export, out, release):
    assert export("--scramble-lengths", 2, 4, "--limit", 2, "--repeats", 3).code == 0
    episodes = {}
    for row in table(out):
        episodes.setdefault((row["task_id"], row["repeat"], row["scramble"]), []).append(row)
    assert len({(task_id, scramble) for task_id, _, scramble in episodes}) == 6
    for (task_id, _, text), rows in episodes.items():
        scramble = rota.parse_path(text)
        assert 2 <= len(scramble) <= 4 and len(rows) <= len(scramble)
        conversation = Conversation(release[task_id], pose=apply_path(scramble))
        for row in rows:
            shown = [rota.render.images.from_png(image["bytes"]) for image in row["images"]]
            assert np.array_equal(shown, conversation.images)
            conversation.step(answer(row))
        assert conversation.end_reason == "success"


@pytest.mark.slow
def test_a_larger_export_starts_with_the_same_episodes_and_another_seed_does_not(export, out):
    def rows(*options):
        assert export("--scramble-lengths", 2, 3, "--mistakes", 0.5, "--limit", 1, *options).code == 0
        return table(out)

    first = rows()
    assert [row for row in rows("--limit", 2, "--repeats", 2) if row["repeat"] == 0][: len(first)] == first
    assert rows("--seed", 1)[0]["scramble"] != first[0]["scramble"]


@pytest.mark.slow
def test_episodes_with_no_usable_scramble_are_counted_and_an_empty_export_is_refused(
    export, out, release, monkeypatch
):
    rescramble, round_one = exporting.rescramble, release.task_ids("train")[0]
    monkeypatch.setattr(
        exporting,
        "rescramble",
        lambda task, *rest: None if task.task_id == round_one else rescramble(task, *rest),
    )
    assert "1 of 2 episodes were left out" in export("--scramble-lengths", 1, 1, "--limit", 2).err
    before = snapshot(out)
    result = export("--scramble-lengths", 1, 1, "--limit", 1)
    assert result.code == 1 and "No fresh scramble" in result.err and snapshot(out) == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--repeats", 2], "the same rows again"),
        (["--scramble-lengths", 4, 2], "the shortest first"),
        (["--scramble-lengths", 0, 2], "at least 1"),
        (["--format", "alpaca"], "llama-factory"),
    ],
)
def test_bad_options_write_nothing(export, out, options, message):
    result = export(*options)
    assert result.code and message in result.err and not out.exists()


@pytest.mark.slow
def test_a_second_export_cannot_publish_or_remove_the_files_of_one_that_is_running(
    export, out, release, release_path
):
    pause = "import rota_eval.training.export as e; card = e._card; "
    pause += "e._card = lambda *a: input('paused\\n') + card(*a)"
    arguments = command("export", "--release", release_path, "--out", out, "--limit", 2, before=pause)
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as first:
        assert first.stdout.readline() == "paused\n"
        second = export("--limit", 1)
        first.communicate("\n")
    assert (first.returncode, second.code) == (0, 1) and "Another `rota export`" in second.err
    assert {row["task_id"] for row in table(out)} == set(release.task_ids("train")[:2])
