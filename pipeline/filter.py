"""The protocol's filter, and the settings that would admit what it refuses."""

import math
from collections.abc import Iterable, Mapping

from pipeline.recipe import FilterSettings
from pipeline.rejection import Rejection

Measures = Mapping[str, float]

_RULES = {
    "min_largest_piece": ("disconnected", "Its largest piece holds {:.1%} of its area"),
    "min_circle_fill": ("sparse_in_circle", "It fills {:.1%} of its enclosing circle"),
    "min_box_fill": ("sparse_in_box", "It fills {:.1%} of its bounding box"),
    "max_aspect": ("elongated", "Its sides are {:.2f} to 1"),
}


def _broken_rules(measures: Measures, settings: FilterSettings) -> list[str]:
    def broken(name: str) -> bool:
        limit: float = getattr(settings, name)
        return measures[name] < limit if name.startswith("min") else measures[name] > limit

    return list(filter(broken, _RULES))


def judge(measures: Measures, settings: FilterSettings) -> Rejection | None:
    """The code is that of the first broken rule; the detail names them all."""
    broken = _broken_rules(measures, settings)
    if not broken:
        return None
    sentences = [
        f"{_RULES[n][1].format(measures[n])}, but filter.{n} is {getattr(settings, n):g}." for n in broken
    ]
    return Rejection(_RULES[broken[0]][0], " ".join(sentences))


def advice(shapes: Iterable[Measures], settings: FilterSettings) -> list[str]:
    """Lines that give the TOML which would let every refused shape through."""
    refused: dict[str, list[float]] = {name: [] for name in _RULES}
    for measures in shapes:
        for name in _broken_rules(measures, settings):
            refused[name].append(measures[name])
    lines = []
    for name, values in refused.items():
        if values:
            admitting = (
                math.floor(min(values) * 100) if name.startswith("min") else math.ceil(max(values) * 100)
            )
            lines.append(
                f"  {name} = {admitting / 100}  # now {getattr(settings, name):g}, which {len(values)} fail"
            )
    return (
        ["To admit the filtered icons, put this in a file and pass it as --config:", "  [filter]", *lines]
        if lines
        else []
    )
