"""Starting a game of free play, finding it again, and looking back on it."""

import random

from pydantic import BaseModel
from starlette.requests import Request
from starlette.routing import BaseRoute

from rota_eval.play.explore.gallery import find_task
from rota_eval.play.frames import blind_film, scored_film
from rota_eval.play.games import FreePlay
from rota_eval.play.routing import Json, Nothing, Refusal, api, browser_of, page, static_folder

_GAMES_LISTED = 6


class Choice(BaseModel):
    """The task to play. Without one, the server draws a task at random."""

    task_id: str | None = None


def free_routes(games: FreePlay) -> list[BaseRoute]:
    """Return the routes of the front page, and those that start, list and review games of free play."""
    task_ids = games.release.task_ids()

    def start(request: Request, form: Choice) -> Json:
        task = find_task(games.release, form.task_id or random.choice(task_ids))
        return {"id": games.start(browser_of(request), task.task_id).game_id}

    def unfinished(request: Request, _: Nothing) -> Json:
        return {
            "games": [
                {
                    "id": game.game_id,
                    "steps": len(game.episode.actions),
                    "target": blind_film(game.task, [])["target"],
                }
                for game in games.unfinished(browser_of(request))[:_GAMES_LISTED]
            ]
        }

    def review(request: Request, _: Nothing) -> Json:
        game = games.game(browser_of(request), request.path_params["id"])
        if not game.over:
            raise Refusal(409, "The episode has not ended.")
        return {
            "task_id": game.task.task_id,
            "icon": game.task.icon,
            "played": scored_film(game.task, game.episode.actions),
            "reference": scored_film(game.task, game.task.reference_path),
        }

    return [
        page("/", "explore/index.html"),
        static_folder("explore"),
        api("POST", "/games", Choice, start),
        api("GET", "/games", Nothing, unfinished),
        api("GET", "/games/{id}/review", Nothing, review),
    ]
