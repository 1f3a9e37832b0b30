"""What every request must pass, and the headers that every response carries."""

from collections.abc import Iterable
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from rota.errors import RotaError

LOOPBACK_NAMES = {"localhost", "127.0.0.1", "::1"}
_PROXY_HEADERS = ("forwarded", "via", "x-forwarded-for", "x-forwarded-host", "x-real-ip")

POLICY = "Content-Security-Policy"
_HEADERS = {
    POLICY: (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    # Another release, or a study, may be behind this address next time.
    "Cache-Control": "no-store",
}


def host_name(host: str) -> str | None:
    """Return the name in a Host header, without its port, or None if the header is malformed."""
    try:
        parts = urlsplit(f"//{host}")
    except ValueError:
        return None
    return parts.hostname if parts.netloc == host and "@" not in host else None


def allowed_name(text: str) -> str:
    """Read a value of --allow-host."""
    name = host_name(text)
    if not name or "*" in name:
        raise RotaError(f"--allow-host takes one host name, such as lab.example.org; got {text!r}.")
    return name


class Guard:
    """Wraps an application, so that it refuses other origins and unknown host names.

    Another site could point a name of its own at this address. Every response also gets the security headers.
    With `local_only`, it also refuses what a proxy passes on, whose Host header may name this machine.
    """

    def __init__(self, app: ASGIApp, host_names: Iterable[str], local_only: bool = False) -> None:
        self._app, self._local_only = app, local_only
        self._host_names = {*LOOPBACK_NAMES, *(name.lower() for name in host_names)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                own_policy = {POLICY: headers[POLICY]} if POLICY in headers else {}
                headers.update(_HEADERS | own_policy)
            await send(message)

        objection = self._objection(scope) if scope["type"] == "http" else None
        app = PlainTextResponse(objection, 403) if objection else self._app
        await app(scope, receive, send_with_headers)

    def _objection(self, scope: Scope) -> str | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        own_address = scope["server"][0]
        is_known = host_name(host) in {own_address, *self._host_names}
        if self._local_only and (not is_known or any(name in headers for name in _PROXY_HEADERS)):
            return "This release is private, so this page opens only on the server's own machine."
        if not is_known:
            return "This server does not answer to that host name. Start it with --allow-host NAME."
        follows_link = scope["method"] == "GET" and headers.get("sec-fetch-dest") == "document"
        from_elsewhere = headers.get("sec-fetch-site", "none") not in ("same-origin", "none")
        origin = headers.get("origin")
        if origin not in (None, f"http://{host}", f"https://{host}") or (from_elsewhere and not follows_link):
            return "Requests from other origins are refused."
        return None
