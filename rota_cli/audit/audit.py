"""Runs every check on a release, and writes the page and the JSON file."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from importlib.resources import files
from pathlib import Path
from typing import Any

from pipeline.look_alikes.shapes import Shape
from pipeline.release.verify.tasks import file_faults, table_faults
from rota.errors import ReleaseError, RotaError
from rota.files.writing import output_folder
from rota.release import Release
from rota.release.manifest import Manifest, read_manifest
from rota.release.privacy import keep_out_of_copies
from rota_cli.audit.contents import check_difficulty, check_files, check_proofs, check_size
from rota_cli.audit.far_successes import check_far_successes
from rota_cli.audit.findings import Finding, counted
from rota_cli.audit.likeness import check_likeness
from rota_cli.audit.next_step import NextStep, next_step, repairing
from rota_cli.audit.overlap import check_overlaps
from rota_cli.audit.pictures import Sheet, contact_sheet
from rota_cli.audit.players import check_players
from rota_cli.audit.samples import draw_sample
from rota_eval.report.charts import render_chart
from rota_eval.report.layout import render_page

PAGE, DATA = "index.html", "audit.json"
_LEAST_TO_SEARCH = 1000
_MOST_ROWS = 100


@dataclass(frozen=True)
class Audit:
    """The findings on one release, by name, and the step to take if any is a failure or a warning."""

    findings: Mapping[str, Finding]
    next_step: NextStep | None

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


def write_audit(path: Path, folder: Path, against: Release | None, played: int, pictures: int) -> Audit:
    """Audit the release at `path`, and write the page and the JSON file to a folder.

    The players play up to `played` tasks, and each split's contact sheet shows up to `pictures`.
    """
    manifest, path = read_manifest(path), path.absolute()
    if manifest.private:
        keep_out_of_copies(folder, path)
    if against is not None and (faults := file_faults(against.path)):
        raise RotaError(f"{against.path} is damaged, so nothing can be compared with it: {faults[0]}")
    with output_folder(folder, "audit") as staging:
        faults = file_faults(path)
        examined = None
        try:
            if not faults:
                examined = _examine(Release(path), against, played, pictures, folder)
        except ReleaseError as error:
            if not str(error).startswith(f"{path}{os.sep}"):  # it is the other release's
                raise
            faults.append(str(error))
        audit, sheets, shown = examined or (
            Audit({"files": check_files(faults, is_readable=False)}, repairing(path, manifest)),
            [],
            [],
        )
        step = audit.next_step
        data = {
            "format": "rota-audit",
            "format_version": 1,
            "release": _describe(path, manifest),
            "against": None if against is None else _describe(against.path, against.manifest),
            "fit": audit.fit,
            "summary": audit.summary,
            "retire_all": step.command if step and len(step.mends) > 1 else None,
            "checks": {
                name: finding.as_data(step.command if step and name in step.mends else None)
                for name, finding in audit.findings.items()
            },
        }
        texts = {DATA: json.dumps(data, indent=1, allow_nan=False) + "\n", **(step.files if step else {})}
        for name, text in texts.items():
            (staging / name).write_text(text, encoding="utf-8")
        credits = {(shape.icon.author, shape.icon.license) for shape in shown}
        page = render_page(
            files("rota_cli.audit").joinpath("page.html").read_text(encoding="utf-8"),
            title="RoTA-Bench audit",
            audit=audit,
            data=data,
            data_file=DATA,
            sheets=sheets,
            credits=sorted(f"{author} ({terms or 'licence unknown'})" for author, terms in credits if author),
            counted=counted,
            render_chart=render_chart,
            first_rows=lambda table: replace(table, rows=table.rows[:_MOST_ROWS]),
        )
        (staging / PAGE).write_bytes(page)
    return audit


def _examine(
    release: Release, against: Release | None, played: int, pictures: int, folder: Path
) -> tuple[Audit, list[Sheet], list[Shape]]:
    """Run every check. Return the audit, the contact sheets, and the icons that the page has to credit."""
    faults = table_faults(release)
    overlaps, shown = check_overlaps(release, against)
    findings = {
        "files": check_files(faults),
        "size": check_size(release),
        **overlaps,
        "players": check_players(release, draw_sample(release, played)),
        "far_successes": check_far_successes(release, draw_sample(release, max(played, _LEAST_TO_SEARCH))),
        "proofs": check_proofs(release),
        "difficulty": check_difficulty(release),
        **check_likeness(release),
    }
    step = repairing(release.path, release.manifest) if faults else next_step(release, findings, folder)
    samples = (draw_sample(release, pictures, split) for split in ("test", "train"))
    return Audit(findings, step), [contact_sheet(release, it) for it in samples if it.task_ids], shown


def _describe(path: Path, manifest: Manifest) -> dict[str, Any]:
    return {
        "path": str(path),
        "digest": manifest.digest,
        **{split: manifest.counts.get(split, 0) for split in ("test", "train")},
        "private": manifest.private,
        "recipe": manifest.without_secret_seeds().recipe,
    }
