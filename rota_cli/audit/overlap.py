"""Whether a model may have seen the test icons, in the train split or in another collection."""

from collections.abc import Sequence

from rota.release import Release
from rota.render.silhouette import unpack
from rota_cli.audit.findings import Card, Finding, Status, counted
from rota_cli.audit.pictures import MOST_CARDS, side_by_side
from rota_cli.audit.shapes import (
    LOOK_ALIKE_IOU,
    Match,
    ShapeIndex,
    SplitIcon,
    published_shapes,
    release_shapes,
)
from rota_eval.report.table import Column, ReportTable

# The percentage of the test tasks that may have been seen. It is also the most that they can add to a score.
MOST_SEEN_PCT = 5

_METHOD = (
    f"Two icons match if they are the same file, or if their targets reach an IoU of {LOOK_ALIKE_IOU:.2f} "
    "at the same size, when turned or mirrored. Every icon is compared. A matching test task is a warning, "
    f"and the check fails if over {MOST_SEEN_PCT}% of the test tasks match. Each picture shows this "
    "release's icon, and then its match."
)
_COLUMNS = (
    Column("icon", "Icon"),
    Column("split", "Split"),
    Column("task_id", "First task"),
    Column("tasks", "Tasks", 0),
    Column("other_icon", "Matches"),
    Column("other_task_id", "Its first task"),
    Column("same_file", "Same file"),
    Column("iou", "IoU", 3),
)


def check_overlaps(release: Release, against: Release | None) -> tuple[dict[str, Finding], list[SplitIcon]]:
    """Compare the test split with train, and the release with the published icons and with `against`.

    The result is the findings by name, and the icons that the page has to credit.
    """
    own, published = release_shapes(release), published_shapes()
    foreign = [] if against is None else release_shapes(against)
    index = ShapeIndex([*own, *foreign, *published])
    test, train = ([shape for shape in own if shape.split == split] for split in ("test", "train"))
    remove = "Remove those icons, and build again."
    comparisons = {
        "look_alikes": ("Look-alikes across the split", test, train, "a train icon"),
        "published": ("Overlap with the published icons", own, published, "a published icon"),
    }
    advice = {
        "look_alikes": f"A custom build with family.iou at {LOOK_ALIKE_IOU:.2f} keeps look-alikes together."
    }
    if release.manifest["recipe"].get("name") == "published":
        advice = {
            "look_alikes": "The paper's split does not keep look-alikes together.",
            "published": "These are the public tasks, which serve for comparison with the paper.",
        }
    if against is not None:
        comparisons["against"] = (
            "Overlap with the other release",
            own,
            foreign,
            "an icon of the other release",
        )
    findings, shown = {}, list(own)
    for name, (title, ours, theirs, what) in comparisons.items():
        matches = sorted(index.matches(ours, theirs), key=lambda match: (match.own.split, -match.iou))
        findings[name] = _judge(title, matches, _tasks(test), what, advice.get(name, remove))
        shown += [match.other for match in _to_picture(matches)]
    return findings, shown


def _judge(title: str, matches: Sequence[Match], test_tasks: int, what: str, advice: str) -> Finding:
    test, train = (_tasks([m.own for m in matches if m.own.split == split]) for split in ("test", "train"))
    same_file = _tasks([m.own for m in matches if m.own.split == "test" and m.same_file])
    status: Status
    if test:
        status = "fail" if 100 * test > MOST_SEEN_PCT * test_tasks else "warning"
        verdict = (
            f"{test:,} of {counted(test_tasks, 'test task')} {_match(test)} {what}: {same_file:,} as the "
            f"same file, and {test - same_file:,} by shape."
        )
    elif test_tasks:
        status, verdict = "pass", f"No test task matches {what}."
    else:
        status, verdict = "note", "There is no test task to compare."
    if train:
        verdict += f" In the train split, {counted(train, 'task')} {_match(train)} {what}."
    rows = [
        [
            *(m.own.icon, m.own.split, m.own.task_ids[0], len(m.own.task_ids)),
            *(m.other.icon, m.other.task_ids[0], m.same_file, m.iou),
        ]
        for m in matches
    ]
    return Finding(
        title,
        status,
        f"{verdict} {advice}" if test else verdict,
        _METHOD,
        {"test_tasks": test, "train_tasks": train},
        [ReportTable("matches", _COLUMNS, rows)],
        cards=[_card(match) for match in _to_picture(matches)],
    )


def _to_picture(matches: Sequence[Match]) -> list[Match]:
    """Two pictures of the same file would tell nothing."""
    return [match for match in matches if not match.same_file][:MOST_CARDS]


def _tasks(shapes: Sequence[SplitIcon]) -> int:
    return sum(len(shape.task_ids) for shape in shapes)


def _match(count: int) -> str:
    return "matches" if count == 1 else "match"


def _card(match: Match) -> Card:
    picture = side_by_side(*(unpack(shape.views().target) for shape in (match.own, match.other)))
    return Card(picture, [match.own.icon, match.other.icon, f"{match.own.split}, IoU {match.iou:.3f}"])
