"""All that a server in study mode offers besides the games themselves."""

import secrets

from pydantic import BaseModel, NonNegativeInt
from starlette.requests import Request
from starlette.routing import BaseRoute

from rota.protocol import MAX_DECISIONS
from rota_eval.play.game_routes import FromParticipant, describe_game
from rota_eval.play.routing import (
    Json,
    Nothing,
    Refusal,
    api,
    bearer_of,
    browser_of,
    fingerprint,
    page,
    static_folder,
)
from rota_eval.play.study.study import Study


class Code(BaseModel):
    """A participant's code."""

    code: str


class NewCode(Code, FromParticipant):
    """The code that a newcomer has typed. `participant` is whoever they may sign out."""


class Ticket(FromParticipant):
    """The secret in a link from the organiser. `participant` is whoever the link may sign out."""

    ticket: str


class GameNumber(FromParticipant):
    """The number of the game to begin, counted from 0 and with the practice."""

    index: NonNegativeInt


def study_routes(study: Study, organiser_key: str) -> list[BaseRoute]:
    """Return the pages and routes of the participants and of the organiser."""

    def standing(request: Request, _: BaseModel) -> Json:
        browser = browser_of(request)
        with study.lock:
            participant = study.participant_at(browser)
            if participant is None:
                return {"code": None, "moved": True} if study.was_moved_from(browser) else {"code": None}
            game = participant.games[-1] if participant.games else None
            has_block = participant.block is not None
            facts = {
                "code": participant.code,
                "budget": MAX_DECISIONS,
                "practice": len(study.practice),
                "tasks": len(participant.tasks) - len(study.practice)
                if has_block
                else max(map(len, study.blocks)),
                "started": len(participant.games),
                "finished": participant.finished,
            }
        return {**facts, "game": describe_game(study, game) if game and not facts["finished"] else None}

    def join(request: Request, form: NewCode) -> Json:
        study.join(browser_of(request), form.code, form.participant)
        return standing(request, form)

    def holder(request: Request, form: Ticket) -> Json:
        if present := study.came_by(browser_of(request), form.ticket):
            return {"code": present.code, "spent": True}
        return {"code": study.holder_of(form.ticket).code}

    def redeem(request: Request, form: Ticket) -> Json:
        study.redeem(browser_of(request), form.ticket, form.participant)
        return standing(request, form)

    def leave(request: Request, form: FromParticipant) -> Json:
        with study.acting_for(browser := browser_of(request), form.participant):
            study.leave(browser)
        return standing(request, form)

    def begin(request: Request, form: GameNumber) -> Json:
        with study.acting_for(browser := browser_of(request), form.participant):
            study.begin(browser, form.index)
        return standing(request, form)

    def require_organiser(request: Request, pass_will_do: bool = True) -> None:
        given = bearer_of(request)
        has_key = secrets.compare_digest(fingerprint(given), fingerprint(organiser_key))
        if not (has_key or (pass_will_do and study.is_pass(given))):
            raise Refusal(
                403,
                "This page is the organiser's, and its link changes whenever the server starts. "
                "Open the link that the server printed last.",
            )

    def issue_pass(request: Request, _: Nothing) -> Json:
        require_organiser(request, pass_will_do=False)
        return {"pass": study.issue_pass(organiser_key)}

    def progress(request: Request, _: Nothing) -> Json:
        require_organiser(request)
        return study.progress()

    def issue_ticket(request: Request, form: Code) -> Json:
        require_organiser(request)
        return {"ticket": study.issue_ticket(form.code)}

    return [
        page("/", "study/index.html"),
        page("/organiser", "study/organiser.html"),
        static_folder("study"),
        api("GET", "/study", Nothing, standing),
        api("POST", "/study/join", NewCode, join),
        api("POST", "/study/holder", Ticket, holder),
        api("POST", "/study/redeem", Ticket, redeem),
        api("POST", "/study/leave", FromParticipant, leave),
        api("POST", "/study/begin", GameNumber, begin),
        api("GET", "/organiser/progress", Nothing, progress),
        api("POST", "/organiser/pass", Nothing, issue_pass),
        api("POST", "/organiser/ticket", Code, issue_ticket),
    ]
