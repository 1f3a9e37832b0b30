"""What the checks of a release's tables share."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pipeline.release.stored import stored_files
from rota.errors import ReleaseError
from rota.release import Release
from rota.release.parquet import open_parquet, reading

ROUNDING = 1e-9
# An angle comes from arccos, which is only good to about a millionth of a degree.
DEGREE_ROUNDING = 1e-5


def stored_rows(release: Release, table: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield each row of a table as it is stored, after the first word of its file's name, such as `train`."""
    for name in stored_files(release, table):
        first_word = Path(name).name.partition("-")[0]
        with reading(release.path / name), open_parquet(release.path / name) as file:
            for batch in file.iter_batches(256):
                yield from ((first_word, row) for row in batch.to_pylist())


def named_faults(name: str, faults: Iterator[str]) -> list[str]:
    """Run the check of one task or icon. A value that cannot be read at all is a fault too."""
    try:
        return [f"{name}: {fault}" for fault in faults]
    except (ReleaseError, ValueError, OSError, TypeError) as error:
        return [f"{name}: {error}"]
