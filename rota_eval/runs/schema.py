"""The columns of a run's two tables."""

import pyarrow as pa

from rota.release.schema import Column, described, later

# Both tables have these, so that the rows of several runs can be told apart.
RUN_COLUMNS: tuple[Column, ...] = (
    ("run_id", pa.string(), "Drawn when the run begins, and kept when it is resumed or copied."),
    ("player", pa.string(), "The policy or model, with its agent."),
    ("release_digest", pa.string(), "The digest of the release that was played."),
    ("episode_id", pa.string(), "`TASK:REPEAT`, or `TASK:REPEAT:PARTICIPANT`. Unique only within a run."),
)
SPENT_COLUMNS: tuple[Column, ...] = (
    ("requests", pa.int64(), "Answered requests, with bad replies and an agent's calls; null if no model."),
    ("input_tokens", pa.int64(), "Tokens sent, as the server counted them; null if it did not."),
    ("output_tokens", pa.int64(), "Tokens received, as the server counted them; null if it did not."),
    ("cost_usd", pa.float64(), "The cost in US dollars; null without `--price`."),
    later("cache_read_tokens", pa.int64(), "Input tokens read from a prompt cache; null if not counted."),
    later("cache_write_tokens", pa.int64(), "Input tokens written to that cache; null if not counted."),
)
EPISODE_COLUMNS: tuple[Column, ...] = (
    ("task_id", pa.string(), "The task's id in the release."),
    ("icon", pa.string(), "The task's icon."),
    ("participant", pa.string(), "A person's code in a study; otherwise null."),
    ("repeat", pa.int32(), "Which try at the task this is, from 0."),
    ("success", pa.bool_(), "Whether the silhouettes matched."),
    (
        "end_reason",
        pa.string(),
        "`success`, `stop`, `stagnation`, `budget`, `invalid_reply`, or `error`, which is not scored.",
    ),
    ("end_detail", pa.string(), "The cause of an `error`, or the bad replies."),
    ("rotations", pa.int32(), "Decisions other than STOP."),
    ("reference_length", pa.int32(), "Rotations in the task's reference path."),
    ("initial_iou", pa.float64(), "IoU at the first pose."),
    ("final_iou", pa.float64(), "IoU at the last pose."),
    ("surface_coverage", pa.float64(), "The share of the solid's surface that was seen, from 0 to 1."),
    *SPENT_COLUMNS,
    later("scramble", pa.string(), "The moves to a fresh start; null for the task's own start."),
    later("reference_path", pa.string(), "The shortest path found from that fresh start; null likewise."),
    # Without a zone, since DuckDB would need another library to hand such a time to Python.
    later("started_at", pa.timestamp("ms"), "When the episode began, in UTC; null if that is not known."),
    later("split", pa.string(), "The task's split, `train` or `test`."),
    later("split_digest", pa.string(), "A hash of that split's tasks. Runs that share it had the same ones."),
)
STEP_COLUMNS: tuple[Column, ...] = (
    ("step", pa.int32(), "The decision's number, from 1."),
    ("action", pa.string(), "A direction, or `STOP`."),
    ("angle", pa.int32(), "Degrees; 0 for STOP."),
    ("pose_before", pa.list_(pa.float64()), "The rotation matrix before the move: 9 numbers, by rows."),
    ("pose_after", pa.list_(pa.float64()), "The rotation matrix after the move."),
    ("iou_before", pa.float64(), "IoU before the move."),
    ("iou_after", pa.float64(), "IoU after the move."),
    ("pose_error_before", pa.float64(), "Degrees to the nearest symmetry before the move."),
    ("pose_error_after", pa.float64(), "Degrees to the nearest symmetry after the move."),
    ("effective_direction", pa.bool_(), "Whether the direction was effective; null for STOP."),
    ("angle_gap_deg", pa.float64(), "Degrees from a best angle; null unless the direction was effective."),
    ("angle_loss_deg", pa.float64(), "Pose error that a best angle would have saved; null likewise."),
    ("cot", pa.string(), "The player's reasoning."),
    ("reply", pa.string(), "The whole text that the move came in."),
    ("rejected_replies", pa.list_(pa.string()), "The replies before it that held no legal move."),
    ("seconds", pa.float64(), "The time to decide, with retries; null for a baseline."),
    later("moves_left_before", pa.int32(), "Moves on a shortest path before it; null if the search gave up."),
    later("moves_left_after", pa.int32(), "Moves on a shortest path after it; null likewise."),
    later(
        "shortest_move",
        pa.string(),
        "A move that would have gained one, as `DIRECTION:ANGLE`; null likewise.",
    ),
)

EPISODES, STEPS = described(RUN_COLUMNS + EPISODE_COLUMNS), described(RUN_COLUMNS + STEP_COLUMNS)
