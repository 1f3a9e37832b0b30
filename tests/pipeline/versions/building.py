"""Made-up icons, and quick builds of them."""

import math
import random
from contextlib import closing
from pathlib import Path

import rota
from pipeline.config.settings import start_run
from pipeline.graph import GRAPH
from rota_cli.tools.summary import summarise
from tests.pipeline.helpers import files_of, run_stages, write_svg

QUICK = "[search]\npose_budget = 0\nbeam_width = 1\n[split]\nmin_length = 1\n"
# Under any seed, a scramble this short has a path that the quick searches find.
ANY_SEED = "scramble.min_length = 2\nscramble.max_length = 3\n"


def radii_of(shape):
    draw = random.Random(shape)
    return [draw.uniform(20, 45) for _ in range(9)]


def draw(path, shape, turn=0, radii=None):
    """Write a lopsided star. The same `shape` with another `turn` is a look-alike."""
    angles = (math.radians(turn + 40 * corner) for corner in range(9))
    corners = zip(radii or radii_of(shape), angles, strict=True)
    points = " ".join(f"{50 + r * math.cos(a):.2f},{50 + r * math.sin(a):.2f}" for r, a in corners)
    write_svg(Path(f"{path}.svg"), f'<polygon points="{points}"/>')


def stars(folder, shapes):
    for shape in shapes:
        draw(f"{folder}/star-{shape}", shape)
    return str(folder)


def quick_recipe(text=""):
    Path("quick.toml").write_text(text + QUICK)
    return "quick.toml"


def build(out, *icons, graph=GRAPH, **options):
    """Build in this process, and return the summary."""
    if not options.keys() & {"extend", "from_release", "config"}:
        options["config"] = quick_recipe()
    with closing(start_run(graph, dict(icons=list(icons), out=out, **options))) as run:
        return summarise(run_stages(run))


def tasks_of(folder):
    """All that an extension must keep of each task."""
    return {
        name: (task.split, task.solid_id, task.scramble, task.vertices.tobytes(), task.reference_path)
        for name, task in rota.load(folder).items()
    }


def seed_of(folder):
    return rota.load(folder).manifest["recipe"].get("seed")


def holders_of(secret, folder="."):
    """The files that have this text. A number is also sought as a pickle would hold it."""
    forms = [str(secret).encode()]
    if str(secret).isdecimal():
        forms.append(int(secret).to_bytes(32, "little").rstrip(b"\0"))
    return sorted(name for name, data in files_of(Path(folder)).items() if any(it in data for it in forms))


def shapes_in(folder, split):
    release = rota.load(folder)
    return sorted({int(release[name].icon.split("-")[1]) for name in release.task_ids(split)})


def sides_of(folder):
    return {task.icon: task.split for task in rota.load(folder).values()}


def rejects_of(folder):
    return {row["icon"]: (row["reason"], row["detail"]) for row in rota.load(folder).rejects()}
