import json
import shutil
from pathlib import Path

import duckdb
import pytest

from rota import STOP
from rota_eval import Decision, RunError, read_run
from rota_eval.records import record_episode
from rota_eval.runs.metrics import summarise
from rota_eval.runs.store import find_release, open_run, write_run

FORMAT_1 = Path(__file__).parents[1] / "data/format1/run"


def stopped(task, repeat=0, **words):
    return record_episode(task, [Decision(0, **words), Decision(STOP)], player="p", repeat=repeat)


@pytest.fixture
def run(release, first_task, out):
    return write_run(
        open_run(out, release, "p", {"a": 1}), [stopped(first_task, cot="naïve \ud800", seconds=2)]
    )


def test_a_run_reads_back_and_duckdb_reads_it_too(run, out):
    assert read_run(out) == run
    query = f"from '{out}/steps.parquet' join '{out}/episodes.parquet' using (episode_id)"
    assert duckdb.sql(f"select action, angle, cot {query} order by step").fetchall() == [
        ("PITCH_POS", 30, "naïve ?"),
        ("STOP", 0, None),
    ]


def test_the_tables_of_two_runs_join_without_mixing(run, release, first_task, out, tmp_path):
    other = write_run(open_run(tmp_path / "other", release, "p", {"a": 1}), [stopped(first_task)])
    steps, episodes = (
        f"read_parquet({[f'{folder}/{name}.parquet' for folder in (out, other.path)]}) as {name}"
        for name in ("steps", "episodes")
    )
    keys = "run_id, player, release_digest"
    query = f"select {keys}, count(*) from {steps} join {episodes} using ({keys}, episode_id) group by all"
    assert set(duckdb.sql(query).fetchall()) == {(one.run_id, "p", release.digest, 2) for one in (run, other)}
    assert write_run(open_run(out, release, "p", {"a": 1})).run_id == run.run_id != other.run_id


@pytest.mark.parametrize("name", ["format1/run", "proved/run", "begun/run", "study1"])
def test_a_run_stored_without_an_id_gains_one_and_loses_nothing(name, tmp_path):
    folder = shutil.copytree(FORMAT_1.parents[1] / name, tmp_path / "run")
    earlier = read_run(folder)
    write_run(read_run(folder))
    assert read_run(folder) == earlier
    assert read_run(folder).run_id == earlier.run_id != ""


def test_the_manual_and_the_files_describe_every_column(run, out):
    manual = (Path(__file__).parents[2] / "docs/reference/columns.md").read_text(encoding="utf-8")
    for path in out.glob("*.parquet"):
        notes = dict(
            duckdb.sql(f"select decode(key), decode(value) from parquet_kv_metadata('{path}')").fetchall()
        )
        for name in duckdb.sql(f"from '{path}'").columns:
            assert notes[f"description.{name}"] in manual


def test_an_episode_must_have_ended(first_task):
    with pytest.raises(ValueError, match="has not ended"):
        record_episode(first_task, [Decision(3)], player="p")


@pytest.mark.parametrize("renames", range(5))
def test_a_write_that_dies_at_any_point_leaves_a_whole_run(run, first_task, out, monkeypatch, renames):
    def die_after(count, episodes):
        allowed, rename = iter(range(count)), Path.replace
        with monkeypatch.context() as patch, pytest.raises(StopIteration):
            patch.setattr(Path, "replace", lambda path, target: (next(allowed), rename(path, target)))
            write_run(run, [stopped(first_task, repeat) for repeat in range(episodes)])

    die_after(renames, 2)
    expected = 2 if renames >= 3 else 1
    assert len(read_run(out).episodes) == expected
    die_after(2, 3)
    assert len(read_run(out).episodes) == expected
    assert write_run(run) == read_run(out)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("summary.json", None, "no run at"),
        ("summary.json", "{", "summary.json is damaged"),
        ("summary.json", "[]", "not a run"),
        ("summary.json", '{"format_version": 1}', "has no `player`"),
        ("summary.json", '{"format_version": 4}', "newer"),
        ("steps.parquet", None, "steps.parquet is damaged: the file is missing"),
        ("episodes.parquet", "PAR1", "episodes.parquet is damaged"),
    ],
)
def test_damage_is_named(run, out, name, content, message):
    (out / name).unlink() if content is None else (out / name).write_text(content)
    with pytest.raises(RunError, match=message):
        read_run(out)


def test_a_run_finds_its_release_by_digest(run, release, out, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert find_release(run).digest == release.digest
    moved = read_run(shutil.copytree(out, tmp_path / "a/b/c/run"))
    assert find_release(moved, [release]) is release


@pytest.mark.slow
def test_a_run_of_format_1_opens_replays_and_reports(cli, release, tmp_path):
    run = read_run(FORMAT_1)
    summary = json.loads((FORMAT_1 / "summary.json").read_text())
    assert {episode.end_reason for episode in run.episodes} >= {"success", "stop", "invalid_reply", "error"}
    metrics = {name: value for name, value in summarise(run.episodes).items() if name in summary}
    assert len(metrics) == 8 and metrics == pytest.approx({name: summary[name] for name in metrics})
    for episode in run.episodes:
        decisions = [Decision(action) for action in episode.actions]
        again = record_episode(release[episode.task_id], decisions, player="p", early_end="error")
        assert (again.success, again.final_iou) == (episode.success, episode.final_iou)
    result = cli("report", FORMAT_1, "--out", tmp_path / "report")
    page = (tmp_path / "report/index.html").read_text()
    assert result.code == 0
    assert page.count("data:image/webp") == len(run.episodes)
    assert all(step.cot in page for episode in run.episodes for step in episode.steps)
