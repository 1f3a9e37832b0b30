"""A player that solves tasks from the pictures alone, with no learning. docs/geometry.md has the method."""

from rota_eval.players.geometry.player import play

__all__ = ["play"]
