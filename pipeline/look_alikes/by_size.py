"""One icon at two sizes, which pixels or a redrawing for the grid keep under the families' IoU.

Shape alone cannot tell such a pair from two different icons, so their names must differ only in a size too.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import combinations
from math import isqrt
from typing import NamedTuple

from pipeline.look_alikes.shapes import Shape
from rota.protocol import IMAGE_SIZE

_STATED_SIZE = re.compile(
    r"(?<![\d.])((\d\d+)x\2(px)?|\d+ ?(px|dp|pt))(?![a-z\d])"  # 24x24, 24px
    r"|@\d(\.\d+)?x|(?<![a-z])(l|m|x*h)dpi"  # @2x, and Android's densities
    r"|(?<![^/])(\d(\.\d+)?x(?![a-z\d])|(small|medium|large|big|scalable)(?=/))"  # as a folder
)
# Each of these may be a size, as in alert-24, or tell two icons apart, as in battery-20.
_POSSIBLE_SIZE = re.compile(
    r"(?<!\d)x?(12|14|16|18|20|22|24|25|28|30|32|36|40|44|48|50|64|72|96|100|128|144|192|256|512|1024)(?![a-z\d])"
    r"|(?<![a-z\d])([1-4]x|small|medium|large|sm|md|lg)(?![a-z\d])"
)
_SEPARATORS = re.compile(r"[\W_]+")
_SYMBOLS = re.compile(r"[^\w\s./,()\[\]@\u00d7-]")


class _Tolerance(NamedTuple):
    """Two targets agree if this `share` of each lies within `reach` pixels of the other."""

    reach: int
    share: float


_LOOSE, _STRICT = _Tolerance(12, 0.8), _Tolerance(8, 0.95)


def pairs_at_two_sizes(
    shapes: Sequence[Shape],
    is_wanted: Callable[[Shape, Shape], bool] = lambda one, other: True,
    as_before: bool = False,
) -> Iterator[tuple[Shape, Shape]]:
    """Yield the wanted pairs that are one icon at two sizes, each in the order of `shapes`.

    `as_before` is blind to symbols and depends on that order, which is how earlier releases were made.
    """
    paths = {shape: f"{shape.icon.source}/{shape.icon.name}".lower() for shape in shapes}
    groups = defaultdict(list)
    for solid, path in paths.items():
        symbols = "" if as_before else _symbols(path)
        groups[_words(_POSSIBLE_SIZE.sub(" ", _STATED_SIZE.sub(" ", path))), symbols].append(solid)
    groups_of_many = [group for group in groups.values() if len(group) > 1]
    # What is left of a file's name once the sizes that cannot be anything else are gone.
    stems = {solid: _words(_STATED_SIZE.sub(" ", path).rpartition("/")[2]) for solid, path in paths.items()}
    numbered = {solid for solid, stem in stems.items() if _POSSIBLE_SIZE.search(stem)}
    totals, sized = (Counter(shape.icon.source for shape in some) for some in (shapes, numbered))
    for group in groups_of_many:
        picture = cache(lambda solid: int.from_bytes(solid.target().tobytes(), "little"))
        for one, other in (pair for pair in combinations(group, 2) if is_wanted(*pair)):
            sources = [one.icon.source] if as_before else [one.icon.source, other.icon.source]
            if stems[one] == stems[other] or any(2 * sized[source] >= totals[source] for source in sources):
                tolerance = _LOOSE
            elif {one, other} <= numbered:
                tolerance = _STRICT
            else:
                continue
            if _agree(picture(one), picture(other), tolerance):
                yield one, other


def _words(path: str) -> str:
    return _SEPARATORS.sub(" ", path).strip()


def _symbols(path: str) -> str:
    """What tells names apart beside their words, as in `c#` and `♠`."""
    file = path.rpartition("/")[2]
    return "".join(_SYMBOLS.findall(path)) or ("" if _words(file) else file)


def _agree(one: int, other: int, tolerance: _Tolerance) -> bool:
    return all(
        (own & widened(theirs, tolerance.reach)).bit_count() >= tolerance.share * own.bit_count()
        for own, theirs in ((one, other), (other, one))
    )


@lru_cache(64)
def widened(picture: int, reach: int) -> int:
    """The pixels within `reach` of a target, held as one number. Its rows end in blanks, so none wraps."""
    wider, result = [picture], 0
    for _ in range(reach):
        wider.append(wider[-1] | wider[-1] << 1 | wider[-1] >> 1)
    for rows in range(reach + 1):
        row = wider[isqrt(reach**2 - rows**2)]
        result |= row << rows * IMAGE_SIZE | row >> rows * IMAGE_SIZE
    return result
