"""What the report says before a reader compares: the floor, and what is not comparable with the paper."""

import json
from dataclasses import replace
from types import SimpleNamespace

import pytest

from pipeline.published import RECORD
from rota_eval.report.entries import NamedRun, make_entries
from rota_eval.report.groups import group_by_tasks
from rota_eval.report.measures import paper
from rota_eval.report.measures.floor import Floor, play_floors
from rota_eval.report.notices import all_notices
from rota_eval.report.results import main_table, make_standing, overview, power_sentence
from rota_eval.runs.evaluation import Plan, evaluate_policy
from tests.rota_eval.made_up import entry, episodes


def judged(*entries, release=None):
    """The groups and notices of these entries, without the notices that a release is missing."""
    releases = dict.fromkeys(entries, release)
    groups = group_by_tasks(releases)
    return groups, [notice for notice in all_notices(releases, groups) if "--release" not in notice]


def marks_of(table, row):
    return {table.columns[column].name: mark for (index, column), mark in table.marks.items() if index == row}


def test_the_papers_release_is_the_published_one():
    assert json.loads(RECORD.read_bytes())["digest"] == paper.RELEASE_DIGEST


@pytest.mark.parametrize("settings", [{"policy": "mine"}, {"model": "m", "protocol": "paper"}])
def test_a_run_on_the_papers_terms_stands_above_its_rows_with_no_notice(settings):
    (group,), notices = judged(entry("a", episodes(100), **settings))
    table = make_standing(group, {}).table
    assert list(table.kinds.values()) == ["measured"] + ["paper"] * 16
    assert (notices, table.marks, overview([group]).records()[0]["comparable_with_paper"]) == ([], {}, True)


def test_the_papers_rows_join_the_main_csv_only_when_every_run_is_on_its_tasks():
    whole, part = entry("a", episodes(100)), entry("b", episodes(30))
    for runs, papers in (([whole], 16), ([whole, part], 0), ([part], 0)):
        rows = main_table(runs, judged(*runs)[0]).records()
        assert [row["source"] for row in rows] == ["measured"] * len(runs) + ["paper"] * papers
        assert len({row["task_set"] for row in rows}) == len(runs)


@pytest.mark.parametrize(
    ("tasks", "settings", "reason"),
    [
        (100, {"split": "train"}, "train split"),
        (30, {}, "only 30 of the 100"),
        (100, {"digest": "f" * 64}, "(ffffffffffff) is not the published"),
        (100, {"split": "all"}, "cannot be checked"),
    ],
)
def test_a_run_on_other_tasks_never_shares_a_table_with_the_paper(tasks, settings, reason):
    (group,), (notice,) = judged(entry("a", episodes(tasks), **settings))
    assert notice.startswith("a is not comparable with the paper") and reason in notice
    assert list(make_standing(group, {}).table.kinds.values()) == ["measured"]
    assert overview([group]).records()[0]["comparable_with_paper"] is False


def test_the_release_decides_the_split_whatever_the_run_says():
    release = {
        e.task_id: SimpleNamespace(split="train" if e.task_id == "t007" else "test") for e in episodes(100)
    }
    (group,), _ = judged(entry("a", episodes(100)), release=release)
    assert group.title == "100 test and train tasks of the published release" and group.unlike_paper


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"model": "m"}, "--protocol paper"),
        ({"feedback": "iou"}, "no feedback"),
        ({"history": 2}, "history"),
        (
            {"model": "m", "protocol": "paper", "prompt": "Mine.", "temperature": 1},
            "by --prompt and --temperature",
        ),
    ],
)
def test_other_conditions_on_the_papers_tasks_are_flagged_in_the_row(settings, reason):
    (group,), (notice,) = judged(entry("a", episodes(100), **settings))
    assert reason in notice
    assert marks_of(make_standing(group, {}).table, 0) == {"player": "not comparable with the paper"}


def test_unplayed_episodes_and_the_protocol_head_the_report():
    ends = ["invalid_reply"] * 12 + ["error"] * 3 + ["stop"] * 85
    played = [replace(episode, end_reason=end) for episode, end in zip(episodes(100), ends, strict=True)]
    notes = {"max_tokens_raised": [{"from": 8, "to": 16, "episodes_scored": 2}], "adapted": ["No JSON mode."]}
    groups, notices = judged(entry("a", played, notes=notes, model="m", protocol="paper"))
    assert overview(groups).rows == [["a", 12, 3, "paper", False, 97, 100]]
    expected = ("12 (12.0%) ended as invalid_reply", "from 8 to 16", "No JSON mode.", "only 97 of the 100")
    assert all(words in notice for words, notice in zip(expected, notices, strict=True))


def test_differences_between_runs_are_named():
    longer = [replace(episode, reference_length=2) for episode in episodes(3)]
    first, second = entry("a", episodes(100), model="m"), entry("b", longer, model="m", protocol="paper")
    groups, notices = judged(second, first)
    assert [group.entries for group in groups] == [[first], [second]]
    expected = ("different tasks", "different protocols", "reference lengths for 3")
    assert all(words in notice for words, notice in zip(expected, notices[-3:], strict=True))
    labels = [e.label for e in make_entries([first.run, replace(second.run, player="a")])]
    assert labels == ["a (default protocol)", "a (paper protocol)"]


def test_scores_no_better_than_blind_are_marked_for_runs_and_for_the_paper():
    solves = {"blind": 10, "probe": 30, "reference": 120}
    floor = Floor(*(entry(name, episodes(120, solved)) for name, solved in solves.items()))
    runs = [entry(f"solves {solved}", episodes(100, solved)) for solved in (0, 12, 60)]
    standing = make_standing(judged(*runs)[0][0], {paper.RELEASE_DIGEST: floor})
    table = standing.table
    assert table.rows[3][0] == "blind" and table.rows[3][1].value == 10  # on these 100 tasks, not its 120
    assert [marks_of(table, row).get("success_pct") for row in range(3)] == [
        "worse than blind",
        "≈ blind",
        None,
    ]
    assert not {"angle_loss_deg", "rotations"} & set(marks_of(table, 0))
    by_method = {row[0]: marks_of(table, index).get("success_pct") for index, row in enumerate(table.rows)}
    assert [by_method[f"GPT-{name}"] for name in ("5.6-Sol", "6-Astra", "5.6-Terra")] == [
        None,
        "≈ blind",
        "worse than blind",
    ]
    assert standing.floor_sentences[0].startswith(
        "solves 0 is no better than blind in places: it is worse on su"
    )


@pytest.mark.slow
def test_the_floor_is_what_rota_eval_plays_on_the_same_tasks(release, tmp_path):
    plan = Plan(release, "all", limit=2, repeats=2)
    runs = [evaluate_policy(name, plan, tmp_path / name) for name in ("blind", "probe")]
    releases = {NamedRun("a", runs[0]): release}
    floor = play_floors(releases)[release.digest]
    for player, run in zip(floor.entries, runs, strict=True):
        floors, stored = (
            [(e.episode_id, e.actions, e.final_iou) for e in it.episodes] for it in (player.run, run)
        )
        assert floors == stored
    assert play_floors(releases, 0) == play_floors(dict.fromkeys(releases)) == {}


def test_the_power_of_a_number_of_tasks_is_said_in_words():
    assert "15 points over a player at 10%" in power_sentence(100)
    assert power_sentence(1) == "No difference in success can be detected reliably on 1 task."
