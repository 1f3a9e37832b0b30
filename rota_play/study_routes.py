"""All that a server in study mode offers besides the games themselves."""

import secrets

from pydantic import BaseModel, NonNegativeInt
from starlette.requests import Request
from starlette.routing import BaseRoute

from rota.protocol import MAX_DECISIONS
from rota_play.game_routes import describe_game
from rota_play.routing import Json, Nothing, Refusal, api, browser_of, fingerprint, page, static_folder
from rota_play.study import Study


class Code(BaseModel):
    code: str


class Ticket(BaseModel):
    ticket: str


class Index(BaseModel):
    index: NonNegativeInt


def study_routes(study: Study, organiser_key: str) -> list[BaseRoute]:
    def standing(request: Request, _: BaseModel) -> Json:
        with study.lock:
            participant = study.participant_at(browser_of(request))
            if participant is None:
                return {"code": None}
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

    def join(request: Request, form: Code) -> Json:
        study.join(browser_of(request), form.code)
        return standing(request, form)

    def redeem(request: Request, form: Ticket) -> Json:
        study.redeem(browser_of(request), form.ticket)
        return standing(request, form)

    def leave(request: Request, form: Nothing) -> Json:
        study.leave(browser_of(request))
        return standing(request, form)

    def begin(request: Request, form: Index) -> Json:
        study.begin(browser_of(request), form.index)
        return standing(request, form)

    def require_organiser(request: Request) -> None:
        given = request.headers.get("authorization", "").removeprefix("Bearer ")
        if not secrets.compare_digest(fingerprint(given), fingerprint(organiser_key)):
            raise Refusal(403, "This page is the organiser's. Open the link that the server printed last.")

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
        api("POST", "/study/join", Code, join),
        api("POST", "/study/redeem", Ticket, redeem),
        api("POST", "/study/leave", Nothing, leave),
        api("POST", "/study/begin", Index, begin),
        api("GET", "/organiser/progress", Nothing, progress),
        api("POST", "/organiser/ticket", Code, issue_ticket),
    ]
