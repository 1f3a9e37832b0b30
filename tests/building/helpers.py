"""Small builds for tests."""

import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import Future
from contextlib import closing

from pipeline import roster
from pipeline.build import Build
from pipeline.options import BuildOptions
from pipeline.recipe import Recipe
from pipeline.writer import write_release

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


class InlineWorkers:
    """Does the work in the test's own process, which spares each test the workers' start-up."""

    count, crash_errors = 1, ()

    def submit(self, function, *arguments):
        future = Future()
        future.set_result(function(*arguments))
        return future

    def wait(self, futures):
        return set(futures)

    def close(self):
        pass


def open_build(folder, *icons, out="release", inline=True, **settings):
    recipe = Recipe.model_validate({"name": "custom" if icons else "published"} | settings)
    build = Build(BuildOptions(recipe, icons, out=folder / out, cache=folder / "cache", workers=2))
    if inline:
        build.workers = InlineWorkers()
    return build


def build_release(folder, *icons, **settings):
    with closing(open_build(folder, *icons, **settings)) as build:
        write_release(build)
    return build


def misses(build):
    return {stage: tally.misses for stage, tally in build.tallies.items() if tally.misses}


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


def environment(**settings):
    return {name: value for name, value in os.environ.items() if name != "DAGSTER_HOME"} | settings


def run_rota(folder, *arguments, **settings):
    command = [*ROTA, *map(str, arguments)]
    return subprocess.run(command, cwd=folder, env=environment(**settings), capture_output=True, text=True)


def start_build(folder, *arguments):
    command = [*ROTA, "build", "--limit", "24", "--out", "release", "--cache", "cache", *arguments]
    return subprocess.Popen(
        command,
        cwd=folder,
        env=environment(),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )


def wait_for(path, process):
    while not path.exists():
        assert process.poll() is None, process.communicate()[1]
        time.sleep(0.002)
