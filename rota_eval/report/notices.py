"""What a reader must know before comparing any figures. The sentences head the page, and are printed."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

from rota.release import Release
from rota_eval.report.entries import NamedRun
from rota_eval.report.groups import RunGroup
from rota_eval.report.measures.comparison import in_words
from rota_eval.runs.hosted import TRACKS, HostedRun
from rota_eval.runs.metrics import unanswered_sentence
from rota_eval.runs.spending import changes_underway
from rota_eval.runs.turnout import turnout_sentence


def all_notices(releases: Mapping[NamedRun, Release | None], groups: Sequence[RunGroup]) -> list[str]:
    """Return the notices: those of each run, then those on the paper, then those between the runs."""
    notices = [notice for entry, release in releases.items() for notice in _of_run(entry, release)]
    notices += (notice for group in groups if group.task_ids for notice in _against_paper(group))
    return [*notices, *_between_runs([entry for entry in releases if entry.episodes])]


def privacy_notices(shown: Mapping[NamedRun, NamedRun]) -> Iterator[str]:
    """Say which runs have episodes that are left out. `shown` gives what is left of each."""
    for entry, left in shown.items():
        if hidden := len(entry.run.episodes) - len(left.run.episodes):
            yield (
                f"{entry.label}: {hidden:,} of its {len(entry.run.episodes):,} episodes count in every total "
                "and chart but are not shown, so that no private test task is given away. "
                "--show-test-tasks shows them."
            )


def hosting_notices(hosted: Sequence[HostedRun], entries: Sequence[NamedRun]) -> Iterator[str]:
    """Say which of the `hosted` entries are left out, and which must not be ranked together."""
    reported, tracks = {entry.run.path.resolve(): entry.label for entry in entries}, defaultdict(list)
    if still_open := [it.run.path.name for it in hosted if it.run.path.resolve() not in reported]:
        yield f"Open entries are left out, as they have no score yet: {in_words(still_open)}."
    for it in hosted:
        if label := reported.get(it.run.path.resolve()):
            tracks[TRACKS[it.track]].append(label)
    if len(tracks) > 1:
        lists = " ".join(f"{track}: {in_words(labels)}." for track, labels in tracks.items())
        yield f"The entries are in different tracks, so rank them only on the leaderboard. {lists}"


def _of_run(entry: NamedRun, release: Release | None) -> Iterator[str]:
    episodes, notes = entry.run.episodes, entry.run.notes
    if any(episode.end_reason in ("invalid_reply", "error") for episode in episodes):
        yield f"{entry.label}: {unanswered_sentence(episodes)}"
    if len(episodes) < (planned := notes.get("planned_episodes", 0)):
        yield f"{entry.label} is unfinished: it holds {len(episodes)} of {planned} episodes."
    elif not episodes:
        yield f"{entry.label} holds no finished episode yet."
    if turnout := turnout_sentence(entry.run):
        yield f"{entry.label}: {turnout}"
    yield from (f"{entry.label}: {sentence}" for sentence in changes_underway(notes, "episodes"))
    if release is None:
        yield (
            f"{entry.label}: its release (digest {entry.run.release_digest[:12]}) was not found, so it has "
            "no floor, no pictures, and no moves left but those that it stores. "
            "Give the release with --release."
        )


def _against_paper(group: RunGroup) -> Iterator[str]:
    reasons = defaultdict(list)
    for entry in group.entries:
        if reason := group.objection(entry):
            reasons[reason].append(entry.label)
    for reason, labels in reasons.items():
        verb = "is" if len(labels) == 1 else "are"
        yield f"{in_words(labels)} {verb} not comparable with the paper: {reason}."


def _between_runs(entries: Sequence[NamedRun]) -> Iterator[str]:
    pairs = [pair for pair in combinations(entries, 2) if not pair[0].releases & pair[1].releases]
    if any(not (one.task_ids == other.task_ids == one.same_tasks(other)) for one, other in pairs):
        yield (
            "The runs come from different releases. They are compared only on tasks that are known to be the "
            "same. If one release extends another, give the later one with --release."
        )
    elif len({frozenset(entry.task_ids) for entry in entries}) > 1:
        yield "The runs cover different tasks. See Comparisons, which uses only the tasks that two share."
    if len({entry.run.scramble_lengths for entry in entries}) > 1:
        yield "The runs have different starts. Runs are compared only from the same starts."
    if len({entry.run.protocol for entry in entries} - {None}) > 1:
        yield "The models ran under different protocols, which can move a score by itself."
    if differing := len(set(_searched_differently(entries))):
        yield (
            f"The runs record different reference lengths for {differing} of their tasks, as their releases "
            "were searched differently. That moves SPL."
        )


def _searched_differently(entries: Sequence[NamedRun]) -> Iterator[tuple[str, str | None]]:
    lengths = {it: {(e.task_id, e.scramble): e.reference_length for e in it.episodes} for it in entries}
    for one, other in combinations(entries, 2):
        same = one.same_tasks(other)
        for start, length in lengths[one].items():
            if start[0] in same and lengths[other].get(start, length) != length:
                yield start
