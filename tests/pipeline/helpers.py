"""Small builds for tests."""

import json
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import Future
from contextlib import closing
from dataclasses import replace
from functools import wraps

import pyarrow as pa
import pyarrow.parquet as pq

from pipeline.config.settings import start_run
from pipeline.engine.graph import Graph
from pipeline.engine.workers import Workers
from pipeline.graph import GRAPH
from pipeline.sources import roster
from rota import RotaError
from rota.release.manifest import file_sha256

# Published icons that also pass the filter of a custom build.
PLAIN_ICONS = [
    "lorc/lightning-dissipation",
    "lorc/swirl-string",
    "delapouite/chestnut-leaf",
    "delapouite/guatemala",
    "viscious-speed/abstract-028",
    "delapouite/move",
    "lorc/burning-book",
    "sbed/level-four",
    "viscious-speed/abstract-061",
    "lorc/icebergs",
]
ROTA = [sys.executable, "-m", "rota_cli"]


class InlineWorkers(Workers):
    """Does the work in the test's own process, which spares each test the workers' start-up."""

    crash_errors = ()

    def submit(self, function, *arguments):
        future = Future()
        future.set_result(function(*arguments))
        return future


def write_recipe(folder, name, settings):
    lines = [f'name = "{name}"']
    for key, value in settings.items():
        for inner, setting in value.items() if isinstance(value, dict) else [(None, value)]:
            lines.append(f"{'.'.join(filter(None, (key, inner)))} = {json.dumps(setting)}")
    (folder / "recipe.toml").write_text("\n".join(lines))
    return str(folder / "recipe.toml")


def open_build(folder, *icons, out="release", inline=True, graph=GRAPH, replace=False, **settings):
    settings.setdefault("proof", {"enabled": False})
    config = write_recipe(folder, "custom" if icons else "published", settings)
    places = {"out": str(folder / out), "cache": str(folder / "cache"), "replace": replace}
    build = start_run(graph, dict(icons=list(map(str, icons)), config=config, workers=2, **places))
    if not inline:
        build.workers = Workers(2)
    return build


def run_stages(build, names=None, checks=True):
    """Does what Dagster would, without the seconds that it takes."""
    for name in names or build.graph.stages:
        build.store(build.materialize(name, tables_for(build, build.graph.stages[name])))
        for check in build.graph.checks.values():
            if checks and check.guards == name and not check.prerequisite:
                build.check(check.name, tables_for(build, check))
        if build.faults:
            raise RotaError("\n".join(build.faults))
    return build


def tables_for(build, step):
    return {name: build.latest(name) for name in step.inputs}


def build_release(folder, *icons, **settings):
    with closing(open_build(folder, *icons, **settings)) as build:
        return run_stages(build)


def with_function(name, function):
    """The graph with another function for one stage or check."""
    return Graph(replace(step, function=function) if step.name == name else step for step in GRAPH)


def with_fault(name, spoil):
    """The graph with a bug in one stage, whose results go through `spoil`. It needs inline workers."""
    sound = GRAPH.stages[name].function

    @wraps(sound)
    def spoiled(**arguments):
        return spoil(sound(**arguments))

    spoiled.__qualname__ += " with a fault"
    return with_function(name, spoiled)


def misses(build):
    return {name: tally.misses for name, tally in build.tallies.items() if tally.misses and name != "checks"}


def rejects_of(build):
    return [(icon.name, stage, why.reason) for icon, stage, why in build.latest("references").rejects]


def copy_icons(folder, numbers):
    folder.mkdir(parents=True, exist_ok=True)
    for number in numbers:
        shutil.copy(roster.ICON_FOLDER / f"{PLAIN_ICONS[number]}.svg", folder)
    return folder


def write_svg(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 100 100">{body}</svg>')


def files_of(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


def run_rota(folder, *arguments, **settings):
    command = [*ROTA, *map(str, arguments)]
    return subprocess.run(command, cwd=folder, env=os.environ | settings, capture_output=True, text=True)


def start_build(folder, *arguments, rota=ROTA):
    command = [
        *rota,
        "build",
        "--no-prove",
        "--limit",
        "24",
        "--out",
        "release",
        "--cache",
        "cache",
        *arguments,
    ]
    return subprocess.Popen(
        command,
        cwd=folder,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )


def wait_for(path, process):
    while not path.exists():
        assert process.poll() is None, process.communicate()[1]
        time.sleep(0.002)


def rewrite(folder, name, change):
    """Change the first row, and keep the manifest's hash in step so that only the content gives it away."""
    table = pq.read_table(folder / name)
    rows = table.to_pylist()
    rows[0] |= change(rows[0])
    pq.write_table(pa.Table.from_pylist(rows, table.schema), folder / name)
    manifest = json.loads((folder / "manifest.json").read_text())
    manifest["files"][name] = file_sha256(folder / name)
    (folder / "manifest.json").write_text(json.dumps(manifest))
