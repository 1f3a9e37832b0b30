"""The one rule for look-alikes: the same file, the same shape however turned, or another style or size."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property, partial
from itertools import islice, product
from typing import NamedTuple

import numpy as np

from pipeline.look_alikes.by_shape import Gallery, group_families
from pipeline.look_alikes.by_size import pairs_at_two_sizes
from pipeline.look_alikes.by_style import find_styles, style_groups
from pipeline.look_alikes.shapes import Shape, names_in
from pipeline.look_alikes.style_names import Name
from pipeline.results import Styles
from rota.progress import progress
from rota.release import Release
from rota.search.polar import Signatures, signatures

# Grouping by all pairs is quadratic, but up to this many shapes that does not show.
FEW_ENOUGH_FOR_ALL_PAIRS = 1000


class Match(NamedTuple):
    """An icon, one that it looks like, and the IoU of their targets."""

    own: Shape
    other: Shape
    iou: float

    @property
    def same_file(self) -> bool:
        """Whether the two icons have the same bytes."""
        return self.own.icon.sha256 == self.other.icon.sha256


def styles_among(releases: Sequence[Release], *more: Iterable[Name]) -> Styles:
    """The styles that these releases record, and those that their names and `more` show."""
    recorded = (word for release in releases for word in release.manifest.styles or ())
    return Styles(find_styles([*map(names_in, releases), *more], recorded))


def look_alikes(
    own: Sequence[Shape], others: Sequence[Shape], iou: float, styles: Styles, most: int | None = 1
) -> list[Match]:
    """Match each of `own` with up to `most` of `others`, the likeliest first. None takes every family."""
    if not (own and others):
        return []
    search = _Search(own, others, iou, styles)
    return [match for shape in progress(own, "look-alikes") for match in islice(search.matches(shape), most)]


def group_look_alikes(shapes: Sequence[Shape], iou: float, styles: Styles) -> Iterator[tuple[Shape, Shape]]:
    """Yield enough pairs of look-alikes to connect each family.

    Among many shapes it may miss a pair that only their targets tell. `reaching_outside` finds those.
    """
    groups, by_file = list(style_groups((shape.name for shape in shapes), styles.words)), dict[str, int]()
    if not styles.as_before:
        groups += ([by_file.setdefault(it.icon.sha256, place), place] for place, it in enumerate(shapes))
    firsts, _ = group_families(
        _signatures(shapes),
        lambda index: shapes[index].views(),
        iou,
        [(first, other) for first, *others in groups for other in others],
        is_thorough=styles.as_before or len(shapes) <= FEW_ENOUGH_FOR_ALL_PAIRS,
    )
    first_of = {shape: shapes[first] for shape, first in zip(shapes, firsts, strict=True)}
    yield from first_of.items()
    yield from pairs_at_two_sizes(
        shapes, lambda one, other: first_of[one] != first_of[other], styles.as_before
    )


def in_other_styles(own: Sequence[Name], others: Sequence[Name], styles: Styles) -> Iterator[tuple[int, int]]:
    """Yield the places in `own` and in `others` of each two styles of one icon. No picture is needed."""
    for places in style_groups([*own, *others], styles.words):
        ours = bisect_left(places, len(own))
        yield from product(places[:ours], (place - len(own) for place in places[ours:]))


def reaching_outside(shapes: Sequence[Shape], iou: float) -> Callable[[Shape], bool]:
    """Give a function that tells whether one of `shapes` has the target of another outside its family."""
    gallery, families = cache(partial(_gallery, shapes, iou)), [shape.family for shape in shapes]
    return cache(lambda shape: any(gallery().matches(shape.views(), families, [shape.family])))


class _Search:
    """It indexes the others only once a shape is not found by its file."""

    def __init__(self, own: Sequence[Shape], others: Sequence[Shape], iou: float, styles: Styles) -> None:
        self._own, self._others, self._iou, self._styles = own, others, iou, styles
        self._by_file = {shape.icon.sha256: shape for shape in reversed(others)}
        self._families = [shape.family or shape for shape in others]

    def matches(self, shape: Shape) -> Iterator[Match]:
        if same := self._by_file.get(shape.icon.sha256):
            yield Match(shape, same, 1.0)
        for row, iou in self._gallery.matches(shape.views(), self._families):
            yield Match(shape, self._others[row], iou)
        for other in self._by_name[shape]:
            ours, theirs = shape.target(), other.target()
            shared, either = np.bitwise_count([ours & theirs, ours | theirs]).sum(axis=1)
            yield Match(shape, other, float(shared / either))

    @cached_property
    def _gallery(self) -> Gallery:
        return _gallery(self._others, self._iou)

    @cached_property
    def _by_name(self) -> dict[Shape, list[Shape]]:
        own, found = set(self._own), defaultdict(list)
        ours, theirs = ([shape.name for shape in shapes] for shapes in (self._own, self._others))
        for place, other_place in in_other_styles(ours, theirs, self._styles):
            found[self._own[place]].append(self._others[other_place])

        def is_wanted(one: Shape, other: Shape) -> bool:
            return one in own and other not in own and other not in found[one]

        for one, other in pairs_at_two_sizes([*self._own, *self._others], is_wanted, self._styles.as_before):
            found[one].append(other)
        return found


def _gallery(shapes: Sequence[Shape], iou: float) -> Gallery:
    return Gallery(_signatures(shapes), lambda row: shapes[row].target(), iou)


def _signatures(shapes: Sequence[Shape]) -> Iterable[Signatures]:
    return (signatures(shape.target()[None]) for shape in progress(shapes, "shapes"))
