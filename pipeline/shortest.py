"""The exhaustive search as a stage."""

from dataclasses import replace

from pipeline.views import HasMesh, views_of
from rota.actions import apply_path
from rota.search.exhaustive import SearchResult, search
from rota.search.goal_map import map_goals


def search_shortest(
    solid: HasMesh, scramble: tuple[int, ...], known: int, max_length: int, budget: int
) -> SearchResult:
    """`known` is the length of the best path so far. It is searched too, for a path of higher IoU."""
    views = views_of(solid)
    result = search(views, map_goals(views), apply_path(scramble), min(known, max_length), budget)
    return replace(result, finished=False) if result.path is None and known > max_length else result
