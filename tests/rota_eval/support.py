"""Small cases that can be worked out by hand, and readers of a request."""

import base64
import csv
import os
import sys

import numpy as np
import trimesh

from rota.actions import action_parts, apply_path, inverse_path, parse_path
from rota.render.images import from_png
from rota.render.mesh import Mesh
from rota.render.silhouette import Silhouettes
from rota.task import LoadedSolid, Task
from rota_eval.records import Decision, record_episode
from tests.rota_eval.scripted import move

# Ends the process before it can look up or reach anything but loopback.
_LOOPBACK_ONLY = """
import os, sys
def check(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        host = arguments[1][0] if event == "socket.connect" else arguments[0]
        if host not in ("127.0.0.1", b"127.0.0.1"):
            print("left loopback:", arguments, file=sys.stderr, flush=True)
            os._exit(99)
sys.addaudithook(check)
"""


def command(*arguments, module="rota_cli.main", before=""):
    """A command line for a new process that is held to loopback."""
    code = f"{_LOOPBACK_ONLY}\n{before}\nfrom {module} import main\nsys.exit(main())"
    return [sys.executable, "-c", code, *map(str, arguments)]


def box_task(scramble, task_id="box", symmetries=None):
    """A 44 by 10 by 6 bar. With the identity as its one symmetry, a roll's pose error is its angle."""
    box = trimesh.creation.box((44, 10, 6))
    symmetries = np.eye(3)[None] if symmetries is None else symmetries
    solid, path = (
        LoadedSolid(Silhouettes(Mesh(box.vertices, box.faces)), symmetries),
        tuple(parse_path(scramble)),
    )
    return Task(
        *(task_id, "test", "box", "made", "box", None, None, "box", path, apply_path(path), 0.0),
        *(inverse_path(path), len(path), 1.0, None, lambda solid_id: solid),
    )


def played(scramble, moves, task_id="box", **options):
    decisions = [Decision(action) for action in parse_path(moves)]
    return record_episode(box_task(scramble, task_id), decisions, player="test", **options)


def reference_replies(task):
    return [
        move(*action_parts(action), cot=f"thought {n}") for n, action in enumerate(task.reference_path, 1)
    ]


def parts(request):
    for message in request["messages"]:
        content = message.get("content") or []
        yield from [{"type": "text", "text": content}] if isinstance(content, str) else content


def text_of(request):
    return "\n".join(part["text"] for part in parts(request) if part["type"] == "text")


def pngs_of(request):
    urls = (part["image_url"]["url"] for part in parts(request) if part["type"] == "image_url")
    return [base64.b64decode(url.partition(",")[2]) for url in urls]


def images_of(request):
    return [from_png(png) for png in pngs_of(request)]


def snapshot(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file() and path.name != ".lock"
    }


def csv_rows(report, name):
    with (report / "tables" / f"{name}.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def provider_variables():
    return [name for name in os.environ if name.endswith(("_API_KEY", "_BASE_URL", "_AUTH_TOKEN"))]
