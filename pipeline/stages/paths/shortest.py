"""The exhaustive search as a stage."""

from pipeline.engine.stage import stage
from pipeline.geometry.views import views_of
from pipeline.results import Found, Scramble, Solid
from rota.actions import apply_path
from rota.search.exhaustive import search
from rota.search.goal_map import map_goals


@stage(figures=lambda searches: {"unfinished": sum(not found.finished for found in searches.values())})
def shortest(
    solids: Solid,
    scrambles: Scramble,
    bfs: Found,
    beam: Found,
    search_max_length: int,
    search_pose_budget: int,
) -> Found:
    """The search over all 24 rotations by increasing length, up to the bound from BFS and beam."""
    # The bound's own length is searched too, for a path of higher IoU.
    views, known = views_of(solids), min(len(found.path) for found in (bfs, beam) if found.path)
    bound = min(known, search_max_length)
    result = search(views, map_goals(views), apply_path(scrambles.path), bound, search_pose_budget)
    return Found(result.path, result.finished and (result.path is not None or known == bound))
