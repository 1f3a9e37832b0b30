"""The README's and the manual's examples run, and their tables and links are true."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest

from rota_cli.main import main, make_parser

ROOT = Path(__file__).parent.parent
PAGES = {path.relative_to(ROOT).as_posix(): path for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}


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
@pytest.mark.parametrize("page", sorted({*pages_with("sql")} - {"docs/queries.md"}))  # see test_queries.py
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


@pytest.mark.parametrize("page", sorted(PAGES))
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text_of(page)):
        target = PAGES[page].parent / name if name else PAGES[page]
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
