"""Recorded runs, replayed through the episode rules."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from pydantic import BaseModel
from starlette.requests import Request
from starlette.routing import BaseRoute

from rota.errors import RotaError
from rota.release import Release
from rota_eval.play.explore.gallery import Search, find_task
from rota_eval.play.frames import scored_film
from rota_eval.play.routing import Json, Nothing, Refusal, api, fingerprint, paginate
from rota_eval.records import EpisodeRecord, with_moves_left
from rota_eval.runs.metrics import summarise
from rota_eval.runs.store import Run, find_release, read_run

_EPISODE = ("episode_id", "task_id", "icon", "participant", "repeat", "end_reason", "rotations", "final_iou")
_STEP = ("cot", "reply", "rejected_replies", "seconds", "moves_left_before", "moves_gained", "better_move")


class EpisodeSearch(Search):
    """The filters of the list of a run's episodes."""

    end_reason: str | None = None

    def wants_ending(self, episode: EpisodeRecord) -> bool:
        """Say whether the episode ended as asked. One in error is not scored, so it is no `failure`."""
        if self.end_reason == "failure":
            return episode.scored and not episode.success
        return self.end_reason in (None, episode.end_reason)


class EpisodeName(BaseModel):
    """The episode to replay."""

    episode_id: str


def open_replay(folder: Path, release: Release) -> Run:
    """Read a run to replay. Raises RotaError if it was played on another release."""
    run = read_run(folder)
    if run.release_digest != release.digest:
        own = find_release(run)
        raise RotaError(
            f"{folder} was played on another release than {release.path}. "
            f"Give --release {own.path if own else 'the one that it was played on'}."
        )
    return run


def replay_routes(release: Release, list_runs: Callable[[], Sequence[Run]]) -> list[BaseRoute]:
    """Return the routes that list runs and their episodes, and replay an episode."""

    def run_in(request: Request) -> Run:
        for run in list_runs():
            if request.path_params["run"] == _address(run):
                return run
        raise Refusal(404, "The server was not started with that run. Add its folder to --replay.")

    def overview(request: Request, _: Nothing) -> Json:
        runs = [
            {
                **_title(run),
                "episodes": len(run.episodes),
                "errors": len(run.episodes) - len(run.scored),
                **summarise(run.episodes),
            }
            for run in list_runs()
        ]
        return {"runs": runs}

    def episodes(request: Request, search: EpisodeSearch) -> Json:
        run = run_in(request)
        found = [
            episode
            for episode in run.episodes
            if search.wants_ending(episode)
            and search.matches(episode.icon, episode.task_id, episode.participant)
        ]
        return {**_title(run), **paginate(found, search.page, _describe)}

    def replay(request: Request, form: EpisodeName) -> Json:
        run = run_in(request)
        episode = next((episode for episode in run.episodes if episode.episode_id == form.episode_id), None)
        if episode is None:
            raise Refusal(404, "The run has no such episode.")
        task = episode.task_as_played(find_task(release, episode.task_id))
        return {
            **_title(run),
            **_describe(episode),
            "end_detail": episode.end_detail,
            "steps": [
                {name: getattr(step, name) for name in _STEP}
                for step in with_moves_left(episode, release).steps
            ],
            "played": scored_film(task, episode.actions),
            "reference": scored_film(task, task.reference_path),
        }

    return [
        api("GET", "/runs", Nothing, overview),
        api("GET", "/runs/{run}", EpisodeSearch, episodes),
        api("GET", "/runs/{run}/episode", EpisodeName, replay),
    ]


def _address(run: Run) -> str:
    """Name a run by its folder alone. The hash tells apart folders of one name."""
    folder = run.path.resolve()
    return f"{re.sub(r'[^A-Za-z0-9]+', '-', folder.name)}-{fingerprint(folder.as_uri())[:8]}"


def _title(run: Run) -> Json:
    return {"id": _address(run), "run": run.path.resolve().name, "player": run.player}


def _describe(episode: EpisodeRecord) -> Json:
    return {name: getattr(episode, name) for name in _EPISODE}
