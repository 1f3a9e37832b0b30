"""How three players that need no model do on a release."""

from rota.release import Release
from rota_cli.audit.findings import Finding, Status
from rota_cli.audit.remedies import FRESH_BUILD, AuditRemedy
from rota_cli.audit.samples import Sample
from rota_eval.report.measures.floor import FLOOR_POLICIES, play_baselines
from rota_eval.report.measures.statistics import metric_intervals
from rota_eval.report.table import Column, ReportTable
from rota_eval.report.tables import METRIC_COLUMNS

# Percentages of success.
MOST_FOR_BLIND, MOST_FOR_PROBE, LEAST_FOR_GEOMETRY = 10, 50, 95
_METRICS = ("success_pct", "spl", "final_iou", "rotations")
_FLOOR_REPEATS = 2


def check_players(release: Release, sample: Sample) -> Finding:
    """Play `blind`, `probe` and `geometry` on the sample, to see that skill is needed and is enough."""
    title = "Players without a model"
    method = (
        "blind takes a random direction at 30°, and probe tries a move and undoes it if the silhouettes "
        "overlap less. Each plays a task twice. geometry works out the pose from the pictures that a model "
        f"gets, and plays once. It is a warning if blind solves over {MOST_FOR_BLIND}%, probe over "
        f"{MOST_FOR_PROBE}% or geometry under {LEAST_FOR_GEOMETRY}%. Under each value is its 95% interval."
    )
    if not sample.task_ids:
        return Finding(title, "note", "No task was played.", method, {"sample": sample.as_data()})
    runs = play_baselines(release, sample.task_ids, FLOOR_POLICIES, _FLOOR_REPEATS, "floor")
    runs += play_baselines(release, sample.task_ids, ["geometry"], 1, "geometry")
    metrics = {run.player: metric_intervals(run.episodes) for run in runs}
    blind, probe, geometry = (found["success_pct"].value or 0 for found in metrics.values())
    doubts = [
        sentence
        for applies, sentence in (
            (blind > MOST_FOR_BLIND, "Luck alone solves many tasks."),
            (probe > MOST_FOR_PROBE, "Trial and error solves most tasks, with no sense of 3D."),
            (
                geometry < LEAST_FOR_GEOMETRY,
                "The pictures may not suffice for the tasks that geometry missed.",
            ),
        )
        if applies
    ]
    status: Status = "warning" if doubts else "pass"
    verdict = (
        f"On {sample.words}, blind solves {blind:.1f}%, probe {probe:.1f}% and geometry {geometry:.1f}%."
    )
    scores = ReportTable(
        "players",
        [
            Column("player", "Player"),
            Column("episodes", "Episodes", 0),
            *map(METRIC_COLUMNS.__getitem__, _METRICS),
        ],
        [[run.player, len(run.episodes), *(metrics[run.player][name] for name in _METRICS)] for run in runs],
    )
    missed = ReportTable(
        "missed_by_geometry",
        [
            Column("task_id", "Missed by geometry"),
            Column("icon", "Icon"),
            Column("final_iou", "Final IoU", 3),
        ],
        [[e.task_id, e.icon, e.final_iou] for e in runs[-1].episodes if not e.success],
    )
    remedy = None
    if blind > MOST_FOR_BLIND or probe > MOST_FOR_PROBE:
        remedy = FRESH_BUILD
    elif doubts:
        remedy = AuditRemedy("retire the tasks that geometry missed", retire=[row[0] for row in missed.rows])
    verdict, figures = " ".join([verdict, *doubts]), {"sample": sample.as_data()}
    return Finding(title, status, verdict, method, figures, [scores, missed], remedy=remedy)
