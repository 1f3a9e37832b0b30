"""The guide's lines that replace a test split which has been seen too often."""

import os
import re
import subprocess
import sysconfig
from pathlib import Path

import pytest

import rota
from tests.pipeline.versions.building import ANY_SEED, build, quick_recipe, stars

GUIDE = (Path(__file__).parents[3] / "docs/guides/hosting.md").read_text(encoding="utf-8")


@pytest.mark.slow
def test_the_renewed_split_is_full_and_has_no_seen_task(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    build("build/mine", stars("icons", range(4)), seed="random", test_size=2, config=quick_recipe(ANY_SEED))
    stars("new_icons", [10, 11, 12])
    lines = re.search(r"^python -c .*\nrota build .*", GUIDE, re.MULTILINE)[0].replace("size 100", "size 2")
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    subprocess.run(["sh", "-ec", lines], check=True)
    old, new = rota.load("build/mine"), rota.load("build/next")
    assert len(new.task_ids("test")) == 2 and not set(new.task_ids("test")) & set(old)
    assert not set(old.task_ids("test")) & set(new)
