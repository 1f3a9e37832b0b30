import subprocess
import sys
import threading

import pytest

from rota.errors import RotaError
from rota.files.locks import FolderBusy, is_vacant, own_folder, wait_for_folder
from rota.files.writing import output_folder


def test_a_second_writer_is_refused_and_harms_nothing(tmp_path):
    with output_folder(tmp_path, "export") as staging:
        (staging / "rows").write_text("first")
        with pytest.raises(FolderBusy, match="Another `rota export`"), output_folder(tmp_path, "export"):
            pass
        assert not (tmp_path / "rows").exists()
    assert (tmp_path / "rows").read_text() == "first"
    with output_folder(tmp_path, "export") as staging:
        (staging / "rows").write_text("second")
    assert (tmp_path / "rows").read_text() == "second"


def test_no_lock_lands_among_a_users_files(tmp_path):
    (tmp_path / "thesis.tex").touch()
    with pytest.raises(RotaError, match="new or empty"), output_folder(tmp_path, "report"):
        pass
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.tex"]


def test_a_folder_that_is_filled_just_after_the_first_check_is_refused(tmp_path):
    def check():
        if not is_vacant(tmp_path):
            raise RotaError("taken")
        (tmp_path / "summary.json").touch()

    with pytest.raises(RotaError, match="taken"), own_folder(tmp_path, "export", check):
        pass


def test_writers_of_a_swapped_folder_take_turns_under_any_of_its_names(tmp_path, capsys):
    (tmp_path / "link").symlink_to(tmp_path / "release")
    order, said = [], ""

    def second():
        with wait_for_folder(tmp_path / "link"):
            order.append("second")

    thread = threading.Thread(target=second)
    with wait_for_folder(tmp_path / "release"):
        thread.start()
        while "waiting" not in said and thread.is_alive():
            thread.join(0.01)
            said += capsys.readouterr().err
        order.append("first")
    thread.join()
    assert order == ["first", "second"]


@pytest.mark.slow
def test_a_killed_writer_leaves_no_lock(tmp_path):
    code = (
        "import pathlib, sys, rota.files.locks\n"
        "with rota.files.locks.own_folder(pathlib.Path(sys.argv[1]), 'export', lambda: None):\n"
        "    print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code, tmp_path], **pipes) as writer:
        writer.stdout.readline()
        with pytest.raises(FolderBusy), output_folder(tmp_path, "export"):
            pass
        writer.kill()
    with output_folder(tmp_path, "export") as staging:
        (staging / "rows").touch()
    assert (tmp_path / "rows").exists()
