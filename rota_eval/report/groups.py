"""Runs sorted by the tasks that they cover, so that a table holds only rows that can be compared."""

from collections.abc import Mapping
from dataclasses import dataclass

from rota.release import Release
from rota_eval.models.setup import PAPER_SAMPLING
from rota_eval.prompting.prompts import system_prompt
from rota_eval.report.entries import NamedRun, starts_in_words
from rota_eval.report.measures import paper
from rota_eval.report.measures.comparison import in_words
from rota_eval.runs.hosted import is_hosted
from rota_eval.turns import Visibility


@dataclass(frozen=True)
class RunGroup:
    """Runs that scored exactly the same tasks. `unlike_paper` says why those are not the paper's, if so."""

    entries: list[NamedRun]
    title: str
    unlike_paper: str | None

    @property
    def task_ids(self) -> set[str]:
        """The tasks that each of the runs scored."""
        return self.entries[0].task_ids

    @property
    def ground(self) -> str:
        """Names the runs' release and starts."""
        return self.entries[0].ground

    def objection(self, entry: NamedRun) -> str | None:
        """Say why a run of this group is not comparable with the paper, or return None if it is."""
        return self.unlike_paper or _other_conditions(entry)

    def comparable(self, entry: NamedRun) -> bool:
        """Say whether a run of this group had the paper's tasks, pictures and, for a model, protocol."""
        return self.objection(entry) is None


def group_by_tasks(releases: Mapping[NamedRun, Release | None]) -> list[RunGroup]:
    """Group the entries by their scored tasks and starts. The group on the paper's tasks comes first."""
    alike: list[list[NamedRun]] = []
    for entry in releases:
        group = next((them for them in alike if all(_scored_the_same(entry, it) for it in them)), None)
        if group is None:
            alike.append(group := [])
        group.append(entry)
    groups = [RunGroup(entries, *_describe(entries, releases)) for entries in alike]
    return sorted(groups, key=lambda group: group.unlike_paper is not None)


def _scored_the_same(one: NamedRun, other: NamedRun) -> bool:
    return one.task_ids == other.task_ids == one.shared_tasks(other)


def _describe(entries: list[NamedRun], releases: Mapping[NamedRun, Release | None]) -> tuple[str, str | None]:
    count, digests = len(entries[0].task_ids), dict.fromkeys(it.run.release_digest for it in entries)
    if not count:
        return "No scored task", "no episode is scored"
    splits = _splits(entries, releases)
    kind = " and ".join(sorted(splits))
    tasks = " ".join(filter(None, [f"{count:,}", kind, "task" if count == 1 else "tasks"]))
    names = in_words(digest[:12] for digest in digests)
    title = f"{tasks} of release{'s' * (len(digests) > 1)} {names}"
    if starts := starts_in_words(entries[0].run):
        return f"{title}, from {starts}", "--scramble-lengths moved the starts"
    if paper.RELEASE_DIGEST not in digests:
        return title, f"the release ({names}) is not the published one"
    title = f"{tasks} of the published release"
    if "train" in splits:
        return title, "the paper used the test split alone, and here are tasks of the train split"
    if not splits:
        return title, "without the release, the tasks cannot be checked against the test split"
    if count != paper.TEST_TASKS:
        return title, f"the scores cover only {count} of the {paper.TEST_TASKS} test tasks"
    return f"The paper's {count} test tasks", None


def _other_conditions(entry: NamedRun) -> str | None:
    if not entry.sees_as_in_paper:
        return "the paper's players saw the whole panel and history, and no feedback"
    if is_hosted(entry.run):
        return "a server cannot know how an entrant was asked"
    if entry.run.protocol is None:
        return None
    if entry.run.protocol != "paper":
        return "the protocol is our default, and the paper's takes rota eval --protocol paper"
    fixed = {"prompt": system_prompt(Visibility(), protocol="paper"), "top_p": None, "reasoning_effort": None}
    changed = [
        f"--{name.replace('_', '-')}"
        for name, value in (fixed | PAPER_SAMPLING).items()
        if entry.run.settings.get(name, value) != value
    ]
    return f"the paper's protocol was changed by {' and '.join(changed)}" if changed else None


def _splits(entries: list[NamedRun], releases: Mapping[NamedRun, Release | None]) -> set[str]:
    """The splits that the tasks lie in: by the release, or else by what a run says of itself."""
    for entry in entries:
        if (release := releases[entry]) is not None:
            return {release[task_id].split for task_id in entry.task_ids}
    return {str(entry.run.settings.get("split")) for entry in entries} & {"train", "test"}
