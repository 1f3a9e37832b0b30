"""Progress bars that also suit a log file."""

import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def progress(items: Iterable[Any] | None, name: str, total: int | None = None, done: int = 0) -> "tqdm[Any]":
    """Show a bar while `items` are iterated. With None for `items`, call the bar's `update` yourself."""
    interval = 0.1 if sys.stderr.isatty() else 10.0
    return tqdm(
        items,
        f"{name:<11}",
        total,
        unit="",
        mininterval=interval,
        maxinterval=interval * 10,
        ncols=90,
        initial=done,
    )
