"""The size of a cache, and dropping what recent builds did not use."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from tabulate import tabulate

from pipeline.engine.cache import Cache
from rota.errors import RotaError
from rota.progress import progress

# Only files that a build names so are ever counted or removed.
_ENTRY = re.compile(r"[0-9a-f]{64}|\.[0-9a-f]{16}\.partial")


def tidy_cache(folder: Path, keep: int, prune: bool) -> str:
    """Tabulate a cache by section. With `prune`, remove what was last used before the last `keep` builds."""
    if not folder.is_dir():
        raise RotaError(f"There is no cache at {folder}. Give --cache the folder that `rota build` used.")
    builds = Cache(folder).builds()[-keep:]
    if prune and not builds:
        raise RotaError(f"No finished build is recorded in {folder}, so nothing was removed. Build first.")
    totals: dict[str, Counter[str]] = {}
    for section, entry in progress(_entries(folder), "cache"):
        status = entry.stat()
        size = 512 * status.st_blocks if hasattr(status, "st_blocks") else status.st_size
        is_unused = bool(builds) and status.st_mtime_ns < builds[0]
        totals.setdefault(section, Counter()).update(files=1, size=size, unused=size * is_unused)
        if prune and is_unused:
            Path(entry).unlink(missing_ok=True)
    whole = sum(totals.values(), Counter())
    rows = [
        (name, it["files"], it["size"] / 1e6, it["unused"] / 1e6)
        for name, it in [*sorted(totals.items()), ("all", whole)]
    ]
    lines = [tabulate(rows, ["section", "files", "MB", "unused MB"], "plain", floatfmt=",.1f", intfmt=",")]
    unused = f"{whole['unused'] / 1e6:,.1f} MB that the last {len(builds)} builds did not use"
    return "\n".join([*lines, f"Removed {unused}." if prune else f"--prune would remove {unused}."])


def _entries(folder: Path) -> Iterator[tuple[str, os.DirEntry[str]]]:
    for shelf in folder.glob("*/[0-9a-f][0-9a-f]/"):
        if not (shelf.is_symlink() or shelf.parent.is_symlink()):
            with os.scandir(shelf) as entries:
                yield from ((shelf.parent.name, entry) for entry in entries if _ENTRY.fullmatch(entry.name))
