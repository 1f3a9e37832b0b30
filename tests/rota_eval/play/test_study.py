import base64
import json
import re
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest

from rota.actions import STOP, inverse_action
from rota.episode import replay
from rota.render.images import from_png
from rota_eval.play.routing import STATIC
from rota_eval.play.study import blocks, study
from rota_eval.runs.store import read_run
from rota_eval.runs.turnout import turnout_sentence
from tests.rota_eval.play.support import ORGANISER, serving, task_shown

pytestmark = pytest.mark.slow


@pytest.fixture
def browser(release_path, out):
    with serving(release_path, out=out, study=True) as make:
        yield make


def task_of(release, game):
    return task_shown(release, game["frames"][0]["shaded"])


def test_a_block_becomes_an_ordinary_run_without_the_practice(browser, release, out):
    ada = browser()
    game = ada.reach_block("ada")
    while game:
        assert ada.play(game, task_of(release, game).reference_path)["outcome"] == "solved"
        game = ada.begin()
    assert ada.standing()["finished"]
    run = read_run(out)
    assert [episode.task_id for episode in run.episodes] == release.task_ids("test")
    for episode in run.episodes:
        assert (episode.participant, episode.success) == ("ada", True)
        assert tuple(episode.actions) == release[episode.task_id].reference_path
        assert all(0 <= step.seconds < 60 for step in episode.steps)


def test_the_pictures_are_those_that_a_model_gets(browser, release):
    ada = browser()
    game = ada.reach_block("ada")
    task = task_of(release, game)
    shown = {"target": game["target"], **ada.play(game, [3, 21])["frames"][0]}
    for name, view in replay(task.solid.views, task.initial_pose, [3, 21]).observation().items():
        assert np.array_equal(from_png(base64.b64decode(shown[name].partition(",")[2])), view)


def test_no_response_gives_anything_away(browser, release):
    ada = browser()
    ada.join("ada")
    practice = ada.begin()
    ada.play(practice, task_of(release, practice).reference_path)
    while (game := ada.begin()) is not None:
        ada.move(game, 5, 0)
        ada.post(f"/api/games/{game['id']}/moves", step=0, direction="YAW_POS", angle=7)
        assert ada.get(f"/api/games/{game['id']}/review").status_code == 404
        ada.play(game, [STOP])
        ada.get(f"/api/games/{game['id']}")
    ada.get("/api/organiser/progress", headers=ORGANISER)
    for path in ["/", "/organiser", *(f"/static/{p.parent.name}/{p.name}" for p in STATIC.glob("*/*"))]:
        assert ada.get(path).status_code == (404 if "explore" in path else 200)

    names = {text for task in release.values() for text in (task.task_id, task.solid_id, task.icon)}
    for response in ada.responses:
        text = re.sub(r"data:image/png;base64,[\w+/=]+", "", response.text) + str(response.headers)
        assert not re.search(r"(?<![a-z])(iou|pose|reference|stagnation|threshold)(?![a-z])", text, re.I)
        assert not [name for name in names if name in text + str(response.url)]
        if response.headers["content-type"] == "application/json":
            json.loads(response.text, parse_float=pytest.fail)


def test_stagnation_is_not_named(browser, out):
    ada = browser()
    game = ada.reach_block("ada")
    step = 0
    while not (outcome := ada.move(game, step, inverse_action(3) if step % 2 else 3).json()["outcome"]):
        step += 1
    assert (outcome, read_run(out).episodes[0].end_reason) == ("ended", "stagnation")


def test_free_play_the_gallery_and_the_progress_are_closed(browser, release):
    ada = browser()
    ada.join("ada")
    task = f"/api/tasks/{next(iter(release))}"
    for path in ["/api/release", "/api/tasks", "/api/rejects", "/api/runs", task, f"{task}/icon.png"]:
        assert ada.get(path).status_code == 404
    assert ada.post("/api/games").status_code == 404
    for headers in [{}, {"Authorization": "Bearer "}, {"Authorization": "Bearer ada"}]:
        assert ada.get("/api/organiser/progress", headers=headers).status_code == 403
        assert ada.post("/api/organiser/ticket", headers, code="ada").status_code == 403


def test_a_code_and_a_game_id_open_nothing_for_another_browser(browser):
    ada, bob = browser(), browser()
    game = ada.reach_block("Ada")
    for spelling in ["Ada", " aDA ", "\N{FULLWIDTH LATIN CAPITAL LETTER A}da"]:
        assert bob.join(spelling).status_code == 403
        assert ada.join(spelling).json()["game"] == game
    for _ in ("as nobody", "as a participant"):
        assert bob.get(f"/api/games/{game['id']}").status_code == 404
        assert bob.move(game, 0, STOP).status_code == 404
        bob.join("bob")
    assert ada.join("ada again").status_code == 409
    assert ada.standing()["game"] == game


def test_the_organisers_link_moves_a_participant_once(browser, out):
    old, new, third = browser(), browser(), browser()
    game = old.reach_block("ada")
    ticket = third.post("/api/organiser/ticket", ORGANISER, code="ada").json()["ticket"]
    assert new.post("/api/study/redeem", ticket=ticket).json()["game"] == game
    assert third.post("/api/study/redeem", ticket=ticket).status_code == 403
    assert old.move(game, 0, 0).status_code == 403
    stored = (out / "play.jsonl").read_text()
    assert ticket not in stored and new.http.cookies["rota_browser"] not in stored


def test_signing_out_frees_the_browser_but_not_the_code(browser):
    shared = browser()
    game = shared.reach_block("ada")
    shared.post("/api/study/leave")
    assert shared.join("ada").status_code == 403
    assert shared.join("bob").json()["started"] == 0
    assert shared.get(f"/api/games/{game['id']}").status_code == 404


def test_a_request_that_names_a_participant_is_refused_for_any_other(browser, out):
    shared, other = browser(), browser()
    for player, code in [(shared, "ada"), (other, "bob")]:
        player.join(code)
    game = shared.begin()
    ticket = other.post("/api/organiser/ticket", ORGANISER, code="bob").json()["ticket"]
    requests = {
        f"/api/games/{game['id']}/moves": {"step": 0, "direction": "STOP"},
        "/api/study/begin": {"index": 1},
        "/api/study/redeem": {"ticket": ticket},
        "/api/study/leave": {},
    }
    for (path, body), present in zip(requests.items(), ["ADA", "ada", "ada", "bob"], strict=True):
        before = (out / "play.jsonl").read_text()
        for name in {"ada", "bob", "nobody", ""} - {present.lower()}:
            assert shared.post(path, participant=name, **body).status_code == 403
        assert (out / "play.jsonl").read_text() == before
        assert shared.post(path, participant=present, **body).status_code == 200
        assert (out / "play.jsonl").read_text() != before
    assert (shared.standing(), other.standing()) == ({"code": None}, {"code": None, "moved": True})


def test_an_organisers_pass_outlasts_restarts_until_a_new_link_is_opened(release_path, out):
    def ask(browser, secret, path):
        headers = {"Authorization": f"Bearer {secret}"}
        send = browser().post if path == "pass" else browser().get
        return send(f"/api/organiser/{path}", headers=headers)

    with serving(release_path, "first", out=out, study=True) as browser:
        passes = [ask(browser, "first", "pass").json()["pass"] for _ in range(2)]
    with serving(release_path, "second", out=out, study=True) as browser:
        assert [ask(browser, secret, "progress").status_code for secret in [*passes, "first"]] == [
            200,
            200,
            403,
        ]
        assert ask(browser, passes[0], "pass").status_code == 403
        passes.append(ask(browser, "second", "pass").json()["pass"])
        assert [ask(browser, secret, "progress").status_code for secret in passes] == [403, 403, 200]
    assert not [secret for secret in ["second", *passes] if f'"{secret}"' in (out / "play.jsonl").read_text()]


def test_a_move_counts_once_and_there_is_no_second_try(browser, out):
    ada = browser()
    game = ada.reach_block("ada")
    with ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(lambda tab: tab.move(game, 0, 3), [browser(ada) for _ in range(6)]))
    assert {reply.text for reply in replies} == {ada.move(game, 0, 3).text}
    assert [ada.move(game, step, 7).status_code for step in (0, 2)] == [409, 409]
    started = ada.standing()["started"]
    for index in (started - 1, started, started + 1):
        assert ada.post("/api/study/begin", index=index).json()["game"]["id"] == game["id"]
    assert ada.move(game, 1, STOP).json() == ada.move(game, 1, STOP).json()
    assert ada.move(game, 2, 0).status_code == 409
    assert ada.post("/api/study/begin", index=started - 1).json()["game"]["outcome"] == "stopped"
    assert [episode.actions for episode in read_run(out).episodes] == [[3, STOP]]


def test_moves_sent_together_are_played_only_where_they_follow_on(browser):
    ada = browser()
    ada.join("ada")
    game = ada.begin()

    def send(step, *directions):
        first, *then = ({"direction": name, "angle": None if name == "STOP" else 1} for name in directions)
        return ada.post(f"/api/games/{game['id']}/moves", step=step, then=then, **first).status_code

    assert send(0, "YAW_POS", "ROLL_POS") == send(0, "YAW_POS") == 200
    assert [send(0, "YAW_NEG", "ROLL_POS", "STOP"), send(0, "YAW_POS", "ROLL_NEG", "STOP")] == [409, 409]
    assert send(2, "YAW_POS", "SIDEWAYS") == 400
    assert send(1, "ROLL_POS", "STOP", "YAW_POS") == 200
    frames = ada.standing()["game"]["frames"]
    assert [frame["move"]["direction"] for frame in frames[1:]] == ["YAW_POS", "ROLL_POS", "STOP"]


def test_blocks_are_handed_out_evenly_and_an_abandoned_one_again(release_path, release, out, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_SIZE", 1)
    monkeypatch.setattr(blocks, "PRACTICE_TASKS", 1)
    count = len(release.task_ids("test"))
    with serving(release_path, out=out, study=True) as browser:

        def progress():
            return browser().get("/api/organiser/progress", headers=ORGANISER).json()

        for number in range(2 * count):
            player = browser()
            game = player.reach_block(f"p{number}")
            if number != count - 1:
                player.play(game, [STOP])
            assert np.ptp([block["participants"] for block in progress()["blocks"]]) <= 1
        assert [block["finished"] for block in progress()["blocks"]] == [2] * (count - 1) + [1]
        later = time.time() + study.IDLE_SECONDS + 1
        monkeypatch.setattr(study, "time", SimpleNamespace(time=lambda: later))
        browser().reach_block("late")
        assert progress()["participants"][-1]["block"] == count - 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_only_listed_codes_are_admitted(release_path, out, tmp_path, encoding):
    codes = tmp_path / "codes.txt"
    codes.write_bytes("Zoë-1\r\n\r\n  P-2 \r\n".encode(encoding))
    with serving(release_path, out=out, study=True, codes=codes) as browser:
        assert browser().join("P-3").status_code == 403
        assert [browser().join(code).json()["code"] for code in ("zoË-1", "p-2")] == ["Zoë-1", "P-2"]


@pytest.mark.parametrize("code", ["", "  ", "x" * 65, "a\0b", "a\N{RIGHT-TO-LEFT OVERRIDE}b", 7, None])
def test_a_bad_code_is_refused(browser, code):
    response = browser().join(code)
    assert response.status_code == 400 and "code" in response.json()["error"]


def test_a_study_that_had_codes_does_not_start_without_them(cli, release_path, out, tmp_path):
    (codes := tmp_path / "codes.txt").write_text("P001\n")
    with serving(release_path, study=True, out=out, codes=codes) as browser:
        browser().join("P001")
    result = cli(
        "play", "--release", release_path, "--study", "--out", out, "--player", "scripted", "--port", 0
    )
    assert result.code == 1 and "Give --codes again" in result.err


def test_nobody_is_said_to_have_left_a_study_that_is_still_running(release_path, out):
    with serving(release_path, study=True, out=out) as browser:
        browser().reach_block("P001")
        assert "1 are in it" in turnout_sentence(read_run(out))
    assert "1 left it unfinished" in turnout_sentence(read_run(out))
