"""What the checks of a release's tables share."""

from collections.abc import Iterator

from rota.errors import ReleaseError

ROUNDING = 1e-9
# An angle comes from arccos, which is only good to about a millionth of a degree.
DEGREE_ROUNDING = 1e-5


def named_faults(name: str, faults: Iterator[str]) -> list[str]:
    """Run the check of one task or icon. A value that cannot be read at all is a fault too."""
    try:
        return [f"{name}: {fault}" for fault in faults]
    except (ReleaseError, ValueError, OSError, TypeError) as error:
        return [f"{name}: {error}"]
