"""A task's starting pose: pinned by the roster, or drawn from a seed."""

import hashlib
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count
from statistics import fmean
from typing import TYPE_CHECKING

from pipeline.engine.stage import Passed, check, stage
from pipeline.engine.tables import Origin
from pipeline.geometry.views import views_of
from pipeline.rejection import Rejection
from pipeline.results import Moves, Scramble, Solid
from pipeline.sources.roster import PublishedTask, Roster
from rota.actions import apply_path
from rota.protocol import SUCCESS_IOU
from rota.render.images import to_png
from rota.render.silhouette import Silhouettes, unpack
from rota.scramble import draw_scramble
from rota.search.exhaustive import MAX_LENGTH, search
from rota.search.goal_map import map_goals

if TYPE_CHECKING:
    from pipeline.config.recipe import ReferenceSettings, ScrambleSettings


@dataclass(frozen=True)
class Draw:
    """How to draw a scramble. `identity` is the seed, source, icon and index, so no other icon affects it."""

    identity: tuple[int, str, str, int]
    lengths: tuple[int, int]
    draws: int
    max_iou: float
    reference: tuple[int, int, int]  # the least and most moves to solve it, and the draws to try for that


def _plan_tasks(
    origin: Origin,
    roster: Roster | None,
    seed: int,
    scramble: "ScrambleSettings",
    reference: "ReferenceSettings",
) -> dict[str, Draw | PublishedTask]:
    if roster:
        return {roster[origin.name].task_id: roster[origin.name]}
    rule = (scramble.min_length, scramble.max_length), scramble.draws, scramble.max_initial_iou
    wanted = reference.min_length, reference.max_length, reference.draws
    return {
        f"{origin.id}-{index}": Draw((seed, origin.source, origin.name, index), *rule, wanted)
        for index in range(scramble.per_icon)
    }


def _hashed_numbers(identity: tuple[int, str, str, int]) -> Callable[[int], int]:
    """Uniform draws from SHA-256, which, unlike NumPy's methods, never changes between versions."""
    counter = count()

    def below(limit: int) -> int:
        text = json.dumps(["scramble", *identity, next(counter)])
        return int.from_bytes(hashlib.sha256(text.encode()).digest()) % limit

    return below


def _draw(views: Silhouettes, plan: Draw) -> Moves:
    """Draw scrambles until one starts unsolved and, if the recipe asks, takes the wanted number of moves."""
    numbers, (least, most, tries) = _hashed_numbers(plan.identity), plan.reference
    # With no upper limit, it is enough to find nothing that is too short.
    bound = most if most <= MAX_LENGTH else min(least - 1, MAX_LENGTH)
    goals = map_goals(views) if bound else None
    for _ in range(tries):
        path = draw_scramble(views, numbers, plan.lengths, plan.draws, plan.max_iou)
        if path is None:
            cause = f"{plan.draws} scrambles all began at IoU >= {plan.max_iou:g}"
            raise Rejection("too_round", f"It is too round: {cause}.")
        found = search(views, goals, apply_path(path), bound).path if goals else None
        if len(found) >= least if found else most > bound:
            return path
    raise Rejection("out_of_range", f"None of {tries} scrambles takes {least} to {most} moves to solve.")


@stage(plan=_plan_tasks, figures=lambda rows: {"mean_initial_iou": fmean(row.iou for row in rows.values())})
def scrambles(plan: Draw | PublishedTask, solids: Solid, targets: Passed, twins: Passed) -> Scramble:
    """Each task's starting pose: pinned by the roster, or drawn from the seed."""
    views = views_of(solids)
    path = _draw(views, plan) if isinstance(plan, Draw) else plan.scramble
    pictures, scores = views.render(apply_path(path))
    return Scramble(path, float(scores[0]), to_png(unpack(pictures[0])), getattr(plan, "length", None))


@check()
def no_task_starts_solved(scrambles: Scramble, solids: Solid) -> Iterator[str]:
    """Drawn afresh from the stored mesh and scramble, each start has the stored IoU, which is under 0.9."""
    iou = views_of(solids).iou(apply_path(scrambles.path))[0]
    if iou >= SUCCESS_IOU:
        yield "it starts solved."
    elif iou != scrambles.iou:
        yield f"it starts at IoU {iou:.4f}, not at the stored {scrambles.iou:.4f}."
