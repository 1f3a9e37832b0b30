"""Each query of the manual, run by DuckDB alone and compared with a figure that is got another way."""

import json
import os
import re
import shutil
import subprocess
import sys
import threading
from collections import Counter
from contextlib import chdir
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import mean

import duckdb
import gymnasium
import numpy as np
import pytest

import rota
from rota.actions import ROTATIONS, action_parts, apply_path
from rota.render.images import from_png, panel
from rota_cli.main import main
from rota_eval import read_run
from tests.conftest import DATA
from tests.pipeline.helpers import build_release, write_svg
from tests.pipeline.versions.building import ANY_SEED, build, quick_recipe, shapes_in, stars

pytestmark = pytest.mark.slow

PAGE = (Path(__file__).parents[1] / "docs/guides/queries.md").read_text(encoding="utf-8")
QUERIES = dict(re.findall(r"^## ([^\n]*).*?```sql\n(.*?)```", PAGE, re.DOTALL | re.MULTILINE))

# The extension is built for one version of DuckDB, so this may run in another Python than the tests do.
OVER_HTTP = """
import duckdb, importlib.util, json, pathlib, sys
duckdb.sql("SET autoinstall_known_extensions = false")
package = importlib.util.find_spec("duckdb_extension_httpfs")
files = pathlib.Path(package.origin).parent.rglob("*.duckdb_extension") if package else iter(["httpfs"])
duckdb.load_extension(str(next(files)))
print(json.dumps(duckdb.sql(sys.argv[1]).fetchall()))
"""


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """The 12 tasks of the `release` fixture built anew, and two runs. That fixture is of format 1."""
    folder = tmp_path_factory.mktemp("queries")
    build_release(folder, limit=12, out="build/release")
    with chdir(folder):
        for policy in ("iou-greedy", "random"):
            assert main(["eval", "--policy", policy, "--repeats", "2", "--out", f"build/runs/{policy}"]) == 0
    return folder


@pytest.fixture(scope="module")
def tasks(clone):
    return rota.load(clone / "build/release")


@pytest.fixture(scope="module")
def runs(clone):
    return [read_run(clone / "build/runs" / name) for name in ("iou-greedy", "random")]


def ask(folder, heading):
    with chdir(folder), duckdb.connect() as database:
        return database.execute(QUERIES[heading]).fetchall()


def close_to(rows):
    assert rows
    return [pytest.approx(row, abs=1e-5) for row in rows]


def states_of(task):
    return [apply_path(task.reference_path[:n], task.initial_pose) for n in range(task.reference_length + 1)]


def ends_far(task):
    return task.pose_error(states_of(task)[-1]) > 30


def test_every_query_has_a_test():
    assert len(QUERIES) == PAGE.count("```sql")
    assert [heading for heading in QUERIES if f'"{heading}"' not in Path(__file__).read_text()] == []


def test_meanings(clone):
    meanings = dict(ask(clone, "What the columns mean"))
    assert list(meanings) == duckdb.sql(f"FROM '{clone}/build/release/steps/*.parquet'").columns
    assert meanings["pose_error"] == "Degrees to the nearest symmetry."


def test_difficulty(clone, release):
    expected = []
    for split in ("test", "train"):
        some = [release[task_id] for task_id in release.task_ids(split)]
        means = mean(t.reference_length for t in some), mean(t.initial_iou for t in some)
        expected.append(
            (split, len(some), *means, sum(len(t.symmetries) > 1 for t in some), sum(map(ends_far, some)))
        )
    assert ask(clone, "Difficulty by split") == close_to(expected)


def test_iou_along_a_path(clone, tasks):
    task = tasks["single_00001"]
    moves = [*map(action_parts, task.reference_path), (None, None)]
    expected = [
        (n, task.iou(pose), task.pose_error(pose), *moves[n]) for n, pose in enumerate(states_of(task))
    ]
    assert ask(clone, "IoU along a path") == close_to(expected)


def test_wrong_greedy_moves(clone, tasks):
    expected = []
    for task in tasks.values():
        for step, pose in enumerate([] if ends_far(task) else states_of(task)[:-1]):
            greedy = int(task.iou(ROTATIONS @ pose).argmax())
            if (lost := task.pose_error(ROTATIONS[greedy] @ pose) - task.pose_error(pose)) > 0.001:
                expected.append((task.task_id, step, *action_parts(greedy), lost))
    assert ask(clone, "Where the greedy move is the wrong one") == close_to(expected)


def test_a_looser_filter_admits_what_the_query_says(tmp_path):
    for height in (60, 30, 20):
        write_svg(tmp_path / f"icons/bar{height}.svg", f'<path d="M5 5h90v{height}H25z"/>')
    write_svg(tmp_path / "icons/two.svg", '<path d="M0 0h40v30H0zM60 0h30v30H60z"/>')
    build_release(tmp_path, tmp_path / "icons", out="build/mine")
    build_release(tmp_path, tmp_path / "icons", out="looser", filter={"max_aspect": 3.5})
    before, after = (
        {task.icon for task in rota.load(tmp_path / name).values()} for name in ("build/mine", "looser")
    )
    assert (
        {row[1] for row in ask(tmp_path, "What a looser filter would admit")} == after - before == {"bar30"}
    )


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    """Three versions. The second changes only the train split, and the third retires a test task."""
    with chdir(folder := tmp_path_factory.mktemp("history")):
        write_svg(Path("icons/bar.svg"), '<path d="M5 5h90v20H25z"/>')
        build("v1", stars("icons", range(4)), test_size=2, config=quick_recipe(ANY_SEED))
        (train, _), (test, _) = (shapes_in("v1", split) for split in ("train", "test"))
        build("v2", stars("more", [10]), extend="v1", exclude=[f"star-{train}"])
        Path("more/broken.svg").write_text("<svg")
        build("v3", stars("more", [20]), extend="v2", exclude=[f"s*-{test}"])
    return folder


def test_versions_of_tasks(history):
    v1, v2, v3 = (rota.load(history / name) for name in ("v1", "v2", "v3"))
    expected = [(3 - (name in v2) - (name in v1), name, task.split) for name, task in v3.items()]
    assert ask(history, "Which version added a task") == sorted(expected)
    assert {row[0] for row in expected} == {1, 2, 3}


def test_retired_tasks(history, tmp_path):
    v1, v2, v3 = (rota.load(history / name) for name in ("v1", "v2", "v3"))
    (first,), (second,) = set(v1) - set(v2), set(v2) - set(v3)
    expected = [(2, v1[first].icon, first, "train"), (3, v1[second].icon.replace("tar", "*"), second, "test")]
    heading = "What was retired, when and why"
    assert ask(history, heading) == expected
    shutil.copytree(v1.path, tmp_path / "v3")
    assert ask(tmp_path, heading) == []


def test_rejects_of_every_version(history):
    reasons = [row["reason"] for row in rota.load(history / "v3").rejects()]
    assert ask(history, "The rejects of every version") == [(1, reasons[0], 1), (3, reasons[1], 1)]


def test_leaderboard(history):
    before = datetime.now(UTC).replace(tzinfo=None, microsecond=0)
    shutil.copytree(DATA / "private/run", history / "build/runs/stored")
    played = [
        ("v1", "blind", "test"),
        ("v2", "reference", "all"),
        ("v2", "random", "test"),
        ("v3", "blind", "test"),
    ]
    for number, (version, policy, split) in enumerate(played):
        places = ["--release", str(history / version), "--out", str(history / f"build/runs/{number}")]
        assert main(["eval", "--policy", policy, "--split", split, *places]) == 0
    rows = sorted(ask(history, "A leaderboard over time"), key=lambda row: row[1])
    assert [row[2:4] for row in rows] == [("blind", 2), ("reference", 2), ("random", 2), ("blind", 1)]
    assert before <= rows[0][1] and rows[-1][1] <= datetime.now(UTC).replace(tzinfo=None)
    assert rows[0][0] == rows[1][0] == rows[2][0] != rows[3][0]
    scores = [100 * mean(e.success for e in read_run(history / f"build/runs/{n}").episodes) for n in range(4)]
    assert [row[4:] for row in rows] == list(zip(scores, [scores[0], 100, 100, scores[3]], strict=True))


def test_two_runs(clone, tasks, runs):
    expected = []
    for task_id in tasks.task_ids("test"):
        played = [[episode for episode in run.episodes if episode.task_id == task_id] for run in runs]
        greedy, random = (mean(episode.final_iou for episode in some) for some in played)
        expected.append((task_id, *(mean(e.success for e in some) for some in played), greedy - random))
    assert ask(clone, "Two runs, task by task") == close_to(expected)


def test_steps_of_several_runs(clone, runs):
    assert ask(clone, "The steps of several runs") == [
        (
            run.run_id,
            run.player,
            sum(len(e.steps) for e in run.episodes),
            sum(len(e.steps) * e.success for e in run.episodes),
        )
        for run in runs
    ]


def test_a_saved_panel(clone, release_path):
    ask(clone, "A panel saved to a file")
    env = gymnasium.make("rota/Align-v0", release=release_path, split="all")
    first = panel(env.reset(options={"task_id": "single_00001"})[0])
    assert np.array_equal(from_png((clone / "panel.png").read_bytes()), first)


class RangeHandler(BaseHTTPRequestHandler):
    """Serves `server.data`, and notes how much of it each request took."""

    def do_HEAD(self):
        self.send_response(200)
        self.send_header("Content-Length", str(len(self.server.data)))
        self.end_headers()

    def do_GET(self):
        first, last = map(int, re.findall(r"\d+", self.headers["Range"]))
        self.server.sent.append(last + 1 - first)
        self.send_response(206)
        self.send_header("Content-Range", f"bytes {first}-{last}/{len(self.server.data)}")
        self.send_header("Content-Length", str(last + 1 - first))
        self.end_headers()
        self.wfile.write(self.server.data[first : last + 1])


@pytest.mark.extras
def test_over_http_the_pictures_are_not_fetched(clone, release):
    python = os.environ.get("HTTPFS_PYTHON")
    with ThreadingHTTPServer(("127.0.0.1", 0), RangeHandler) as server:
        server.data, server.sent = (clone / "build/release/tasks/train-00000.parquet").read_bytes(), []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        query = QUERIES["A release over HTTP"].replace(":8000", f":{server.server_port}")
        no_proxy = {name: value for name, value in os.environ.items() if "proxy" not in name.lower()}
        command = [python or sys.executable, "-c", OVER_HTTP, query]
        result = subprocess.run(command, env=no_proxy, capture_output=True, text=True)
        server.shutdown()
    if not python and "httpfs.duckdb_extension" in result.stderr:
        pytest.skip(
            "Run `INSTALL httpfs` in DuckDB, or set HTTPFS_PYTHON to a Python that has the extension."
        )
    assert result.returncode == 0, result.stderr
    lengths = Counter(release[task_id].reference_length for task_id in release.task_ids("train"))
    assert json.loads(result.stdout) == sorted(map(list, lengths.items()))
    assert 0 < sum(server.sent) < len(server.data) / 2
