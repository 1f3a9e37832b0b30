"""The README's and the manual's examples run, their links are true, and the reference is fresh."""

import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest

import rota
from pipeline.config.making import departures, make_recipe
from pipeline.rejection import REASONS
from rota_cli.main import main, make_parser
from tests.pipeline.helpers import run_rota

ROOT = Path(__file__).parent.parent
PAGES = {path.relative_to(ROOT).as_posix(): path for path in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]}


def text_of(page):
    return PAGES[page].read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"^ *```{language}\n(.*?)^ *```", text_of(page), re.DOTALL | re.MULTILINE)


def pages_with(language):
    return sorted(page for page in PAGES if blocks(page, language))


@pytest.fixture(scope="module")
def clone(tmp_path_factory, release_path):
    """A folder with what the examples expect under build/."""
    folder = tmp_path_factory.mktemp("clone")
    release = ["--release", str(shutil.copytree(release_path, folder / "build/release"))]
    assert main(["eval", "--policy", "iou-greedy", *release, "--out", f"{folder}/build/runs/greedy"]) == 0
    assert main(["export", "--limit", "2", *release, "--out", f"{folder}/build/export"]) == 0
    return folder


@pytest.mark.slow
@pytest.mark.parametrize("page", pages_with("python"))
def test_python_examples_run(page, clone):
    offline = {"HF_HOME": str(clone / "hf"), "HF_HUB_OFFLINE": "1", "HF_DATASETS_OFFLINE": "1"}
    command = [sys.executable, "-c", "\n".join(blocks(page, "python"))]
    result = subprocess.run(command, cwd=clone, env=os.environ | offline, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", sorted({*pages_with("sql")} - {"docs/guides/queries.md"})
)  # see test_queries.py
def test_queries_give_rows(page, clone, monkeypatch):
    monkeypatch.chdir(clone)
    for query in blocks(page, "sql"):
        assert duckdb.sql(query).fetchall()


@pytest.mark.slow
def test_the_readmes_query_agrees_with_the_reader(clone, release, monkeypatch):
    monkeypatch.chdir(clone)
    for split, count, mean_length, _ in duckdb.sql(blocks("README.md", "sql")[0]).fetchall():
        lengths = [release[task_id].reference_length for task_id in release.task_ids(split)]
        assert (count, mean_length) == (len(lengths), pytest.approx(sum(lengths) / len(lengths)))


@pytest.mark.parametrize("page", pages_with("sh"))
def test_commands_have_the_flags_shown(page):
    script = "".join(blocks(page, "sh")).replace("\\\n", " ")
    for line in re.findall(r"^ *rota (.*)", script, re.MULTILINE):
        assert callable(make_parser().parse_args(shlex.split(line, comments=True)).run)


@pytest.mark.parametrize("page", pages_with("toml"))
def test_recipes_are_valid(page, tmp_path):
    for recipe in blocks(page, "toml"):
        (tmp_path / "recipe.toml").write_text(recipe)
        assert departures(make_recipe({"config": tmp_path / "recipe.toml"})).keys() > {"name"}


def test_the_reference_is_what_the_code_gives():
    stored = {path.name: path.read_text(encoding="utf-8") for path in ROOT.glob("docs/reference/*")}
    assert runpy.run_path(ROOT / "docs/generate.py")["pages"]() == stored, "Run `make docs`."


def test_every_reject_code_is_in_the_reference():
    source = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("pipeline/**/*.py"))
    assert set(re.findall(r'Rejection\(\s*"(\w+)"', source)) <= set(REASONS)
    assert [code for code in REASONS if source.count(f'"{code}"') < 2] == []


@pytest.mark.slow
def test_an_option_and_a_column_are_added_as_the_manual_says(tmp_path):
    option, column = blocks("docs/guides/contributing.md", "py")
    for package in ("pipeline", "runtime/rota"):
        shutil.copytree(ROOT / package, tmp_path / Path(package).name)
    for file, before, line in (
        ("pipeline/config/recipe.py", "    beam_depth:", f"    {option}"),
        ("rota/release/schema.py", '    later(\n        "added_in"', f"{column.strip()},"),
        ("pipeline/release/write/rows.py", '            "search_finished":', '"volume": 1.5,\n'),
        ("pipeline/stages/release/provenance.py", "    custom: bool", "search_patience: int,\n"),
    ):
        path = tmp_path / file
        path.write_text(path.read_text().replace(before, line + before, 1))
    flags = "build", "--limit", 1, "--no-prove", "--workers", 1, "--patience", 5, "--out", "out"
    assert run_rota(tmp_path, *flags).returncode == 0
    assert rota.load(tmp_path / "out").manifest.recipe["search"]["patience"] == 5
    assert duckdb.sql(f"SELECT volume FROM '{tmp_path}/out/tasks/*.parquet'").fetchall() == [(1.5,)]


@pytest.mark.parametrize("page", sorted(PAGES))
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text_of(page)):
        target = PAGES[page].parent / name if name else PAGES[page]
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
