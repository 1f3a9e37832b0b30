"""A hosted benchmark in this process or in its own, and entrants that play it over HTTP."""

import base64
import csv
import socket
import threading
from contextlib import contextmanager, suppress

from starlette.testclient import TestClient

from rota.actions import STOP, action_parts
from rota.render.images import from_png
from rota_eval.hosting.app import hosting_app
from rota_eval.hosting.folder import Admissions, open_entrants
from tests.rota_eval.play.support import Server

COMMITMENT = "c0ffee" * 10


def tokens_in(folder):
    with (folder / "tokens.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["name"]: row["token"] for row in csv.DictReader(file)}


def serve(release, out, *flags):
    return Server(release.path, "--out", out, *flags, command="serve")


@contextmanager
def hosting(release, out, tracks=None, entries=None):
    """Yields a maker of entrants, by name."""
    admissions = Admissions({"north": None} if tracks is None else tracks, entries or {})
    with (
        open_entrants(out, release, COMMITMENT, admissions) as entrants,
        TestClient(hosting_app(entrants, []), "http://localhost") as http,
    ):
        yield lambda name="north": Entrant(http, tokens_in(out)[name], release)


def task_of(release, png):
    """The task that starts with this panel, which only the holder of the release can tell."""
    picture = from_png(base64.b64decode(png))
    for task in release.values():
        if (task.shaded(task.initial_pose) == picture[:, 326:646]).all():
            return task
    raise AssertionError("no task starts so")


class Entrant:
    def __init__(self, http, token, release):
        self.http, self.headers, self.release = http, {"Authorization": f"Bearer {token}"}, release

    def get(self, name, **query):
        return self.http.get(f"/api/{name}", params=query, headers=self.headers)

    def post(self, name, **body):
        return self.http.post(f"/api/{name}", json=body, headers=self.headers)

    def move(self, episode, turn, action, **more):
        if action == STOP:
            return self.post("stop", episode=episode, turn=turn, **more)
        direction, angle = action_parts(action)
        return self.post("rotate", episode=episode, turn=turn, direction=direction, angle=angle, **more)

    def solve(self, episode, **more):
        task = task_of(self.release, self.post("start", episode=episode, **more).json()["panel"])
        replies = [self.move(episode, turn, it, **more) for turn, it in enumerate(task.reference_path, 1)]
        return task, replies[-1].json()

    def score(self, solved):
        for episode in range(1, solved + 1):
            self.solve(episode)
        self.post("start")
        return self.post("close", give_up=True).json()


class Tap:
    """Passes connections on to a port of loopback, and keeps every byte that comes back."""

    def __init__(self, port):
        self.received, self._listener = bytearray(), socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, args=[port], daemon=True).start()

    def _accept(self, port):
        with suppress(OSError):
            while True:
                near, far = self._listener.accept()[0], socket.create_connection(("127.0.0.1", port))
                for end in (near, far):
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                for ends in ((near, far, bytearray()), (far, near, self.received)):
                    threading.Thread(target=self._pump, args=ends, daemon=True).start()

    def _pump(self, source, sink, kept):
        with source, suppress(OSError):
            while data := source.recv(1 << 16):
                kept += data
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
