"""What a request to play must pass: a valid token, and that entrant's own limits."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field

from anyio import CapacityLimiter
from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from rota_eval.hosting.entrant import Entrant
from rota_eval.hosting.limits import OPEN_REQUESTS, REQUESTS_A_SECOND
from rota_eval.play.routing import LANE, Refusal, bearer_of, fingerprint

_ENTRANT = "rota.entrant"
_NO_TOKEN = Refusal(401, "This takes an entrant's token, as the header `Authorization: Bearer TOKEN`.")
_TOO_MANY = Refusal(
    429, f"Too many requests. An entrant may send {REQUESTS_A_SECOND} a second, and {OPEN_REQUESTS} at once."
)


@dataclass
class _Share:
    """An entrant's share of the server. Its work is done one piece at a time, so it takes one thread."""

    entrant: Entrant
    lane: CapacityLimiter = field(default_factory=lambda: CapacityLimiter(1))
    open_requests: int = 0
    second: int = 0
    in_that_second: int = 0

    def admits_one(self) -> bool:
        now = int(time.monotonic())
        self.second, self.in_that_second = now, 1 + self.in_that_second * (now == self.second)
        return self.in_that_second <= REQUESTS_A_SECOND and self.open_requests < OPEN_REQUESTS


class Gate:
    """Wraps the routes that play. It refuses before a request's body is read."""

    def __init__(self, app: ASGIApp, entrants: Mapping[str, Entrant]) -> None:
        # By their hashes, so that the time of a lookup says nothing of a token.
        self._app, self._shares = app, {fingerprint(token): _Share(it) for token, it in entrants.items()}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        share = self._shares.get(fingerprint(bearer_of(Request(scope))))
        if share is None:
            await _NO_TOKEN.response({"WWW-Authenticate": "Bearer"})(scope, receive, send)
        elif not share.admits_one():
            await _TOO_MANY.response({"Retry-After": "1"})(scope, receive, send)
        else:
            share.open_requests += 1
            try:
                await self._app({**scope, _ENTRANT: share.entrant, LANE: share.lane}, receive, send)
            finally:
                share.open_requests -= 1


def entrant_of(request: Request) -> Entrant:
    """Return the entrant whose request has passed the gate."""
    entrant: Entrant = request.scope[_ENTRANT]
    return entrant
