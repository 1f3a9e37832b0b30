import time

from rota import progress as module
from rota.progress import progress


def test_a_log_gets_one_plain_line_for_short_work(capsys):
    with progress(None, "nothing", 0), progress(None, "solids", 1000) as bar:
        for _ in range(1000):
            bar.update()
            bar.refresh()
    assert capsys.readouterr().err.startswith("solids: 1000 of 1000 (100%) in 00:0")
    assert list(progress(iter("abc"), "icons")) == ["a", "b", "c"]
    assert capsys.readouterr().err == "icons: 3 in 00:00\n"


def test_long_work_shows_in_a_log_before_it_ends(capsys, monkeypatch):
    monkeypatch.setattr(module, "_SECONDS_BETWEEN_LINES", 0.05)
    for _ in progress(range(2), "slow"):
        time.sleep(0.15)
    log = capsys.readouterr().err
    assert log.startswith("slow: 1 of 2 (50%)")
    assert "\r" not in log
