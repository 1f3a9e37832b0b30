"""The socket and the terminal of `rota play`."""

import gc
import socket
from contextlib import suppress

import uvicorn
from starlette.types import ASGIApp

from rota_eval.play import listening
from rota_eval.play.app import ServerOptions, open_app
from rota_eval.play.routing import new_secret


def serve(options: ServerOptions, port: int, open_browser: bool) -> None:
    """Start the server, print its addresses, and run until Ctrl-C."""
    organiser_key = new_secret()
    with (
        listening.listen(options.host, port) as listener,
        open_app(options, organiser_key) as app,
        suppress(KeyboardInterrupt),
    ):
        address = _announce(listener, organiser_key if options.study else None)
        if open_browser:
            listening.open_browser(address)
        run_app(app, listener)
    if options.out:
        print(f"\nSaved. The same command carries on; for results: rota report {options.out} --out DIR")


def run_app(app: ASGIApp, listener: socket.socket) -> None:
    """Answer requests until Ctrl-C."""
    config = uvicorn.Config(
        app, log_level="warning", lifespan="on", ws="none", server_header=False, timeout_graceful_shutdown=5
    )
    gc.freeze()  # a full collection over the imported libraries would stall every player
    uvicorn.Server(config).run([listener])


def _announce(listener: socket.socket, organiser_key: str | None) -> str:
    """Print the addresses, and return the one for whoever started the server."""
    address = own = listening.address_of(listener)
    if organiser_key:
        own = f"{address}organiser#{organiser_key}"
        print(f"Participants: {address}\nOrganiser (keep this link private): {own}")
    else:
        print(f"Play: {address}")
    print(*listening.notices(listener), sep="\n", flush=True)
    return own
