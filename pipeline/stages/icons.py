"""The icons of a build, with their ids."""

import hashlib
import heapq
import json
import re
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path

from pipeline.engine.run import BuildRun
from pipeline.engine.stage import stage, warning
from pipeline.engine.tables import Items, Origin
from pipeline.rejection import Rejection
from pipeline.sources import Icon, read_sources
from pipeline.sources.kinds import drawing_of
from pipeline.sources.roster import SOURCE, Roster, read_roster

_PICTURE_SIZE = 96


def _picture(icons: bytes) -> bytes:
    return drawing_of(icons).png(_PICTURE_SIZE)


@stage(picture=_picture)
def icons(
    roster: Roster | None,
    icon_paths: list[Path],
    limit: int | None,
    author: str | None,
    license: str | None,
    run: BuildRun,
) -> Iterator[tuple[Origin, bytes | Rejection]]:
    """The icons with their credits: the published roster's, or the user's own."""
    found: Iterable[Icon]
    if icon_paths:
        found = read_sources(icon_paths, author, license, run.warn)
    else:
        tasks = list(roster.values())[:limit] if roster else read_roster().values()
        found = (Icon(SOURCE, task.icon, task.file.read_bytes(), task.author, task.license) for task in tasks)
    if limit is not None:
        found = heapq.nsmallest(limit, found, key=lambda icon: (icon.source, icon.name))
    for icon in found:
        sha256 = hashlib.sha256(drawing_of(icon.data).identity()).hexdigest()
        origin = Origin(solid_id(icon), icon.source, icon.name, icon.author, icon.license, sha256)
        yield origin, icon.rejection or icon.data


@warning()
def icons_are_credited(icons: Items[bytes]) -> Iterator[str]:
    """Each icon has an author and a licence."""
    if uncredited := sum(not (icon.author and icon.license) for icon in map(icons.origin, icons)):
        yield f"{uncredited} icons lack an author or licence: add a credits.csv, or --author and --license."


def solid_id(icon: Icon) -> str:
    """Make an id that is readable and safe in a URL. Its hash keeps apart names that give the same slug."""
    plain = unicodedata.normalize("NFKD", icon.name.rsplit("/", 1)[-1]).encode("ascii", "ignore").decode()
    slug = re.sub(r"[^a-z0-9]+", "-", plain.lower())[:40].strip("-") or "icon"
    return f"{slug}-{hashlib.sha256(json.dumps([icon.source, icon.name]).encode()).hexdigest()[:12]}"
