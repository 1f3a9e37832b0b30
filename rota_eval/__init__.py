"""Players, runs, metrics, reports and training data.

The public API is the names below. Other modules may change between releases.
"""

from rota_eval.records import Decision
from rota_eval.runs.store import RunError, read_run
from rota_eval.training.conversation import Conversation
from rota_eval.training.tools import Tools
from rota_eval.turns import Player, Turn

__all__ = ["Conversation", "Decision", "Player", "RunError", "Tools", "Turn", "read_run"]
