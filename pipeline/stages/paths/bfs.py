"""The breadth-first search as a stage."""

from pipeline.engine.stage import stage
from pipeline.results import Found, Scramble
from rota.search.bfs import bfs_path


@stage()
def bfs(scrambles: Scramble) -> Found:
    """The fewest 30-degree rotations to the exact target pose."""
    return Found(bfs_path(scrambles.path))
