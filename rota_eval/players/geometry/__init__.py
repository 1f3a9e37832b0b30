"""A player that needs only the pictures, and no learning. docs/explanations/solver.md says how."""

from rota_eval.players.geometry.player import play

__all__ = ["play"]
