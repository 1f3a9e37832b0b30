"""An entry of `rota serve` is a run. Its notes hold all that the leaderboard needs beside the episodes."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rota_eval.runs.store import SUMMARY, Run, read_run

MODE = "hosted"
TOKENS_FILE = "tokens.csv"
TRACKS = {
    "model": "Models that only look",
    "agent": "Agents that may run code",
    "trained": "Trained players",
}
# It is the one that forbids nothing, so it is true of every entrant.
DEFAULT_TRACK = "agent"


@dataclass(frozen=True, eq=False)
class HostedRun:
    """The run of one entry. Its player is the entrant."""

    run: Run

    @property
    def number(self) -> int:
        """Which of the entrant's entries it is, from 1."""
        return int(self.run.settings["entry"])

    @property
    def test_split(self) -> str:
        """The digest of the split that it is on."""
        return str(self.run.settings["test_split"])

    @property
    def granted(self) -> int:
        """How many entries the entrant has had, open ones included."""
        return int(self.run.notes.get("entries", self.number))

    @property
    def track(self) -> str:
        """A key of `TRACKS`."""
        return str(self.run.notes.get("track", DEFAULT_TRACK))

    @property
    def closed_at(self) -> str | None:
        """The time in UTC at which it was closed, or None while it is open."""
        return self.run.notes.get("closed_at")


def entry_settings(number: int, test_split: str) -> dict[str, Any]:
    """Return the settings of an entry's run."""
    return {"mode": MODE, "split": "test", "entry": number, "test_split": test_split}


def is_hosted(run: Run) -> bool:
    """Say whether `rota serve` recorded the run."""
    return run.settings.get("mode") == MODE


def hosted_runs(folder: Path) -> list[HostedRun]:
    """Return the entries in a folder of `rota serve`, each entrant's in order. Any other folder has none."""
    if (folder / SUMMARY).exists():
        return []
    runs = (read_run(path.parent) for path in sorted(folder.glob(f"*/{SUMMARY}")))
    return sorted((HostedRun(run) for run in runs if is_hosted(run)), key=lambda entry: entry.number)
