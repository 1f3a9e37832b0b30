"""The report folder: index.html, which needs no other file, and its tables and figures as files."""

import base64
import hashlib
import json
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from rota.errors import RotaError
from rota.images import data_url
from rota.release import Release
from rota_eval.files import output_folder
from rota_eval.report import paper
from rota_eval.report.entries import Entry, make_entries
from rota_eval.report.figures import FORMATS, write_figures
from rota_eval.report.filmstrips import filmstrips
from rota_eval.report.statistics import RESAMPLES
from rota_eval.report.tables import all_tables
from rota_eval.runs import Run, find_release


def write_report(
    runs: Sequence[Run], folder: Path, releases: Sequence[Release] = (), pictures: int | None = None
) -> list[str]:
    """Returns the notices that head the page: what a reader should know before comparing."""
    entries = make_entries(runs)
    found = _find_releases(entries, releases)
    notices = _notices(entries, found)
    with output_folder(folder, "report") as staging:
        (staging / "tables").mkdir()
        (staging / "figures").mkdir()
        tables = all_tables(entries)
        for table in tables.values():
            table.write_csv(staging / "tables")
        figures = {
            name: data_url((staging / "figures" / f"{name}.svg").read_bytes(), "image/svg+xml")
            for name in write_figures(entries, tables, staging / "figures")
        }
        strips = [filmstrips(entry, found[entry], pictures) for entry in entries]
        environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
        environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
        script = _asset("filmstrips.js")
        page = environment.from_string(_asset("page.html")).render(
            entries=entries,
            notices=notices,
            tables=tables,
            figures=figures,
            formats=FORMATS,
            strips=strips,
            resamples=RESAMPLES,
            paper_credit=paper.CREDIT,
            icon_credits=_icon_credits(found),
            pretty=lambda value: json.dumps(value, indent=2, ensure_ascii=False),
            style=_asset("page.css"),
            script=script,
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )
        (staging / "index.html").write_bytes(page.encode("utf-8", "replace"))
    return notices


def _asset(name: str) -> str:
    return files("rota_eval.report").joinpath(name).read_text(encoding="utf-8")


def _find_releases(entries: Sequence[Entry], given: Sequence[Release]) -> dict[Entry, Release | None]:
    digests = {entry.run.release_digest for entry in entries}
    for release in given:
        if release.digest not in digests:
            raise RotaError(
                f"None of the runs was played on {release.path}: its digest starts {release.digest[:12]}, "
                f"and theirs {', '.join(sorted(digest[:12] for digest in digests))}."
            )
    found: dict[Entry, Release | None] = {}
    for entry in entries:
        found[entry] = find_release(entry.run, [*given, *filter(None, found.values())])
    return found


def _notices(entries: Sequence[Entry], found: Mapping[Entry, Release | None]) -> list[str]:
    notices = []
    for entry in entries:
        scored, stored = len(entry.episodes), len(entry.run.episodes)
        if scored < stored:
            notices.append(
                f"{entry.label}: {stored - scored} of its episodes met an error and are not scored."
            )
        if stored < (planned := entry.run.notes.get("planned_episodes", 0)):
            notices.append(f"{entry.label} is unfinished: it holds {stored} of {planned} episodes.")
        elif not stored:
            notices.append(f"{entry.label} holds no finished episode yet.")
        if found[entry] is None:
            notices.append(
                f"{entry.label}: its release (digest {entry.run.release_digest[:12]}) was not found, so its "
                "filmstrips have no pictures. Give the release with --release."
            )
    if len({entry.run.release_digest for entry in entries}) > 1:
        notices.append("The runs come from different releases. States are matched only within a release.")
    elif len({frozenset(entry.task_ids) for entry in entries if entry.episodes}) > 1:
        notices.append("The runs cover different tasks, so their rows are not strictly comparable.")
    return notices


def _icon_credits(found: Mapping[Entry, Release | None]) -> list[str]:
    tasks = (release[e.task_id] for entry, release in found.items() if release for e in entry.run.episodes)
    return sorted({f"{task.author} ({task.license or 'licence unknown'})" for task in tasks if task.author})
