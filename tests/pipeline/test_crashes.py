import errno
import os
import shutil
import signal
from contextlib import closing
from pathlib import Path

import pytest

from pipeline.engine.workers import Workers, map_items
from pipeline.release.write import shards
from pipeline.release.write.folder import check_replaceable
from rota import RotaError
from rota.files import swap
from rota_cli.main import main
from tests.pipeline import faulty
from tests.pipeline.helpers import (
    build_release,
    copy_icons,
    files_of,
    misses,
    rejects_of,
    start_build,
    wait_for,
    with_function,
    write_svg,
)

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("moment", "signal_number"),
    [("cache/solids", signal.SIGKILL), (".release.draft", signal.SIGKILL), ("cache/fidelity", signal.SIGINT)],
)
def test_a_killed_build_leaves_the_earlier_release_and_carries_on(
    tmp_path, release_path, first_24, moment, signal_number
):
    earlier = files_of(shutil.copytree(release_path, tmp_path / "release"))
    with start_build(tmp_path) as process:
        wait_for(tmp_path / moment, process)
        # Ctrl-C reaches the whole group; kill -9 only the parent, whose workers must leave by themselves.
        (os.killpg if signal_number == signal.SIGINT else os.kill)(process.pid, signal_number)
        errors = process.communicate(timeout=60)[1]
    if signal_number == signal.SIGINT:
        assert process.returncode == 130
        assert "Traceback" not in errors
    assert files_of(tmp_path / "release") in (earlier, first_24)
    assert "outlines" not in misses(build_release(tmp_path, limit=24))
    assert files_of(tmp_path / "release") == first_24
    assert not (tmp_path / ".release.draft").exists()


def test_two_builds_at_once_do_not_harm_each_other(tmp_path, first_24):
    for process in [start_build(tmp_path, "--workers", count) for count in ("1", "3")]:
        errors = process.communicate(timeout=300)[1]
        assert process.returncode == 0, errors
    assert files_of(tmp_path / "release") == first_24


@pytest.mark.parametrize(("place", "name"), [(Path, "write_bytes"), (shards, "_write_file")])
def test_a_full_disk_loses_nothing(tmp_path, monkeypatch, place, name):
    def full(*arguments):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    earlier = files_of(build_release(tmp_path, limit=1).settings["folder"])
    with monkeypatch.context() as patch:
        patch.setattr(place, name, full)
        with pytest.raises(RotaError, match="No space left on device"):
            build_release(tmp_path, limit=2)
    assert files_of(tmp_path / "release") == earlier
    assert len(build_release(tmp_path, limit=2).items("references")) == 2


def test_where_folders_cannot_be_exchanged_a_half_done_swap_is_undone(tmp_path, monkeypatch):
    monkeypatch.setattr(swap, "_exchange", lambda *folders: False)
    build_release(tmp_path, limit=1)
    earlier = files_of(build_release(tmp_path, limit=2).settings["folder"])
    (tmp_path / "release").rename(tmp_path / ".release.earlier")
    with pytest.raises(KeyboardInterrupt), swap.replacing(tmp_path / "release", check_replaceable):
        raise KeyboardInterrupt
    assert files_of(tmp_path / "release") == earlier


@pytest.mark.parametrize("name", ["thesis.tex", "manifest.json", "README.md", "tasks/mine.parquet"])
def test_out_never_replaces_another_folder(tmp_path, capsys, name):
    (tmp_path / "out/tasks").mkdir(parents=True)
    (tmp_path / "out" / name).write_text('{"format_version": 1, "files": {}}')
    before = files_of(tmp_path / "out")
    assert main(["build", "--limit", "1", "--out", "out"]) == 1
    assert "out is not a release" in capsys.readouterr().err
    assert files_of(tmp_path / "out") == before


def test_out_never_drops_a_file_kept_in_a_release(tmp_path, release_path, capsys):
    (shutil.copytree(release_path, tmp_path / "out") / "notes.txt").write_text("mine")
    assert main(["build", "--limit", "1", "--out", "out"]) == 1
    assert "holds notes.txt" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (faulty.solid_that_crashes_on_triangles, "crashed"),
        (faulty.solid_that_raises_on_triangles, "internal_error"),
    ],
)
def test_an_icon_that_breaks_a_library_becomes_a_reject(tmp_path, function, reason):
    write_svg(copy_icons(tmp_path / "icons", range(4)) / "wedge.svg", '<path d="M10 10H90L30 90Z"/>')
    build = build_release(
        tmp_path, tmp_path / "icons", inline=reason != "crashed", graph=with_function("solids", function)
    )
    assert rejects_of(build) == [("wedge", "solids", reason)]
    assert len(build.items("references")) == 4


def test_a_worker_that_dies_once_costs_no_item(tmp_path):
    items = [(number, (str(tmp_path / "crashed"), number)) for number in range(40)]
    with closing(Workers(2)) as workers:
        assert dict(map_items(workers, faulty.square_after_one_crash, items, 3)) == {
            n: n**2 for n in range(40)
        }
    assert (tmp_path / "crashed").exists()
