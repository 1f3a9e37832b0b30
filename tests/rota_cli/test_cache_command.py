import pytest

from rota_cli.main import main
from tests.pipeline.helpers import build_release, copy_icons, files_of, misses, open_build, run_stages

pytestmark = pytest.mark.slow


def test_pruning_keeps_exactly_what_recent_builds_used(tmp_path, capsys):
    old, kept = copy_icons(tmp_path / "old", [0, 1]), copy_icons(tmp_path / "kept", [3, 4])
    for icons in (kept, old, kept):
        build_release(tmp_path, icons, replace=True)
    run_stages(open_build(tmp_path, copy_icons(tmp_path / "unfinished", [5]), out="other"), ["icons"])
    (tmp_path / "cache/solids/00").mkdir(exist_ok=True)
    (tmp_path / "cache/solids/00/notes.txt").write_text("mine")
    before = files_of(tmp_path / "cache")
    assert main(["cache", "--cache", "cache", "--keep", "1"]) == 0
    assert next(row for row in capsys.readouterr().out.splitlines() if "solids " in row).split()[1] == "4"
    assert main(["cache", "--cache", "cache", "--keep", "2", "--prune"]) == 0
    assert {name for name in before if name.startswith("solids/")} <= set(files_of(tmp_path / "cache"))
    assert main(["cache", "--cache", "cache", "--keep", "1", "--prune"]) == 0
    assert (tmp_path / "cache/solids/00/notes.txt").exists()
    again = build_release(tmp_path, kept, replace=True)
    assert (misses(again), again.tallies["checks"].misses) == ({}, 1)  # the folder is always verified
    assert misses(build_release(tmp_path, old, replace=True))["solids"] == 2


def test_a_folder_that_is_no_cache_loses_nothing(tmp_path, capsys):
    (tmp_path / "objects/sha/ab").mkdir(parents=True)
    (tmp_path / "objects/sha/ab" / ("ab" * 32)).write_text("someone else's")
    assert main(["cache", "--cache", "objects", "--prune"]) == main(["cache", "--cache", "absent"]) == 1
    assert len(files_of(tmp_path / "objects")) == 1
    errors = capsys.readouterr().err
    assert "No finished build is recorded in objects" in errors
    assert "There is no cache at absent" in errors
