"""Shows an error that the user can act on as a sentence in Dagster's UI, not as a stack trace."""

from collections.abc import Iterator
from contextlib import contextmanager

import dagster as dg

from rota.errors import RotaError


@contextmanager
def plain_failures(log: dg.DagsterLogManager | None) -> Iterator[None]:
    """Turn a `RotaError` into a line of the run's log, and a failure that has it as its description."""
    try:
        yield
    except RotaError as error:
        if log:
            log.error(str(error))
        raise dg.Failure(str(error), allow_retries=False) from None
