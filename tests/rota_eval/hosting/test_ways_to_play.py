"""Whole entries through `rota serve`: by `rota eval --server`, by two MCP clients, and by curl."""

import asyncio
import base64
import json
import re
import shutil
import subprocess
from contextlib import closing
from pathlib import Path
from threading import Thread

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

import rota
from pipeline.release.publish.held_out import commitments
from rota.actions import STOP, action_parts
from rota_eval import Tools, read_run
from rota_eval.prompting.prompts import system_prompt
from rota_eval.turns import Visibility
from tests.conftest import DATA
from tests.rota_eval.hosting.support import Tap, serve, task_of, tokens_in
from tests.rota_eval.scripted import refusal
from tests.rota_eval.support import pngs_of, reference_replies, text_of

pytestmark = pytest.mark.slow
NAMES = ["geometry", "model", "resumed", "babbler", "practice", "official", "inspect", "curl", "searched"]


@pytest.fixture(scope="module")
def private():
    (folder,) = [
        it.parent for it in (DATA / "private").glob("*/manifest.json") if rota.load(it.parent).private
    ]
    return rota.load(folder)


@pytest.fixture(scope="module")
def hosted(tmp_path_factory):
    return tmp_path_factory.mktemp("hosted")


@pytest.fixture(scope="module")
def host(private, hosted):
    with serve(private, hosted, "--entrant", *NAMES) as server:
        yield server


@pytest.fixture
def enter(cli, host, hosted, monkeypatch, tmp_path):
    """`rota eval --server` as this entrant, in an empty folder."""
    (tmp_path / "empty").mkdir()
    monkeypatch.chdir(tmp_path / "empty")

    def run(name, *options, url=host.url):
        monkeypatch.setenv("ROTA_TOKEN", tokens_in(hosted)[name])
        return cli("eval", "--server", url, *options)

    return run


def moves_in(folder):
    return {episode.task_id: episode.actions for episode in read_run(folder).episodes}


def test_geometry_makes_the_same_moves_over_the_server_as_beside_the_release(
    enter, cli, private, hosted, out
):
    result = enter("geometry", "--policy", "geometry")
    assert result.code == 0 and "Entry 1 is closed. Success: 100.0%" in result.out
    assert not any(Path.cwd().iterdir())
    assert cli("eval", "--policy", "geometry", "--release", private.path, "--out", out).code == 0
    assert moves_in(hosted / "geometry-1") == moves_in(out)
    assert "Success: 100.0%" in enter("geometry", "--policy", "blind").out


def solving(release):
    def script(request):
        first, *later = pngs_of(request)
        return reference_replies(task_of(release, base64.b64encode(first)))[len(later)]

    return script


def test_a_model_gets_the_same_requests_as_beside_the_release_and_keeps_its_key(
    enter, cli, server, private, host, hosted, out, tmp_path, monkeypatch
):
    monkeypatch.setenv("ROTA_API_KEY", "the-model's-key")
    server.script, model = solving(private), ["--model", "scripted", "--base-url", server.url]
    assert "Nothing was sent" in enter("model", *model, "--dry-run").out and not server.requests
    result = enter("model", *model, "--price", 1, 2, "--out", out)
    assert result.code == 0 and "Success: 100.0%" in result.out and "cost_usd" in result.out
    assert enter("model", "--policy", "blind", "--split", "train", "--limit", 1, "--out", out).code == 0
    assert json.loads((out / "entry.json").read_bytes())["spl"] == 1
    assert tokens_in(hosted)["model"] not in json.dumps([server.requests, server.headers])
    assert not [it for it in hosted.rglob("*") if it.is_file() and b"model's-key" in it.read_bytes()]
    remote = sorted(map(json.dumps, server.requests))
    server.requests.clear()
    assert cli("eval", *model, "--release", private.path, "--out", tmp_path / "local").code == 0
    assert remote == sorted(map(json.dumps, server.requests))


def test_an_entry_resumes_after_a_providers_error_and_rides_out_a_kill(enter, server, private, host, hosted):
    solve, model = solving(private), ["--model", "scripted", "--base-url", server.url, "--concurrency", 1]
    server.script = lambda request: refusal("out of credit") if len(pngs_of(request)) > 1 else solve(request)
    result = enter("resumed", *model)
    assert result.code == 1 and "out of credit" in result.err and "stays open" in result.out
    assert f"{host.url}api/close" in result.out
    server.requests.clear()

    def restarting(request):
        if len(server.requests) == 1:
            host.kill()
            restart.start()
        return solve(request)

    server.script, restart = restarting, Thread(target=host.start)
    result = enter("resumed", *model)
    restart.join()
    assert result.code == 0 and "waiting" in result.err
    assert len(pngs_of(server.requests[0])) == 2 and "thought 1" in text_of(server.requests[0])
    assert moves_in(hosted / "resumed-1") == {
        it: [*private[it].reference_path] for it in private.task_ids("test")
    }


def test_a_model_with_no_legal_reply_fails_its_episodes(enter, server, hosted):
    server.script = lambda request: "Hmm."
    result = enter("babbler", "--model", "scripted", "--base-url", server.url)
    assert result.code == 0 and "WARNING" in result.out and "Success: 0.0%" in result.out
    assert {*map(tuple, moves_in(hosted / "babbler-1").values())} == {(STOP,)}


def test_practice_a_limit_and_slips_leave_the_entry_open(enter, cli, host, hosted, monkeypatch):
    assert (
        "Solved 1 of them" in enter("practice", "--policy", "geometry", "--split", "train", "--limit", 1).out
    )
    assert "never sends" in enter("practice", "--policy", "reference").err
    assert enter("practice", "--policy", "blind", "--feedback", "iou").code == 2
    assert "HTTP 404" in enter("practice", "--policy", "blind", url=f"{host.url}elsewhere").err
    assert not moves_in(hosted / "practice-1")
    assert "stays open" in enter("practice", "--policy", "blind", "--limit", 1).out
    assert len(moves_in(hosted / "practice-1")) == 1
    for token in ("", f"rota_{'0' * 40}"):
        monkeypatch.setenv("ROTA_TOKEN", token)
        result = cli("eval", "--server", host.url, "--policy", "blind")
        assert result.code == 1 and "ROTA_TOKEN" in result.err


async def play_by_mcp(url, token, release, close=True):
    """Solve every episode with the official client. Returns the tools, and the words of the score."""
    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}) as http,
        Client(streamable_http_client(f"{url.rstrip('/')}/mcp", http_client=http)) as client,
    ):
        early = await client.call_tool("close")
        assert early.is_error and "still open" in early.content[0].text
        for tool, slip in (("start", {"practise": True}), ("close", {"give_up": True, "practice": True})):
            assert "has no argument 'practi" in (await client.call_tool(tool, slip)).content[0].text
        while not (started := await client.call_tool("start")).is_error:
            caption, picture = started.content
            episode = int(re.match(r"Episode (\d+)\. Turn 1\.", caption.text)[1])
            for turn, action in enumerate(task_of(release, picture.data).reference_path, 1):
                direction, angle = action_parts(action)
                form = {"episode": episode, "turn": turn, "direction": direction, "angle": angle}
                assert (await client.call_tool("rotate", form | {"angle": 45})).is_error
                assert not (await client.call_tool("rotate", form)).is_error
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        return tools, close and (await client.call_tool("close")).content[0].text


def test_the_official_mcp_client_plays_a_whole_entry(host, hosted, private):
    tools, score = asyncio.run(play_by_mcp(host.url, tokens_in(hosted)["official"], private))
    assert "Success: 100.0%" in score and [*tools] == ["start", "rotate", "stop", "close"]
    prompt = system_prompt(Visibility())
    assert all(line in prompt for line in tools["rotate"].description.splitlines()[1:])
    assert tools["stop"].description in prompt
    assert Tools.rotate.__doc__.startswith(tools["rotate"].description)


def test_inspects_mcp_client_plays_a_whole_entry(host, hosted, private):
    from inspect_ai.tool import ContentImage, ToolDef, mcp_connection, mcp_server_http

    async def play():
        server = mcp_server_http(url=f"{host.url}mcp", authorization=tokens_in(hosted)["inspect"])
        async with mcp_connection(server):
            tools = {ToolDef(tool).name: tool for tool in await server.tools()}
            for episode in range(1, len(private.task_ids("test")) + 1):
                assert isinstance((await tools["start"](episode=episode))[1], ContentImage)
                await tools["rotate"](episode=episode, turn=1, direction="ROLL_POS", angle=1)
                await tools["stop"](episode=episode, turn=2)
            return await tools["close"]()

    assert "Success: 0.0%" in str(asyncio.run(play()))
    assert {len(moves) for moves in moves_in(hosted / "inspect-1").values()} == {2}


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_the_manuals_curl_lines_play_an_entry(host, hosted, tmp_path):
    manual = (Path(__file__).parents[3] / "docs/guides/hosting.md").read_text(encoding="utf-8")
    (script,) = [block for block in re.findall(r"```sh\n(.*?)```", manual, re.DOTALL) if "curl" in block]
    script = f"ROTA_TOKEN={tokens_in(hosted)['curl']}\n" + script.replace("http://localhost:8675/", host.url)
    said = subprocess.run(
        ["bash", "-ec", script], cwd=tmp_path, capture_output=True, text=True, check=True
    ).stdout
    assert "error" not in said and '"success_pct":0.0' in said
    assert (tmp_path / "panel.png").read_bytes().startswith(b"\x89PNG")


def secrets_in(received, release):
    """What these bytes give away. A picture is searched too, and may have no chunk but its pixels."""
    pictures = [base64.b64decode(it) for it in re.findall(rb"iVBOR[\w+/=]+", received)]
    text = re.sub(rb"iVBOR[\w+/=]+", b"", received).decode("latin-1")
    words = {str(it.seed) for it in release.manifest.lineage} | {
        release.digest[:12],
        release.split_digest("test"),
    }
    for task in release.values():
        words |= {task.task_id, task.solid_id, task.family}
    found = {word for word in words if word in text or any(word.encode() in it for it in pictures)}
    found |= {task.icon for task in release.values() if re.search(rf"\b{re.escape(task.icon)}\b", text)}
    found |= set(
        re.findall(r"\b(?:iou|pose|success\w*|solved|spl|stagnation|scramble|reference)\b", text, re.I)
    )
    found |= set(re.findall(r"\d\.\d{2,}", text))  # any pose, IoU or score
    found |= {"text" for it in pictures if re.search(rb"\x00\x00.(tEXt|iTXt|zTXt|eXIf)", it, re.DOTALL)}
    assert pictures
    return found


def test_no_byte_that_a_client_receives_gives_anything_away(enter, host, hosted, private):
    token = tokens_in(hosted)["searched"]
    with closing(Tap(host.port)) as tap:
        assert enter("searched", "--policy", "probe", "--limit", 1, url=tap.url).code == 0
        with httpx2.Client(base_url=f"{tap.url}/api", headers={"Authorization": f"Bearer {token}"}) as http:
            for name in ("entry", "panel", "start", "rotate", "stop", "close", "nothing"):
                for form in ({}, {"episode": 1}, {"episode": 1, "turn": 99}, {"episode": 10**6, "turn": 1}):
                    http.get(name, params=form)
                    if name != "start" or form:
                        http.post(name, json=form)
        asyncio.run(play_by_mcp(tap.url, token, private, close=False))
        assert secrets_in(tap.received, private) == set()
        # The search can fail: the same bytes, with what a run stores of one episode.
        episode = read_run(hosted / "searched-1").episodes[0]
        for leak in (episode.task_id, episode.icon, episode.final_iou, episode.steps[0].pose_before):
            assert secrets_in(tap.received + json.dumps(leak).encode(), private)
    page = httpx2.get(host.url).text
    assert next(commitments(private)) in page
    assert not [task for task in private.values() if task.task_id in page or task.solid_id in page]
