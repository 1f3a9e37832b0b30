"""The published tasks: each one's icon, scramble and path length."""

import csv
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import raw_icons
from rota.actions import parse_path
from rota.errors import RotaError

ICON_FOLDER = Path(raw_icons.__file__).parent
SOURCE = "game-icons"
SPLIT_SEED = "hybrid-proportional-test-v2"
TEST_SIZE = 100


@dataclass(frozen=True)
class PublishedTask:
    task_id: str
    icon: str
    author: str
    license: str
    length: int
    scramble: tuple[int, ...]

    @property
    def file(self) -> Path:
        return ICON_FOLDER / f"{self.icon}.svg"


@cache
def read_roster() -> tuple[PublishedTask, ...]:
    path = ICON_FOLDER / "roster.csv"
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = csv.DictReader(file, restval="")
        try:
            return tuple(
                PublishedTask(
                    row["task_id"],
                    row["icon"],
                    row["author"],
                    row["license"],
                    int(row["published_length"]),
                    tuple(parse_path(row["scramble"])),
                )
                for row in rows
            )
        except (KeyError, ValueError) as error:
            raise RotaError(f"{path}, line {rows.line_num}: {error!r}. Restore the file from git.") from None
