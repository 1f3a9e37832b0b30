"""`rota eval --scramble-lengths`."""

import json

import numpy as np
import pytest

import rota
from rota.actions import apply_path, parse_path
from rota.episode import replay
from rota_eval import read_run
from rota_eval.runs.inspect_logs import find_inspect_logs, read_inspect_log
from tests.rota_eval.scripted import move, refusal
from tests.rota_eval.support import csv_rows, images_of

pytestmark = pytest.mark.slow


def test_every_player_meets_the_same_starts_and_each_episode_replays(run_policy, release, out, tmp_path):
    options = ("--scramble-lengths", 1, 3, "--split", "all", "--limit", 4, "--repeats", 2)
    assert run_policy("reference", *options).code == 0
    assert run_policy("blind", *options, "--seed", 7, "--out", tmp_path / "blind").code == 0
    best, blind = read_run(out).episodes, read_run(tmp_path / "blind").episodes
    assert [e.scramble for e in best] == [e.scramble for e in blind] and len({e.scramble for e in best}) > 4
    assert all(e.success and e.rotations == e.reference_length <= len(e.scramble.split()) <= 3 for e in best)
    for episode in best + blind:
        task = episode.task_as_played(release[episode.task_id])
        assert np.allclose(apply_path(parse_path(episode.scramble)).ravel(), episode.steps[0].pose_before)
        assert replay(task.solid.views, task.initial_pose, episode.actions).iou == episode.final_iou
    assert "scramble_lengths was [1, 3]" in run_policy("reference", *options[3:]).err
    assert "shortest first" in run_policy("reference", "--scramble-lengths", 3, 1).err


def test_a_run_records_whether_its_starts_are_fresh(run_policy, tmp_path):
    for name, options in (("own", []), ("fresh", ["--scramble-lengths", 2, 2])):
        assert run_policy("blind", "--limit", 1, "--out", tmp_path / name, *options).code == 0
        summary = json.loads((tmp_path / name / "summary.json").read_text())
        assert (summary["format_version"], "scramble_lengths" in summary["settings"]) == (3, bool(options))


def test_a_model_sees_the_fresh_start_and_resumes_from_it(run_model, server, first_task, out):
    server.play(move("YAW_POS", 1), refusal("no"))
    assert run_model("--scramble-lengths", 2, 2).code == 1 and run_model("--scramble-lengths", 2, 2).code == 0
    (episode,) = read_run(out).episodes
    pose = apply_path(parse_path(episode.scramble))
    assert episode.actions == [rota.action_index("YAW_POS", 1), rota.STOP]
    assert np.array_equal(images_of(server.requests[-1])[0][:, -320:], first_task.silhouette(pose))
    logged = [read_inspect_log(log).episodes[0] for log in find_inspect_logs(out / "logs")]
    assert {each.initial_iou for each in logged} == {episode.initial_iou}


def test_the_report_gives_success_against_distance_and_compares_only_like_starts(cli, run_policy, tmp_path):
    runs = {"own": [], "far": ["--scramble-lengths", 3, 4], "near": ["--scramble-lengths", 1, 1]}
    for name, options in runs.items():
        assert (
            run_policy("probe", "--split", "all", "--limit", 4, "--out", tmp_path / name, *options).code == 0
        )
    report = tmp_path / "report"
    result = cli("report", *(tmp_path / name for name in runs), "--out", report, "--pictures", 1)
    assert "probe (scrambles of 1) is not comparable with the paper: --scramble-lengths" in result.err
    points = csv_rows(report, "success_by_distance")
    assert [row["player"] for row in points] == [
        "probe (scrambles of 1)",
        "probe (scrambles of 3 to 4)",
        "probe",
    ]
    assert {row["series"] for row in points} == {"probe"} and points[0]["mean_reference_length"] == "1.0"
    assert (report / "figures/success_by_distance.png").is_file() and csv_rows(report, "comparisons") == []
    # The floor's probe is the same player, so from the same starts it must end just where the run does.
    floors = {
        row["floor_of"]: row["final_iou"]
        for row in csv_rows(report, "floor_main")
        if "probe" in row["player"]
    }
    assert all(floors[row["player"]] == row["final_iou"] for row in csv_rows(report, "main")[1:])
