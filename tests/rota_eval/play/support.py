"""Scripted players and servers for the tests of `rota play`."""

import re
import subprocess
import sys
from contextlib import contextmanager

from starlette.testclient import TestClient

from rota.actions import STOP, action_parts
from rota_eval.play.app import ServerOptions, open_app
from rota_eval.play.frames import blind_film

KEY = "the-organiser's-key"
ORGANISER = {"Authorization": f"Bearer {KEY}"}
MARKUP = '<img src="x" onerror="alert(1)"><b>bold</b>'


@contextmanager
def serving(release_path, key=KEY, **flags):
    """The application in this process. Yields a maker of browsers, each with its own cookies."""
    if "out" in flags:
        flags.setdefault("player", "scripted")
    with open_app(ServerOptions(release_path, **flags), key) as app:
        yield lambda earlier=None: Script(
            TestClient(app, "http://localhost", cookies=earlier and dict(earlier.http.cookies)),
            earlier.code if earlier else "",
        )


class Script:
    """Plays over HTTP as the page does, and keeps every response."""

    def __init__(self, http, code=""):
        self.http = http
        self.responses = []
        self.code = code
        self.get("/api/hello")

    def get(self, path, **options):
        self.responses.append(self.http.get(path, **options))
        return self.responses[-1]

    def post(self, path, headers=None, **body):
        self.responses.append(self.http.post(path, json={"participant": self.code} | body, headers=headers))
        return self.responses[-1]

    def move(self, game, step, action):
        direction, angle = action_parts(action)
        return self.post(
            f"/api/games/{game['id']}/moves",
            step=step,
            direction=direction,
            angle=angle,
            participant=self.code,
        )

    def play(self, game, actions):
        return [self.move(game, step, action).json() for step, action in enumerate(actions)][-1]

    def standing(self):
        standing = self.get("/api/study").json()
        self.code = standing["code"] or ""
        return standing

    def join(self, code):
        response = self.post("/api/study/join", code=code, participant="")
        self.code = response.json().get("code", self.code)
        return response

    def begin(self):
        return self.post("/api/study/begin", index=self.standing()["started"]).json()["game"]

    def reach_block(self, code):
        """Join, give up the practice, and return the first game that counts."""
        for _ in range(self.join(code).json()["practice"]):
            self.play(self.begin(), [STOP])
        return self.begin()


def task_shown(release, shaded):
    """The task that starts with this picture, which is all that a participant has to go by."""
    (task,) = [task for task in release.values() if blind_film(task, [])["frames"][0]["shaded"] == shaded]
    return task


class Server:
    """The real command in a process of its own."""

    def __init__(self, *flags, command="play"):
        self.flags, self._command = [str(flag) for flag in flags], command
        self.port = 0
        self.start()

    def start(self):
        command = [
            sys.executable,
            "-W",
            "error",
            "-m",
            "rota_cli",
            self._command,
            "--port",
            str(self.port),
            *self.flags,
        ]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        banner = ""
        for line in self.process.stdout:
            banner += line
            if "Ctrl-C" in line:
                break
        assert "Ctrl-C" in banner, banner
        addresses = re.findall(r"http://\S+", banner)
        self.url, self.organiser_url = addresses[0], addresses[-1]
        self.port = int(re.search(r":(\d+)/", self.url)[1])

    def kill(self):
        """Returns what it printed since it started."""
        if self.process.stdout.closed:
            return ""
        self.process.kill()
        return self.process.communicate()[0]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        assert self.kill() == ""
