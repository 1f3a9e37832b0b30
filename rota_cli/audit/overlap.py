"""Whether a model may have seen the test icons, in the train split or in another collection."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial

from pipeline.look_alikes import LOOK_ALIKE_IOU
from pipeline.look_alikes.matcher import Match, look_alikes, styles_among
from pipeline.look_alikes.shapes import Shape, published_shapes, release_shapes
from rota.release import Release
from rota.render.silhouette import unpack
from rota_cli.audit.findings import Card, Finding, Status, counted
from rota_cli.audit.pictures import MOST_CARDS, thumbnail_pair
from rota_cli.audit.remedies import FRESH_BUILD, AuditRemedy
from rota_eval.report.table import Column, ReportTable

# The percentage of the test tasks that may have been seen. It is also the most that they can add to a score.
MOST_SEEN_PCT = 5

Matcher = Callable[[Sequence[Shape], Sequence[Shape]], list[Match]]

_MATCHING = (
    f"Two icons match if they are the same file, if their targets reach an IoU of {LOOK_ALIKE_IOU:.2f} "
    "when turned or mirrored, or if they are one icon in two styles or sizes. Every icon is compared. Each "
    "picture shows this release's icon, and then its match."
)
_SEEN_METHOD = (
    f"{_MATCHING} A matching test task is a warning, and the check fails if over {MOST_SEEN_PCT}% of the "
    "test tasks match."
)
_LEAK_METHOD = (
    f"{_MATCHING} A task has stayed if its icon's file is in the same split of the other release. Any other "
    "task has leaked if it matches an icon of the other release's opposite split. A leak is a warning, and "
    f"the check fails if leaks touch over {MOST_SEEN_PCT}% of either release's test tasks."
)
_COLUMNS = (
    Column("icon", "Icon"),
    Column("split", "Split"),
    Column("task_id", "First task"),
    Column("tasks", "Tasks", 0),
    Column("other_icon", "Matches"),
    Column("other_split", "Its split"),
    Column("other_task_id", "Its first task"),
    Column("same_file", "Same file"),
    Column("iou", "IoU", 3),
)


def check_overlaps(release: Release, against: Release | None) -> tuple[dict[str, Finding], list[Shape]]:
    """Compare the test split with train, and the release with the published icons and with `against`.

    The result is the findings by name, and the icons that the page has to credit.
    """
    own, published = release_shapes(release), published_shapes()
    foreign = [] if against is None else release_shapes(against)
    test = _of_split(own, "test")
    within = _matcher(release)
    across, public = _in_order(within(test, _of_split(own, "train"))), _in_order(within(own, published))
    findings = {
        "look_alikes": _judge_seen("Look-alikes across the split", across, _tasks(test), "a train icon"),
        "published": _judge_seen(
            "Overlap with the published icons", public, _tasks(test), "a published icon"
        ),
    }
    if release.manifest.is_published:
        for name, cause in (
            ("look_alikes", "The paper's split does not keep look-alikes together."),
            ("published", "These are the public tasks, which serve for comparison with the paper."),
        ):
            if findings[name].remedy:
                findings[name] = replace(findings[name], verdict=f"{findings[name].verdict} {cause}")
    leaks = []
    if against is not None:
        leaks = _find_leaks(own, foreign, between := _matcher(release, against))
        findings["against"] = _judge_leaks(own, foreign, leaks, between)
    return findings, own + [match.other for found in (across, public, leaks) for match in _to_picture(found)]


def _matcher(*releases: Release) -> Matcher:
    """A release's own `family.iou` is not used, because a lax one is what the audit must catch."""
    return partial(look_alikes, iou=LOOK_ALIKE_IOU, styles=styles_among(releases))


def _judge_seen(title: str, matches: Sequence[Match], test_tasks: int, what: str) -> Finding:
    seen = _of_split((match.own for match in matches), "test")
    test, train = _tasks(seen), _tasks(_of_split((match.own for match in matches), "train"))
    status, remedy = _status(test, test_tasks), None
    if test:
        same_file = _tasks(m.own for m in matches if m.own.split == "test" and m.same_file)
        verdict = (
            f"{test:,} of {counted(test_tasks, 'test task')} {_match(test)} {what}: {same_file:,} as the "
            f"same file, and {test - same_file:,} by shape, style or size."
        )
        retiring = AuditRemedy(f"retire the test tasks that match {what}", retire=_task_ids(seen))
        remedy = retiring if test < test_tasks else FRESH_BUILD
    elif test_tasks:
        verdict = f"No test task matches {what}."
    else:
        status, verdict = "note", "There is no test task to compare."
    if train:
        verdict += f" In the train split, {counted(train, 'task')} {_match(train)} {what}."
    figures, cards = {"test_tasks": test, "train_tasks": train}, list(map(_card, _to_picture(matches)))
    tables = [_table("matches", matches)]
    return Finding(title, status, verdict, _SEEN_METHOD, figures, tables, cards=cards, remedy=remedy)


def _find_leaks(own: list[Shape], foreign: list[Shape], matcher: Matcher) -> list[Match]:
    """Match each icon that is new to its split with the other release's opposite split."""
    stayed = set(map(id, _stayed(own, foreign)))
    arrived = [shape for shape in own if id(shape) not in stayed]
    return _in_order(
        match
        for ours, theirs in (("train", "test"), ("test", "train"))
        for match in matcher(_of_split(arrived, ours), _of_split(foreign, theirs))
    )


def _judge_leaks(own: list[Shape], foreign: list[Shape], leaks: list[Match], matcher: Matcher) -> Finding:
    test, their_test = _of_split(own, "test"), _of_split(foreign, "test")
    leaked = [match.own for match in leaks]
    into_test = _tasks(_of_split(leaked, "test"))
    into_train = _tasks(match.own for match in matcher(their_test, _of_split(leaked, "train")))
    stayed = _tasks(_stayed(test, foreign))
    statuses = _status(into_train, _tasks(their_test)), _status(into_test, _tasks(test))
    sentences = [] if leaks else ["Nothing leaked between train and test."]
    if into_train:
        sentences.append(
            f"{into_train:,} of the other release's {counted(_tasks(their_test), 'test task')} leaked into "
            "this train split."
        )
    if into_test:
        sentences.append(
            f"{into_test:,} of {counted(_tasks(test), 'test task')} leaked from the other release's "
            "train split."
        )
    sentences.append(f"{counted(stayed, 'test task')} stayed in the test split.")
    matches = _in_order(matcher(own, foreign))
    figures = {
        **{f"{side}_tasks": _tasks(_of_split((m.own for m in matches), side)) for side in ("test", "train")},
        "stayed_in_test": stayed,
        "leaked_into_train": into_train,
        "leaked_into_test": into_test,
    }
    return Finding(
        "Overlap with the other release",
        max(statuses, key=("pass", "warning", "fail").index),
        " ".join(sentences),
        _LEAK_METHOD,
        figures,
        [_table("leaks", leaks), _table("matches", matches)],
        cards=list(map(_card, _to_picture(leaks))),
        remedy=AuditRemedy("retire the tasks that leaked", retire=_task_ids(leaked)) if leaks else None,
    )


def _stayed(own: Iterable[Shape], foreign: Iterable[Shape]) -> list[Shape]:
    theirs = {(shape.icon.sha256, shape.split) for shape in foreign}
    return [shape for shape in own if (shape.icon.sha256, shape.split) in theirs]


def _status(seen: int, test_tasks: int) -> Status:
    return "fail" if 100 * seen > MOST_SEEN_PCT * test_tasks else "warning" if seen else "pass"


def _in_order(matches: Iterable[Match]) -> list[Match]:
    return sorted(matches, key=lambda match: (match.own.split, -match.iou))


def _table(name: str, matches: Sequence[Match]) -> ReportTable:
    rows = [
        [
            *(m.own.icon.name, m.own.split, m.own.task_ids[0], len(m.own.task_ids)),
            *(m.other.icon.name, m.other.split, m.other.task_ids[0], m.same_file, m.iou),
        ]
        for m in matches
    ]
    return ReportTable(name, _COLUMNS, rows)


def _to_picture(matches: Sequence[Match]) -> list[Match]:
    """Two pictures of the same file would tell nothing."""
    return [match for match in matches if not match.same_file][:MOST_CARDS]


def _of_split(shapes: Iterable[Shape], split: str) -> list[Shape]:
    return [shape for shape in shapes if shape.split == split]


def _task_ids(shapes: Iterable[Shape]) -> list[str]:
    return [task_id for shape in shapes for task_id in shape.task_ids]


def _tasks(shapes: Iterable[Shape]) -> int:
    return len(_task_ids(shapes))


def _match(count: int) -> str:
    return "matches" if count == 1 else "match"


def _card(match: Match) -> Card:
    picture = thumbnail_pair(*(unpack(shape.target()) for shape in (match.own, match.other)))
    return Card(
        picture, [match.own.icon.name, match.other.icon.name, f"{match.own.split}, IoU {match.iou:.3f}"]
    )
