"""Over random builds, extensions and copies, no task or seed is lost or made public unless a flag asks."""

import random
import shutil
from collections import Counter
from pathlib import Path

import pytest

import rota
from rota_cli.main import main
from tests.pipeline.helpers import files_of
from tests.pipeline.versions.building import (
    ANY_SEED,
    build,
    holders_of,
    quick_recipe,
    seed_of,
    stars,
    tasks_of,
)

pytestmark = pytest.mark.slow

FOLDERS = ["a", "b", "c"]


def is_copy(folder):
    return Path(folder, "croissant.json").exists()


def some_step(chance, releases):
    """Run one command, and return the folder that it aimed at, its options, and whether it went through."""
    out, icons = chance.choice(FOLDERS), f"set{chance.randrange(4)}"
    kind = chance.choice(["build", "extend", "extend", "publish", "publish"]) if releases else "build"
    options = {"replace": chance.random() < 0.2}
    if kind == "publish":
        options |= {"of": chance.choice(releases), "whole": chance.random() < 0.3}
        flags = ["--hold-out", "none"] * options["whole"] + ["--replace"] * options["replace"]
        return out, options, main(["publish", options["of"], "--out", out, *flags]) == 0
    if kind == "build":
        options |= {"config": "quick.toml", "test_size": 1, "seed": chance.choice(["random", "random", None])}
    else:
        parent = chance.choice(releases)
        out = chance.choice([out, parent])
        gone = chance.sample(sorted(rota.load(parent)), chance.randrange(2))
        options |= {"extend": parent, "exclude": gone, "seed": chance.choice(["random", None, None])}
    try:
        build(out, icons, **options)
    except rota.RotaError:
        return out, options, False
    return out, options, True


@pytest.mark.parametrize("seed", range(3))
def test_nothing_is_lost_and_nothing_leaks(seed, monkeypatch):
    chance, seeds, outcomes = random.Random(seed), set(), Counter()
    monkeypatch.setattr("secrets.randbits", chance.getrandbits)
    for number in range(4):
        stars(f"set{number}", range(10 * number, 10 * number + 3))
    quick_recipe(ANY_SEED)
    for _ in range(30):
        if chance.random() < 0.1:
            shutil.rmtree(chance.choice([*FOLDERS, "build"]), ignore_errors=True)
        releases = [name for name in FOLDERS if Path(name).exists()]
        files = {name: files_of(Path(name)) for name in releases}
        before = {name: (tasks_of(name), seed_of(name), is_copy(name)) for name in releases}
        held_out = [name for name in releases if "held_out" in rota.load(name).manifest]

        out, options, is_done = some_step(chance, releases)

        outcomes[is_done, out in before] += 1
        assert all(files_of(Path(name)) == files[name] for name in releases if name != out or not is_done)
        if not is_done:
            continue
        tasks, earlier_seed, was_copy = before.get(out, ({}, None, is_copy(out)))
        assert was_copy == is_copy(out) == ("of" in options)
        if not (is_copy(out) or options["replace"]):
            assert tasks.items() <= tasks_of(out).items() and earlier_seed in (None, seed_of(out))
        if options.get("seed") == "random" and (options["replace"] or out not in before):
            assert seed_of(out) not in seeds
        if is_copy(out):
            source = rota.load(options["of"])
            secret = set(source.task_ids("test")) if source.private and not options["whole"] else set()
            assert set(rota.load(out)) == set(source) - secret
            if not options["replace"]:
                assert secret.isdisjoint(tasks) and (
                    out not in held_out or not rota.load(out).task_ids("test")
                )
        elif isinstance(seed_of(out), str):
            seeds.add(seed_of(out))
        for secret_seed in seeds:
            homes = {f"{name}/manifest.json" for name in FOLDERS if not is_copy(name)}
            assert set(holders_of(secret_seed)) <= homes
    assert outcomes[False, True] and outcomes[True, True] and outcomes[True, False]
