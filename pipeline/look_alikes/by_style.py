"""One icon in several styles, which may be drawn quite unlike. The names tell them, with no list of words.

A word at either end of a name, a folder or a source is a style if dropping it, or swapping it for another,
pairs up enough of a set's icons. Styles are written as `round-`, `-bold` and `solid/`.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import accumulate, chain, groupby, product

# An icon's source and name.
Name = tuple[str, str]
# A name as "source/folder/first-word-last". The source is left out once a style is off, since the styles
# of one icon may come from several.
IconPath = str
# The ways to read a path as a style and the rest. The empty style drops nothing.
Readings = Iterable[tuple[str, str]]

# A style must pair up this share of a set, in this many icons. Any row will do.
Bars = Sequence[tuple[float, int]]

_LEAST_SHARE, _MANY_ICONS = 0.1, 50
_OF_A_SOURCE: Bars = ((_LEAST_SHARE, 5), (0.5, 3))
# A folder may be a whole set. But one on a single topic may pair up `mail-` and `message-` twenty times.
_OF_A_FOLDER: Bars = ((_LEAST_SHARE, _MANY_ICONS),)

_BREAKS = re.compile(r"[\s_.,()@-]+|(?<=[a-z])(?=[A-Z])")
# Unrelated folders and fonts have the same serial numbers and letters. An emoji's code point is none.
_SERIAL = re.compile(r"(?<![^/-])(?!u?1f[0-9a-f]{3})([^/-]*\d[^/-]*|[a-z]?)([/-]|$)")


def find_styles(batches: Iterable[Iterable[Name]], known: Iterable[str] = ()) -> tuple[str, ...]:
    """Add the styles that these names show to the `known` ones.

    Each source and folder of each batch is a set, so that a large one cannot hide the styles of a small one.
    """
    styles, members = set(known), defaultdict(set)
    for batch, names in enumerate(batches):
        for folder, paths in groupby(sorted(map(_path_of, names)), lambda path: path.rpartition("/")[0]):
            inside = list(paths)
            for depth, above in enumerate(accumulate(folder.split("/"), "{}/{}".format)):
                members[batch, depth, above].update(inside)
    bars = [_OF_A_FOLDER if depth else _OF_A_SOURCE for _, depth, _ in members]
    sets = _all_without(list(members.values()), styles)
    for readings in (_by_word, _by_folder, _by_source):
        while found := set(_clearest_styles(sets, bars, readings)) - styles:
            styles |= found
            sets = _all_without(sets, styles)
    return tuple(sorted(styles))


def style_groups(names: Iterable[Name], styles: Iterable[str]) -> Iterator[list[int]]:
    """Yield the places in `names` of each icon that is there more than once, and in some style."""
    known, groups, styled = set(styles), defaultdict(list), set()
    for place, name in enumerate(names if known else ()):
        source, _, icon = _without(_path_of(name), known).partition("/")
        groups[icon].append(place)
        if not source:
            styled.add(icon)
    return (places for icon, places in groups.items() if places[1:] and icon in styled)


def styles_borne(names: Iterable[Name], styles: Iterable[str]) -> list[str]:
    """The styles that tell of nothing beyond these names."""
    parts = set[str]()
    for *folders, file in (path.split("/") for path in map(_path_of, names)):
        parts.update(folders, file.split("-"))
    return [style for style in styles if (style[:-1] if style[-1] == "/" else style.strip("-")) in parts]


def _path_of(name: Name) -> IconPath:
    folders, _, file = "/".join(name).rpartition("/")
    return f"{folders}/{_BREAKS.sub('-', file).strip('-') or file.encode().hex()}".lower()


def _without(path: IconPath, styles: Collection[str]) -> IconPath:
    """What is left when the styles are off. One word always is."""
    source, *folders, file = path.split("/")
    words = file.split("-")
    while words[1:] and f"-{words[-1]}" in styles:
        del words[-1]
    while words[1:] and f"{words[0]}-" in styles:
        del words[0]
    rest = "/".join(["", *(folder for folder in folders if f"{folder}/" not in styles), "-".join(words)])
    return path if source + rest == path and f"{source}/" not in styles else rest


def _all_without(sets: list[set[IconPath]], styles: Collection[str]) -> list[set[IconPath]]:
    if not styles:
        return sets
    left = {path: _without(path, styles) for path in set[IconPath]().union(*sets)}
    return [{left[path] for path in paths} for paths in sets]


def _by_word(path: IconPath) -> Readings:
    """Folders do not count here, since they may change with the word, as in `bold/cat-bold`."""
    file = path.rpartition("/")[2]
    (first, _, after), (before, _, last) = file.partition("-"), file.rpartition("-")
    return [("", file), (f"{first}-", after), (f"-{last}", before)] if after else [("", file)]


def _by_folder(path: IconPath) -> Readings:
    parts = path.split("/")[1:]
    yield "", "/".join(parts)
    for place, folder in enumerate(parts[:-1]):
        yield f"{folder}/", "/".join(parts[:place] + parts[place + 1 :])


def _by_source(path: IconPath) -> Readings:
    source, _, rest = path.partition("/")
    return [(f"{source}/", rest)] if source else []


def _clearest_styles(
    sets: Sequence[set[IconPath]], bars: Sequence[Bars], readings: Callable[[IconPath], Readings]
) -> Iterator[str]:
    """The weaker ones wait a round, since in a small set the icons can pass for styles of their styles."""
    each, everywhere = [], defaultdict[str, set[str]](set)
    for paths in sets:
        rests = defaultdict(set)
        for style, rest in chain.from_iterable(map(readings, paths)):
            rests[style].add(rest)
        size = len(rests[""]) or len(paths)
        # Each word of a swap gives about half of its share.
        common = {style: it for style, it in rests.items() if len(it) >= max(2, _LEAST_SHARE * size / 2)}
        each.append((size, common))
        for style, found in common.items():
            everywhere[style] |= found
    for (size, common), rows in zip(each, bars, strict=True):
        icons = {}
        for style, other in product(common, everywhere):
            paired = common[style] & everywhere[other] if style != other else set()
            names = len(paired) + (len(paired & common.get(other, set())) if style and other else 0)
            if counts := [count for share, count in rows if names >= share * size]:
                icons[style, other] = count if (count := _count_telling(paired)) >= min(counts) else 0
        if best := max(icons.values(), default=0):
            yield from (style for swap, count in icons.items() if count == best for style in swap if style)


def _count_telling(rests: Iterable[str]) -> int:
    """How many differ in more than serial numbers, up to `_MANY_ICONS`."""
    telling = {""}
    for rest in rests:
        telling.add(_SERIAL.sub("", rest).strip("/-"))
        if len(telling) > _MANY_ICONS:
            break
    return len(telling) - 1
