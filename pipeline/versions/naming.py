"""How options name another release: by its folder, or as `published`. A manifest has its digest instead."""

from pathlib import Path
from typing import Any

from rota.errors import RotaError
from rota.release.manifest import read_manifest

PUBLISHED = "published"


def whole_manifest(folder: Path, flag: str) -> dict[str, Any]:
    """Read the manifest of a release that an option names, and refuse a copy that lacks its test split."""
    manifest = read_manifest(folder)
    if "held_out" in manifest:
        raise RotaError(
            f"{flag}: {folder} is a public copy without its test split; give the private release."
        )
    return manifest


def recorded_name(name: str) -> str:
    """What a manifest calls this release, which is never a local path."""
    return name if name == PUBLISHED else str(read_manifest(Path(name))["digest"])
