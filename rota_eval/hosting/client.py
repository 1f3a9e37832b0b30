"""The entrant's end of the HTTP interface. Every request may be repeated, so it waits a restart out."""

import os
import sys
import time
from typing import TypeVar

import httpx2
from pydantic import BaseModel, ValidationError

from rota.errors import RotaError
from rota_eval.hosting.tokens import TOKEN
from rota_eval.models.addresses import check_url

Reply = TypeVar("Reply", bound=BaseModel)

TOKEN_VARIABLE = "ROTA_TOKEN"
# A server that has never answered is more likely a wrong address than one that is restarting.
_FIRST_PATIENCE, _PATIENCE, _TIMEOUT = 10, 600, 120
_PASSING = (429, 502, 503, 504)


class Refused(RotaError):
    """The server has refused a request, with this `status`."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Client:
    """Asks the server at `url`, with the token from the environment. It follows no redirect."""

    def __init__(self, url: str) -> None:
        check_url(url, "--server", TOKEN_VARIABLE, "http://localhost:8675")
        token = os.environ.get(TOKEN_VARIABLE, "").strip()
        if not TOKEN.fullmatch(token):
            raise RotaError(
                f"Put the token that the organiser gave you in {TOKEN_VARIABLE}. It starts with rota_."
            )
        self.url, self._patience = url.rstrip("/").removesuffix("/mcp"), _FIRST_PATIENCE
        headers = {"Authorization": f"Bearer {token}"}
        self._http = httpx2.Client(base_url=f"{self.url}/api", headers=headers, timeout=_TIMEOUT)

    def close(self) -> None:
        """Close its connections."""
        self._http.close()

    def ask(self, name: str, kind: type[Reply], form: BaseModel | None = None) -> Reply:
        """Post a form, or without one get the route, and return the reply."""
        body = form and form.model_dump(exclude_none=True)
        reply = self._send(self._http.build_request("POST" if form else "GET", name, json=body))
        try:
            return kind.model_validate_json(reply)
        except ValidationError:
            raise RotaError(f"{self.url} does not answer as this version of `rota serve` does.") from None

    def panel(self, form: BaseModel) -> bytes:
        """Return the PNG file of an earlier turn."""
        return self._send(self._http.build_request("GET", "panel", params=form.model_dump(exclude_none=True)))

    def _send(self, request: httpx2.Request) -> bytes:
        deadline, has_said = time.monotonic() + self._patience, False
        while True:
            try:
                response = self._http.send(request)
            except httpx2.TransportError as error:
                cause, is_busy = str(error) or type(error).__name__, False
            else:
                if response.status_code == 200:
                    self._patience = _PATIENCE
                    return response.content
                cause, is_busy = _cause(response), response.status_code == 429
                if response.status_code not in _PASSING:
                    raise Refused(response.status_code, f"{self.url} refused the request: {cause}")
            if time.monotonic() > deadline:
                raise RotaError(f"{self.url} does not answer: {cause}. The same command carries on.")
            if not (is_busy or has_said):
                has_said = True
                print(f"rota: waiting up to {self._patience} s for {self.url}: {cause}", file=sys.stderr)
            time.sleep(0.5)


def _cause(response: httpx2.Response) -> str:
    if response.status_code == 401:
        return f"it does not know the token in {TOKEN_VARIABLE}."
    try:
        words = str(response.json()["error"])
    except (ValueError, LookupError, TypeError):
        words = f"HTTP {response.status_code}. {response.text}"
    return "".join(filter(str.isprintable, words))[:300]
