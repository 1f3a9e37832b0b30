"""From a build's options to the settings that stages can name, and to a run."""

import os
import re
from functools import partial
from pathlib import Path
from typing import Any

from pipeline.config.asked_options import AskedOptions
from pipeline.config.fields import Section
from pipeline.config.making import departures, make_recipe, with_settings
from pipeline.config.options import Options
from pipeline.config.recipe import SETTINGS, Recipe
from pipeline.config.request import resolve
from pipeline.engine.cache import DEFAULT_CACHE, Cache
from pipeline.engine.calls import fingerprint
from pipeline.engine.cluster import ClusterWorkers
from pipeline.engine.graph import Graph
from pipeline.engine.run import BuildRun
from pipeline.engine.workers import Workers
from pipeline.release.write.replacing import Destination
from pipeline.release.write.seeds import hold_seed, random_seed
from pipeline.sources.roster import read_roster
from rota.code_version import library_version
from rota.errors import RotaError
from rota.release.manifest import is_secret
from rota.release.privacy import keep_out_of_copies
from rota.release.reader import DEFAULT_RELEASE


def settings_of(graph: Graph, options: Options) -> dict[str, Any]:
    """Every setting by name. A recipe's `split.test_size` is `split_test_size`, and part of `split`."""
    asked, icon_paths = make_recipe(options), sorted(map(Path, options.get("icons") or ()))
    request = resolve(asked, icon_paths)
    folder = Path(options.get("out") or _default_folder(request.recipe, icon_paths))
    destination = Destination(folder, bool(options.get("replace")))
    if asked.seed == "random":
        seed = random_seed(folder, _cache_of(options), destination.replace)
        request = resolve(with_settings(asked, {"seed": seed}), icon_paths)
    recipe = request.recipe
    sections = {name: section for name, section in recipe if isinstance(section, Section)}
    return {
        **dict(recipe),
        **{f"{name}_{key}": value for name, section in sections.items() for key, value in section},
        **vars(request),
        "recipe": recipe.model_dump(exclude={"from_release"}),
        "seed_is_random": asked.seed == "random",
        "has_other_releases": bool(recipe.extend or recipe.icons.avoid),
        "published": recipe.published,
        "custom": not recipe.published,
        "roster": read_roster() if recipe.published else None,
        "icon_paths": icon_paths,
        "folder": folder,
        "destination": destination,
        "libraries": {"rota-bench": library_version("rota-bench"), **graph.libraries},
    }


def start_run(graph: Graph, options: Options) -> BuildRun:
    """Check the options, and above all the release's folder, before any work. Close the run when done."""
    settings, cache = settings_of(graph, options), _cache_of(options)
    settings["destination"].check_recipe(settings["recipe"])
    if Path(os.path.realpath(cache.folder)).is_relative_to(settings["folder"].resolve()):
        raise RotaError(
            f"The cache {cache.folder} is inside the release folder. Choose another --out or --cache."
        )
    parent = settings["parent"]
    if is_secret(settings["seed"]) or (parent and parent.manifest.private):
        keep_out_of_copies(cache.folder)  # it has the test tasks too
    scheduler = options.get("scheduler")
    workers = ClusterWorkers(scheduler) if scheduler else Workers(options.get("workers"))
    if settings["seed_is_random"]:
        hold_seed(settings["seed"], settings["folder"], cache)
    asked = AskedOptions(options, settings["folder"], partial(settings_of, graph))
    return BuildRun(graph, settings, cache, workers, asked)


def _cache_of(options: Options) -> Cache:
    return Cache(Path(options.get("cache") or DEFAULT_CACHE))


def _default_folder(recipe: Recipe, icon_paths: list[Path]) -> Path:
    """Only the full published release goes to build/release. Any other gets a name of its own."""
    shaping = {name: value for name, value in departures(recipe).items() if not SETTINGS[name].describes}
    if not shaping:
        return Path(DEFAULT_RELEASE)
    sources = sorted(Path(os.path.realpath(path)) for path in icon_paths)
    label = re.sub(r"\W+", "-", sources[0].stem).strip("-")[:40] if sources else ""
    return Path(DEFAULT_RELEASE).with_name(f"{label or recipe.name}-{fingerprint((shaping, sources))[:8]}")
