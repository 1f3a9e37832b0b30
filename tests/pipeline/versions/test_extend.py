import shutil
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pytest

import rota
from pipeline.release.verify.tasks import task_faults
from pipeline.sources.roster import SOURCE, read_roster
from rota import RotaError
from rota_cli.main import main
from tests.pipeline.helpers import files_of, rewrite, with_fault
from tests.pipeline.versions.building import (
    build,
    draw,
    quick_recipe,
    radii_of,
    rejects_of,
    shapes_in,
    sides_of,
    stars,
    tasks_of,
)

pytestmark = pytest.mark.slow


def test_a_published_release_of_format_1_gains_the_new_columns(release, release_path):
    test_icon = release[release.task_ids("test")[0]].icon
    Path("more").mkdir()
    shutil.copy(read_roster()[test_icon].file, "more/copy.svg")
    build(
        "v2",
        stars("more", [1]),
        extend=str(release_path),
        config=quick_recipe("filter.min_largest_piece = 0\n"),
    )
    assert tasks_of(release_path).items() < tasks_of("v2").items()
    assert test_icon in rejects_of("v2")["copy"][1]
    v2 = rota.load("v2")
    assert v2.table(["initial_panel"])["initial_panel"].null_count == 0
    assert task_faults(v2) == []


def test_a_solid_that_was_left_small_is_compared_at_full_size():
    def shrunk(solid):
        return replace(solid, vertices=solid.vertices * np.float32(0.7), scale=solid.scale * 0.7)

    build("small", stars("icons", [0]), source_name=[SOURCE], graph=with_fault("solids", shrunk))
    draw("more/twin", 0, turn=90)
    build("other", stars("more", [10]), avoid=["small"])
    assert f"{SOURCE}/star-0" in rejects_of("other")["twin"][1]


def test_a_family_that_was_on_both_sides_stays_so_and_takes_no_new_member(v1):
    family = rota.load(v1)[rota.load(v1).task_ids("test")[0]].family
    rewrite(Path(v1), "tasks/train-00000.parquet", lambda row: {"family": family})
    draw("more/twin", shapes_in(v1, "train")[0], turn=90)
    build("v2", "more", extend=v1)
    build("v3", extend="v2")
    assert tasks_of("v3") == tasks_of(v1)
    assert len(rota.load("v3").manifest["parent"]["split_families"]) == 1
    assert rejects_of("v2")["twin"][0] == "looks_like_test"


def test_icons_that_are_given_again_leave_their_tasks_alone(v1):
    build("v2", extend=v1, exclude=["star-1"])
    draw("icons/star-2", 99)
    said = build("v3", "icons", extend="v2", config=quick_recipe("icons.exclude = []\n"))
    assert "6 of the given icons are in the earlier release already" in said
    assert "1 of the given icons were retired, and stay out: icons/star-1." in said
    assert "1 of the given icons have changed" in said
    Path("icons/star-2.svg").unlink()
    Path("icons").rename("renamed")
    build("v4", "renamed", extend="v3")
    assert tasks_of("v2") == tasks_of("v3") == tasks_of("v4")


def test_one_of_several_scrambles_can_be_retired():
    build("v1", stars("icons", range(3)), scrambles_per_icon=3, test_size=3)
    gone = rota.load("v1").task_ids("test")[1]
    build("v2", stars("more", [5]), extend="v1", exclude=[gone])
    assert tasks_of("v1").keys() - tasks_of("v2").keys() == {gone}
    assert rota.load("v2").manifest["counts"] == {
        "tasks": 11,
        "train": 9,
        "test": 2,
        "solids": 4,
        "rejects": 0,
    }


def test_an_icon_between_a_train_and_a_test_family_is_rejected():
    def between(share):
        return [radius + 6 * share * (corner % 3 - 1) for corner, radius in enumerate(radii_of(3))]

    for name, share in (("icons/one", -0.13), ("icons/other", 0.13), ("more/bridge", 0)):
        draw(name, None, radii=between(share))
    build("all", "icons", "more", test_size=0)
    assert len({task.family for task in rota.load("all").values()}) == 1
    build("v1", "icons", test_size=1)
    assert set(sides_of("v1").values()) == {"train", "test"}
    build("v2", "more", extend="v1")
    assert rejects_of("v2")["bridge"][0] == "looks_like_test"


def test_look_alikes_of_kept_and_retired_train_tasks_never_enter_the_test_split(v1):
    kept, retired, *_ = shapes_in(v1, "train")
    build("v2", extend=v1, exclude=[f"star-{retired}"])
    draw("more/of-kept", kept, turn=50)
    draw("more/of-retired", retired, turn=50)
    with pytest.raises(RotaError, match="A test split of 5 is impossible: at most 4"):
        build("v3", stars("more", [10]), extend="v2", test_size=5)
    build("v3", "more", extend="v2", test_size=4)
    assert {"of-kept": "train", "of-retired": "train", "star-10": "test"}.items() < sides_of("v3").items()
    families = {task.icon: task.family for task in rota.load("v3").values()}
    assert families["of-kept"] == families[f"star-{kept}"]


def test_inherited_tasks_are_not_computed_again_unless_a_proof_is_new(v1):
    said = build("v2", extend=v1, cache="empty")
    rows = [line.split() for line in said.partition("\n\n")[0].splitlines()[1:]]
    computed = {name for name, _, misses, _ in rows if misses != "0"}
    assert computed == {
        "inherited",
        "styles",
        "twins",
        "families",
        "splits",
        "provenance",
        "release",
        "checks",
    }
    tables = [{k: v for k, v in files_of(Path(v)).items() if k.endswith(".parquet")} for v in (v1, "v2")]
    assert tables[0] == tables[1]
    build("small", extend=v1, exclude=["star-[1-7]"])
    assert "1 of 1 paths proved shortest" in build("proved", extend="small", prove=True)


def test_a_stricter_fidelity_holds_for_the_new_icons_alone(v1):
    build("v2", stars("more", [10]), extend=v1, config=quick_recipe("fidelity.min_front_iou = 1.0\n"))
    assert tasks_of("v2") == tasks_of(v1) and rejects_of("v2")["star-10"][0] == "low_fidelity"
    assert main(["verify", "v2"]) == 0


def test_the_manifest_names_the_libraries_that_the_stages_import(v1):
    libraries = rota.load(v1).manifest.libraries
    assert {"fonttools", "freetype-py", "contourpy", "manifold3d", "pillow"} < libraries.keys()
    assert all(version(name) == stated for name, stated in libraries.items()) and "dagster" not in libraries


def test_a_refused_build_writes_nothing_to_the_cache(v1):
    with pytest.raises(RotaError, match="has another seed"):
        build(v1, "icons", seed="random", cache="empty")
    assert not Path("empty").exists()


def test_what_cannot_be_extended_is_refused(v1):
    with pytest.raises(RotaError, match="has 3 test tasks, and none may move to train"):
        build("v2", extend=v1, test_size=2)
    with pytest.raises(RotaError, match="No task is left"):
        build("v2", extend=v1, exclude=["*"])
    with pytest.raises(RotaError, match="There is no release at icons"):
        build("v2", extend="icons")
    Path(v1, "meshes/part-00000.parquet").write_bytes(b"")
    with pytest.raises(RotaError, match="v1 is damaged"):
        build("v2", extend=v1)
