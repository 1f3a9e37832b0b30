"""The socket and the terminal of `rota play`."""

import errno
import gc
import ipaddress
import os
import socket
import sys
import threading
import webbrowser
from contextlib import suppress

import uvicorn

from rota.errors import RotaError
from rota_eval.play.app import ServerOptions, open_app
from rota_eval.play.routing import new_secret


def serve(options: ServerOptions, port: int, open_browser: bool) -> None:
    """Start the server, print its addresses, and run until Ctrl-C."""
    organiser_key = new_secret()
    with _listen(options.host, port) as listener, open_app(options, organiser_key) as app:
        config = uvicorn.Config(
            app,
            log_level="warning",
            lifespan="off",
            ws="none",
            server_header=False,
            timeout_graceful_shutdown=5,
        )
        gc.freeze()  # a full collection over the imported libraries would stall every player
        with suppress(KeyboardInterrupt):
            address = _announce(listener, organiser_key if options.study else None)
            if open_browser:
                _open_browser(address)
            uvicorn.Server(config).run([listener])
    if options.out:
        print(f"\nSaved. The same command carries on; for results: rota report {options.out} --out DIR")


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise RotaError(
                f"Port {port} is in use. Stop what is using it, or give another --port."
            ) from None
        raise RotaError(f"Cannot listen on {host}, port {port}: {error}. Check --host and --port.") from None
    # Otherwise the end of each reply waits some 40 ms for an acknowledgement of its start.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _announce(listener: socket.socket, organiser_key: str | None) -> str:
    """Print the addresses, and return the one for whoever started the server."""
    bound, port = listener.getsockname()[:2]
    interface = ipaddress.ip_address(bound)
    host = "localhost" if interface.is_unspecified else f"[{bound}]" if interface.version == 6 else bound
    address = own = f"http://{host}:{port}/"
    if organiser_key:
        own = f"{address}organiser#{organiser_key}"
        print(f"Participants: {address}\nOrganiser (keep this link private): {own}")
    else:
        print(f"Play: {address}")
    if interface.is_unspecified:
        print(f"Other machines use this one's IP address in place of {host}.")
    if not interface.is_loopback:
        print("The server is open to the network, without encryption.")
    print("Ctrl-C stops the server.", flush=True)
    return own


def _open_browser(address: str) -> None:
    """Only for a person at a desktop: without one, Python would start a text browser in this terminal."""
    desktop = sys.platform in ("darwin", "win32") or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()
    if desktop and sys.stdout.isatty():
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
