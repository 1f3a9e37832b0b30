"""`rota export`: solved episodes as Parquet files for supervised fine-tuning, with a row for each move."""

import json
import sys
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import yaml

from rota.actions import format_path
from rota.errors import RotaError
from rota.files.writing import output_folder
from rota.progress import progress
from rota.release.licences import credit_lines, hub_header
from rota.release.privacy import keep_out_of_copies
from rota.release.schema import IMAGE
from rota_eval.game import Game
from rota_eval.runs.evaluation import Plan
from rota_eval.runs.starts import rescramble
from rota_eval.training.formats import FORMATS, LLAMA_FACTORY, Format, dataset_info, dataset_name, pictures
from rota_eval.training.lessons import Lessons, examples

_SHARED_COLUMNS = {
    "images": pa.list_(IMAGE),
    "task_id": pa.string(),
    "repeat": pa.int32(),
    "step": pa.int32(),
    "recovery": pa.bool_(),
    "icon": pa.string(),
    "author": pa.string(),
    "license": pa.string(),
}
# This makes `datasets` decode the images. A plain list is the spelling that old versions read too.
_METADATA = {"huggingface": json.dumps({"info": {"features": {"images": [{"_type": "Image"}]}}})}
_ROWS_A_GROUP = 100
_ROWS_A_FILE = 10_000


def export_conversations(
    plan: Plan, lessons: Lessons, folder: Path, format_name: str = "messages"
) -> dict[str, int]:
    """Write the plan's episodes to a folder that `datasets.load_dataset` opens. Return each split's rows."""
    layout, episodes = FORMATS[format_name], plan.episodes()
    if plan.has_private_tasks():
        keep_out_of_copies(folder, plan.release.path)
    columns = layout.columns | _SHARED_COLUMNS
    if lessons.scramble_lengths is not None:
        columns["scramble"] = pa.string()
        episodes.sort()  # the search keeps what it knows of the last few solids only
    schema = pa.schema(columns, metadata=_METADATA)
    counts: dict[str, int] = {}
    left_out = 0
    with output_folder(folder, "export") as staging, progress(None, "export", len(episodes)) as bar:
        for split in ("train", "test"):
            with _Shards(staging / layout.folder.format(split=split), split, schema) as shards:
                for task_id, repeat in episodes:
                    if plan.release[task_id].split == split:
                        if (game := _start(plan, lessons, task_id, repeat)) is None:
                            left_out += 1
                        else:
                            for row in _rows(game, lessons, layout):
                                shards.add(row)
                        bar.update()
            if shards.rows:
                counts[split] = shards.rows
        if not counts:
            raise RotaError("No fresh scramble gave an episode to learn from. Try other --scramble-lengths.")
        if not plan.has_private_tasks():
            (staging / "README.md").write_text(_card(plan, lessons, format_name, counts), encoding="utf-8")
        if format_name == LLAMA_FACTORY:
            (staging / "dataset_info.json").write_text(json.dumps(dataset_info(counts), indent=2) + "\n")
    if left_out:
        print(
            f"rota: {left_out:,} of {len(episodes):,} episodes were left out, as their fresh scrambles "
            "started solved or the search found no path.",
            file=sys.stderr,
        )
    return counts


def how_to_train(format_name: str, folder: str, counts: dict[str, int]) -> str:
    """Return a sentence or two on how to give this export to its trainer."""
    return FORMATS[format_name].advice.format(out=folder, dataset=dataset_name(next(iter(counts))))


def _start(plan: Plan, lessons: Lessons, task_id: str, repeat: int) -> Game | None:
    game = plan.new_game(task_id, repeat)
    if lessons.scramble_lengths is None:
        return game
    if (task := rescramble(game.task, lessons.scramble_lengths, game.rng)) is None:
        return None
    fresh = Game(task, plan.visibility, repeat)
    fresh.rng = game.rng  # the wrong moves draw on from where the scramble stopped
    return fresh


def _rows(game: Game, lessons: Lessons, layout: Format) -> Iterator[dict[str, Any]]:
    for example in examples(game, lessons):
        yield layout.fill(example.request, example.answer) | {
            "images": [{"bytes": png, "path": None} for png in pictures(example.request)],
            "task_id": game.task.task_id,
            "repeat": game.repeat,
            "step": example.step,
            "recovery": example.recovery,
            "icon": game.task.icon,
            "author": game.task.author,
            "license": game.task.license,
            "scramble": format_path(game.task.scramble),
        }


class _Shards:
    """The files of one split, written a row group at a time. Keys that the schema lacks are dropped."""

    def __init__(self, folder: Path, split: str, schema: pa.Schema) -> None:
        self._folder, self._split, self._schema = folder, split, schema
        self._group: list[dict[str, Any]] = []
        self._writer: pq.ParquetWriter | None = None
        self.rows = 0

    def add(self, row: dict[str, Any]) -> None:
        if self.rows % _ROWS_A_FILE == 0:
            self._close()
            self._folder.mkdir(exist_ok=True)
            path = self._folder / f"{self._split}-{self.rows // _ROWS_A_FILE:05d}.parquet"
            # Each row repeats the panels of the one before. A large dictionary stores them once.
            self._writer = pq.ParquetWriter(
                path, self._schema, compression="zstd", dictionary_pagesize_limit=2**26
            )
        self._group.append(row)
        self.rows += 1
        if len(self._group) == _ROWS_A_GROUP:
            self._flush()

    def _flush(self) -> None:
        if self._writer is not None and self._group:
            self._writer.write_table(pa.Table.from_pylist(self._group, self._schema))
        self._group = []

    def _close(self) -> None:
        self._flush()
        if self._writer is not None:
            self._writer.close()

    def __enter__(self) -> "_Shards":
        return self

    def __exit__(self, *exception: object) -> None:
        self._close()


def _card(plan: Plan, lessons: Lessons, format_name: str, counts: dict[str, int]) -> str:
    folder = FORMATS[format_name].folder
    files = [{"split": split, "path": f"{folder.format(split=split)}/{split}-*.parquet"} for split in counts]
    credits = {(task.author, task.license) for task in (plan.release[it] for it, _ in plan.episodes())}
    entries = hub_header(licence for _, licence in credits) | {"task_categories": ["image-text-to-text"]}
    header = yaml.safe_dump(
        entries | {"configs": [{"config_name": "default", "data_files": files}]}, sort_keys=False
    )
    # Indented as code, so that a name is never read as markup.
    credited = "".join(f"    {line}\n" for line in credit_lines(credits))
    settings = plan.settings() | asdict(lessons) | {"format": format_name}
    del settings["system"]  # every row holds it
    warning = "\nIt holds test tasks: a model trained on them cannot be scored on the benchmark.\n"
    return f"""---
{header}---
# RoTA-Bench conversations

Each row is one decision of a solved episode: the request that `rota eval` would send, and the right reply.
The moves come from a search. Any `cot` is a template, not a model's or a person's reasoning.
{warning if "test" in counts else ""}
{how_to_train(format_name, "path/to/this/folder", counts)}

- Rows: {", ".join(f"{count} {split}" for split, count in counts.items())}
- Release digest: `{plan.release.digest}`
- Settings: `{json.dumps(settings)}`

The pictures derive from icons. Each row gives its icon's `author` and `license`; keep them when you share it.

{credited}"""
