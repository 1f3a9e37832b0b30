"""The rules of a hosted benchmark, over its HTTP interface."""

import base64
import shutil
import stat
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed
from types import SimpleNamespace

import duckdb
import pytest

from rota import RotaError
from rota.actions import STOP
from rota_eval import read_run
from rota_eval.game import Game
from rota_eval.hosting import entrant as rules
from rota_eval.hosting import gate
from rota_eval.hosting.games import UNFINISHED
from rota_eval.hosting.limits import MOST_BYTES
from rota_eval.turns import Visibility
from tests.rota_eval.hosting.support import hosting, task_of, tokens_in
from tests.rota_eval.support import snapshot


@pytest.mark.parametrize("header", [None, "Bearer ", f"Bearer rota_{'0' * 40}", "Basic {token}", "{token}"])
def test_without_a_valid_token_only_the_leaderboard_opens(release, out, header):
    with hosting(release, out) as entrant:
        http = entrant().http
        headers = {"Authorization": header.format(token=tokens_in(out)["north"])} if header else {}
        before = snapshot(out)
        for path in (
            "/mcp",
            *(f"/api/{it}" for it in ("entry", "start", "rotate", "stop", "close", "panel")),
        ):
            for method in ("GET", "POST"):
                assert http.request(method, path, json={}, headers=headers).status_code == 401
        assert http.get("/", headers=headers).status_code == 200
        assert http.get("/", headers={"Host": "elsewhere.example"}).status_code == 403
        assert snapshot(out) == before


def test_tokens_are_private_outlast_a_restart_and_stand_in_no_other_file(release, out):
    with hosting(release, out):
        first = tokens_in(out)
    with hosting(release, out, {"Zoë Ω": "model"}) as entrant:
        assert entrant("Zoë Ω").get("entry").json()["track"] == "model"
        assert entrant("north").get("entry").json()["track"] == "agent"
    tokens, files = tokens_in(out), snapshot(out)
    assert tokens["north"] == first["north"] != tokens["Zoë Ω"]
    assert stat.S_IMODE((out / "tokens.csv").stat().st_mode) == 0o600
    assert [name for name, data in files.items() if b"rota_" in data] == ["tokens.csv"]


@pytest.mark.parametrize("encoding, delimiter", [("utf-8-sig", ","), ("utf-16", "\t"), ("cp1252", ";")])
def test_tokens_that_a_spreadsheet_saved_hold_and_a_deleted_one_is_replaced(
    release, out, encoding, delimiter
):
    with hosting(release, out, {"José": None, "south": None}) as entrant:
        old, leaked = tokens_in(out), entrant("south").headers
    lines = [["Token", "Name", "Sent"], [old["José"], "José", "yes"]]
    (out / "tokens.csv").write_bytes("".join(delimiter.join(it) + "\r\n" for it in lines).encode(encoding))
    with hosting(release, out, {}) as entrant:
        assert tokens_in(out)["José"] == old["José"]
        assert entrant("south").get("entry").status_code == 200
        assert entrant("south").http.get("/api/entry", headers=leaked).status_code == 401


def test_each_entrant_meets_every_task_once_in_an_order_of_its_own(twelve, out):
    with hosting(twelve, out, {"north": None, "south": None}) as entrant:
        north, south = (
            [
                task_of(twelve, entrant(name).post("start", episode=n).json()["panel"]).task_id
                for n in range(1, 13)
            ]
            for name in ("north", "south")
        )
        assert entrant().post("start", episode=13).status_code == 404
    assert north != south and sorted(north) == sorted(south) == twelve.task_ids()


def test_a_panel_is_the_one_that_a_model_gets_and_none_follows_the_last_move(release, out):
    with hosting(release, out) as entrant:
        first = entrant().post("start").json()
        game = Game(task := task_of(release, first["panel"]), Visibility())
        assert base64.b64decode(first["panel"]) == game.turn().frame.png
        assert entrant().get("panel", episode=1, turn=2).status_code == 404
        last = entrant().solve(1)[1]
        assert (last["over"], last["panel"], last["outcome"]) == (True, None, None)
        assert entrant().get("panel", episode=1, turn=1).content == game.turn().frame.png
        assert entrant().get("panel", episode=1, turn=task.reference_length + 1).status_code == 404


def test_a_repeated_request_is_played_once_and_there_is_no_second_try(release, out):
    with hosting(release, out) as entrant, ThreadPoolExecutor(8) as pool:
        north = entrant()
        list(pool.map(lambda _: north.post("start", episode=1), range(8)))
        assert {it.json()["turn"] for it in pool.map(lambda _: north.move(1, 1, 3), range(8))} == {2}
        assert "is at turn 2" in north.move(1, 1, 7).json()["error"]
        assert north.move(1, 3, 7).status_code == 409
        assert north.move(1, 2, STOP).json() == north.move(1, 2, STOP).json()
        assert north.post("start", episode=1).json()["over"]
        assert "has ended" in north.move(1, 3, 7).json()["error"]
    assert [episode.actions for episode in read_run(out / "north-1").episodes] == [[3, STOP]]


@pytest.mark.parametrize(
    "body, status",
    [
        ({"direction": "STOP"}, 400),
        ({"direction": "UP"}, 400),
        ({"angle": 45}, 400),
        ({"angle": True}, 400),
        ({"turn": 0}, 400),
        ({"practise": True}, 400),
        ({"episode": 2}, 404),
        ({"entry": 2}, 409),
        ({"cot": "x" * 8001}, 400),
        ({"cot": "x" * MOST_BYTES}, 413),
    ],
)
def test_a_bad_move_is_refused_and_changes_nothing(release, out, body, status):
    with hosting(release, out) as entrant:
        entrant().post("start", episode=1)
        before = snapshot(out)
        reply = entrant().post(
            "rotate", **{"episode": 1, "turn": 1, "direction": "YAW_POS", "angle": 30} | body
        )
        assert (reply.status_code, [*reply.json()]) == (status, ["error"])
        assert snapshot(out) == before


def test_every_task_counts_and_the_score_comes_when_the_entry_is_closed(twelve, out):
    with hosting(twelve, out) as entrant:
        north = entrant()
        solved = {north.solve(n)[0].task_id for n in (2, 5, 9)}
        north.post("start", episode=1), north.move(1, 1, 3, cot="=a thought")
        assert north.get("entry").json()["scores"] == []
        assert "9 of its episodes" in north.post("close").json()["error"]
        score = north.post("close", give_up=True).json()
        assert (score["success_pct"], score["spl"]) == (25, 0.25)
        assert north.post("close").json() == score == north.get("entry").json()["scores"][0]
        assert north.post("start", episode=3).status_code == north.move(1, 2, 3).status_code == 409
    run = read_run(out / "north-1")
    assert {it.task_id for it in run.episodes if it.success} == solved
    assert sum(it.end_detail == UNFINISHED for it in run.episodes) == 9
    assert "=a thought" in [step.cot for it in run.episodes for step in it.steps]
    query = f"SELECT player, count(*), avg(success::int) FROM '{out}/*/episodes.parquet' GROUP BY 1"
    assert duckdb.sql(query).fetchall() == [("north", 12, 0.25)]


def test_practice_is_free_on_tasks_unlike_the_test_ones_and_is_not_stored(leaky_release, out):
    with hosting(leaky_release, out) as entrant:
        before, count = snapshot(out), entrant().get("entry").json()["practice_episodes"]
        played = [entrant().solve(n, practice=True) for n in (*range(1, count + 1), 1)]
        assert {last["outcome"] for _, last in played} == {"solved"}
        assert [task.task_id for task, _ in played[:-1]] == leaky_release.training_ids()
        assert snapshot(out) == before


def test_another_entry_is_granted_once_and_a_late_repeat_does_not_touch_it(release, out):
    with hosting(release, out, {"north": "model"}) as entrant:
        first = entrant().score(1)
    for _ in range(2):
        with hosting(release, out, {"north": "trained"}, {"NORTH": 2}) as entrant:
            assert entrant().post("close", give_up=True).json() == first
            assert entrant().post("start", entry=1).status_code == 409
            standing = entrant().get("entry").json()
            assert (standing["entry"], standing["entries"], standing["closed"]) == (2, 2, False)
    assert [read_run(out / f"north-{n}").notes["track"] for n in (1, 2)] == ["model", "trained"]


def test_a_close_that_a_kill_cut_short_is_finished_at_the_restart(release, out, tmp_path):
    with hosting(release, out) as entrant:
        entrant().solve(1)
        shutil.copytree(out, killed := tmp_path / "killed")
        score = entrant().post("close", give_up=True).json()
    shutil.copy(out / "north-1/play.jsonl", killed / "north-1")
    with hosting(release, killed) as entrant:
        assert entrant().get("entry").json()["scores"] == [score]


def test_a_move_that_cannot_be_stored_is_not_played(release, out, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    with hosting(release, out) as entrant:
        entrant().post("start")
        with monkeypatch.context() as patch:
            patch.setattr("os.fsync", full)
            reply = entrant().move(1, 1, 3)
        assert reply.status_code == 503 and str(out) not in reply.text
        assert entrant().post("start").json()["turn"] == 1


def test_an_entrant_that_floods_is_refused_and_holds_no_other_up(release, out, monkeypatch):
    monkeypatch.setattr(gate, "OPEN_REQUESTS", 50)  # more than the threads that all requests would share
    go_on, standing = threading.Event(), rules.Entrant.standing

    def slow(self):
        assert self.name != "north" or go_on.wait(60)
        return standing(self)

    monkeypatch.setattr(rules.Entrant, "standing", slow)
    with hosting(release, out, {"north": None, "south": None}) as entrant, ThreadPoolExecutor(51) as pool:
        flood = [pool.submit(entrant().get, "entry") for _ in range(51)]
        refused = next(as_completed(flood, 60)).result()
        assert (refused.status_code, refused.headers["Retry-After"]) == (429, "1")
        assert entrant("south").solve(1)[1]["over"] and entrant().http.get("/").status_code == 200
        assert sum(it.done() for it in flood) == 1
        go_on.set()


def test_the_rate_is_limited_for_each_entrant_apart(release, out, monkeypatch):
    monkeypatch.setattr(gate, "time", clock := SimpleNamespace(monotonic=lambda: 0))
    monkeypatch.setattr(gate, "REQUESTS_A_SECOND", 3)
    with hosting(release, out, {"north": None, "south": None}) as entrant:
        assert [entrant().get("entry").status_code for _ in range(4)] == [200, 200, 200, 429]
        assert entrant("south").get("entry").status_code == 200
        clock.monotonic = lambda: 1
        assert entrant().get("entry").status_code == 200


def test_a_slip_of_the_organisers_is_refused_and_changes_nothing(release, twelve, out, tmp_path):
    with hosting(release, out), pytest.raises(RotaError, match="Another `rota serve`"), hosting(release, out):
        pass
    before = snapshot(out)
    for cause, slip in {
        "other test tasks": hosting(twelve, out, {"south": None}),
        "is no entrant": hosting(release, out, {"south": None}, {"nroth": 2}),
        "no folder of": hosting(release, out / "north-1"),
        "Nobody could play": hosting(release, tmp_path / "new", {}),
    }.items():
        with pytest.raises(RotaError, match=cause), slip:
            pass
    assert snapshot(out) == before and not (tmp_path / "new").exists()
    shutil.rmtree(out / "north-1")
    with pytest.raises(RotaError, match="a name with no entry"), hosting(release, out, {"south": None}):
        pass


@pytest.mark.parametrize("flags", [["=cmd"], ["a=robot"], ["a", "A"], ["a", "--entries", "a"], ["x" * 65]])
def test_bad_names_are_refused_before_anything_is_written(cli, release_path, out, flags):
    assert cli("serve", release_path, "--out", out, "--entrant", *flags).code == 2
    assert not out.exists()
