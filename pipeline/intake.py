"""The icons of a build, with their ids, copied into the cache."""

import hashlib
import heapq
import json
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pipeline import roster
from pipeline.cache import Cache, Entry
from pipeline.recipe import Recipe
from pipeline.rejection import Rejection
from pipeline.sources import Icon, read_sources
from rota.progress import progress


@dataclass(frozen=True, slots=True)
class IconRecord:
    """`file` is the icon's bytes in the cache, or why they could not be read."""

    source: str
    name: str
    author: str | None
    license: str | None
    sha256: str
    file: Entry | Rejection


def solid_id(source: str, name: str) -> str:
    """Readable and URL-safe. The hash keeps apart names that differ only in what the slug leaves out."""
    plain = unicodedata.normalize("NFKD", name.rsplit("/", 1)[-1]).encode("ascii", "ignore").decode()
    slug = re.sub(r"[^a-z0-9]+", "-", plain.lower())[:40].strip("-") or "icon"
    return f"{slug}-{hashlib.sha256(json.dumps([source, name]).encode()).hexdigest()[:12]}"


def take_icons(
    recipe: Recipe, paths: Sequence[Path], author: str | None, license: str | None, cache: Cache
) -> dict[str, IconRecord]:
    """The icons by solid id, in the order of the ids."""
    records = {}
    for icon in progress(_icons(recipe, paths, author, license), "icons"):
        file = icon.rejection or cache.keep("icons", icon.data)
        sha256 = hashlib.sha256(icon.data).hexdigest()
        record = IconRecord(icon.source, icon.name, icon.author, icon.license, sha256, file)
        records[solid_id(icon.source, icon.name)] = record
    return dict(sorted(records.items()))


def _icons(recipe: Recipe, paths: Sequence[Path], author: str | None, license: str | None) -> Iterable[Icon]:
    if recipe.published:
        return _published(roster.read_roster()[: recipe.limit])
    icons = read_sources(paths, author, license) if paths else _published(roster.read_roster())
    if recipe.limit is None:
        return icons
    return heapq.nsmallest(recipe.limit, icons, key=lambda icon: (icon.source, icon.name))


def _published(tasks: Iterable[roster.PublishedTask]) -> Iterator[Icon]:
    for task in tasks:
        yield Icon(roster.SOURCE, task.icon, task.file.read_bytes(), task.author, task.license)
