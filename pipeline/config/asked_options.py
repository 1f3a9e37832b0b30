"""Tells which of the user's own options lies behind a setting that has changed, and how to go back."""

import json
import shlex
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pipeline.config.options import OPTIONS, Options, given
from pipeline.config.recipe import SETTINGS
from pipeline.release.write.seeds import is_hidden, shown_seed
from rota.errors import RotaError

# These stay as they are now: advice never gives up a release, and the earlier build is in this cache.
_NEVER_ADVISED = ("replace", "cache", "workers", "scheduler")


@dataclass(frozen=True)
class AskedOptions:
    """A build's options, the release's folder, and the way from options to settings."""

    options: Options
    folder: Path
    settings_of: Callable[[Options], Mapping[str, Any]]

    def as_dict(self) -> dict[str, Any]:
        """The options that are set, by their names in the Launchpad, and without a secret seed."""
        seed = shown_seed(self.options.get("seed"))
        # Only its folder can give a secret seed back, and the default folder's name depends on the seed.
        folder = {"out": str(self.folder)} if is_hidden(seed) else {}
        return given({**self.options, "seed": seed, **folder})

    def changes_since(self, earlier: Mapping[str, Any], settings: Collection[str]) -> str:
        """Name the options that give these settings other values than `earlier` did."""
        now = self.as_dict()
        if blamed := self._blamed(earlier, settings):
            return "it was made with " + " and ".join(
                f"`{key}` {_shown(earlier.get(key))}, which is now {_shown(now.get(key))}" for key in blamed
            )
        if "seed" in settings and now.get("replace") and now.get("seed") == "random":
            return "`replace` has drawn a new seed. Leave that out to work on the stored release instead"
        if "parent" in settings and Path(now.get("extend", "")).resolve() == self.folder.resolve():
            return "an extension in place has taken the place of the release that it was read from"
        if "config" not in now:
            return "a file that the build reads has changed since it was made"
        keys = [key for key in SETTINGS if {key.replace(".", "_"), key.split(".")[0]} & set(settings)]
        among = f" (among {', '.join(keys)})" if len(keys) > 1 else "".join(f" ({key})" for key in keys)
        return f"the recipe {now['config']} had another setting when it was made{among}"

    def way_back(self, earlier: Mapping[str, Any], settings: Collection[str]) -> str | None:
        """The earlier options, ready to paste, if it is they that gave these settings other values."""
        if not self._blamed(earlier, settings):
            return None
        now = self.as_dict()
        wanted = {key: (now if key in _NEVER_ADVISED else earlier).get(key) for key in OPTIONS}
        wanted = given(wanted | {"replace": None})
        if is_hidden(wanted.get("seed")):
            wanted["seed"] = "random"  # which repeats the secret seed of the release in `out`
        # A key that is left out would keep the default that `rota dev` gave it.
        unset: dict[str, Any] = {key: [] if OPTIONS[key].kind is list else None for key in now}
        config = {"resources": {"build": {"config": unset | wanted}}}
        return (
            "To work on that build, open Dagster with its options:\n"
            f"  {shlex.join(['rota', 'dev', *_flags(wanted)])}\n"
            "Or paste them into the Launchpad:\n"
            f"  {json.dumps(config, default=str, ensure_ascii=False)}"
        )

    def _blamed(self, earlier: Mapping[str, Any], settings: Collection[str]) -> list[str]:
        now = self.as_dict()
        changed = {key: earlier.get(key) for key in OPTIONS if earlier.get(key) != now.get(key)}
        blamed = [key for key in changed if self._affects(settings, {key: changed[key]})]
        return blamed or (list(changed) if self._affects(settings, changed) else [])

    def _affects(self, settings: Collection[str], undone: Options) -> bool:
        try:
            now, then = map(self.settings_of, (self.options, {**self.options, **undone}))
        except RotaError:
            return True
        return any(repr(now[name]) != repr(then[name]) for name in settings)


def _shown(value: object) -> str:
    return "unset" if value is None else f"set to {json.dumps(value, default=str)}"


def _flags(options: Options) -> Iterator[str]:
    for key, value in options.items():
        flag = str(OPTIONS[key].flag).split()[0]
        if isinstance(value, bool):
            yield flag if value else f"--no-{flag.removeprefix('--')}"
            continue
        for text in map(str, value if isinstance(value, list) else [value]):
            yield from [f"{flag}={text}"] if text.startswith("-") else [flag, text]
