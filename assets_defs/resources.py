"""The build as a Dagster resource. Its fields are `rota build`'s options, and can be set in the Launchpad."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import dagster as dg
from pydantic import Field

from pipeline.build import Build
from pipeline.options import DEFAULT_CACHE, BuildOptions
from pipeline.publish import check_replaceable
from pipeline.recipe import make_recipe
from rota.errors import RotaError


class BuildSettings(dg.Config):
    icons: list[str] = Field([], description="Folders, files, archives or Iconify collections.")
    config: str | None = Field(None, description="A TOML recipe.")
    seed: int | None = Field(None, description="Draw new scrambles from this seed.")
    limit: int | None = Field(None, description="Keep only the first N icons.")
    test_size: int | None = Field(None, description="Tasks in the test split.")
    scrambles_per_icon: int | None = Field(None, description="Tasks to make of each solid.")
    author: str | None = Field(None, description="For icons that name no author.")
    license: str | None = Field(None, description="For icons that name no licence.")
    out: str | None = Field(None, description="The release folder.")
    cache: str | None = Field(None, description="The cache folder.")
    workers: int | None = Field(None, description="Local processes; by default one for each core.")
    scheduler: str | None = Field(None, description="A Dask scheduler, in place of local processes.")

    def open(self) -> Build:
        recipe = make_recipe(
            Path(self.config) if self.config else None,
            own_icons=bool(self.icons),
            seed=self.seed,
            limit=self.limit,
            test_size=self.test_size,
            scrambles_per_icon=self.scrambles_per_icon,
        )
        options = BuildOptions(
            recipe,
            tuple(map(Path, self.icons)),
            self.author,
            self.license,
            Path(self.out) if self.out else None,
            Path(self.cache or DEFAULT_CACHE),
            self.workers,
            self.scheduler,
        )
        check_replaceable(options.folder)
        if options.cache.resolve().is_relative_to(options.folder.resolve()):
            raise RotaError(
                f"The cache {options.cache} is inside the release folder. Choose another --out or --cache."
            )
        return Build(options)


@dg.resource(
    config_schema=BuildSettings.to_config_schema(), description="One build, shared by a run's assets."
)
@contextmanager
def build_resource(context: dg.InitResourceContext) -> Iterator[Build]:
    with closing(BuildSettings(**context.resource_config).open()) as build:
        yield build
