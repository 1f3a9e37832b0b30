"""The run format: episodes.parquet, steps.parquet and summary.json."""

import hashlib
import json
import os
import secrets
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from rota.cores import usable_cores
from rota.errors import ReleaseError, RotaError
from rota.files.locks import is_vacant, own_folder
from rota.files.writing import write_durably
from rota.progress import progress
from rota.release.reader import DEFAULT_RELEASE, Release
from rota.release.schema import Column, LaterColumn
from rota_eval.records import EpisodeRecord, StepRecord, end_share, with_moves_left
from rota_eval.runs.metrics import summarise
from rota_eval.runs.schema import EPISODE_COLUMNS, EPISODES, STEP_COLUMNS, STEPS
from rota_eval.runs.spending import totals_spent

FORMAT_NAME = "rota-run"
FORMAT_VERSION = 3
SUMMARY, EPISODES_FILE, STEPS_FILE = "summary.json", "episodes.parquet", "steps.parquet"
# More would only wait for each other in the part of a search that is Python.
_MOST_THREADS = 4
PRIVATE_RUN = "The release is private, and so is this run. Hand on its report, which shows no test task."

_ID_LENGTH = 12


class RunError(RotaError):
    """A run is missing, damaged, too new, or not the run that was meant."""


@dataclass(frozen=True)
class Run:
    """The episodes of one player on one release, with the settings that they were played under.

    `release_hint` is where the release lay, relative to the run. A resume compares `settings`, not `notes`.
    `private` is the release's, and None for a run that was stored without it. `release` is there
    while the run is open for writing.
    """

    path: Path
    player: str
    release_digest: str
    release_hint: str
    settings: dict[str, Any]
    notes: dict[str, Any]
    episodes: list[EpisodeRecord]
    run_id: str = field(default_factory=lambda: secrets.token_hex(_ID_LENGTH // 2), compare=False)
    private: bool | None = None
    release: Release | None = field(default=None, compare=False, repr=False)

    @property
    def scored(self) -> list[EpisodeRecord]:
        """The episodes that count: all but those that ended as `error`."""
        return [episode for episode in self.episodes if episode.scored]

    @property
    def scramble_lengths(self) -> tuple[int, int] | None:
        """The shortest and longest of the run's fresh scrambles, or None for the tasks' own starts."""
        lengths = self.settings.get("scramble_lengths")
        return None if lengths is None else (lengths[0], lengths[1])

    @property
    def protocol(self) -> str | None:
        """How a model was asked and read: "default" or "paper". It is None for a policy or a study."""
        return str(self.settings.get("protocol", "default")) if "model" in self.settings else None


def own_run(folder: Path, command: str) -> AbstractContextManager[None]:
    """Be the only writer of the run in `folder` during a `with` block. The folder may be new or empty."""
    return own_folder(folder, command, lambda: _check_folder(folder))


def _check_folder(folder: Path) -> None:
    # A kill during the first write leaves only our hidden files.
    ours = tuple(f"{dots}{name}." for dots in (".", "..") for name in (SUMMARY, EPISODES_FILE, STEPS_FILE))
    if (folder / SUMMARY).exists():
        _read_summary(folder)
    elif not is_vacant(folder, ours):
        raise RunError(f"{folder} exists and is not a run. Give --out a new or empty folder.")


def release_hint(release: Release, run_path: Path) -> str:
    """Return where the release lies, seen from the run."""
    place = release.path.resolve()
    with suppress(ValueError):  # on Windows, no relative path leads to another drive
        place = Path(os.path.relpath(place, run_path.resolve()))
    return place.as_posix()


def open_run(
    folder: Path,
    release: Release,
    player: str,
    settings: Mapping[str, Any],
    carry_on: Callable[[Run], Run] = lambda run: run,
) -> Run:
    """Start an empty run in a new or empty folder, or read this same run to carry on.

    `carry_on` makes the changes that a resume allows. Raises `RunError` if the folder holds anything else.
    """
    _check_folder(folder)
    hint = release_hint(release, folder)
    if not (folder / SUMMARY).exists():
        folder.mkdir(parents=True, exist_ok=True)
        run = Run(folder, player, release.digest, hint, dict(settings), {}, [], private=release.private)
        return write_run(replace(run, release=release))
    run = carry_on(read_run(folder))
    check_same_run(run, release, player, settings)
    run = with_all_moves_left(run, release)
    # A whole copy has the digest of its private release, but no seed to tell it by.
    return replace(run, release_hint=hint, private=run.private or release.private, release=release)


def with_all_moves_left(
    run: Run, release: Release, is_wanted: Callable[[EpisodeRecord], bool] = lambda episode: True
) -> Run:
    """Give the moves left to the wanted episodes that lack them. The search runs without the GIL."""
    if not (lacking := [it for it in run.episodes if it.lacks_moves_left and is_wanted(it)]):
        return run
    with ThreadPoolExecutor(min(usable_cores(), _MOST_THREADS)) as threads:
        searched = threads.map(lambda episode: with_moves_left(episode, release), lacking)
        found = {episode.episode_id: episode for episode in progress(searched, "moves left", len(lacking))}
    return replace(run, episodes=[found.get(episode.episode_id, episode) for episode in run.episodes])


def check_same_run(run: Run, release: Release, player: str, settings: Mapping[str, Any]) -> None:
    """Raise `RunError`, naming the differences, unless the run has this release, player and settings."""
    was = {"release": run.release_digest, "player": run.player, **run.settings}
    now = {"release": release.digest, "player": player, **json.loads(json.dumps(settings))}
    refuse_changes(run.path, was, now)


def refuse_changes(folder: Path, was: Mapping[str, Any], now: Mapping[str, Any]) -> None:
    """Raise `RunError`, naming the differences, unless a stored run's settings are the ones now given."""
    if changes := [
        f"{key} was {_brief(was.get(key))} and is now {_brief(now.get(key))}"
        for key in {**was, **now}
        if was.get(key) != now.get(key)
    ]:
        raise RunError(
            f"{folder} holds a different run: {'; '.join(changes[:4])}. "
            "Repeat the first command to carry on, or give --out a new folder."
        )


def _brief(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 70 else f"{text[:67]}..."


def write_run(run: Run, episodes: Iterable[EpisodeRecord] | None = None) -> Run:
    """Store a run from `open_run`, with these episodes in place of its own. One writer at a time.

    The tables are staged first, and the summary, which names their hashes, is the commit. So a kill at any
    moment leaves the earlier run or the new one.
    """
    records = run.episodes if episodes is None else list(episodes)
    if run.release is not None:
        records = with_splits(records, run.release, run.episodes)
    run = replace(run, episodes=sorted(records, key=lambda e: (e.task_id, e.repeat, e.participant or "")))
    if len({episode.episode_id for episode in run.episodes}) != len(run.episodes):
        raise ValueError("two episodes have the same task, repeat and participant")
    steps = [step for episode in run.episodes for step in episode.steps]
    owners = [episode.episode_id for episode in run.episodes for _ in episode.steps]
    players = [episode.player for episode in run.episodes for _ in episode.steps]
    tables = {
        EPISODES_FILE: _to_parquet(EPISODES, run, run.episodes),
        STEPS_FILE: _to_parquet(STEPS, run, steps, episode_id=owners, player=players),
    }
    if (run.path / SUMMARY).exists():
        _publish_staged(run.path, _read_summary(run.path)["files"])
    for name, data in tables.items():
        write_durably(_staged(run.path / name), data)
    summary = summary_of(run) | {"files": {name: _sha256(data) for name, data in tables.items()}}
    write_durably(run.path / SUMMARY, json.dumps(summary, indent=2).encode() + b"\n")
    _publish_staged(run.path, summary["files"])
    return run


def with_splits(
    episodes: Iterable[EpisodeRecord], release: Release, stored: Iterable[EpisodeRecord] = ()
) -> list[EpisodeRecord]:
    """Give each episode the split of its task, and the digest that `stored` episodes or the release give it.

    A run keeps its digests if it goes on with a whole copy, which lacks the key to a private test split's.
    """
    digests = {episode.split: episode.split_digest for episode in stored}

    def placed(episode: EpisodeRecord) -> EpisodeRecord:
        if episode.split_digest or episode.task_id not in release:
            return episode
        split = release[episode.task_id].split
        return replace(episode, split=split, split_digest=digests.get(split) or release.split_digest(split))

    return list(map(placed, episodes))


def summary_of(run: Run) -> dict[str, Any]:
    """Return the content of the run's summary.json, without the hashes of its tables."""
    return {
        "format": FORMAT_NAME,
        "format_version": FORMAT_VERSION,
        "run_id": run.run_id,
        "player": run.player,
        "release_digest": run.release_digest,
        "release_hint": run.release_hint,
        "private": run.private,
        "episodes": len(run.scored),
        "errors": len(run.episodes) - len(run.scored),
        "invalid_reply_pct": end_share(run.episodes, "invalid_reply"),
        "error_pct": end_share(run.episodes, "error"),
        **summarise(run.episodes),
        **totals_spent(run.episodes),
        "settings": run.settings,
        "notes": run.notes,
    }


def read_run(folder: str | os.PathLike[str]) -> Run:
    """Open a run folder. Raises `RunError` if it is missing, damaged or of a newer format."""
    folder = Path(folder)
    summary = _read_summary(folder)
    while True:
        try:
            tables = [_read_table(folder / name, summary["files"]) for name in (EPISODES_FILE, STEPS_FILE)]
            break
        except RunError:
            # A study or an evaluation may have committed while we read.
            earlier, summary = summary, _read_summary(folder)
            if summary == earlier:
                raise
    try:
        episode_rows = (
            tables[0].select(["episode_id", "player", *_stored(EPISODE_COLUMNS, tables[0])]).to_pylist()
        )
        steps: dict[str, list[StepRecord]] = {row["episode_id"]: [] for row in episode_rows}
        for row in tables[1].select(["episode_id", *_stored(STEP_COLUMNS, tables[1])]).to_pylist():
            steps[row.pop("episode_id")].append(StepRecord(**row))
    except KeyError as error:
        raise _damaged(folder, f"its tables lack {error}") from None
    episodes = [EpisodeRecord(**row, steps=steps[row["episode_id"]]) for row in episode_rows]
    names = ("player", "release_digest", "release_hint", "settings", "notes")
    # A run that was stored without an id gets the same one at each reading, and keeps it once it is written.
    run_id = str(summary.get("run_id") or _sha256(json.dumps(summary).encode())[:_ID_LENGTH])
    fields = {name: summary[name] for name in names}
    return Run(path=folder, episodes=episodes, run_id=run_id, private=summary.get("private"), **fields)


def _stored(columns: Sequence[Column], table: pa.Table) -> list[str]:
    return [it[0] for it in columns if it[0] in table.column_names or not isinstance(it, LaterColumn)]


def find_release(run: Run, known: Sequence[Release] = ()) -> Release | None:
    """Return the release that a run was played on, from `known`, its old place or the default place."""
    return next((it for it in chain(known, nearby_releases(run)) if it.digest == run.release_digest), None)


def nearby_releases(run: Run) -> Iterator[Release]:
    """Yield whatever release lies now where the run's did, and then the one at the default place."""
    for folder in ((run.path.resolve() / run.release_hint).resolve(), Path(DEFAULT_RELEASE)):
        with suppress(ReleaseError):
            yield Release(folder)


def _read_summary(folder: Path) -> dict[str, Any]:
    path = folder / SUMMARY
    if not path.is_file():
        cause = f"it has no {SUMMARY}" if folder.exists() else "no such folder"
        raise RunError(f"There is no run at {folder}: {cause}. `rota eval` and `rota play` make runs.")
    try:
        summary = json.loads(path.read_bytes())
    except ValueError as error:
        raise _damaged(path, error) from None
    if not isinstance(summary, dict) or type(summary.get("format_version")) is not int:
        raise RunError(f"{folder} is not a run: its {SUMMARY} gives no format version.")
    if summary["format_version"] > FORMAT_VERSION:
        raise RunError(
            f"{folder} has run format {summary['format_version']}, which is newer than this rota-bench reads "
            f"(up to {FORMAT_VERSION}). Upgrade rota-bench."
        )
    kinds = {
        "player": str,
        "release_digest": str,
        "release_hint": str,
        "settings": dict,
        "notes": dict,
        "files": dict,
    }
    for key, kind in kinds.items():
        if not isinstance(summary.get(key), kind):
            raise _damaged(path, f"it has no `{key}`")
    return summary


def _read_table(path: Path, hashes: Mapping[str, str]) -> pa.Table:
    # The staged file first: a writer moves it to the other name, never back.
    for candidate in (_staged(path), path):
        with suppress(FileNotFoundError):
            if _sha256(data := candidate.read_bytes()) == hashes.get(path.name):
                return pq.ParquetFile(pa.BufferReader(data)).read(use_threads=False)
    raise _damaged(
        path, f"its SHA-256 is not the one in {SUMMARY}" if path.exists() else "the file is missing"
    )


def _publish_staged(folder: Path, hashes: Mapping[str, str]) -> None:
    for name in (EPISODES_FILE, STEPS_FILE):
        staged = _staged(folder / name)
        if staged.exists() and _sha256(staged.read_bytes()) == hashes.get(name):
            staged.replace(folder / name)


def _to_parquet(schema: pa.Schema, run: Run, rows: Sequence[object], **given: list[str]) -> bytes:
    given |= {"run_id": [run.run_id] * len(rows), "release_digest": [run.release_digest] * len(rows)}
    columns = {name: [getattr(row, name) for row in rows] for name in schema.names if name not in given}
    sink = pa.BufferOutputStream()
    pq.write_table(pa.table(columns | given, schema=schema), sink, compression="zstd")
    return bytes(sink.getvalue())


def _staged(path: Path) -> Path:
    return path.with_name(f".{path.name}.staged")


def _sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _damaged(path: Path, cause: object) -> RunError:
    return RunError(f"{path} is damaged: {cause}. Restore the run from a copy.")
