"""The parts of `rota serve`, put together as one web application."""

import threading
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from typing import Any

from pydantic import BaseModel
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route, Router
from starlette.types import ASGIApp

from rota_eval.hosting import messages
from rota_eval.hosting.entrant import Entrant
from rota_eval.hosting.gate import Gate, entrant_of
from rota_eval.hosting.limits import MOST_BYTES
from rota_eval.hosting.mcp_tools import mcp_app
from rota_eval.play.guard import POLICY, Guard
from rota_eval.play.routing import Nothing, api
from rota_eval.report.leaderboard import leaderboard_page

_PAGE_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"


def hosting_app(entrants: Mapping[str, Entrant], host_names: Iterable[str]) -> ASGIApp:
    """Return the application for these entrants, by their tokens. Only the leaderboard takes no token."""
    mcp = mcp_app()
    play = [
        _json("GET", "/entry", Nothing, lambda entrant, _: entrant.standing()),
        _json("POST", "/start", messages.Start, Entrant.start),
        _json("POST", "/rotate", messages.Rotate, Entrant.move),
        _json("POST", "/stop", messages.Stop, Entrant.move),
        _json("POST", "/close", messages.Close, Entrant.close),
        api("GET", "/panel", messages.AtTurn, _panel),
        # A GET would hold a stream open, and the server has nothing to send down one.
        Route("/mcp", mcp, methods=["POST"]),
    ]
    gate = Gate(Router(play), entrants)
    routes = [_front_page(entrants.values()), Route("/mcp", gate), Route("/api/{name}", gate)]
    return Guard(Starlette(routes=routes, lifespan=mcp.router.lifespan_context), host_names)


def _json(method: str, path: str, form: type[BaseModel], rule: Callable[[Entrant, Any], BaseModel]) -> Route:
    return api(
        method, path, form, lambda request, given: rule(entrant_of(request), given).model_dump(), MOST_BYTES
    )


def _panel(request: Request, form: messages.AtTurn) -> Response:
    return Response(entrant_of(request).panel(form), media_type="image/png")


def _front_page(entrants: Iterable[Entrant]) -> Route:
    entries, drawing = [entry for entrant in entrants for entry in entrant.entries], threading.Lock()

    @lru_cache(1)
    def page(closed: int) -> bytes:
        return leaderboard_page([entry.stored for entry in entries])

    def show(_: Request) -> Response:
        with drawing:
            return HTMLResponse(
                page(sum(not entry.games for entry in entries)), headers={POLICY: _PAGE_POLICY}
            )

    return Route("/", show)
