"""A release's whole life, through the command, and over many seeded rounds."""

import json
import random
import shutil
from collections import defaultdict
from pathlib import Path

import pytest

import rota
from rota_cli.main import main
from tests.pipeline.helpers import files_of
from tests.pipeline.versions.building import (
    ANY_SEED,
    build,
    draw,
    quick_recipe,
    rejects_of,
    shapes_in,
    sides_of,
    stars,
    tasks_of,
)

pytestmark = pytest.mark.slow


def test_v1_curate_v2_v3_rebuild_publish(tmp_path, capsys):

    def rota_build(*arguments):
        assert main(["build", *arguments, "--workers", "1", "--author", "Ada", "--license", "MIT"]) == 0
        return capsys.readouterr().out

    first = ["--source-name", "acme", "--seed", "random", "--like", "published", "--test-size", "3"]
    recipe = quick_recipe(ANY_SEED)
    said = rota_build("--icons", stars("icons", range(9)), *first, "--config", recipe, "--out", "v1")
    assert "mean reference length" in said
    v1, (retired, twin, _) = tasks_of("v1"), shapes_in("v1", "test")
    shutil.rmtree("icons")

    Path("unwanted.txt").write_text(f"# by request\r\nstar-{retired}.svg\r\nunicorn\r\n", "utf-8-sig")
    said = rota_build("--extend", "v1", "--exclude", "unwanted.txt", "--out", "v1.1")
    assert "--exclude matched nothing with: unicorn." in said
    assert tasks_of("v1.1") == {name: task for name, task in v1.items() if f"star-{retired}-" not in name}

    draw("more/turned", twin, turn=70)
    rota_build("--extend", "v1.1", "--icons", stars("more", range(10, 13)), "--out", "v2")
    assert tasks_of("v1.1").items() < tasks_of("v2").items()
    assert shapes_in("v2", "test") == shapes_in("v1.1", "test")
    assert f"acme/star-{twin} (test task" in rejects_of("v2")["turned"][1]

    draw("most/back-again", retired, turn=200)
    rota_build("--extend", "v2", "--icons", stars("most", range(20, 24)), "--test-size", "4", "--out", "v3")
    assert tasks_of("v2").items() < tasks_of("v3").items()
    assert len(shapes_in("v3", "test")) == 4
    assert f"acme/star-{retired} (retired from test)" in rejects_of("v3")["back-again"][1]
    manifest = rota.load("v3").manifest
    assert manifest["parent"]["digest"] == manifest["recipe"]["extend"] == rota.load("v2").digest
    assert manifest["parent"]["parent"]["parent"]["digest"] == rota.load("v1").digest
    assert str(tmp_path) not in json.dumps(manifest)
    assert "Added: 4 (2 train, 2 test)" in Path("v3/README.md").read_text()

    Path("most").rename("moved")
    assert (
        main(
            [
                "build",
                "--from",
                "v3",
                "--icons",
                "moved",
                "--out",
                "again",
                "--cache",
                "empty",
                "--workers",
                "1",
            ]
        )
        == 0
    )
    assert "Every file has the same bytes" in capsys.readouterr().out
    assert files_of(Path("again")) == files_of(Path("v3"))

    assert main(["publish", "v3", "--out", "public", "--hold-out", "test"]) == 0
    assert main(["verify", "v3"]) == main(["verify", "public", "--against", "v3"]) == 0
    assert set(sides_of("public").values()) == {"train"}
    for flag in ("--extend", "--from", "--like"):
        assert main(["build", flag, "public", "--out", "refused"]) != 0
        assert "without its test split" in capsys.readouterr().err


def test_over_ten_rounds_no_task_changes_side_and_no_family_is_split(v1):
    """Icons of one shape are look-alikes by construction, so this does not rely on the families."""
    chance, seen, shapes = random.Random(0), tasks_of(v1), list(range(8))
    sides, reasons = defaultdict(set), set()
    for number in range(1, 11):
        earlier = rota.load(v1)
        for task in earlier.values():
            sides[task.icon.split("-")[1]].add(task.split)
        for shape in chance.sample(shapes, 3):
            draw(f"round{number}/star-{shape}-{number}", shape, turn=chance.uniform(0, 360))
        shapes += (new := [10 * number, 10 * number + 1])
        gone = chance.sample(sorted(earlier), 2)
        size = len(set(earlier.task_ids("test")) - set(gone)) + number % 2
        build(v1, stars(f"round{number}", new), extend=v1, exclude=gone, test_size=size, replace=True)

        now, families = tasks_of(v1), defaultdict(set)
        assert set(earlier) - set(now) == set(gone)
        assert all(seen.setdefault(name, task) == task for name, task in now.items())
        for task in rota.load(v1).values():
            sides[task.icon.split("-")[1]].add(task.split)
            families[task.family].add(task.split)
        assert all(len(found) == 1 for found in (*sides.values(), *families.values()))
        assert len(rota.load(v1).task_ids("test")) == size
        reasons |= {reason for reason, _ in rejects_of(v1).values()}
    assert reasons == {"looks_like_test"}
    assert main(["verify", v1]) == 0
