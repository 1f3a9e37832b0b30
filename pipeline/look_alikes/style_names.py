"""The ways to read an icon's name as a style and a rest, and what is left of it without its styles."""

import re
from collections.abc import Iterable
from itertools import takewhile
from typing import Literal, Self

# An icon's source and name.
Name = tuple[str, str]
# A name as "source/folder/first-word-last". The source is left out once a style is off, since the styles
# of one icon may come from several.
IconPath = str
# Each is a style and the rest. The empty style drops nothing.
Readings = Iterable[tuple[str, str]]

_BREAKS = re.compile(r"[\s_.,()@-]+|(?<=[a-z])(?=[A-Z])")


def path_of(name: Name) -> IconPath:
    """Spell a name in lower case, with a hyphen between the words of its file."""
    folders, _, file = "/".join(name).rpartition("/")
    return f"{folders}/{_BREAKS.sub('-', file).strip('-') or file.encode().hex()}".lower()


def kind_of(styles: Iterable[str]) -> Literal["folder", "file", "suffix", "prefix"]:
    """Where the first style that is not empty stands in a name."""
    style = next(filter(None, styles))
    if "/" in style:
        return "folder" if style.endswith("/") else "file"
    return "suffix" if style.startswith("-") else "prefix"


def by_word(path: IconPath) -> Readings:
    """Folders do not count here, since they may change with the word, as in `bold/cat-bold`."""
    file = path.rpartition("/")[2]
    (first, _, after), (before, _, last) = file.partition("-"), file.rpartition("-")
    return [("", file), (f"{first}-", after), (f"-{last}", before)] if after else [("", file)]


def one_word_longer(style: str, rests: Iterable[str]) -> Readings:
    """Read the next word as part of the style too, as in `-two-tone` or `-outlined-24px`."""
    kind = style and kind_of([style])
    if kind == "suffix":
        return ((f"-{last}{style}", rest) for rest, _, last in (it.rpartition("-") for it in rests) if rest)
    if kind == "prefix":
        return ((f"{style}{first}-", rest) for first, _, rest in (it.partition("-") for it in rests) if rest)
    return ()


def by_folder(path: IconPath) -> Readings:
    """Any folder may be the style. So may the file, if its folder is the icon."""
    *folders, file = parts = path.split("/")[1:]
    yield "", "/".join(parts)
    for place, folder in enumerate(folders):
        yield f"{folder}/", "/".join(parts[:place] + parts[place + 1 :])
    if folders:
        yield f"/{file}", "/".join(folders)


def by_folder_without_topics(path: IconPath) -> Readings:
    """One style may be sorted into topics that another lacks, as in `solid/pets/cat` and `thin/cat`."""
    _, *folders, file = path.split("/")
    for place, folder in enumerate(folders):
        yield f"{folder}/*/" if folders[place + 1 :] else f"{folder}/", "/".join([*folders[:place], file])


def by_source(path: IconPath) -> Readings:
    """The source is the style."""
    source, _, rest = path.partition("/")
    return [(f"{source}/", rest)] if source else []


class StyleRemover:
    """Takes some styles off names, the longest first."""

    def __init__(self, styles: Iterable[str]) -> None:
        self.styles = frozenset(styles)
        in_order = sorted(self.styles, key=len, reverse=True)
        self._suffixes, self._prefixes = (
            tuple(it for it in in_order if kind_of([it]) == kind) for kind in ("suffix", "prefix")
        )

    def without(self, path: IconPath) -> IconPath:
        """What is left when the styles are off. One word always is."""
        source, *folders, file = path.split("/")
        while file.endswith(self._suffixes):
            file = file.removesuffix(next(filter(file.endswith, self._suffixes)))
        while file.startswith(self._prefixes):
            file = file.removeprefix(next(filter(file.startswith, self._prefixes)))
        above_topics = takewhile(lambda folder: f"{folder}/*/" not in self.styles, folders)
        parts = [folder for folder in above_topics if f"{folder}/" not in self.styles]
        rest = "/".join(["", *parts] if parts and f"/{file}" in self.styles else ["", *parts, file])
        return path if source + rest == path and f"{source}/" not in self.styles else rest

    def with_more(self, styles: Iterable[str]) -> Self:
        """Add styles. One that stacks several, as `-outline-sharp` does, adds only what is new in it."""
        more = self
        for style in sorted(set(styles) - self.styles, key=lambda it: (len(it), it)):
            new = style
            if "/" not in style:
                example = f"/*{style}" if style.startswith("-") else f"/{style}*"
                new = more.without(example)[1:].strip("*")
            more = type(self)({*more.styles, new} - {""})
        return more

    def stands_inside(self, style: str, rests: Iterable[str]) -> bool:
        """Whether one of these styles stands next to this further one in some name."""
        if kind_of([style]) == "suffix":
            return any(rest.endswith(self._suffixes) for rest in rests)
        return kind_of([style]) == "prefix" and any(rest.startswith(self._prefixes) for rest in rests)
