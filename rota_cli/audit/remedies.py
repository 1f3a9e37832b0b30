"""The command that mends a finding. Each one builds a new release beside the audited one."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from rota.release import Release

# A release does not record where icons or other releases lie, so these stand for the user's paths.
ICONS, OTHER_RELEASE, PRIVATE_RELEASE = "MY_ICONS", "OTHER_RELEASE", "PRIVATE_RELEASE"

_MOST_IDS_IN_A_COMMAND = 4


@dataclass(frozen=True)
class AuditRemedy:
    """The words that lead up to a command, and either its options for `rota build` or the tasks to retire."""

    words: str
    options: Sequence[str] = ()
    retire: Sequence[str] = ()


FRESH_BUILD = AuditRemedy(
    f"To build a private set of the paper's difficulty, from your own icons in {ICONS}:",
    ["--icons", ICONS, "--like", "published", "--avoid", "published", "--seed", "random"],
)


class CommandWriter:
    """Writes the commands of one audit. A long list of tasks goes into a file beside the page."""

    def __init__(self, release: Release, folder: Path, staging: Path) -> None:
        self._release, self._folder, self._staging = release, folder.absolute(), staging
        path = release.path.resolve()
        names = (f"{path.name}-mended{f'-{number}' if number > 1 else ''}" for number in count(1))
        self._out = next(out for out in map(path.with_name, names) if not out.exists())

    def write(self, name: str, remedy: AuditRemedy) -> tuple[str, str]:
        """Return the words and the command, quoted for a POSIX shell. `name` is for its list of tasks."""
        if self._release.manifest.held_out:
            words = "This is a public copy without its test split. To audit the whole release:"
            return words, f"rota audit {PRIVATE_RELEASE}"
        if len(set(remedy.retire)) == len(self._release):  # nothing would be left
            remedy = FRESH_BUILD
        options = self._retiring(name, sorted(set(remedy.retire))) if remedy.retire else remedy.options
        return remedy.words, shlex.join(["rota", "build", *options, "--out", str(self._out)])

    def _retiring(self, name: str, task_ids: list[str]) -> list[str]:
        excluded = task_ids
        if len(task_ids) > _MOST_IDS_IN_A_COMMAND:
            file = f"retire-{name}.txt"
            (self._staging / file).write_text("".join(f"{each}\n" for each in task_ids), encoding="utf-8")
            excluded = [str(self._folder / file)]
        return [
            "--extend",
            str(self._release.path),
            *(word for each in excluded for word in ("--exclude", each)),
        ]
