"""The one rule for look-alikes: the same file, the same shape when turned or mirrored, or another size."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from pipeline.look_alikes.by_shape import Gallery, group_families
from pipeline.look_alikes.by_size import pairs_at_two_sizes
from pipeline.look_alikes.shapes import Shape
from rota.progress import progress
from rota.search.polar import Signatures, signatures


class Match(NamedTuple):
    """An icon, one that it looks like, and the IoU of their targets."""

    own: Shape
    other: Shape
    iou: float

    @property
    def same_file(self) -> bool:
        """Whether the two icons have the same bytes."""
        return self.own.icon.sha256 == self.other.icon.sha256


def look_alikes(
    own: Sequence[Shape], others: Sequence[Shape], iou: float, most: int | None = 1
) -> list[Match]:
    """Match each of `own` with up to `most` of `others`, the likeliest first. None takes every family."""
    if not (own and others):
        return []
    search = _Search(own, others, iou)
    return [match for shape in progress(own, "look-alikes") for match in islice(search.matches(shape), most)]


def group_look_alikes(shapes: Sequence[Shape], iou: float) -> Iterator[tuple[Shape, Shape]]:
    """Yield enough pairs of look-alikes to connect each family."""
    firsts, _ = group_families(_signatures(shapes), lambda index: shapes[index].views(), iou)
    yield from ((shape, shapes[first]) for shape, first in zip(shapes, firsts, strict=True))
    yield from pairs_at_two_sizes(shapes)


class _Search:
    """It indexes the others only once a shape is not found by its file."""

    def __init__(self, own: Sequence[Shape], others: Sequence[Shape], iou: float) -> None:
        self._own, self._others, self._iou = own, others, iou
        self._by_file = {shape.icon.sha256: shape for shape in reversed(others)}
        self._families = [shape.family or shape for shape in others]

    def matches(self, shape: Shape) -> Iterator[Match]:
        if same := self._by_file.get(shape.icon.sha256):
            yield Match(shape, same, 1.0)
        for row, iou in self._gallery.matches(shape.views(), self._families):
            yield Match(shape, self._others[row], iou)
        for other in self._at_other_sizes[shape]:
            ours, theirs = shape.target(), other.target()
            shared, either = np.bitwise_count([ours & theirs, ours | theirs]).sum(axis=1)
            yield Match(shape, other, float(shared / either))

    @cached_property
    def _gallery(self) -> Gallery:
        return Gallery(_signatures(self._others), lambda row: self._others[row].target(), self._iou)

    @cached_property
    def _at_other_sizes(self) -> dict[Shape, list[Shape]]:
        own, found = set(self._own), defaultdict(list)
        for one, other in pairs_at_two_sizes([*self._own, *self._others]):
            if one in own and other not in own:
                found[one].append(other)
        return found


def _signatures(shapes: Sequence[Shape]) -> Iterable[Signatures]:
    return (signatures(shape.target()[None]) for shape in progress(shapes, "shapes"))
