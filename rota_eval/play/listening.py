"""Where a local server listens, and how its user gets there. `rota play` and `rota dev` share it."""

import errno
import ipaddress
import os
import socket
import sys
import threading
import webbrowser

from rota.errors import RotaError


def listen(host: str, port: int) -> socket.socket:
    """Take a port, or say why it cannot be had."""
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


def address_of(listener: socket.socket) -> str:
    """The URL at which this machine reaches the server."""
    bound, port = listener.getsockname()[:2]
    interface = ipaddress.ip_address(bound)
    host = "localhost" if interface.is_unspecified else f"[{bound}]" if interface.version == 6 else bound
    return f"http://{host}:{port}/"


def notices(listener: socket.socket) -> list[str]:
    """What to print below the address: who else can reach the server, and how to stop it."""
    interface = ipaddress.ip_address(listener.getsockname()[0])
    return [
        *["Other machines use this one's IP address in place of localhost."] * interface.is_unspecified,
        *["The server is open to the network, without encryption."] * (not interface.is_loopback),
        "Ctrl-C stops the server.",
    ]


def open_browser(address: str) -> None:
    """Only for a person at a desktop: without one, Python would start a text browser in this terminal."""
    desktop = sys.platform in ("darwin", "win32") or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()
    if desktop and sys.stdout.isatty():
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
