"""Runs `dagster dev` on our code location, for `rota dev`."""

import os
import signal
import socket
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import yaml

from assets_defs.defaults import as_environment
from assets_defs.instance import home_folder, open_instance
from pipeline.config.options import Options
from rota.errors import RotaError

# As in workspace.yaml, which an installed package lacks. Under one name, each can repeat the other's runs.
_LOCATION = {"module_name": "assets_defs.definitions", "location_name": "rota"}
_POLL_SECONDS, _SHUTDOWN_SECONDS = 0.2, 60


def serve(options: Options, host: str, port: int, when_ready: Callable[[], None]) -> None:
    """Serve the UI with these options as its defaults, until Ctrl-C."""
    open_instance().dispose()
    environment = os.environ | as_environment(options)
    environment["DAGSTER_HOME"] = str(home_folder())
    # Dagster starts its own command by name, and the virtual environment may not be active.
    environment["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    with tempfile.TemporaryDirectory() as folder:
        workspace = Path(folder, "workspace.yaml")
        location = _LOCATION | {"working_directory": str(Path.cwd())}
        workspace.write_text(yaml.safe_dump({"load_from": [{"python_module": location}]}))
        flags = ["--workspace", str(workspace), "--host", host, "--port", str(port), "--log-level", "warning"]
        # The warning that is ignored advises `dg dev`, which would know nothing of the options.
        command = [sys.executable, "-W", "ignore", "-m", "dagster", "dev", *flags]
        # In the background, Ctrl-C is ignored. Dagster would inherit that, and then ignore SIGTERM too.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        with subprocess.Popen(command, env=environment) as dagster:
            _attend(dagster, host, port, when_ready)


def _attend(dagster: "subprocess.Popen[bytes]", host: str, port: int, when_ready: Callable[[], None]) -> None:
    def stop(*_: object) -> None:
        dagster.terminate()
        raise KeyboardInterrupt

    signal.signal(signal.SIGTERM, stop)
    try:
        while dagster.poll() is None and not _answers(host, port):
            time.sleep(_POLL_SECONDS)
        if dagster.poll() is None:
            when_ready()
        dagster.wait()
    except KeyboardInterrupt:
        # A terminal's Ctrl-C has reached Dagster too, and a second signal would cut its shutdown short.
        with suppress(subprocess.TimeoutExpired):
            dagster.wait(_SHUTDOWN_SECONDS)
        dagster.terminate()
    else:
        raise RotaError("Dagster has stopped. Its own messages above say why.")


def _answers(host: str, port: int) -> bool:
    here = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    with suppress(OSError), socket.create_connection((here, port), 1):
        return True
    return False
