"""The short, distinct name of each source. It is part of every id, so a user can pin it."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from pipeline.sources.files import name_of
from pipeline.sources.icon import text_of
from pipeline.sources.listing import claim
from rota.errors import RotaError


def name_sources(own_names: Mapping[Path, str], pinned: Mapping[Path, str]) -> dict[Path, str]:
    """Give each resolved path its pinned name, or else its own.

    Sources that would share their own name take their file's name, then the nearest folder that differs.
    """
    fixed = _checked(pinned, own_names)
    names = {**own_names, **fixed}
    for depth in range(max((len(path.parts) for path in names), default=0)):
        uses = Counter(names.values())
        for path, name in names.items():
            if uses[name] > 1 and depth < len(path.parents) and path not in fixed:
                names[path] = (
                    f"{name_of(path.parents[depth - 1])}-{name_of(path)}" if depth else name_of(path)
                )
    taken = set(fixed.values())
    return {path: fixed.get(path) or claim(name, taken) for path, name in names.items()}


def _checked(pinned: Mapping[Path, str], sources: Mapping[Path, str]) -> dict[Path, str]:
    paths: dict[str, Path] = {}
    for given, written in pinned.items():
        path, name = given.resolve(), text_of(written)
        if not name:
            raise RotaError(f"The name for the source {given} is empty.")
        if path not in sources:
            raise RotaError(
                f"{given} cannot be named {name}: it is not given as icons, or lies in a folder that is."
            )
        if paths.setdefault(name, path) != path:
            raise RotaError(f"{paths[name]} and {path} cannot both be named {name}.")
    return {path: name for name, path in paths.items()}
