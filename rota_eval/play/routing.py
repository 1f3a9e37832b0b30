"""Routes from plain functions: the input is checked, the work runs in a thread, and errors become JSON."""

import hashlib
import logging
import re
import secrets
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from anyio import to_thread
from pydantic import BaseModel, ValidationError
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from rota.errors import RotaError

Json: TypeAlias = dict[str, Any]
Form = TypeVar("Form", bound=BaseModel)
Item = TypeVar("Item")

STATIC = Path(__file__).parent / "static"
PAGE_SIZE = 60
LANE = "rota.lane"

_COOKIE = "rota_browser"
_COOKIE_SECONDS = 365 * 24 * 3600
_SECRET = re.compile(r"[\w-]{32}", re.ASCII)
_MAX_BODY_BYTES = 4096

log = logging.getLogger("rota.play")


class Refusal(Exception):
    """Ends a request with a message for whoever made it."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status

    def response(self, headers: Mapping[str, str] | None = None) -> Response:
        """Return the reply that says so."""
        return JSONResponse({"error": str(self)}, self.status, headers)


class Nothing(BaseModel):
    """The form of a request that takes no input."""


def new_secret() -> str:
    """Return 32 random characters that are safe in a cookie or a link."""
    return secrets.token_urlsafe(24)


def fingerprint(secret: str) -> str:
    """Return the hash of a secret. Only this is stored, so that a run's folder can be shared."""
    return hashlib.sha256(secret.encode()).hexdigest()


def browser_of(request: Request) -> str:
    """Return the fingerprint of the request's cookie, which names its browser. Refuse one without it."""
    secret = request.cookies.get(_COOKIE, "")
    if not _SECRET.fullmatch(secret):
        raise Refusal(401, "This page needs its cookie. Allow cookies for this address, then reload.")
    return fingerprint(secret)


def bearer_of(request: Request) -> str:
    """Return the secret in the request's Authorization header, or nothing."""
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else ""


def hello(request: Request, _: Nothing) -> Response:
    """Give a browser its secret before it does anything, so that no lost reply can lock it out."""
    response = JSONResponse({})
    if not _SECRET.fullmatch(request.cookies.get(_COOKIE, "")):
        response.set_cookie(_COOKIE, new_secret(), _COOKIE_SECONDS, httponly=True, samesite="strict")
    return response


async def work_for(request: Request, work: Callable[[], Item]) -> Item:
    """Do a request's work in a thread. If its scope has a `LANE`, the work waits its turn there."""
    try:
        return await to_thread.run_sync(work, limiter=request.scope.get(LANE))
    except (RotaError, OSError) as error:
        # The cause may name a task or a file, so only the terminal gets it.
        log.error("rota: error: %s", error)
        raise Refusal(503, "The server has a problem. Its terminal gives the cause.") from None


def api(
    method: str,
    path: str,
    form: type[Form],
    handle: Callable[[Request, Form], Json | Response],
    most_bytes: int = _MAX_BODY_BYTES,
) -> Route:
    """Make a route under /api. `form` is filled from the query of a GET, or from the JSON body of a POST."""

    async def endpoint(request: Request) -> Response:
        try:
            given = await _read_form(request, form, most_bytes)
            reply = await work_for(request, lambda: handle(request, given))
        except Refusal as refusal:
            return refusal.response()
        return reply if isinstance(reply, Response) else JSONResponse(reply)

    return Route(f"/api{path}", endpoint, methods=[method])


async def _read_form(request: Request, form: type[Form], most_bytes: int) -> Form:
    try:
        if request.method != "POST":
            return form.model_validate({name: value for name, value in request.query_params.items() if value})
        return form.model_validate_json(await _read_body(request, most_bytes), strict=True)
    except ValidationError as error:
        problem = error.errors()[0]
        field = ".".join(map(str, problem["loc"])) or "request"
        raise Refusal(400, f"Bad {field}: {problem['msg']}.") from None


async def _read_body(request: Request, most_bytes: int) -> bytes:
    if request.headers.get("content-type", "").partition(";")[0].strip() != "application/json":
        raise Refusal(415, "The request must be JSON.")
    body = b""
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > most_bytes:
                raise Refusal(413, f"The request is too large. The limit is {most_bytes:,} bytes.")
    except ClientDisconnect:
        raise Refusal(400, "The request was cut short.") from None
    return body


def page(path: str, file: str) -> Route:
    """Make a route that serves one file of the static folder at `path`."""
    return Route(path, lambda _: FileResponse(STATIC / file))


def static_folder(name: str) -> Mount:
    """Serve one subfolder of the static files. A study serves only those that give nothing away."""
    return Mount(f"/static/{name}", StaticFiles(directory=STATIC / name))


def paginate(items: Sequence[Item], number: int, describe: Callable[[Item], Json]) -> Json:
    """Return page `number` of the items, counted from 1. A number out of range gives the nearest page."""
    pages = max(1, -(-len(items) // PAGE_SIZE))
    number = min(max(number, 1), pages)
    shown = items[(number - 1) * PAGE_SIZE : number * PAGE_SIZE]
    return {"total": len(items), "page": number, "pages": pages, "items": [describe(item) for item in shown]}
