"""From a build's options to the settings that stages can name, and to a run."""

import hashlib
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from pipeline.config.asked_options import UserChoices
from pipeline.config.options import DEFAULT_CACHE, Options
from pipeline.config.recipe import FLAGS, Recipe, Section, make_recipe, with_settings
from pipeline.config.request import resolve
from pipeline.engine.cache import Cache
from pipeline.engine.cluster import ClusterWorkers
from pipeline.engine.graph import Graph
from pipeline.engine.run import BuildRun
from pipeline.engine.workers import Workers
from pipeline.release.write.replacing import Destination
from pipeline.release.write.seeds import hold_seed, random_seed
from pipeline.sources.roster import read_roster
from rota.errors import RotaError
from rota.release.reader import DEFAULT_RELEASE


def settings_of(options: Options) -> dict[str, Any]:
    """Every setting by name. A recipe's `split.test_size` is `split_test_size`, and part of `split`."""
    flags = {
        name: list(value) if isinstance(value := getattr(options, name), tuple) else value for name in FLAGS
    }
    if isinstance(options.seed, str):
        with suppress(ValueError):
            flags["seed"] = int(options.seed)
    config, icon_paths = Path(options.config) if options.config else None, sorted(map(Path, options.icons))
    asked = make_recipe(config, own_icons=bool(icon_paths), **flags)
    request = resolve(asked, icon_paths)
    folder = Path(options.out) if options.out else _default_folder(request.recipe, options)
    if is_random := asked.seed == "random":
        seed = random_seed(folder, _cache_of(options), bool(options.replace))
        request = resolve(with_settings(asked, {"seed": seed}), icon_paths)
    recipe = request.recipe
    sections = {name: section for name, section in recipe if isinstance(section, Section)}
    return {
        **dict(recipe),
        **{f"{name}_{key}": value for name, section in sections.items() for key, value in section},
        **vars(request),
        "recipe": recipe.model_dump(exclude={"from_release"}),
        "has_other_releases": bool(recipe.extend or recipe.icons.avoid),
        # Without a parent, the icons do not depend on the filter or the proof.
        "inherited_under": (dict(recipe.filter), recipe.proof.enabled) if request.parent else None,
        "published": recipe.published,
        "custom": not recipe.published,
        "roster": read_roster() if recipe.published else None,
        "icon_paths": icon_paths,
        "author": recipe.credits.author,
        "license": recipe.credits.license,
        "folder": folder,
        "destination": Destination(folder, bool(options.replace)),
        "seed_is_random": is_random,
    }


def _cache_of(options: Options) -> Cache:
    return Cache(Path(options.cache or DEFAULT_CACHE))


def _default_folder(recipe: Recipe, options: Options) -> Path:
    """Only the full published release goes to build/release. Any other gets a name of its own."""
    if repr(recipe) == repr(Recipe()):
        return Path(DEFAULT_RELEASE)
    sources = sorted(Path(os.path.realpath(path)) for path in options.icons)
    label = re.sub(r"\W+", "-", sources[0].stem).strip("-")[:40] if sources else ""
    identity = repr((recipe, sources, recipe.credits.author, recipe.credits.license)).encode(
        errors="backslashreplace"
    )
    name = f"{label or recipe.name}-{hashlib.sha256(identity).hexdigest()[:8]}"
    return Path(DEFAULT_RELEASE).with_name(name)


def start_run(graph: Graph, options: Options) -> BuildRun:
    """Check the options, and above all the release's folder, before any work. Close the run when done."""
    settings, cache = settings_of(options), Path(options.cache or DEFAULT_CACHE)
    settings["destination"].check_recipe(settings["recipe"])
    if Path(os.path.realpath(cache)).is_relative_to(settings["folder"].resolve()):
        raise RotaError(f"The cache {cache} is inside the release folder. Choose another --out or --cache.")
    if settings["seed_is_random"]:
        hold_seed(settings["seed"], settings["folder"], Cache(cache))
    workers = ClusterWorkers(options.scheduler) if options.scheduler else Workers(options.workers)
    return BuildRun(graph, settings, Cache(cache), workers, UserChoices(options, settings_of))
