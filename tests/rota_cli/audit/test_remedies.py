"""Each kind of finding ends with a command. It is run as a shell would split it, and the finding goes."""

import io
import json
import shlex
import shutil
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import rota
from pipeline.sources.roster import read_roster
from pipeline.versions.profile import profile_of
from rota_cli.main import main
from rota_eval.players.policies import BASELINES
from tests.pipeline.helpers import build_release, copy_icons, write_svg
from tests.rota_cli.audit.conftest import COPIED, FLAG, ODD_NAME
from tests.rota_cli.audit.test_command import audit

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("few_published")]

AWKWARD = 'it\'s $(my) "v1" & *'


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def mend(cache):
    """Run an audit's command, with `icons` for its placeholder. Return the folder that it built."""

    def run(command, icons=None):
        program, *words = (str(icons) if word == "MY_ICONS" else word for word in shlex.split(command))
        assert program == "rota" and not main([*words, "--cache", str(cache), "--workers", "1"])
        return Path(words[-1])

    return run


def checks_of(release, out, *options):
    checks = audit(release, out, "--play", 0, "--pictures", 0, *options)["checks"]
    for check in checks.values():
        assert (check["status"] in ("warning", "fail")) == bool(check["command"])
        assert check["verdict"].endswith(check["command"] or ".")
    return checks


def statuses(checks, *names):
    return [checks[name]["status"] for name in names]


@pytest.fixture(scope="module")
def lax(own_path, tmp_path_factory):
    """A published icon is in the test split, and a lax recipe lets two look-alikes fall on both sides."""

    def chosen(task_ids, *_, **__):
        return {task_id for task_id in task_ids if task_id.startswith(("flag", "copy", "wedge"))}

    folder = tmp_path_factory.mktemp("lax")
    icons = shutil.copytree(own_path.with_name("icons"), folder / "icons")
    write_svg(icons / f"{ODD_NAME}.svg", f'<path d="{FLAG}" transform="scale(1 .98)"/>')
    settings = {
        "scramble": {"per_icon": 3},
        "family": {"iou": 1.0},
        "split": {"test_size": 9, "min_length": 1},
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("pipeline.stages.release.splits.choose_test_tasks", chosen)
        build_release(folder, icons, out=AWKWARD, **settings)
    return folder / AWKWARD


def test_seen_test_tasks_are_retired_one_finding_at_a_time_or_all_at_once(lax, tmp_path, mend):
    with redirect_stdout(io.StringIO()) as printed:
        before = checks_of(lax, tmp_path / AWKWARD)
    assert statuses(before, "look_alikes", "published") == ["fail", "fail"]
    assert f"        {before['published']['command']}\n" in printed.getvalue()
    after = checks_of(mend(before["look_alikes"]["command"]), tmp_path / "after")
    assert statuses(after, "look_alikes", "published") == ["pass", "fail"]
    retire_all = json.loads((tmp_path / AWKWARD / "audit.json").read_text())["retire_all"]
    assert "retire-all.txt" in retire_all
    after = checks_of(mend(retire_all), tmp_path / "after")
    assert statuses(after, "look_alikes", "published") == ["pass", "pass"]
    assert after["far_successes"]["command"] is None


def test_leaks_from_a_plain_rebuild_are_retired(tmp_path, mend):
    icons = copy_icons(tmp_path / "icons", range(6))
    for seed in (1, 2):
        build_release(tmp_path, icons, out=f"v{seed}", seed=seed, split={"test_size": 2})
    against = "--against", tmp_path / "v1"
    before = checks_of(tmp_path / "v2", tmp_path / "audit", *against)["against"]
    assert before["leaked_into_train"] and before["leaked_into_test"]
    assert checks_of(mend(before["command"]), tmp_path / "audit", *against)["against"]["status"] == "pass"


def test_a_small_test_split_is_extended(release_path, tmp_path, mend, monkeypatch):
    monkeypatch.setattr("rota_cli.audit.contents.LARGEST_USEFUL_LEAD", 49)  # so that few icons are enough
    (tmp_path / "more").mkdir()
    for task in list(read_roster().values())[12:42]:
        shutil.copy(task.file, tmp_path / "more")
    before = checks_of(shutil.copytree(release_path, tmp_path / "v1"), tmp_path / "audit")["size"]
    assert before["status"] == "fail"
    assert (
        checks_of(mend(before["command"], tmp_path / "more"), tmp_path / "audit")["size"]["status"] == "pass"
    )


def test_the_published_tasks_give_way_to_a_private_set(release_path, tmp_path, mend, monkeypatch):
    monkeypatch.setattr(
        "pipeline.look_alikes.shapes.read_roster", lambda: dict(list(read_roster().items())[:12])
    )
    before = checks_of(shutil.copytree(release_path, tmp_path / "v1"), tmp_path / "audit")["published"]
    assert before["status"] == "fail"
    icons = drawn_icons(tmp_path / "icons", 10)
    shutil.copy(read_roster()[COPIED].file, icons)
    after = checks_of(mend(before["command"], icons), tmp_path / "audit")
    assert (after["published"]["status"], after["published"]["train_tasks"]) == ("pass", 0)
    rows = {row["measure"]: (row["test"], row["aim"]) for row in after["like"]["side_by_side"]}
    assert rows["mean reference length"] == (f"{after['difficulty']['splits'][0]['mean_length']:.2f}", "5.85")
    assert rows["symmetric solids"] == ("0%", "27%")


def test_a_split_unlike_its_aim_is_a_warning(release_path, tmp_path):
    release = rota.load(shutil.copytree(release_path, tmp_path / "v1"))
    own = profile_of(release)
    for aim, status in ((own, "pass"), (replace(own, initial_iou=own.initial_iou + 0.03), "warning")):
        (release.path / "manifest.json").write_text(
            json.dumps(release.manifest | {"like": aim.as_entry("0f")})
        )
        found = checks_of(release.path, tmp_path / "audit")["like"]
        assert found["status"] == status
    assert "too few starts of high IoU" in found["verdict"] and "--like OTHER_RELEASE" in found["command"]


def test_a_damaged_release_is_rebuilt(own_path, tmp_path, mend):
    damaged = shutil.copytree(own_path, tmp_path / "v1")
    (damaged / "README.md").write_text("edited")
    before = checks_of(damaged, tmp_path / "audit")["files"]
    mended = mend(before["command"], own_path.with_name("icons"))
    assert (before["status"], checks_of(mended, tmp_path / "audit")["files"]["status"]) == ("fail", "pass")


def test_undecided_tasks_are_retired(tmp_path, mend):
    icons = copy_icons(tmp_path / "icons", range(4))
    build_release(tmp_path, icons, split={"test_size": 2}, proof={"enabled": True, "work_budget": 0})
    before = checks_of(tmp_path / "release", tmp_path / "audit")["proofs"]
    assert before["status"] == "warning"
    assert checks_of(mend(before["command"]), tmp_path / "audit")["proofs"]["command"] is None


def test_tasks_that_geometry_missed_are_retired(release_path, tmp_path, mend, monkeypatch):
    release = shutil.copytree(release_path, tmp_path / "v1")
    monkeypatch.setitem(BASELINES, "probe", BASELINES["blind"])
    monkeypatch.setitem(BASELINES, "geometry", BASELINES["blind"])
    before = checks_of(release, tmp_path / "audit", "--play", 1)["players"]
    (missed,) = before["missed_by_geometry"]
    assert set(rota.load(release)) - set(rota.load(mend(before["command"]))) == {missed["task_id"]}


def test_a_public_copy_points_to_the_private_release(release_path, tmp_path):
    options = ["--out", str(tmp_path / "public"), "--hold-out", "test", "--allow-guessable-seed"]
    assert main(["publish", str(release_path), *options]) == 0
    assert (
        checks_of(tmp_path / "public", tmp_path / "audit")["size"]["command"] == "rota audit PRIVATE_RELEASE"
    )


def drawn_icons(folder, count):
    """Seeded star-shaped polygons, which look like no published icon."""
    rng, angles = np.random.default_rng(0), np.linspace(0, 2 * np.pi, 9, endpoint=False)
    for number in range(count):
        corners = 50 + 50j + rng.uniform(15, 48, len(angles)) * np.exp(1j * angles)
        points = " ".join(f"{corner.real:.1f},{corner.imag:.1f}" for corner in corners)
        write_svg(folder / f"drawn{number}.svg", f'<polygon points="{points}"/>')
    return folder
