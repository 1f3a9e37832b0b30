"""How much work one file may ask for. Every limit is far above real icons."""

from collections import Counter

from pipeline.rejection import Limit, Rejection

MAX_BYTES = 5_000_000
MAX_COORDINATE = 1e9


ENTITIES = Limit(1_000, "XML entities")
EXPANDED_TEXT = Limit(2 * MAX_BYTES, "characters once its entities and references are expanded")
DEPTH = Limit(128, "levels of nesting")
ELEMENTS = Limit(20_000, "elements once use, clip, mask and marker references are expanded")
SHEET_ELEMENTS = Limit(500_000, "elements in a sprite sheet")
SHEET_BYTES = Limit(250_000_000, "bytes in the files made from a sprite sheet")
STYLE_TEXT = Limit(1_000_000, "characters of CSS")
SELECTORS = Limit(5_000, "CSS selectors")
STYLE_STEPS = Limit(2_000_000, "steps of CSS matching")
ANIMATIONS = Limit(2_000, "animations")
ANIMATION_CUES = Limit(20_000, "begins, ends or values of animations")
CUE_TEXT = Limit(500, "characters in one begin or end of an animation")
LAYERS = Limit(1_000, "clips, masks and translucent groups")
NESTED_LAYERS = Limit(32, "clips, masks and translucent groups inside one another")
FILTER_STEPS = Limit(100, "canvases' worth of filter steps")
DASHES = Limit(10_000, "dashes")
SEGMENTS = Limit(100_000, "path segments")
POINTS = Limit(300_000, "points")
CROSSINGS = Limit(50_000, "crossings between outlines")
OVERLAPS = Limit(20_000_000, "overlaps between outlines")


class Budget:
    """Counts how much of each limit one file has used so far."""

    def __init__(self) -> None:
        self._spent: Counter[Limit] = Counter()

    def spend(self, limit: Limit, amount: float = 1) -> None:
        """Add to a limit's count, and raise Rejection if that passes the limit."""
        limit.check(self._spent[limit] + amount)
        self._spent[limit] += int(amount)


def too_large() -> Rejection:
    """Make the rejection for a file of too many bytes."""
    return Rejection("too_large", f"The file is larger than {MAX_BYTES // 1_000_000} MB (unpacked).")


def huge_coordinate() -> Rejection:
    """Make the rejection for a coordinate that is too large to compute with."""
    return Rejection("huge_coordinate", "A coordinate is too large to represent.")
