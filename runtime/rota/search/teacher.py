"""Offers the search to users of the library, for example as a teacher of a policy."""

from numpy.typing import ArrayLike

from rota.errors import RotaError
from rota.limits import MAX_POSE_BUDGET, checked_count
from rota.poses import as_pose
from rota.protocol import SUCCESS_IOU
from rota.search.beam import PAPER_WIDTH, beam_search
from rota.search.exhaustive import POSE_BUDGET, search
from rota.search.goal_map import recent_goal_map
from rota.task import Task


def shortest_path(task: Task, pose: ArrayLike | None = None, *, budget: int = POSE_BUDGET) -> list[int]:
    """Find the fewest actions that take `pose` (default: the task's initial pose) to success.

    Of equally short paths it is the one of highest IoU. A pose that already matches gives an empty list.
    If the search scores `budget` poses without a path, the answer is the beam's, which may be longer.
    Raises `RotaError` if that finds none either. For example:

        print(rota.format_path(rota.shortest_path(task)))
    """
    budget = checked_count(budget, "budget", 0, MAX_POSE_BUDGET)
    views, start = task.solid.views, as_pose(task.initial_pose if pose is None else pose)
    if views.iou(start)[0] >= SUCCESS_IOU:
        return []
    result = search(views, recent_goal_map(views), start, budget=budget)
    path = result.path or beam_search(views, start, PAPER_WIDTH)
    if path is None:
        raise RotaError(
            f"No path was found for {task.task_id} from this pose, with a budget of {budget} poses."
        )
    return list(path)
