"""The RoTA-Bench runtime. Importing it registers the Gymnasium env `rota/Align-v0`.

The public API is the names below and `rota.wrappers`. Other modules may change between releases.
"""

import gymnasium

from rota.actions import STOP, action_index, format_path, parse_path
from rota.errors import ReleaseError, RotaError
from rota.images import panel
from rota.release import Release, load
from rota.search.teacher import shortest_path
from rota.task import Task

__all__ = [
    "STOP",
    "Release",
    "ReleaseError",
    "RotaError",
    "Task",
    "action_index",
    "format_path",
    "load",
    "panel",
    "parse_path",
    "shortest_path",
]

gymnasium.register(id="rota/Align-v0", entry_point="rota.env:AlignEnv")
