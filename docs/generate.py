"""Write docs/reference/ from the code. Example: python docs/generate.py"""

import argparse
import ast
import dataclasses
import importlib
import inspect
import json
import pkgutil
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any

from tabulate import tabulate

import pipeline
import rota
import rota_eval
from pipeline.config.recipe import SETTINGS, Recipe
from pipeline.engine import stage
from pipeline.graph import GRAPH
from pipeline.rejection import REASONS, Limit
from rota import wrappers
from rota.envs.env import AlignEnv
from rota.envs.vector import AlignVectorEnv
from rota.release import schema
from rota_cli.main import COMMANDS, make_parser
from rota_eval.questions import answers, dataset
from rota_eval.runs import schema as run_schema
from rota_eval.runs.metrics import DEFINITIONS
from rota_eval.turns import Frame

FOLDER = Path(__file__).parent / "reference"


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    cells = [[str(cell).replace("|", "\\|") for cell in row] for row in rows]
    return re.sub(r"( |-)\1{3,}", r"\1\1\1", tabulate(cells, headings, "github", disable_numparse=True))


def commands() -> Iterator[str]:
    yield "# Commands"
    (subcommands,) = (it for it in make_parser()._actions if isinstance(it, argparse._SubParsersAction))
    for name in COMMANDS:
        parser = subcommands.choices[name]
        options = [it for it in parser._actions if it.dest != "help"]
        yield f"## rota {name}"
        yield str(parser.description)
        yield "```sh\n" + inspect.cleandoc(str(parser.epilog)).partition("\n")[2] + "\n```"
        yield table(
            ["Option", "Meaning"], ([f"`{_spelling(it)}`", (it.help or "") % vars(it)] for it in options)
        )


def _spelling(option: argparse.Action) -> str:
    values = "|".join(option.choices) if option.choices else option.metavar or ""
    return " ".join(
        [", ".join(option.option_strings), *([values] if isinstance(values, str) else values)]
    ).strip()


def recipe() -> Iterator[str]:
    yield "# The recipe"
    yield (
        "A recipe's file needs only the settings that it changes. A held-out copy shows the *public* ones. "
        "The published recipe takes no other value for a *pinned* one. The next version of a release takes "
        "over each setting, unless it is *not inherited*."
    )
    for section, settings in groupby(SETTINGS.values(), lambda it: it.name.rpartition(".")[0]):
        if section:
            yield f"## [{section}]"
            yield str(inspect.getdoc(getattr(Recipe(), section)))
        yield table(["Setting", "Default", "Meaning", "Flag", "Rules"], map(_setting_row, settings))


def _setting_row(it: Any) -> list[str]:
    rules = {"public": it.public, "pinned": it.pinned, "not inherited": not it.inherited, "a path": it.path}
    limits = [
        f"{words} {it.schema[key]:,}"
        for key, words in (("minimum", "at least"), ("maximum", "at most"))
        if key in it.schema
    ]
    default = "unset" if it.default is None else f"`{json.dumps(it.default)}`"
    flag = f"`{it.flag}`" if it.flag else ""
    return [
        f"`{it.name.rpartition('.')[2]}`",
        default,
        it.meaning,
        flag,
        ", ".join([*limits, *filter(rules.get, rules)]),
    ]


def columns() -> Iterator[str]:
    yield "# Columns"
    yield (
        "A path is a list of moves, each with its `action` and `angle`. An image is a struct of `bytes` and "
        "`path` that holds a PNG file. Each meaning is also in the file, under the key `description.COLUMN`."
    )
    groups = {
        "A release": schema.COLUMNS,
        "A run": {"episodes.parquet": run_schema.RUN_COLUMNS + run_schema.EPISODE_COLUMNS}
        | {"steps.parquet": run_schema.RUN_COLUMNS + run_schema.STEP_COLUMNS},
        "Questions": {dataset.FILE: dataset.COLUMNS, answers.FILE: answers.COLUMNS},
    }
    kinds = {schema.IMAGE: "image", schema.PATH: "path"}
    for title, tables in groups.items():
        yield f"## {title}"
        for name, described in tables.items():
            yield f"### {name}"
            rows = (
                [f"`{column}`", f"`{kinds.get(kind, kind)}`", meaning] for column, kind, meaning in described
            )
            yield table(["Column", "Type", "Meaning"], rows)


def rejects() -> Iterator[str]:
    yield "# Reject codes"
    yield "These are the values of `reason` in `rejects.parquet`. A reject's `detail` says more."
    yield table(["Code", "Cause"], ([f"`{code}`", cause] for code, cause in REASONS.items()))
    yield "## Limits"
    yield "An icon is `too_complex` if it has more than one of these."
    modules = (
        importlib.import_module(it.name) for it in pkgutil.walk_packages(pipeline.__path__, "pipeline.")
    )
    limits = {it for module in modules for it in vars(module).values() if isinstance(it, Limit)}
    yield table(["Limit", "Of"], ([f"{it.most:,}", it.what] for it in sorted(limits)))


def metrics() -> Iterator[str]:
    yield "# Metrics"
    rows = ([f"`{it.name}`", it.heading, it.sentence] for it in DEFINITIONS.values())
    yield table(["Name", "In a report", "Definition"], rows)


def assets() -> Iterator[str]:
    yield "# Assets and checks"
    for name, step in GRAPH.stages.items():
        yield f"## {name}"
        yield str(inspect.getdoc(step.function))
        guards = [it for it in GRAPH if it.guards == name]
        yield "\n".join(
            [f"- It takes {', '.join(f'`{it}`' for it in step.inputs) or 'no asset'}."]
            + [f"- `{it.name}`: {inspect.getdoc(it.function)}" for it in guards]
        )
    yield "## Options of a stage"
    (step_class,) = ast.parse(inspect.getsource(stage.Step)).body
    documented = (
        [f"`{field.target.id}`", text.value.value]
        for field, text in pairwise(step_class.body)
        if isinstance(field, ast.AnnAssign) and isinstance(text, ast.Expr)
    )
    yield table(["Option", "Does"], documented)


def python() -> Iterator[str]:
    yield "# The Python API"
    yield "These names are public. Any other may change between versions."
    shown = {
        "rota": {name: getattr(rota, name) for name in rota.__all__},
        "The envs": {it.__name__: it for it in (AlignEnv, AlignVectorEnv)},
        "rota.wrappers": {it.__name__: it for it in (wrappers.PanelObservation, wrappers.ShapedReward)},
        "rota_eval": {name: getattr(rota_eval, name) for name in rota_eval.__all__} | {"Frame": Frame},
    }
    for title, members in shown.items():
        yield f"## {title}"
        for name, member in members.items():
            yield f"### {name}"
            yield from _described(name, member) if callable(member) else [f"The constant `{member}`."]


def _described(name: str, member: Any) -> Iterator[str]:
    if inspect.isfunction(member) or ("__init__" in vars(member) and not dataclasses.is_dataclass(member)):
        yield f"`{name}{_parameters(member)}`"
    text, _, arguments = inspect.cleandoc(member.__doc__).partition("\n\nArguments:\n")
    yield text
    if arguments:
        listed, _, rest = arguments.partition("\n\n")
        yield re.sub(r"(?m)^    ([\w, ]+):", r"- `\1`:", re.sub(r"\n {8}", " ", listed))
        yield from filter(None, [rest])
    if not inspect.isclass(member):
        return
    fields = [it.name for it in dataclasses.fields(member)] if dataclasses.is_dataclass(member) else []
    if public := [f"`{it}`" for it in fields if not it.startswith("_")]:
        yield f"Its attributes are {', '.join(public)}."
    parts = {key: it for key, it in vars(member).items() if not key.startswith("_") and key not in fields}
    rows = [
        f"- `{key}{_parameters(it) if callable(it) else ''}`: {' '.join(it.__doc__.split())}"
        for key, it in parts.items()
        if hasattr(it, "__get__") and it.__doc__ and "not part of the public API" not in it.__doc__
    ]
    yield from ["\n".join(rows)] * bool(rows)


def _parameters(function: Any) -> str:
    """Without the annotations, whose text differs between versions of NumPy."""
    signature = inspect.signature(function.__init__ if inspect.isclass(function) else function)
    bare = [it.replace(annotation=it.empty) for it in signature.parameters.values() if it.name != "self"]
    return str(inspect.Signature(bare))


def pages() -> dict[str, str]:
    """The text of each page, by its file's name."""
    note = "<!-- Generated by docs/generate.py. Change the code, and run `make docs`. -->"
    makers = (commands, recipe, columns, rejects, metrics, assets, python)
    return {f"{make.__name__}.md": "\n\n".join([note, *make()]) + "\n" for make in makers}


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for file, text in pages().items():
        (FOLDER / file).write_text(text, encoding="utf-8", newline="\n")
