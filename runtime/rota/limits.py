"""The most that a count may be. Each is far above real use, so that a slip is refused at once."""

import numpy as np

MAX_TASKS = 5_000_000  # of a build, and the episodes of a run or an export
MAX_COUNT = 1_000_000  # of anything that has no limit of its own
MAX_SCRAMBLE_LENGTH = 1_000
MAX_POSE_BUDGET = 100_000_000
MAX_WORKERS = 1_024  # processes or threads
MAX_ENVS = 100_000
MAX_BATCH_BYTES = 2_000_000_000  # of the pictures of one step


def checked_count(value: object, name: str, least: int, most: int) -> int:
    """Return an argument that is a whole number in this range. Raise a ValueError for any other."""
    if not isinstance(value, int | np.integer) or not least <= value <= most:
        raise ValueError(f"{name} is a whole number of at least {least} and at most {most:,}, not {value!r}")
    return int(value)
