"""One icon in several styles, which may be drawn quite unlike. The names tell them, with no list of words.

Words at either end of a name, a folder, a file in the icon's own folder or a source are a style if dropping
them, or swapping them for others, pairs up enough of a set's icons. Styles are written as `round-`,
`-two-tone`, `solid/` and `/outline`. `solid/*/` is a folder with all the topic folders in it.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, chain, groupby, product
from typing import NamedTuple

from pipeline.look_alikes.style_names import (
    IconPath,
    Name,
    Readings,
    StyleRemover,
    by_folder,
    by_folder_without_topics,
    by_source,
    by_word,
    kind_of,
    one_word_longer,
    path_of,
)

_LEAST_SHARE, _MANY_ICONS = 0.1, 50
# A style must pair up this share of a set, in this many icons. Any row will do.
_BARS = ((_LEAST_SHARE, 5), (0.3, 4), (0.5, 3))
# A folder may be a whole set. But one on a single topic may pair up `mail-` and `message-` twenty times.
_BARS_OF_A_TOPIC = ((_LEAST_SHARE, _MANY_ICONS), (0.9, 5))
_SMALLEST_FOLDER = 6
# A set is also paired with the commonest styles of all others. With all of them, the work would be quadratic.
_MOST_SHARED = 100

# Unrelated folders and fonts have the same serial numbers and letters. An emoji's code point is none.
_SERIAL = re.compile(r"(?<![^/-])(?!u?1f[0-9a-f]{3})([^/-]*\d[^/-]*|[a-z]?)([/-]|$)")

# What is left of the names that bear each style.
Rests = dict[str, set[str]]


class _IconSet(NamedTuple):
    paths: set[IconPath]
    is_folder: bool


def find_styles(batches: Iterable[Iterable[Name]], known: Iterable[str] = ()) -> tuple[str, ...]:
    """Add the styles that these names show to the `known` ones.

    Each source and folder of each batch is a set, so that a large one cannot hide the styles of a small one.
    """
    members = defaultdict(set)
    for batch, names in enumerate(batches):
        for folder, paths in groupby(sorted(map(path_of, names)), lambda path: path.rpartition("/")[0]):
            inside = list(paths)
            for above in accumulate(folder.split("/"), "{}/{}".format):
                members[batch, above].update(inside)
    remover = StyleRemover(known)
    sets = _all_without([_IconSet(paths, "/" in above) for (_, above), paths in members.items()], remover)
    for readings in (by_word, by_folder, by_source, by_folder_without_topics):
        while (more := remover.with_more(_clearest_styles(sets, readings, remover))).styles != remover.styles:
            remover, sets = more, _all_without(sets, more)
    return tuple(sorted(remover.styles))


def style_groups(names: Iterable[Name], styles: Iterable[str]) -> Iterator[list[int]]:
    """Yield the places in `names` of each icon that is there more than once, and in some style."""
    remover, groups, styled = StyleRemover(styles), defaultdict(list), set()
    for place, name in enumerate(names if remover.styles else ()):
        source, _, icon = remover.without(path_of(name)).partition("/")
        groups[icon].append(place)
        if not source:
            styled.add(icon)
    return (places for icon, places in groups.items() if places[1:] and icon in styled)


def styles_borne(names: Iterable[Name], styles: Iterable[str]) -> list[str]:
    """The styles that tell of nothing beyond these names."""
    words = {word for name in names for word in re.split("[/-]", path_of(name))} | {"", "*"}
    return [style for style in styles if words.issuperset(re.split("[/-]", style))]


def _all_without(sets: list[_IconSet], remover: StyleRemover) -> list[_IconSet]:
    if not remover.styles:
        return sets
    left = {path: remover.without(path) for path in set[IconPath]().union(*(it.paths for it in sets))}
    return [it._replace(paths={left[path] for path in it.paths}) for it in sets]


def _clearest_styles(
    sets: Sequence[_IconSet], readings: Callable[[IconPath], Readings], known: StyleRemover
) -> Iterator[str]:
    each, shared = [], defaultdict[str, set[str]](set)
    for paths, is_folder in sets:
        if is_folder and len(paths) < _SMALLEST_FOLDER:
            continue
        size, common = _common_styles(paths, readings)
        # The folders of two icons hold the same names, and yet are no styles of each other.
        stands_alone = is_folder and (len(paths) < _MANY_ICONS or readings is not by_word)
        each.append((size, common, is_folder and readings is by_word, stands_alone))
        for style, rests in common.items() if len(paths) >= _MANY_ICONS or not is_folder else ():
            shared[style] |= rests
    commonest = dict(sorted(shared.items(), key=lambda it: (-len(it[1]), it[0]))[:_MOST_SHARED])
    for size, common, may_be_a_topic, stands_alone in each:
        others = common if stands_alone else common | commonest
        yield from _clearest_of(dict(_telling_swaps(size, common, others, may_be_a_topic, known)))


def _clearest_of(evidence: Mapping[tuple[str, str], int]) -> Iterator[str]:
    """In a small set the icons can pass for styles of their styles, so weaker swaps wait a round.

    Words at the same end as the clearest need not wait, and would lose their partners if they did.
    """
    if not evidence:
        return

    def weight(swap: tuple[str, str]) -> int:
        is_unusual = kind_of(swap) == "file" or any("-" in it.strip("-") and "/" not in it for it in swap)
        return evidence[swap] * (2 if is_unusual else 3)

    best = max(evidence, key=lambda swap: (weight(swap), kind_of(swap) in ("suffix", "folder"), swap))
    for swap, count in evidence.items():
        if kind_of(swap) == kind_of(best) and (count == evidence[best] or kind_of(swap) != "folder"):
            yield from filter(None, swap)


def _common_styles(paths: set[IconPath], readings: Callable[[IconPath], Readings]) -> tuple[int, Rests]:
    """The number of names in a set, and the styles that enough of them bear to pair up its share."""
    rests, common = _gathered(chain.from_iterable(map(readings, paths))), Rests()
    size = len(rests.get("", paths))
    # Each word of a swap gives about half of its share.
    while rests := {style: it for style, it in rests.items() if len(it) >= max(2, _LEAST_SHARE * size / 2)}:
        common |= rests
        rests = _gathered(chain.from_iterable(one_word_longer(*it) for it in rests.items()))
    return size, common


def _gathered(readings: Readings) -> Rests:
    rests = defaultdict(set)
    for style, rest in readings:
        rests[style].add(rest)
    return rests


def _telling_swaps(
    size: int, common: Rests, others: Mapping[str, set[str]], may_be_a_topic: bool, known: StyleRemover
) -> Iterator[tuple[tuple[str, str], int]]:
    """Yield each two styles that pair up enough of a set, and in how many icons. A bare name counts twice."""
    bars, bare = _BARS_OF_A_TOPIC if may_be_a_topic else _BARS, common.get("", set())
    for style, other in product(filter(_can_be_a_style, common), filter(_can_be_a_style, others)):
        if style.removesuffix("*/") == other.removesuffix("*/"):
            continue
        paired = common[style] & others[other]
        names = len(paired)
        if style and (other or may_be_a_topic):
            names += len(paired & common.get(other, set()))
        if counts := [count for share, count in bars if names >= share * size]:
            # `cat-outline-sharp` has lost its partner `cat-outline`, but shows that styles stack there.
            is_stacked = not (other or may_be_a_topic) and known.stands_inside(style, common[style])
            if (count := _count_telling(paired)) >= (1 if is_stacked else min(counts)):
                yield (style, other), count + _count_telling(paired & bare)


def _can_be_a_style(style: str) -> bool:
    """The files of each folder may be numbered alike. Sizes and weights are multiples of four, from 12."""
    if style.startswith("/"):
        return not any(map(str.isdecimal, style)) and bool(_count_telling([style]))
    numbers = [int(word[-9:]) for word in style.split("-") if word.isdecimal()]
    return all(number >= 12 and number % 4 == 0 for number in numbers)


def _count_telling(rests: Iterable[str]) -> int:
    """How many differ in more than serial numbers, up to `_MANY_ICONS`."""
    telling = {""}
    for rest in rests:
        telling.add(_SERIAL.sub("", rest).strip("/-"))
        if len(telling) > _MANY_ICONS:
            break
    return len(telling) - 1
