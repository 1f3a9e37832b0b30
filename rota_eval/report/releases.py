"""The releases behind a report's runs: the one that each was played on, and others that have its tasks."""

from collections.abc import Sequence
from dataclasses import replace

from rota.errors import RotaError
from rota.release import Release
from rota_eval.report.entries import NamedRun
from rota_eval.runs.store import Run, nearby_releases, with_all_moves_left, with_splits

Found = dict[NamedRun, Release | None]


def find_releases(entries: Sequence[NamedRun], given: Sequence[Release]) -> tuple[Found, Found]:
    """Give the entries their kin and homes. Return the release to show each one's tasks from, and its home.

    A home is the latest release that has every task of the runs which share a release, so that the runs from
    before and after an extension stand over one floor.
    """
    runs = [entry.run for entry in entries]
    for release in given:
        if not any(_is_kin(release, run) for run in runs):
            theirs = ", ".join(sorted({run.release_digest[:12] for run in runs}))
            raise RotaError(
                f"None of the runs was played on {release.path}: its digest starts {release.digest[:12]}, "
                f"and theirs {theirs}."
            )
    known = _at_hand(runs, given)
    found: Found = {}
    homes: Found = {}
    for entry in entries:
        run, own = entry.run, known.get(entry.run.release_digest)
        kin = [release for release in known.values() if _is_kin(release, run)]
        alike = [other for other in runs if other.release_digest == run.release_digest]
        holders = [release for release in kin if all(_holds(release, other) for other in alike)]
        home = max(holders, key=lambda release: release.manifest.version, default=own)
        if own and len(alike) < len(runs):  # a run of format 2 has no digests of its splits
            run = replace(run, episodes=with_splits(run.episodes, own, run.episodes))
        if shown_from := own or home:
            run = with_all_moves_left(run, shown_from)
        placed = NamedRun(entry.label, run, frozenset(it.digest for it in kin), home.digest if home else "")
        found[placed], homes[placed] = shown_from, home
    return found, homes


def _at_hand(runs: Sequence[Run], given: Sequence[Release]) -> dict[str, Release]:
    """By digest. A release that a later run leads to serves an earlier run too."""
    known = {release.digest: release for release in reversed(given)}
    for run in runs:
        for release in () if run.release_digest in known else nearby_releases(run):
            if _is_kin(release, run):
                known.setdefault(release.digest, release)
            if run.release_digest in known:
                break
    return known


def _is_kin(release: Release, run: Run) -> bool:
    """Whether an id means the same task in both. No later version changes a task, or reuses its id."""
    if any(version.digest == run.release_digest for version in release.manifest.lineage):
        return True
    played = {(episode.split, episode.split_digest) for episode in run.episodes}
    return bool(played) and all(split and release.split_digest(split) == digest for split, digest in played)


def _holds(release: Release, run: Run) -> bool:
    return _is_kin(release, run) and all(episode.task_id in release for episode in run.episodes)
