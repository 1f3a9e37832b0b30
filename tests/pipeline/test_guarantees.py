"""Every check can fail, and no route leads round one to a release."""

from dataclasses import replace

import dagster as dg
import numpy as np
import pytest
import shapely

from assets_defs.execution import materialize
from pipeline.engine.calls import Calls
from pipeline.engine.tables import WHOLE, Items
from pipeline.graph import GRAPH
from pipeline.release.write import writer
from pipeline.results import Outline
from pipeline.stages.paths import raycast
from pipeline.stages.release.release import release
from rota import RotaError, load
from tests.pipeline.helpers import (
    build_release,
    copy_icons,
    open_build,
    run_stages,
    tables_for,
    with_fault,
)
from tests.pipeline.paths.test_raycast import open3d  # noqa: F401

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("stored_history")]

BOW_TIE = shapely.MultiPolygon([shapely.Polygon([(0, 0), (900, 900), (900, 0), (0, 900)])])
BEFORE_RELEASE = [name for name in GRAPH.stages if name != "release"]


def damage(written):
    (written.folder / "icons.parquet").write_text("edited")
    return written


def flip_one(faces):
    return np.vstack([faces[:1, ::-1], faces[1:]])


# A bug in a stage, as a change to its results, and what the check of that stage must then say.
FAULTS = [
    ("outlines_are_valid", lambda _: Outline(BOW_TIE), "Self-intersection"),
    ("solids_are_watertight", lambda solid: replace(solid, faces=solid.faces[1:]), "not watertight"),
    ("solids_are_watertight", lambda solid: replace(solid, faces=flip_one(solid.faces)), "not watertight"),
    ("solids_are_inside_the_sphere", lambda s: replace(s, vertices=s.vertices * 1.001), "outside the sphere"),
    ("no_task_starts_solved", lambda start: replace(start, path=(0, 4)), "starts solved"),
    ("no_task_starts_solved", lambda start: replace(start, iou=0.5), "not at the stored"),
    ("references_replay_to_success", lambda best: replace(best, path=best.path[:-1]), "does not replay"),
    ("references_replay_to_success", lambda best: replace(best, path=(*best.path, 3)), "does not replay"),
    ("proofs_are_of_the_stored_paths", lambda best: replace(best, proof="proved"), "prover did not say"),
    ("split_is_sound", lambda sides: dict(list(sides.items())[1:]), "Not every task"),
    ("release_verifies", damage, "icons.parquet does not have the SHA-256"),
]


def assert_blocked(build, check, message):
    """Run through Dagster, and see that this check failed as an error and that nothing after it ran."""
    with pytest.raises(RotaError, match=f"(?s)A check stopped the build.*{message}"):
        materialize(build, optional_checks=bool(GRAPH.checks[check].prerequisite))
    guarded = GRAPH.checks[check].guards
    with dg.DagsterInstance.from_config("build/dagster") as instance:
        verdict = instance.get_latest_asset_check_evaluation_record(
            dg.AssetCheckKey(dg.AssetKey(guarded), check)
        )
    assert (verdict.evaluation.passed, verdict.evaluation.severity) == (False, dg.AssetCheckSeverity.ERROR)
    assert not any(build.latest(stage.name) for stage in GRAPH.stages.values() if guarded in stage.inputs)
    assert guarded == "release" or not build.settings["folder"].exists()


def test_every_check_has_a_planted_fault():
    tested_below = {"every_icon_is_accounted_for", "raycast", "every_task_has_steps"}
    tested_with_versions = {
        "icons_could_fill_the_test_split",
        "scrambles_could_fill_the_test_split",
        "no_avoided_icon_goes_on",
        "earlier_tasks_are_kept",
        "no_look_alike_changes_side",
        "train_has_no_look_alike_of_test",
        "rebuilt_tasks_are_the_same",
        "earlier_solids_are_remembered",
        "inherited_tasks_are_complete",
    }
    assert {check for check, _, _ in FAULTS} | tested_below | tested_with_versions == set(GRAPH.checks)


@pytest.mark.parametrize(("check", "spoil", "message"), FAULTS)
def test_a_bug_in_a_stage_is_blocked_by_its_check(tmp_path, check, spoil, message):
    build = open_build(tmp_path, limit=2, graph=with_fault(GRAPH.checks[check].guards, spoil))
    assert_blocked(build, check, message)


def test_a_reject_blocks_the_published_release(tmp_path):
    build = open_build(tmp_path, limit=12, fidelity={"min_front_iou": 0.999})
    assert_blocked(build, "every_icon_is_accounted_for", r"\.svg must make a task")


def test_an_icon_that_goes_missing_is_blocked(tmp_path, monkeypatch):
    results = Calls.results
    monkeypatch.setattr(Calls, "results", lambda calls: results(calls)[calls._step.name == "beam" :])
    assert_blocked(
        open_build(tmp_path, limit=2), "every_icon_is_accounted_for", "neither a task nor a reject"
    )


def test_a_wrong_renderer_is_blocked_by_the_rays_and_stays_so(tmp_path, monkeypatch, open3d):  # noqa: F811
    unpack = raycast.unpack
    monkeypatch.setattr(raycast, "unpack", lambda bits: np.roll(unpack(bits), 1, 0))
    assert_blocked(open_build(tmp_path, limit=2), "raycast", "rays disagree")
    with pytest.raises(RotaError, match="raycast failed"):
        build_release(tmp_path, limit=2)


@pytest.mark.parametrize(
    ("spoil", "settings", "message"),
    [
        (
            lambda sides: {task: "test" if task.endswith("0") else "train" for task in sides},
            {},
            "both splits",
        ),
        (lambda sides: dict.fromkeys(sides, "test"), {"test_size": 2}, "has 4 tasks, not 2"),
        (lambda sides: dict.fromkeys(sides, "test"), {"min_length": 20}, "a test task of only"),
    ],
)
def test_each_rule_of_the_split_can_fail(tmp_path, spoil, settings, message):
    icons, graph = copy_icons(tmp_path / "icons", range(2)), with_fault("splits", spoil)
    with pytest.raises(RotaError, match=message):
        build_release(tmp_path, icons, graph=graph, scramble={"per_icon": 2}, split=settings)


def call_release(build, **instead):
    """Call the last stage as a plain function."""
    stage = GRAPH.stages["release"]
    arguments = {name: build.settings[name] for name in stage.settings}
    for name in stage.inputs:
        items = Items(build.latest(name), build.cache)
        arguments[name] = items.get(WHOLE.id, items) if build.is_on(name) else GRAPH.stages[name].otherwise
    return release(**arguments | instead, run=build)


@pytest.mark.parametrize("route", [lambda build: run_stages(build, ["release"]), call_release])
def test_checks_that_were_left_out_or_failed_stop_the_release(tmp_path, route):
    settings = {"limit": 12, "fidelity": {"min_front_iou": 0.999}}
    build = run_stages(open_build(tmp_path, **settings), BEFORE_RELEASE, checks=False)
    with pytest.raises(RotaError, match=r"outlines_are_valid has not passed.*Materialize `outlines`"):
        route(build)
    for check in (
        check for check in GRAPH.checks.values() if check.guards != "release" and not check.prerequisite
    ):
        build.check(check.name, tables_for(build, check))
    with pytest.raises(RotaError, match=r"every_icon_is_accounted_for failed: .* must make a task"):
        route(open_build(tmp_path, **settings))
    assert not (tmp_path / "release").exists()


def test_a_pass_on_other_results_does_not_count(tmp_path):
    icons = copy_icons(tmp_path / "icons", [0])
    build_release(tmp_path, icons, out="earlier")
    copy_icons(icons, [1])
    with pytest.raises(RotaError, match="has not passed on what is stored"):
        run_stages(open_build(tmp_path, icons), checks=False)


def test_stale_inputs_name_the_first_asset_to_materialize(tmp_path):
    icons = copy_icons(tmp_path / "icons", [0, 1])
    build_release(tmp_path, icons, out="earlier")
    for options, cause in (
        ({"search": {"beam_width": 2}}, r"`beam` first.*another setting.*\(search.beam_width\)"),
        ({"fidelity": {"min_front_iou": 0.9}}, r"`fidelity` first.*fidelity.min_front_iou"),
        ({"graph": with_function_from_here("bfs")}, r"`bfs` first.*its code has changed"),
    ):
        with pytest.raises(RotaError, match=cause):
            run_stages(open_build(tmp_path, icons, **options), ["release"])
    run_stages(open_build(tmp_path, copy_icons(icons, [2])), ["icons", "outlines"])
    with pytest.raises(RotaError, match=r"`filtered_outlines` first.*another version of `outlines`"):
        run_stages(open_build(tmp_path, icons), ["release"])
    assert not (tmp_path / "release").exists()


def with_function_from_here(name):
    graph = with_fault(name, lambda result: result)
    graph.stages[name].function.__module__ = __name__
    return graph


def test_a_direct_call_takes_only_what_was_checked(tmp_path):
    smaller = build_release(tmp_path, limit=1, out="earlier")
    build = run_stages(open_build(tmp_path, limit=2), BEFORE_RELEASE)
    for instead in (
        {"splits": dict.fromkeys(build.items("references"), "test")},
        {"references": smaller.items("references")},
        {"references": dict(build.items("references"))},
        {"recipe": smaller.settings["recipe"]},
    ):
        with pytest.raises(RotaError, match=r"is not what this run has made|Materialize `references`"):
            call_release(build, **instead)
    assert not (tmp_path / "release").exists()
    assert len(load(call_release(build).folder)) == 2


def test_the_draft_is_verified_from_its_files_before_it_goes_in_place(tmp_path, monkeypatch):
    graph = type(GRAPH)(replace(step, find_rejection=None) for step in GRAPH)
    with pytest.raises(RotaError, match=r"The new release is faulty.*front_iou is under 1"):
        build_release(tmp_path, limit=1, fidelity={"min_front_iou": 1.0}, graph=graph)
    monkeypatch.setattr(writer, "digest_of", lambda *arguments: "0" * 64)
    with pytest.raises(RotaError, match=r"The new release is faulty.*digest"):
        build_release(tmp_path, limit=1)
    assert not (tmp_path / "release").exists()
