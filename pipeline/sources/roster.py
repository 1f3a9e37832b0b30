"""The published tasks: each one's icon, scramble and path length."""

import csv
from functools import cache
from pathlib import Path
from typing import NamedTuple

import raw_icons
from rota.actions import parse_path
from rota.errors import RotaError

ICON_FOLDER = Path(raw_icons.__file__).parent
PUBLISHED = "published"  # the name of its recipe, and of its release wherever an option takes a folder
SOURCE = "game-icons"
SPLIT_SEED = "hybrid-proportional-test-v2"
TEST_SIZE = 100


class PublishedTask(NamedTuple):
    """A row of raw_icons/roster.csv."""

    task_id: str
    icon: str
    author: str
    license: str
    length: int
    scramble: tuple[int, ...]

    @property
    def file(self) -> Path:
        """The icon's SVG file."""
        return ICON_FOLDER / f"{self.icon}.svg"


Roster = dict[str, PublishedTask]


@cache
def read_roster() -> Roster:
    """The published tasks by the name of their icon, in the file's order."""
    path = ICON_FOLDER / "roster.csv"
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows, tasks = csv.DictReader(file, restval=""), {}
        try:
            for row in rows:
                names = (row[column] for column in ("task_id", "icon", "author", "license"))
                length, scramble = int(row["published_length"]), tuple(parse_path(row["scramble"]))
                tasks[row["icon"]] = PublishedTask._make([*names, length, scramble])
        except (KeyError, ValueError) as error:
            raise RotaError(f"{path}, line {rows.line_num}: {error!r}. Restore the file from git.") from None
    return tasks
