"""Tells which of the user's own options lies behind a setting that has changed."""

import json
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

from pipeline.config.options import OPTIONS, Options, given
from pipeline.config.recipe import SETTINGS
from pipeline.release.write.seeds import shown_seed
from rota.errors import RotaError


@dataclass(frozen=True)
class AskedOptions:
    """A build's options, and the way from options to settings."""

    options: Options
    settings_of: Callable[[Options], Mapping[str, Any]]

    def as_dict(self) -> dict[str, Any]:
        """The options that are set, by their names in the Launchpad, and without a secret seed."""
        return given({**self.options, "seed": shown_seed(self.options.get("seed"))})

    def changes_since(self, earlier: Mapping[str, Any], settings: Collection[str]) -> str:
        """Name the options that give these settings other values than `earlier` did."""
        now = self.as_dict()
        changed = {key: earlier.get(key) for key in OPTIONS if earlier.get(key) != now.get(key)}
        blamed = [key for key in changed if self._affects(settings, {key: changed[key]})]
        if blamed := blamed or (list(changed) if self._affects(settings, changed) else []):
            return "it was made with " + " and ".join(
                f"`{key}` {_shown(changed[key])}, which is now {_shown(now.get(key))}" for key in blamed
            )
        if "config" not in now:
            return "a file that the build reads has changed since it was made"
        keys = [key for key in SETTINGS if {key.replace(".", "_"), key.split(".")[0]} & set(settings)]
        among = f" (among {', '.join(keys)})" if len(keys) > 1 else "".join(f" ({key})" for key in keys)
        return f"the recipe {now['config']} had another setting when it was made{among}"

    def _affects(self, settings: Collection[str], undone: Options) -> bool:
        try:
            now, then = map(self.settings_of, (self.options, {**self.options, **undone}))
        except RotaError:
            return True
        return any(repr(now[name]) != repr(then[name]) for name in settings)


def _shown(value: object) -> str:
    return "unset" if value is None else f"set to {json.dumps(value, default=str)}"
