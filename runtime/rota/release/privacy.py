"""What shows a private test split stays out of the folder that is handed over."""

from pathlib import Path

from rota.errors import RotaError
from rota.release import schema


def keep_out_of_copies(folder: Path, release: Path) -> None:
    """Raise if `folder`, which is to show the private `release`, lies in a copy that `rota publish` wrote."""
    for above in set(folder.resolve().parents) - {release.resolve()}:
        if (above / schema.CROISSANT).is_file() and (above / schema.MANIFEST).is_file():
            raise RotaError(
                f"{folder} is inside the published copy {above}, and would give the private test split "
                "away. Nothing was written. Choose another --out."
            )
