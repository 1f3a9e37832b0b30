"""What Windows would refuse, as far as another system can show it."""

import ntpath
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from pipeline.engine import workers
from rota.files import swap
from rota_cli.main import main
from rota_eval.runs import store
from tests.conftest import DATA


@pytest.mark.slow
def test_an_extension_in_place_has_no_file_open_at_the_swap_and_keeps_the_cards_edits(tmp_path, monkeypatch):
    folder, swapped, swap_whole = (
        shutil.copytree(DATA / "private/release", tmp_path / "v1"),
        [],
        swap.swap_whole,
    )
    (folder / "README.md").write_bytes((folder / "README.md").read_bytes() + b"\r\nOur own words.\r\n")
    (icon := tmp_path / "flag.svg").write_text(
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24"><path d="M3 2h18l-6 5 6 6H8v9z"/></svg>'
    )

    def watched(draft, place):
        processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
        files = [Path(file.path) for process in processes for file in process.open_files()]
        swapped.append([file for file in files if {draft, place} & {*file.parents}])
        swap_whole(draft, place)

    monkeypatch.setattr(swap, "swap_whole", watched)
    monkeypatch.setattr("pipeline.config.settings.Workers", workers.Workers)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "recipe.toml").write_text("icons.avoid = []")
    flags = f"--extend v1 --icons {icon.name} --config recipe.toml --out v1 --replace --workers 1"
    assert main(["build", *flags.split()]) == 0
    assert swapped == [[]]
    assert "Our own words." in (folder / "README.md").read_text(encoding="utf-8")


def test_windows_gets_no_more_workers_than_it_allows(monkeypatch):
    assert workers.Workers(64).count == (61 if sys.platform == "win32" else 64)
    monkeypatch.setattr(workers, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(workers, "usable_cores", lambda: 128)
    assert [workers.Workers(count).count for count in (None, 64, 8)] == [61, 61, 8]


def test_a_run_on_another_drive_finds_its_release(release, tmp_path, monkeypatch):
    across = SimpleNamespace(relpath=lambda path, start: ntpath.relpath(f"C:{path}", f"D:{start}"))
    monkeypatch.setattr(store, "os", SimpleNamespace(path=across))
    run = store.open_run(tmp_path / "run", release, "scripted", {})
    assert store.find_release(run).path == release.path
