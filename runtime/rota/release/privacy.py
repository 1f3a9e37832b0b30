"""What shows a private test split stays out of the folder that is handed over."""

from pathlib import Path

from rota.errors import RotaError
from rota.release import schema


def keep_out_of_copies(path: Path, release: Path | None = None) -> None:
    """Raise if `path`, which is to show a private test split, lies in a copy other than `release` itself."""
    for above in set(path.resolve().parents) - {release and release.resolve()}:
        if (above / schema.CROISSANT).is_file() and (above / schema.MANIFEST).is_file():
            raise RotaError(
                f"{path} is inside the published copy {above}, and would give the private test split "
                "away. Nothing was written. Choose a place outside it."
            )
