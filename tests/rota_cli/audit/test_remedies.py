"""An audit ends with one command. It is run as a shell would split it, and the findings go."""

import json
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import rota
from pipeline.sources.roster import read_roster
from pipeline.versions.profile import profile_of
from rota_cli.main import main
from rota_eval.players.policies import BASELINES
from tests.conftest import DATA
from tests.pipeline.helpers import build_release, copy_icons, files_of, write_svg
from tests.rota_cli.audit.conftest import COPIED, FLAG, ODD_NAME
from tests.rota_cli.audit.test_command import audit

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("few_published")]

AWKWARD = 'it\'s $(my) "v1" & *'


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def mend(cache, monkeypatch):
    """Run an audit's command, with these paths for its placeholders. Return the folder that it wrote."""

    def run(checks, icons=None, **paths):
        paths["MY_ICONS"] = icons
        program, *words = (str(paths.get(word, word)) for word in shlex.split(checks["next_step"]["command"]))
        building = ["--cache", str(cache), "--workers", "1"] * (words[0] == "build")
        assert program == "rota" and not main([*words, *building])
        return Path(words[-1])

    return run


@pytest.fixture
def any_size(monkeypatch):
    """So that the smallness of a test's release is not what the step has to mend."""
    monkeypatch.setattr("rota_cli.audit.contents._lead", lambda *_: 10)


def checks_of(release, out, *options):
    """The checks by name, with the next step and whether the release is fit."""
    data = audit(release, out, "--play", 0, "--pictures", 0, *options)
    open_ones = {name for name, check in data["checks"].items() if check["status"] in ("warning", "fail")}
    commands = {name: check["command"] for name, check in data["checks"].items() if check["command"]}
    assert len({*commands.values(), data["retire_all"]} - {None}) <= 1
    step = commands and {"mends": list(commands), "command": next(iter(commands.values()))}
    assert bool(open_ones) == bool(step)
    assert not step or set() < set(step["mends"]) <= open_ones
    return data["checks"] | {"next_step": step, "fit": data["fit"]}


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


def test_the_steps_lead_from_three_failures_to_a_fit_release(lax, tmp_path, mend, monkeypatch, capsys):
    # So that few icons are enough: three families fail, and five pass.
    monkeypatch.setattr("rota_cli.audit.contents._lead", lambda count, _: 10 if count >= 5 else None)
    release, icons = shutil.copytree(lax, tmp_path / "releases" / AWKWARD), drawn_icons(tmp_path / "icons", 5)
    shutil.copy(read_roster()["lorc/icebergs"].file, icons)
    checks = checks_of(release, tmp_path / AWKWARD)
    assert statuses(checks, "size", "look_alikes", "published") == ["fail"] * 3
    assert checks["next_step"]["mends"] == ["size", "look_alikes", "published"]
    printed = capsys.readouterr().out
    assert printed.count("rota build") == 1 and printed.endswith(f" {checks['next_step']['command']}\n")
    assert "retire.txt" in printed
    checks = checks_of(release := mend(checks, icons), tmp_path / AWKWARD)
    assert checks["fit"] and statuses(checks, "size", "look_alikes", "published") == ["pass"] * 3
    assert [(row["icon"], row["reason"]) for row in rota.load(release).rejects()] == [("icebergs", "avoided")]


def test_a_step_that_would_leave_too_few_test_tasks_adds_some(lax, tmp_path, monkeypatch):
    monkeypatch.setattr("rota_cli.audit.contents._lead", lambda count, _: 10 if count >= 3 else None)
    checks = checks_of(lax, tmp_path / "audit")
    assert checks["size"]["status"] == "pass" and "--test-size 9 " in checks["next_step"]["command"]


def test_leaks_from_a_plain_rebuild_are_retired(tmp_path, mend, any_size):
    icons = copy_icons(tmp_path / "icons", range(6))
    for seed in (1, 2):
        build_release(tmp_path, icons, out=f"v{seed}", seed=seed, split={"test_size": 2})
    against = "--against", tmp_path / "v1"
    before = checks_of(tmp_path / "v2", tmp_path / "audit", *against)
    assert before["against"]["leaked_into_train"] and before["against"]["leaked_into_test"]
    assert checks_of(mend(before), tmp_path / "audit", *against)["against"]["status"] == "pass"


def test_a_small_test_split_is_extended(release_path, tmp_path, mend, monkeypatch):
    monkeypatch.setattr("rota_cli.audit.contents.LARGEST_USEFUL_LEAD", 49)  # so that few icons are enough
    (tmp_path / "more").mkdir()
    for task in list(read_roster().values())[12:42]:
        shutil.copy(task.file, tmp_path / "more")
    before = checks_of(shutil.copytree(release_path, tmp_path / "v1"), tmp_path / "audit")
    assert before["size"]["status"] == "fail"
    after = checks_of(mend(before, tmp_path / "more"), tmp_path / "audit")
    assert after["fit"] and after["size"]["status"] == "pass"


def test_the_published_tasks_give_way_to_a_private_set(release_path, tmp_path, mend, monkeypatch):
    monkeypatch.setattr(
        "pipeline.look_alikes.shapes.read_roster", lambda: dict(list(read_roster().items())[:12])
    )
    before = checks_of(shutil.copytree(release_path, tmp_path / "v1"), tmp_path / "audit")
    assert statuses(before, "size", "published") == ["fail", "fail"]
    assert "--extend" not in before["next_step"]["command"]
    icons = drawn_icons(tmp_path / "icons", 10)
    shutil.copy(read_roster()[COPIED].file, icons)
    after = checks_of(mend(before, icons), tmp_path / "audit")
    assert (after["published"]["status"], after["published"]["train_tasks"]) == ("pass", 0)
    rows = {row["measure"]: (row["test"], row["aim"]) for row in after["like"]["side_by_side"]}
    assert rows["mean reference length"] == (f"{after['difficulty']['splits'][0]['mean_length']:.2f}", "5.85")
    assert rows["symmetric solids"] == ("0%", "27%")
    # The second step builds on the first, and ends the failures.
    assert after["next_step"]["mends"] == ["size"]
    monkeypatch.setattr("rota_cli.audit.contents._lead", lambda count, _: 10 if count >= 3 else None)
    release = mend(checks_of(tmp_path / "v1-mended", tmp_path / "audit"), drawn_icons(icons, 14))
    assert release.name == "v1-mended-2" and checks_of(release, tmp_path / "audit")["fit"]


def test_a_split_unlike_its_aim_is_a_warning(release_path, tmp_path, any_size):
    release = rota.load(shutil.copytree(release_path, tmp_path / "v1"))
    own = profile_of(release)
    for aim, status in ((own, "pass"), (replace(own, initial_iou=own.initial_iou + 0.03), "warning")):
        (release.path / "manifest.json").write_text(
            json.dumps(release.manifest | {"like": aim.as_entry("0f")})
        )
        found = checks_of(release.path, tmp_path / "audit")
        assert found["like"]["status"] == status
    assert "too few starts of high IoU" in found["like"]["verdict"]
    assert "--like OTHER_RELEASE" in found["next_step"]["command"]


def test_a_damaged_release_is_rebuilt(own_path, tmp_path, mend):
    damaged = shutil.copytree(own_path, tmp_path / "v1")
    manifest = json.loads((damaged / "manifest.json").read_text())
    manifest["counts"]["rejects"] += 1
    (damaged / "manifest.json").write_text(json.dumps(manifest))
    before = checks_of(damaged, tmp_path / "audit")
    assert statuses(before, "files", "size") == ["fail", "fail"] and before["next_step"]["mends"] == ["files"]
    assert files_of(mend(before, own_path.with_name("icons"))) == files_of(own_path)


def test_an_extension_and_a_copy_with_a_damaged_table_are_made_again(own_path, tmp_path, mend):
    build_release(tmp_path, drawn_icons(tmp_path / "icons", 1), extend=str(own_path), out="v2")
    assert main(["publish", str(tmp_path / "v2"), "--out", str(tmp_path / "copy")]) == 0
    paths = {"PARENT_RELEASE": own_path, "PRIVATE_RELEASE": tmp_path / "v2-mended"}
    for folder in (tmp_path / "v2", tmp_path / "copy"):
        sound = files_of(folder)
        (folder / "tasks/train-00000.parquet").write_bytes(b"cut short")
        assert files_of(mend(checks_of(folder, tmp_path / "audit"), tmp_path / "icons", **paths)) == sound


def test_undecided_tasks_are_retired(tmp_path, mend, any_size):
    icons = copy_icons(tmp_path / "icons", range(4))
    build_release(tmp_path, icons, split={"test_size": 2}, proof={"enabled": True, "work_budget": 0})
    before = checks_of(tmp_path / "release", tmp_path / "audit")
    assert before["proofs"]["status"] == "warning"
    assert checks_of(mend(before), tmp_path / "audit")["proofs"]["status"] != "warning"


def test_tasks_that_geometry_missed_are_retired(release_path, tmp_path, mend, monkeypatch, any_size):
    release = shutil.copytree(release_path, tmp_path / "v1")
    monkeypatch.setitem(BASELINES, "probe", BASELINES["blind"])
    monkeypatch.setitem(BASELINES, "geometry", BASELINES["blind"])
    before = checks_of(release, tmp_path / "audit", "--play", 1)
    (missed,) = before["players"]["missed_by_geometry"]
    assert set(rota.load(release)) - set(rota.load(mend(before))) == {missed["task_id"]}


def test_a_public_copy_points_to_the_private_release(release_path, tmp_path):
    options = ["--out", str(tmp_path / "public"), "--hold-out", "test", "--allow-guessable-seed"]
    assert main(["publish", str(release_path), *options]) == 0
    step = checks_of(tmp_path / "public", tmp_path / "audit")["next_step"]
    assert step["command"] == "rota audit PRIVATE_RELEASE"


def drawn_icons(folder, count):
    """Seeded star-shaped polygons, which look like no published icon."""
    rng, angles = np.random.default_rng(0), np.linspace(0, 2 * np.pi, 9, endpoint=False)
    for number in range(count):
        corners = 50 + 50j + rng.uniform(15, 48, len(angles)) * np.exp(1j * angles)
        points = " ".join(f"{corner.real:.1f},{corner.imag:.1f}" for corner in corners)
        write_svg(folder / f"drawn{number}.svg", f'<polygon points="{points}"/>')
    return folder


def test_the_step_for_an_older_release_asks_for_what_it_avoided(tmp_path):
    command = checks_of(DATA / "private/release", tmp_path / "audit")["next_step"]["command"]
    assert "--icons MY_ICONS" in command and "--avoid AVOIDED_RELEASE" in command
