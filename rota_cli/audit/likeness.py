"""How near a test split came to the one that `rota build --like` aimed at."""

from dataclasses import asdict

from pipeline.sources.roster import PUBLISHED
from pipeline.versions.profile import (
    IOU_TOLERANCE,
    LENGTH_TOLERANCE,
    SHARE_TOLERANCE,
    aimed_at,
    comparison,
    profile_of,
    shortfalls,
)
from rota.release import Release
from rota_cli.audit.findings import Finding
from rota_cli.audit.remedies import ICONS, OTHER_RELEASE, AuditRemedy
from rota_eval.report.table import Column, ReportTable

_COLUMNS = (Column("measure", "Measure"), Column("test", "This test split", 0), Column("aim", "Aimed at", 0))


def check_likeness(release: Release) -> dict[str, Finding]:
    """Set the two test splits side by side. There is no finding for a release built without `--like`."""
    if not ((aim := aimed_at(release.manifest)) and release.task_ids("test")):
        return {}
    got, name = profile_of(release), release.manifest.like["digest"]
    other = "the published one" if name == PUBLISHED else f"that of release {name[:12]}"
    verdict = (
        f"Beside {other}, the test split has a mean length of {got.mean_length:.2f} against "
        f"{aim.mean_length:.2f}, {got.symmetric:.0%} symmetric solids against {aim.symmetric:.0%}, and a "
        f"mean starting IoU of {got.initial_iou:.3f} against {aim.initial_iou:.3f}."
    )
    lacks, like = shortfalls(got, aim), PUBLISHED if name == PUBLISHED else OTHER_RELEASE
    remedy = AuditRemedy(
        f"choose a new test split from a larger set of icons in {ICONS}",
        ["--icons", ICONS, "--like", like, "--test-size", str(got.tasks), "--seed", "random"],
    )
    finding = Finding(
        "Likeness to the split aimed at",
        "warning" if lacks else "pass",
        " ".join([verdict, *lacks]),
        f"It is a warning if the mean length is off by over {LENGTH_TOLERANCE:g}, a share by over "
        f"{100 * SHARE_TOLERANCE:g} points, or the starting IoU by over {IOU_TOLERANCE:g}. A miss in a "
        "length or a share that one task could explain does not count.",
        {"test": asdict(got), "aim": asdict(aim)},
        [ReportTable("side_by_side", _COLUMNS, comparison(got, aim))],
        remedy=remedy if lacks else None,
    )
    return {"like": finding}
