"""`--exclude`: which icons to leave out, and which tasks to retire."""

import fnmatch
import re
from collections.abc import Iterable

from pipeline.engine.tables import Origin
from pipeline.sources.kinds import stem_of

# How a path is recorded: `=SOURCE/NAME` is that icon alone, and `=SOURCE/FOLDER/` those in that folder.
EXACTLY = "="


def names_of(icon: Origin) -> tuple[list[str], list[str]]:
    """The last parts of an icon's names, and the whole of them, with and without the source."""
    paths = [icon.name, *icon.other_names]
    short = [path.rpartition("/")[2] for path in paths]
    return short, [*paths, *(f"{icon.source}{mark}{path}" for path in paths for mark in "/:")]


def places_of(source: str, name: str) -> list[str]:
    """An icon's name and the folders above it, in the form of a recorded path."""
    whole = f"{EXACTLY}{source}/{name}"
    return [whole, *(whole[: slash.end()] for slash in re.finditer("/", whole))]


def is_place(pattern: str) -> bool:
    """Whether a pattern is a recorded path."""
    return pattern.startswith(EXACTLY) and "/" in pattern


class Exclusions:
    """Tells what some patterns match, and remembers which of them have matched."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self.matched: set[str] = set()
        self._exact: dict[str, list[str]] = {}
        self._globs = []
        for pattern in patterns:
            bare = pattern if is_place(pattern) else stem_of(pattern)
            for form in {pattern, bare}:
                self._exact.setdefault(form, []).append(pattern)
            if set(bare) & set("*?[") and not is_place(pattern):
                self._globs.append((pattern, re.compile(fnmatch.translate(bare))))

    def covers(self, icon: Origin, task_ids: Iterable[str] = ()) -> list[str]:
        """The patterns that match one of the icon's names, or are its id or one of these tasks'."""
        short, long = names_of(icon)
        names = (*short, *long, *places_of(icon.source, icon.name), icon.id, *task_ids)
        found = [it for name in names for it in self._exact.get(name, ())]
        # Or else m* would match all of a source named mdi.
        found += [
            it for it, glob in self._globs if any(map(glob.match, long if set(it) & {*"/:"} else short))
        ]
        self.matched.update(found)
        return found
