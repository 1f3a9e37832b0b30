"""The report folder: index.html, which needs no other file, and its tables and figures as files."""

import json
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from rota.files.writing import output_folder
from rota.release import Release
from rota.release.licences import credit_lines
from rota.release.privacy import keep_out_of_copies
from rota_eval.questions.answers import AnswerRun
from rota_eval.report import results
from rota_eval.report.answers import answer_notices, answer_tables, draw_accuracy, name_answers
from rota_eval.report.charts import render_chart
from rota_eval.report.entries import NamedRun, make_entries
from rota_eval.report.figures import FORMATS, MOST_MATCHED_BARS, write_figures
from rota_eval.report.filmstrips import filmstrips
from rota_eval.report.groups import group_by_tasks
from rota_eval.report.layout import asset, render_page
from rota_eval.report.leaderboard import write_leaderboard
from rota_eval.report.measures import paper
from rota_eval.report.measures.comparison import compare_all
from rota_eval.report.measures.floor import play_floors
from rota_eval.report.notices import all_notices, hosting_notices, privacy_notices
from rota_eval.report.releases import find_releases
from rota_eval.report.tables import METRIC_COLUMNS, all_tables, episode_table, floor_tables, with_floor
from rota_eval.runs.hosted import HostedRun
from rota_eval.runs.store import Run


def write_report(
    runs: Sequence[Run],
    folder: Path,
    releases: Sequence[Release] = (),
    pictures: int | None = None,
    floor_repeats: int | None = None,
    answers: Sequence[AnswerRun] = (),
    show_test_tasks: bool = False,
    hosted: Sequence[HostedRun] = (),
) -> list[str]:
    """Write the report of these runs to a folder, and return the notices that head its page.

    `pictures` is the number of episodes a run that get pictures, and `floor_repeats` the number of times that
    the floor plays each task. Either may be 0, and None chooses by the size of the runs. `answers` are
    the runs of `rota eval --questions`. A private test task counts only in totals, unless `show_test_tasks`.
    The `hosted` entries get a leaderboard.
    """
    found, homes = find_releases(make_entries(runs), releases)
    entries = list(found)
    groups = group_by_tasks(found)
    named_answers = name_answers(answers)
    # Whatever names a task, or shows an episode, must be made from these.
    left = {entry: entry if show_test_tasks else entry.without_secrets(found[entry]) for entry in entries}
    listed = {left[entry]: found[entry] for entry in entries if left[entry].run.episodes}
    notices = [*privacy_notices(left), *hosting_notices(hosted, entries), *all_notices(found, groups)]
    notices += answer_notices(named_answers)
    for release in listed.values() if show_test_tasks else ():
        if release and release.private:
            keep_out_of_copies(folder, release.path)
    with output_folder(folder, "report") as staging:
        floors = play_floors(homes, floor_repeats)
        standings = [results.make_standing(group, floors) for group in groups]
        comparisons = compare_all(entries)
        against_floor = [comparison for standing in standings for comparison in standing.against_floor]
        overview, tables, under = results.overview(groups), all_tables(entries), floor_tables(entries, floors)

        asked = answer_tables(named_answers, entries)

        (staging / "tables").mkdir()
        for table in (
            overview,
            results.main_table(entries, groups),
            results.paper_csv(),
            results.floor_table(standings),
            results.comparisons_table("comparisons", comparisons),
            results.comparisons_table("floor_comparisons", against_floor),
            *tables.values(),
            episode_table(list(listed)),
            *under.values(),
            *asked.values(),
        ):
            table.write(staging / "tables")

        if hosted:
            write_leaderboard(hosted, staging / "leaderboard")

        (staging / "figures").mkdir()
        shown = {name: with_floor(table, under.get(name)) for name, table in tables.items()}
        floor_players = [player for floor in floors.values() for _, player in floor.by_kind]
        figures = write_figures(entries, shown, staging / "figures", floor_players) if entries else {}
        if asked and (
            chart := render_chart(partial(draw_accuracy, asked["questions"]), staging / "figures/questions")
        ):
            figures["questions"] = chart
        page = render_page(
            asset("page.html"),
            asset("filmstrips.js") if listed else "",
            title="RoTA-Bench report",
            entries=entries,
            has_leaderboard=bool(hosted),
            listed=listed,
            notices=notices,
            overview=overview,
            standings=standings,
            has_floor=bool(floors),
            comparisons=comparisons,
            against_floor=against_floor,
            results=results,
            metric_columns=METRIC_COLUMNS.values(),
            tables=shown | asked,
            answers=named_answers,
            figures=figures,
            formats=FORMATS,
            most_matched_bars=MOST_MATCHED_BARS,
            strips=[filmstrips(entry, release, pictures) for entry, release in listed.items()],
            paper_credit=paper.CREDIT,
            icon_credits=_icon_credits(listed),
            settings_of=_settings_of,
        )
        (staging / "index.html").write_bytes(page)
    return notices


def _settings_of(run: Run | AnswerRun) -> str:
    # That note names tasks, and only a resume needs it.
    notes = {name: note for name, note in run.notes.items() if name != "cut_requests"}
    about = {"release_digest": run.release_digest, "settings": run.settings, "notes": notes}
    return json.dumps(about, indent=2, ensure_ascii=False)


def _icon_credits(found: Mapping[NamedRun, Release | None]) -> list[str]:
    tasks = (release[e.task_id] for entry, release in found.items() if release for e in entry.run.episodes)
    return credit_lines((task.author, task.license) for task in tasks if task.author)
