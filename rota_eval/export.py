"""Supervised conversations for fine-tuning: a row a decision, built by the prompt code of evaluation."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

import rota
from rota.actions import ROTATION_COUNT, ROTATIONS, action_parts, compose, inverse_action
from rota.episode import replay
from rota.errors import RotaError
from rota.progress import progress
from rota.schema import IMAGE
from rota_eval.evaluation import Plan
from rota_eval.files import output_folder
from rota_eval.game import Game
from rota_eval.prompts import EFFECTS, Message, build_messages, format_reply
from rota_eval.records import Decision

_CONTENT = pa.list_(pa.struct([("type", pa.string()), ("text", pa.string())]))
_SCHEMA = pa.schema(
    {
        "messages": pa.list_(pa.struct([("role", pa.string()), ("content", _CONTENT)])),
        "images": pa.list_(IMAGE),
        "task_id": pa.string(),
        "repeat": pa.int32(),
        "step": pa.int32(),
        "recovery": pa.bool_(),
        "icon": pa.string(),
        "author": pa.string(),
        "license": pa.string(),
    },
    # This makes `datasets` decode the images. A plain list is the spelling that old versions read too.
    metadata={"huggingface": json.dumps({"info": {"features": {"images": [{"_type": "Image"}]}}})},
)
_ROWS_A_GROUP = 100
_ROWS_A_FILE = 10_000
_MOST_MISTAKES = 3
_DRAWS_A_MISTAKE = 4


@dataclass(frozen=True)
class Lessons:
    """`mistakes` is the chance of a wrong move before each right one."""

    system: str
    mistakes: float = 0.0
    templated_cot: bool = False


def export_conversations(plan: Plan, lessons: Lessons, folder: Path) -> dict[str, int]:
    """Write a folder that `datasets.load_dataset` opens. Returns the rows of each split."""
    episodes = plan.episodes()
    counts: dict[str, int] = {}
    with (
        output_folder(folder, "export") as staging,
        progress(None, "export", len(episodes)) as bar,
    ):
        (staging / "data").mkdir()
        for split in ("train", "test"):
            with _Shards(staging / "data", split) as shards:
                for task_id, repeat in episodes:
                    if plan.release[task_id].split == split:
                        for row in conversations(plan.new_game(task_id, repeat), lessons):
                            shards.add(row)
                        bar.update()
            if shards.rows:
                counts[split] = shards.rows
        (staging / "README.md").write_text(_card(plan, lessons, counts), encoding="utf-8")
    return counts


def conversations(game: Game, lessons: Lessons) -> Iterator[dict[str, Any]]:
    """A row for each right move. A wrong move shows in later rows' history, and is never the answer."""
    path: Sequence[int] = game.task.reference_path
    mistakes = 0
    while not game.over:
        detour = None
        if mistakes < _MOST_MISTAKES and game.rng.bit_generator.random_raw() < lessons.mistakes * 2**64:
            detour = _detour(game, path)
        if detour is not None:
            game.turn()  # the panel before the wrong move belongs to the history
            game.play(Decision(detour[0], _cot(detour[0], lessons, recovery=False)))
            path, mistakes = detour[1:], mistakes + 1
        if not path:
            break
        decision = Decision(path[0], _cot(path[0], lessons, recovery=detour is not None))
        answer = Message("assistant", (format_reply(decision.action, decision.cot or ""),))
        yield _row(game, [*build_messages(game.turn(), lessons.system), answer], recovery=detour is not None)
        game.play(decision)
        path = path[1:]
    if not game.episode.success:
        raise RotaError(f"The reference path of {game.task.task_id} does not solve it. Run `rota verify`.")


def _detour(game: Game, path: Sequence[int]) -> list[int] | None:
    """A wrong move and the shortest way on from it, if the episode's rules let that succeed.

    A move is wrong if it turns away from the target and leaves no fewer moves to go.
    """
    task, pose = game.task, game.episode.pose
    successors = compose(ROTATIONS, pose)
    away = task.pose_error(successors) > task.pose_error(pose)
    choices = [action for action in range(ROTATION_COUNT) if away[action] and action != path[0]]
    for _ in range(min(_DRAWS_A_MISTAKE, len(choices))):
        wrong = choices.pop(int(game.rng.bit_generator.random_raw()) % len(choices))
        way_on = [inverse_action(wrong), *path]
        try:
            way_on = min(rota.shortest_path(task, successors[wrong]), way_on, key=len)
        except RotaError:
            continue
        whole = [*game.episode.actions, wrong, *way_on]
        played = replay(task.solid.views, task.initial_pose, whole)
        if len(way_on) >= len(path) and played.success and played.actions == whole:
            return [wrong, *way_on]
    return None


def _cot(action: int, lessons: Lessons, recovery: bool) -> str:
    if not lessons.templated_cot:
        return ""
    direction, angle = action_parts(action)
    line = f"Rotate by {angle} degree{'s' if angle > 1 else ''} so that {EFFECTS[direction]}."
    return f"The last move was wrong. {line}" if recovery else line


def _row(game: Game, messages: list[Message], recovery: bool) -> dict[str, Any]:
    def content(part: str | bytes) -> dict[str, str | None]:
        return {"type": "text", "text": part} if isinstance(part, str) else {"type": "image", "text": None}

    parts = [part for message in messages for part in message.parts]
    return {
        "messages": [{"role": m.role, "content": [content(part) for part in m.parts]} for m in messages],
        "images": [{"bytes": part, "path": None} for part in parts if isinstance(part, bytes)],
        "task_id": game.task.task_id,
        "repeat": game.repeat,
        "step": len(game.decisions) + 1,
        "recovery": recovery,
        "icon": game.task.icon,
        "author": game.task.author,
        "license": game.task.license,
    }


class _Shards:
    """The files of one split, written a row group at a time."""

    def __init__(self, folder: Path, split: str) -> None:
        self._folder, self._split = folder, split
        self._group: list[dict[str, Any]] = []
        self._writer: pq.ParquetWriter | None = None
        self.rows = 0

    def add(self, row: dict[str, Any]) -> None:
        if self.rows % _ROWS_A_FILE == 0:
            self._close()
            path = self._folder / f"{self._split}-{self.rows // _ROWS_A_FILE:05d}.parquet"
            # Each row repeats the panels of the one before. A large dictionary stores them once.
            self._writer = pq.ParquetWriter(
                path, _SCHEMA, compression="zstd", dictionary_pagesize_limit=2**26
            )
        self._group.append(row)
        self.rows += 1
        if len(self._group) == _ROWS_A_GROUP:
            self._flush()

    def _flush(self) -> None:
        if self._writer is not None and self._group:
            self._writer.write_table(pa.Table.from_pylist(self._group, _SCHEMA))
        self._group = []

    def _close(self) -> None:
        self._flush()
        if self._writer is not None:
            self._writer.close()

    def __enter__(self) -> "_Shards":
        return self

    def __exit__(self, *exception: object) -> None:
        self._close()


def _card(plan: Plan, lessons: Lessons, counts: dict[str, int]) -> str:
    files = "".join(f"  - split: {split}\n    path: data/{split}-*.parquet\n" for split in counts)
    settings = plan.settings() | {"mistakes": lessons.mistakes, "templated_cot": lessons.templated_cot}
    warning = "\nIt holds test tasks: a model trained on them cannot be scored on the benchmark.\n"
    return f"""---
configs:
- config_name: default
  data_files:
{files}---
# RoTA-Bench conversations

Each row is one decision of a solved episode: the request that `rota eval` would send, and the right reply.
The moves come from a search. Any `cot` is a template, not a model's or a person's reasoning.
{warning if "test" in counts else ""}
- Rows: {", ".join(f"{count} {split}" for split, count in counts.items())}
- Release digest: `{plan.release.digest}`
- Settings: `{json.dumps(settings)}`

The pictures derive from icons. Each row gives its icon's `author` and `license`; keep them when you share it.
"""
