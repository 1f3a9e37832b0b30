"""An episode as the pictures that the page shows."""

from collections.abc import Iterator, Sequence

from rota.actions import STOP, action_parts
from rota.arrays import Bytes
from rota.episode import Episode
from rota.protocol import MAX_DECISIONS, STAGNATION_LIMIT, SUCCESS_IOU
from rota.render.images import data_url, to_png
from rota.task import Task
from rota_eval.play.routing import Json


def blind_film(task: Task, actions: Sequence[int], since: int = 0) -> Json:
    """Return what a player may see: the views at the start and after each action, from frame `since` on.

    Pictures travel inside the reply, so a move takes one round trip and no address names a task.
    """
    film: Json = {"since": since, "budget": MAX_DECISIONS, "frames": []}
    for episode in _states(task, actions):
        if len(episode.actions) >= since:
            _add_frame(film, episode)
    return film


def scored_film(task: Task, actions: Sequence[int]) -> Json:
    """Return every frame with its IoU and pose, and how the episode ended. A study never sends this."""
    film: Json = {"threshold": SUCCESS_IOU, "stagnation_limit": STAGNATION_LIMIT, "frames": []}
    for episode in _states(task, actions):
        _add_frame(film, episode).update(iou=episode.iou, pose=episode.pose.ravel().tolist())
        film.update(end_reason=episode.end_reason, rotations=episode.rotations)
    return film


def _states(task: Task, actions: Sequence[int]) -> Iterator[Episode]:
    episode = Episode(task.solid.views, task.initial_pose)
    yield episode
    for action in actions:
        if episode.end_reason is not None:
            return
        episode.step(action)
        yield episode


def _add_frame(film: Json, episode: Episode) -> Json:
    views = episode.observation()
    if not episode.actions:
        film["target"] = _data_url(views["target"])
    frame = {
        "move": _move(episode.actions[-1]) if episode.actions else None,
        "shaded": _data_url(views["shaded"]),
        "current": _data_url(views["current"]),
    }
    film["frames"].append(frame)
    return frame


def _move(action: int) -> Json:
    direction, angle = action_parts(action)
    return {"direction": direction, "angle": None if action == STOP else angle}


def _data_url(image: Bytes) -> str:
    return data_url(to_png(image, compress_level=1))
