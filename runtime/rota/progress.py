"""Progress bars on a terminal, and now and then a plain line in a log file."""

import sys
from collections.abc import Iterable, Sized
from typing import TYPE_CHECKING, Any

from tqdm import tqdm

_SECONDS_BETWEEN_LINES = 30

if TYPE_CHECKING:
    _Bar = tqdm[Any]
else:
    _Bar = tqdm


class _LogLines(_Bar):
    """Writes a whole line at long intervals, and one at the end. It never redraws."""

    _last_written = 0.0

    def display(self, msg: str | None = None, pos: int | None = None) -> None:
        elapsed = self.format_dict["elapsed"]
        if not self.disable and elapsed >= self._last_written + _SECONDS_BETWEEN_LINES:
            self._last_written = elapsed
            print(self, file=sys.stderr, flush=True)

    def close(self) -> None:
        if not self.disable and self.n > self.initial:
            print(self, file=sys.stderr, flush=True)
        super().close()


def progress(items: Iterable[Any] | None, name: str, total: int | None = None, done: int = 0) -> _Bar:
    """Show a bar while `items` are iterated. With None for `items`, call the bar's `update` yourself."""
    if sys.stderr.isatty():
        return tqdm(items, f"{name:<11}", total, unit="", ncols=90, initial=done)
    is_counted = total or isinstance(items, Sized)
    line = "{desc}: {n}" + " of {total} ({percentage:.0f}%)" * bool(is_counted) + " in {elapsed}{postfix}"
    return _LogLines(items, name, total, leave=False, initial=done, bar_format=line)
