"""Tells which of the user's own options lies behind a setting that has changed."""

import json
from collections.abc import Callable, Collection, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from pipeline.config.options import Options
from pipeline.config.recipe import setting_names
from pipeline.release.write.seeds import shown_seed
from rota.errors import RotaError


@dataclass(frozen=True)
class UserChoices:
    """A build's options, and the way from options to settings."""

    options: Options
    settings_of: Callable[[Options], Mapping[str, Any]]

    def as_dict(self) -> dict[str, Any]:
        """The options, by their names in the Launchpad."""
        options = asdict(self.options) | {"seed": shown_seed(self.options.seed)}
        return {name: list(value) if isinstance(value, tuple) else value for name, value in options.items()}

    def changes_since(self, earlier: Mapping[str, Any], settings: Collection[str]) -> str:
        """Name the options that give these settings other values than `earlier` did."""
        now = self.as_dict()
        changed = [name for name in now if earlier.get(name, now[name]) != now[name]]
        if blamed := [name for name in changed if self._affects(settings, {name: earlier[name]})] or (
            changed if self._affects(settings, {name: earlier[name] for name in changed}) else []
        ):
            return "it was made with " + " and ".join(
                f"`{name}` {_shown(earlier[name])}, which is now {_shown(now[name])}" for name in blamed
            )
        if not self.options.config:
            return "a file that the build reads has changed since it was made"
        keys = [key for key in setting_names() if {key.replace(".", "_"), key.split(".")[0]} & set(settings)]
        among = f" (among {', '.join(keys)})" if len(keys) > 1 else "".join(f" ({key})" for key in keys)
        return f"the recipe {self.options.config} had another setting when it was made{among}"

    def _affects(self, settings: Collection[str], undone: Mapping[str, Any]) -> bool:
        try:
            now, then = map(self.settings_of, (self.options, replace(self.options, **undone)))
        except RotaError:
            return True
        return any(repr(now[name]) != repr(then[name]) for name in settings)


def _shown(value: object) -> str:
    return "unset" if value is None or value == [] else f"set to {json.dumps(value, default=str)}"
