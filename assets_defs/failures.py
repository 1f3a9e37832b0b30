"""Shows an error that the user can act on as a sentence in Dagster's UI, not as a stack trace."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import dagster as dg

from pipeline.config.options import OPTIONS
from rota.errors import RotaError

_KEYS = {
    str(option.flag).split()[0]: f"`{key}: true`" if option.kind is bool else f"`{key}`"
    for key, option in OPTIONS.items()
}
# An indented line is something to paste, and a flag within a name or a path is the user's own text.
_FLAG = re.compile(r"^ .*|(?<![^\s(])--[a-z-]+(?![\w/-])", re.MULTILINE)


class Refusal(dg.Failure):
    """A `RotaError` in the Launchpad's terms. It keeps the error, for a command to print with its flags."""

    def __init__(self, error: RotaError) -> None:
        super().__init__(in_launchpad_terms(str(error)), allow_retries=False)
        self.error = error


def in_launchpad_terms(message: str) -> str:
    """Name the Launchpad's keys where a message names the flags of `rota build`."""
    return _FLAG.sub(lambda found: _KEYS.get(found[0], found[0]), message)


@contextmanager
def plain_failures(log: dg.DagsterLogManager | None) -> Iterator[None]:
    """Turn a `RotaError` into a line of the run's log, and a failure that has it as its description."""
    try:
        yield
    except RotaError as error:
        refusal = Refusal(error)
        if log:
            log.error(refusal.description)
        raise refusal from None
