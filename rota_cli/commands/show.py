"""`rota show`"""

import argparse
from pathlib import Path

from rota_cli.arguments import Commands, add_release_option, new_command


def add_command(commands: Commands) -> None:
    summary = "Draw a task's panel and its reference path, and export its solid."
    examples = ["rota show single_00270", "rota show single_00270 --out shirt.png --solid shirt.glb"]
    parser = new_command(commands, "show", summary, examples, run)
    parser.add_argument("task_id", metavar="TASK_ID", help="the task to draw")
    add_release_option(parser)
    parser.add_argument(
        "--out", type=Path, metavar="FILE", help="the picture, a .png (default: build/show/TASK_ID.png)"
    )
    parser.add_argument("--solid", type=Path, metavar="FILE", help="also write the solid, as a .glb or .stl")


def run(arguments: argparse.Namespace) -> None:
    import rota
    from rota_cli.tools.show import solid_file, task_picture

    try:
        task = rota.load(arguments.release)[arguments.task_id]
    except KeyError as error:
        raise rota.RotaError(f"{error.args[0]}.") from None
    picture, solid = arguments.out or Path("build/show") / Path(f"{task.task_id}.png").name, arguments.solid
    for path, suffixes in ((picture, [".png"]), (solid, [".glb", ".stl"])):
        if path and path.suffix.lower() not in suffixes:
            raise rota.RotaError(f"{path}: the name must end in {' or '.join(suffixes)}.")
    picture.parent.mkdir(parents=True, exist_ok=True)
    task_picture(task).save(picture)
    print(f"{task.task_id}: {task.reference_length} rotations: {rota.format_path(task.reference_path)}")
    print(f"Picture: {picture}")
    if solid:
        solid.parent.mkdir(parents=True, exist_ok=True)
        solid.write_bytes(solid_file(task, solid.suffix.lower()[1:]))
        print(f"Solid: {solid}")
