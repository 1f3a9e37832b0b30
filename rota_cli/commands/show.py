"""`rota show`"""

import argparse
from pathlib import Path

import rota
from rota.release.privacy import keep_out_of_copies
from rota_cli.arguments import add_release_option, set_up
from rota_cli.tools.show import solid_file, task_picture


def add_options(parser: argparse.ArgumentParser) -> None:
    examples = ["rota show single_00270", "rota show single_00270 --out shirt.png --solid shirt.glb"]
    set_up(parser, examples, run)
    parser.add_argument("task_id", metavar="TASK_ID", help="the task to draw")
    add_release_option(parser)
    parser.add_argument(
        "--out", type=Path, metavar="FILE", help="the picture, a .png (default: build/show/TASK_ID.png)"
    )
    parser.add_argument("--solid", type=Path, metavar="FILE", help="also write the solid, as a .glb or .stl")


def run(arguments: argparse.Namespace) -> None:
    release = rota.load(arguments.release)
    try:
        task = release[arguments.task_id]
    except KeyError as error:
        raise rota.RotaError(f"{error.args[0]}.") from None
    picture, solid = arguments.out or Path("build/show") / Path(f"{task.task_id}.png").name, arguments.solid
    for path, suffixes in ((picture, [".png"]), (solid, [".glb", ".stl"])):
        if path and path.suffix.lower() not in suffixes:
            raise rota.RotaError(f"{path}: the name must end in {' or '.join(suffixes)}.")
        if path and release.private and task.split == "test":
            keep_out_of_copies(path, release.path)
    picture.parent.mkdir(parents=True, exist_ok=True)
    task_picture(task).save(picture)
    print(f"{task.task_id}: {task.reference_length} rotations: {rota.format_path(task.reference_path)}")
    print(f"Picture: {picture}")
    if solid:
        solid.parent.mkdir(parents=True, exist_ok=True)
        solid.write_bytes(solid_file(task, solid.suffix.lower()[1:]))
        print(f"Solid: {solid}")
