"""The folder of `rota serve`: the tokens, and a run for each entry. The runs say who has been admitted."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import Any

from rota.errors import RotaError
from rota.files.locks import is_vacant, own_folder
from rota.release import Release
from rota.release.privacy import keep_out_of_copies
from rota_eval.hosting.entrant import Entrant, Entry
from rota_eval.hosting.games import Practice
from rota_eval.hosting.tokens import issue_tokens, read_tokens
from rota_eval.play.recording import open_recording
from rota_eval.play.study.codes import code_key
from rota_eval.report.leaderboard import floor_scores
from rota_eval.runs.hosted import DEFAULT_TRACK, TOKENS_FILE, HostedRun, entry_settings, hosted_runs
from rota_eval.runs.store import SUMMARY


@dataclass(frozen=True)
class Admissions:
    """What the organiser declares, by name. `tracks` has each entrant to admit, and None keeps its track.

    `entries` gives totals, so that the same command grants nothing twice.
    """

    tracks: Mapping[str, str | None] = field(default_factory=dict)
    entries: Mapping[str, int] = field(default_factory=dict)


@dataclass
class _Admitted:
    name: str
    stored: list[HostedRun] = field(default_factory=list)
    track: str | None = None
    entries: int = 1


@contextmanager
def open_entrants(
    folder: Path, release: Release, commitment: str, admissions: Admissions
) -> Iterator[dict[str, Entrant]]:
    """Start or carry on in a folder, and yield the entrants by their tokens. All is checked first."""
    if not release.task_ids("test"):
        advice = " Serve the private release, not its public copy." * bool(release.manifest.held_out)
        raise RotaError(f"{release.path} has no test tasks, so there is nothing to host.{advice}")
    if not admissions.tracks and is_vacant(folder):
        raise RotaError("Nobody could play. Name the entrants with --entrant.")
    if release.private:
        keep_out_of_copies(folder, release.path)
    with own_folder(folder, "serve", lambda: _check_folder(folder)), ExitStack() as stack:
        stored = hosted_runs(folder)
        if any(entry.test_split != release.split_digest("test") for entry in stored):
            raise RotaError(
                f"The entries in {folder} are on other test tasks than those of {release.path}. "
                "Serve the release that they began on, or give --out a new folder."
            )
        admitted, known = _admit(stored, admissions), read_tokens(folder / TOKENS_FILE)
        if known.keys() - {code_key(it.name) for it in admitted}:
            raise RotaError(
                f"{folder / TOKENS_FILE} has a name with no entry. If the name was changed, change it back. "
                "Otherwise delete its line, or give it with --entrant."
            )
        tokens = issue_tokens(folder / TOKENS_FILE, [it.name for it in admitted], known)
        shared = _shared_notes(stored, release, commitment)
        practice_tasks = release.training_ids()
        entrants = {
            tokens[it.name]: Entrant(
                it.name,
                _open_entries(stack, folder, release, it, shared),
                Practice(release, None, practice_tasks),
            )
            for it in admitted
        }
        yield entrants
        for entry in (entry for entrant in entrants.values() for entry in entrant.entries):
            entry.save()


def _check_folder(folder: Path) -> None:
    if not (
        is_vacant(folder, (f".{TOKENS_FILE}",)) or (folder / TOKENS_FILE).exists() or hosted_runs(folder)
    ):
        raise RotaError(
            f"{folder} exists and is no folder of `rota serve`. Give --out a new or empty folder."
        )


def _admit(stored: Sequence[HostedRun], admissions: Admissions) -> list[_Admitted]:
    admitted: dict[str, _Admitted] = {}
    for entry in stored:
        it = admitted.setdefault(code_key(entry.run.player), _Admitted(entry.run.player))
        it.stored.append(entry)
        it.entries = len(it.stored)
        if entry.number != it.entries:
            raise RotaError(
                f"{entry.run.path} is entry {entry.number} of {it.name}, where entry {it.entries} was "
                "expected. Move a copy of an entry out of the folder, and put back one that is missing."
            )
    for name, track in admissions.tracks.items():
        admitted.setdefault(code_key(name), _Admitted(name)).track = track
    for name, entries in admissions.entries.items():
        if code_key(name) not in admitted:
            raise RotaError(f"--entries names {name!r}, who is no entrant. Check it, or add it to --entrant.")
        admitted[code_key(name)].entries = max(entries, admitted[code_key(name)].entries)
    if not admitted:
        raise RotaError("Nobody could play. Name the entrants with --entrant.")
    return list(admitted.values())


def _shared_notes(stored: Sequence[HostedRun], release: Release, commitment: str) -> dict[str, Any]:
    """What every entry notes alike. It is worked out once, so that a restart is quick."""
    earlier = next((entry.run.notes for entry in stored if "floor" in entry.run.notes), {})
    return {
        "planned_episodes": len(release.task_ids("test")),
        "commitment": earlier.get("commitment", commitment),
        "floor": earlier.get("floor") or floor_scores(release),
    }


def _open_entries(
    stack: ExitStack, folder: Path, release: Release, admitted: _Admitted, shared: Mapping[str, Any]
) -> list[Entry]:
    entries, track = [], DEFAULT_TRACK
    for number in range(1, admitted.entries + 1):
        stored = admitted.stored[number - 1] if number <= len(admitted.stored) else None
        recording = stack.enter_context(
            open_recording(
                stored.run.path if stored else _new_folder(folder, admitted.name),
                release,
                admitted.name,
                entry_settings(number, release.split_digest("test")),
                # A later version with the same test split will do.
                lambda run: replace(run, release_digest=release.digest),
            )
        )
        # A closed entry keeps its track, unless it is the last, where the organiser is putting a slip right.
        is_settled = stored and stored.closed_at and number < admitted.entries
        track = (None if is_settled else admitted.track) or (stored.track if stored else track)
        recording.note(**shared, track=track, entries=admitted.entries)
        entries.append(Entry(release, recording))
    return entries


def _new_folder(folder: Path, name: str) -> Path:
    stem = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-") or "entrant"
    paths = (folder / f"{stem}-{number}" for number in count(1))
    return next(path for path in paths if not (path / SUMMARY).exists())
