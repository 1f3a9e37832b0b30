"""Reading and playing a game, the same in free play and in the study. Nothing here names or scores a task."""

from pydantic import BaseModel, NonNegativeInt
from starlette.requests import Request
from starlette.routing import BaseRoute

from rota.actions import action_index
from rota_eval.play.frames import blind_film
from rota_eval.play.games import HumanGames, ServedGame
from rota_eval.play.recording import Recording
from rota_eval.play.routing import Json, Refusal, api, browser_of


class Since(BaseModel):
    """The first frame to send. The page already has the ones before it."""

    since: NonNegativeInt = 0


class FromParticipant(BaseModel):
    """A request that names the participant who makes it, so that it is refused for any other.

    A browser's tabs share one cookie, so the cookie alone cannot tell whose page a request comes from. An
    empty name says that nobody is signed in, as in free play.
    """

    participant: str = ""


class Move(BaseModel):
    """A direction and its angle, or STOP."""

    direction: str
    angle: int | None = None


class Moves(Move, FromParticipant):
    """A move, the number of the decision that it is meant to be, counted from 0, and any moves after it."""

    step: NonNegativeInt
    then: list[Move] = []


def describe_game(games: HumanGames, game: ServedGame, since: int = 0) -> Json:
    """Return a game as its player may see it: its id, its outcome, and its frames from `since` on."""
    with games.lock:
        actions, outcome = list(game.episode.actions), game.outcome
    return {"id": game.game_id, "outcome": outcome, **blind_film(game.task, actions, since)}


def game_routes(games: HumanGames, recording: Recording | None) -> list[BaseRoute]:
    """Return the routes that read a game and make a move. A move that ends a game updates the recording."""

    def read(request: Request, form: Since) -> Json:
        return describe_game(games, games.game(browser_of(request), request.path_params["id"]), form.since)

    def move(request: Request, form: Moves) -> Json:
        browser = browser_of(request)
        with games.acting_for(browser, form.participant):
            game = games.game(browser, request.path_params["id"])
            try:
                actions = [action_index(move.direction, move.angle) for move in (form, *form.then)]
            except ValueError:
                raise Refusal(400, "That is not a legal move.") from None
            games.move(game, form.step, actions)
        if recording and game.over:
            recording.save_if_possible(games.results)
        return describe_game(games, game, form.step + 1)

    return [api("GET", "/games/{id}", Since, read), api("POST", "/games/{id}/moves", Moves, move)]
