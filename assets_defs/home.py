"""Where Dagster's history is kept."""

import os
from pathlib import Path

OUR_HOME = Path("build/dagster")


def dagster_home() -> Path:
    """The user's $DAGSTER_HOME, or else our own folder."""
    return Path(os.environ.get("DAGSTER_HOME") or OUR_HOME).expanduser().absolute()
