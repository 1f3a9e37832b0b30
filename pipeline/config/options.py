"""A build's options: the flags of `rota build`, which are also the keys of Dagster's Launchpad."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import Field

from pipeline.config.fields import Section, setting, settings_in
from pipeline.config.recipe import SETTINGS
from pipeline.engine.cache import DEFAULT_CACHE
from rota.limits import MAX_WORKERS

# What the user asked for, by the keys of `OPTIONS`, before it is checked. What they left out may be None.
Options = Mapping[str, Any]


class Inputs(Section):
    """The options that name local files to read, and so are no part of a recipe."""

    icons: list[str] = setting([], "A folder, archive, SVG, Iconify JSON, font or bitmap.", "--icons PATH")
    config: str | None = setting(None, "A TOML recipe. Other options override it.", "--config FILE")


class Running(Section):
    """The options that say where and how to build, and change no byte of the release."""

    out: str | None = setting(
        None, "The release's folder. Unset, it is build/release, or its own in build/.", "--out DIR"
    )
    replace: bool = setting(
        False, "Replace the release in that folder even if its tasks or seed are lost.", "--replace"
    )
    cache: str = setting(DEFAULT_CACHE, "The cache's folder.", "--cache DIR")
    workers: Annotated[int, Field(ge=1, le=MAX_WORKERS)] | None = setting(
        None, "Local processes. Unset, one for each core.", "--workers N"
    )
    scheduler: str | None = setting(
        None, "Run on this Dask cluster instead. It needs the cluster extra.", "--scheduler ADDRESS"
    )


GROUPS = {
    "what to build": [*settings_in(Inputs), *(it for it in SETTINGS.values() if it.flag)],
    "where and how": list(settings_in(Running)),
}
OPTIONS = {option.key: option for options in GROUPS.values() for option in options}


def given(options: Options) -> dict[str, Any]:
    """The options that are set."""
    return {key: value for key, value in options.items() if value not in (None, [])}
