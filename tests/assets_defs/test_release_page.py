"""What `release` shows: each icon's fate, what changed, and whether all is well."""

import re
from contextlib import closing
from pathlib import Path

import duckdb
import pytest

import rota
from assets_defs.failures import in_launchpad_terms
from assets_defs.metadata import describe, warnings_of
from pipeline.config.settings import start_run
from pipeline.graph import GRAPH
from tests.pipeline.helpers import run_stages, write_svg
from tests.pipeline.versions.building import ANY_SEED, draw, quick_recipe, stars

pytestmark = pytest.mark.slow

CREDITS = {"author": "Acme", "license": "MIT"}
THIN = '<rect y="45" width="100" height="9"/>'


def page(names=None, icons="icons", out="v1", **options):
    """Build, and give the text of the release's metadata, and under "yellow" the warnings of its check."""
    options |= {"icons": [icons], "out": out, "config": quick_recipe(ANY_SEED)}
    with closing(start_run(GRAPH, options)) as run:
        shown = describe(run, run_stages(run, names).latest("release"))
        yellow = warnings_of(run, GRAPH.stages["release"])
    return {name: getattr(entry, "value", entry) for name, entry in shown.items()} | {"yellow": yellow}


def rows_of(markdown):
    lines = re.findall(r"^\| (.*) \|$", markdown, re.MULTILINE)[2:]
    return [["picture" if cell.startswith("![](data:") else cell for cell in it.split(" | ")] for it in lines]


def test_each_icon_has_a_row_and_its_name_stays_text():
    draw(f"{stars('icons', range(2))}/![x](y) | <b>", 5)
    write_svg(Path("icons/thin.svg"), THIN)
    shown = page()
    reject, odd, *kept = rows_of(shown["icons"])
    assert reject[:3] == ["picture", "icons/thin", "rejected"]
    assert re.match(r"At filter, as sparse.*Its sides are", reject[3])
    assert len(odd) == 4 and not set(odd[1]) & set("![]<>|")
    tasks = [task for task in rota.load("v1").values() if task.icon.startswith("star")]
    assert kept == [
        [
            "picture",
            f"icons/{t.icon}",
            "kept",
            f"{t.split}, path length {t.reference_length}, task {t.task_id}",
        ]
        for t in tasks
    ]
    assert ["picture", tasks[0].task_id] in rows_of(shown["pictures"])


def test_a_large_release_lists_its_rejects_and_a_query_that_gives_every_fate(monkeypatch):
    monkeypatch.setattr("pipeline.release.fates.ICONS_LISTED", 2)
    write_svg(Path(stars("icons", range(3)), "thin.svg"), THIN)
    shown = page(out="it's [v1] ```")["icons"]
    assert [row[1] for row in rows_of(shown)] == ["icons/thin"] and "3 of the 4 icons" in shown
    query = re.search(r"^````\n(.*)\n````$", shown, re.DOTALL | re.MULTILINE)[1]
    fates = [row[1:3] for row in duckdb.sql(query).fetchall()]
    assert fates == [("star-0", "kept"), ("star-1", "kept"), ("star-2", "kept"), ("thin", "rejected")]


def test_changes_are_since_the_release_that_was_replaced_or_is_extended():
    stars("icons", range(3))
    assert "No earlier release" in page()["changes"]
    Path("icons/star-0.svg").unlink(), draw("icons/star-1", 11), draw("icons/star-3", 3)
    replaced = page(replace=True)["changes"]
    assert rows_of(replaced) == [
        ["icons/star-0", "removed", "picture", ""],
        ["icons/star-1", "redrawn", "picture", "picture"],
        ["icons/star-3", "added", "", "picture"],
    ]
    assert "major version" in replaced
    assert page(["release"])["changes"] == replaced
    extended = page(icons=stars("more", [4]), out="v2", extend="v1", exclude=["star-2"])
    assert [row[:2] for row in rows_of(extended["changes"])] == [
        ["icons/star-2", "removed"],
        ["more/star-4", "added"],
    ]
    assert f"extends ({rota.load('v1').digest[:12]})" in extended["changes"]
    assert ["picture", "icons/star-2", "retired"] in [row[:3] for row in rows_of(extended["icons"])]


def test_the_release_gathers_warnings_and_rejects_also_from_earlier_runs():
    stars("icons", range(2))
    assert page(test_size=0, **CREDITS)["yellow"] == []
    write_svg(Path("icons/thin.svg"), THIN)
    uncredited, rejects = warnings = page(test_size=0, replace=True)["yellow"]
    assert uncredited.endswith("or `author` and `license`.")
    assert rejects == "1 of the icons made no task: 1 sparse_in_circle."
    assert page(["release"], test_size=0, replace=True)["yellow"] == warnings


def test_only_our_own_flags_become_keys():
    said = "--from a/--out or --limit-2: add --replace.\n  rota dev --out v1"
    assert (
        in_launchpad_terms(said)
        == "`from_release` a/--out or --limit-2: add `replace: true`.\n  rota dev --out v1"
    )
