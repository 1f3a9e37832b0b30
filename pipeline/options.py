"""What to build and where: the options of `rota build`, and of the Dagster resource."""

import hashlib
import re
from dataclasses import dataclass, field
from pathlib import Path

from pipeline.recipe import Recipe
from rota.release import DEFAULT_RELEASE

DEFAULT_CACHE = Path("build/cache")


@dataclass(frozen=True)
class BuildOptions:
    recipe: Recipe = field(default_factory=Recipe)
    icons: tuple[Path, ...] = ()
    author: str | None = None
    license: str | None = None
    out: Path | None = None
    cache: Path = DEFAULT_CACHE
    workers: int | None = None
    scheduler: str | None = None

    @property
    def folder(self) -> Path:
        """Only the full published release goes to build/release by default; any other gets its own name."""
        if self.out is not None:
            return self.out
        if self.recipe == Recipe():
            return Path(DEFAULT_RELEASE)
        sources = sorted(path.resolve() for path in self.icons)
        label = re.sub(r"\W+", "-", sources[0].stem).strip("-")[:40] if sources else ""
        identity = repr((self.recipe, sources, self.author, self.license)).encode(errors="backslashreplace")
        return (
            Path(DEFAULT_RELEASE).parent
            / f"{label or self.recipe.name}-{hashlib.sha256(identity).hexdigest()[:8]}"
        )
