"""What each check of an audit returns, and the words that the checks share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from matplotlib.figure import Figure

from rota_cli.audit.remedies import AuditRemedy
from rota_eval.report.charts import Canvas
from rota_eval.report.measures.statistics import Interval
from rota_eval.report.table import ReportTable

Status = Literal["pass", "note", "warning", "fail"]


@dataclass(frozen=True)
class Card:
    """A small picture, as a data URL, with the lines of its caption."""

    picture: str
    lines: Sequence[str]


@dataclass(frozen=True)
class Finding:
    """The result of one check.

    `verdict` says what was found, and `method` says how it was measured and judged. `figures` and `tables` go
    into the JSON file. `charts` maps a description to its drawing, and like `cards` is only for the page.
    A failure or a warning has a `remedy`, from which the audit makes its next step.
    """

    title: str
    status: Status
    verdict: str
    method: str
    figures: Mapping[str, Any] = field(default_factory=dict)
    tables: Sequence[ReportTable] = ()
    charts: Mapping[str, Callable[[Canvas], Figure | None]] = field(default_factory=dict)
    cards: Sequence[Card] = ()
    remedy: AuditRemedy | None = None

    def as_data(self, command: str | None = None) -> dict[str, Any]:
        """Return the finding as the JSON file holds it. Each table becomes a list of objects."""
        tables = {
            table.name: [
                {name: cell._asdict() if isinstance(cell, Interval) else cell for name, cell in row.items()}
                for row in table.records()
            ]
            for table in self.tables
        }
        return {"status": self.status, "verdict": self.verdict, "command": command, **self.figures, **tables}


def counted(count: int, noun: str) -> str:
    """Write a count with its noun, such as "1 task" or "1,200 tasks"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
