"""Runs every check on a release, and writes the page and the JSON file."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from importlib.resources import files
from pathlib import Path
from typing import Any

from rota.files.writing import output_folder
from rota.release import Release
from rota_cli.audit.contents import check_difficulty, check_files, check_proofs, check_size
from rota_cli.audit.far_successes import check_far_successes
from rota_cli.audit.findings import Finding, counted
from rota_cli.audit.likeness import check_likeness
from rota_cli.audit.overlap import check_overlaps
from rota_cli.audit.pictures import contact_sheet
from rota_cli.audit.players import check_players
from rota_cli.audit.remedies import AuditRemedy, CommandWriter
from rota_cli.audit.samples import draw_sample
from rota_eval.report.charts import render_chart
from rota_eval.report.layout import render_page

PAGE, DATA = "index.html", "audit.json"
_LEAST_TO_SEARCH = 1000
_MOST_ROWS = 100


@dataclass(frozen=True)
class Audit:
    """The findings on one release, by name.

    If several are mended by retiring tasks, `retire_all` has the words and the command that do so at once.
    """

    findings: Mapping[str, Finding]
    retire_all: tuple[str, str] | None

    @property
    def fit(self) -> bool:
        """Whether no check failed."""
        return not self._count("fail")

    @property
    def summary(self) -> str:
        """The overall verdict, in a sentence."""
        if not self.fit:
            return f"Not fit to test on: {counted(self._count('fail'), 'check')} failed."
        warnings = self._count("warning")
        return f"Fit to test on, with {counted(warnings, 'warning')}." if warnings else "Fit to test on."

    def _count(self, status: str) -> int:
        return sum(finding.status == status for finding in self.findings.values())


def write_audit(release: Release, folder: Path, against: Release | None, played: int, pictures: int) -> Audit:
    """Audit a release, and write the page and the JSON file to a folder.

    The players play up to `played` tasks, and each split's contact sheet shows up to `pictures`.
    """
    with output_folder(folder, "audit") as staging:
        findings = {"files": check_files(release), "size": check_size(release)}
        overlaps, shown = check_overlaps(release, against)
        searched = draw_sample(release, max(played, _LEAST_TO_SEARCH))
        findings |= overlaps | {
            "players": check_players(release, draw_sample(release, played)),
            "far_successes": check_far_successes(release, searched),
            "proofs": check_proofs(release),
            "difficulty": check_difficulty(release),
            **check_likeness(release),
        }
        audit = _with_commands(findings, CommandWriter(release, folder, staging))
        data = {
            "format": "rota-audit",
            "format_version": 1,
            "release": _describe(release),
            "against": None if against is None else _describe(against),
            "fit": audit.fit,
            "summary": audit.summary,
            "retire_all": audit.retire_all and audit.retire_all[1],
            "checks": {name: finding.as_data() for name, finding in audit.findings.items()},
        }
        (staging / DATA).write_text(json.dumps(data, indent=1, allow_nan=False) + "\n", encoding="utf-8")
        samples = [draw_sample(release, pictures, split) for split in ("test", "train")]
        credits = {(shape.icon.author, shape.icon.license) for shape in shown}
        page = render_page(
            files("rota_cli.audit").joinpath("page.html").read_text(encoding="utf-8"),
            title="RoTA-Bench audit",
            audit=audit,
            data=data,
            data_file=DATA,
            sheets=[contact_sheet(release, sample) for sample in samples if sample.task_ids],
            credits=sorted(f"{author} ({terms or 'licence unknown'})" for author, terms in credits if author),
            counted=counted,
            render_chart=render_chart,
            first_rows=lambda table: replace(table, rows=table.rows[:_MOST_ROWS]),
        )
        (staging / PAGE).write_bytes(page)
    return audit


def _with_commands(findings: Mapping[str, Finding], writer: CommandWriter) -> Audit:
    mended, lists = dict(findings), []
    for name, finding in findings.items():
        if finding.remedy:
            words, command = writer.write(name, finding.remedy)
            mended[name] = replace(finding, verdict=f"{finding.verdict} {words}", command=command)
            lists += [finding.remedy.retire] if finding.remedy.retire else []
    task_ids = [task_id for each in lists for task_id in each]
    everything = AuditRemedy("To retire all the tasks named above with one command:", retire=task_ids)
    return Audit(mended, writer.write("all", everything) if len(lists) > 1 else None)


def _describe(release: Release) -> dict[str, Any]:
    counts = {split: len(release.task_ids(split)) for split in ("test", "train")}
    return {
        "path": str(release.path),
        "digest": release.digest,
        **counts,
        "private": release.private,
        "recipe": release.manifest.without_secret_seeds().recipe,
    }
