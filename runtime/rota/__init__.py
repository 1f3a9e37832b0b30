"""The RoTA-Bench runtime. Importing it registers the Gymnasium envs `rota/Align-v0` and `rota/AlignVec-v0`.

The public API is the names below and `rota.wrappers`. Other modules may change between releases.
"""

import gymnasium

from rota.actions import STOP, action_index, format_path, parse_path
from rota.envs.observations import shrink
from rota.errors import ReleaseError, RotaError
from rota.release.reader import Release, load
from rota.render.images import panel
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
    "shrink",
]

gymnasium.register(id="rota/Align-v0", entry_point="rota.envs.env:AlignEnv")
# This has an id of its own because Gymnasium refuses `make_vec(wrappers=...)` for an id with a vector env.
gymnasium.register(id="rota/AlignVec-v0", vector_entry_point="rota.envs.vector:AlignVectorEnv")
