"""The parts of `rota play`, put together as one web application."""

import ipaddress
import mimetypes
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from starlette.applications import Starlette
from starlette.routing import BaseRoute
from starlette.types import ASGIApp

from rota.errors import RotaError
from rota.release import Release
from rota_eval.play.explore.free_routes import free_routes
from rota_eval.play.explore.gallery import gallery_routes
from rota_eval.play.explore.replays import open_replay, replay_routes
from rota_eval.play.frames import blind_film
from rota_eval.play.game_routes import game_routes
from rota_eval.play.games import FreePlay, HumanGames
from rota_eval.play.guard import LOOPBACK_NAMES, Guard, allowed_name
from rota_eval.play.recording import Recording, open_recording
from rota_eval.play.routing import Nothing, api, hello, static_folder
from rota_eval.play.study.codes import read_codes
from rota_eval.play.study.routes import study_routes
from rota_eval.play.study.study import Study
from rota_eval.runs.store import PRIVATE_RUN, Run


@dataclass(frozen=True)
class ServerOptions:
    """The flags of `rota play` that say what is served, and to whom."""

    release: Path
    out: Path | None = None
    player: str | None = None
    study: bool = False
    codes: Path | None = None
    replay: Sequence[Path] = ()
    allow_host: Sequence[str] = ()
    codes_column: str | None = None
    host: str = "127.0.0.1"


@contextmanager
def open_app(options: ServerOptions, organiser_key: str) -> Iterator[ASGIApp]:
    """Open the release and the recording, and yield the web application that serves them.

    All input is checked before anything is written. `organiser_key` opens a study's progress page.
    """
    _check_flags(options)
    host_names = [allowed_name(name) for name in options.allow_host]
    release = Release(options.release)
    local_only = release.private and not options.codes
    if local_only and (not ipaddress.ip_address(options.host).is_loopback or {*host_names} - LOOPBACK_NAMES):
        raise RotaError(
            f"{options.release} is private, and anyone who reached this page would see its test tasks, so it "
            "opens only on this machine. Leave out --host and --allow-host, or serve a copy from "
            "`rota publish`. To have people elsewhere play the test split, use --study with --codes."
        )
    if options.study and not release.task_ids("test"):
        raise RotaError(f"{options.release} has no test tasks, so there is nothing for a study to play.")
    codes = read_codes(options.codes, options.codes_column) if options.codes else None
    runs = [open_replay(folder, release) for folder in options.replay]
    blind_film(release[next(iter(release))], [])  # load the renderers now, not during somebody's first move
    # Windows may call scripts plain text, and browsers then refuse to run them.
    mimetypes.add_type("text/javascript", ".js")

    with ExitStack() as stack:
        recording = None
        if options.out:
            player = options.player or ("human" if options.study else "human-free-play")
            settings = {"mode": "study" if options.study else "free play"}
            recording = stack.enter_context(open_recording(options.out, release, player, settings))
        journal = recording.journal if recording else None
        games: HumanGames
        if options.study:
            games = Study(release, journal, codes)
            routes = study_routes(games, organiser_key)
        else:
            games = FreePlay(release, journal)
            routes = _explore_routes(games, runs, recording)
        if recording:
            recording.carry_on(games.results)
            if recording.run.private:
                print(PRIVATE_RUN)
        if codes:
            _describe_codes(list(codes.values()))
        routes += [
            *game_routes(games, recording),
            api("GET", "/hello", Nothing, hello),
            static_folder("common"),
        ]
        yield Guard(Starlette(routes=routes), host_names, local_only)
        if recording:
            recording.save(games.results)


def _check_flags(options: ServerOptions) -> None:
    if options.study and not options.out:
        raise RotaError("A study needs a folder for its results. Add --out RUN.")
    if options.study and options.replay:
        raise RotaError("Replays are closed during a study. Leave out --replay or --study.")
    if options.codes and not options.study:
        raise RotaError("--codes is for a study. Add --study.")
    if options.codes_column is not None and not options.codes:
        raise RotaError("--codes-column names a column of the codes file. Add --codes FILE.")
    if options.player and not options.out:
        raise RotaError("--player names the player in a recorded run. Add --out RUN.")


def _describe_codes(codes: Sequence[str]) -> None:
    """Let the organiser see at a glance whether the file was read as they meant it."""
    print(f"Codes admitted: {len(codes)}, from {codes[0]!r} to {codes[-1]!r}.", file=sys.stderr)


def _explore_routes(games: FreePlay, runs: Sequence[Run], recording: Recording | None) -> list[BaseRoute]:
    return [
        *free_routes(games),
        *gallery_routes(games.release),
        *replay_routes(games.release, lambda: [*runs, recording.run] if recording else runs),
    ]
