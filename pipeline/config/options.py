"""The options of a build. The flags of `rota build` and Dagster's Launchpad are both made from this class."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

DEFAULT_CACHE = "build/cache"


def _option(kind: type, metavar: str, text: str, least: int | None = None) -> Any:
    about = {"kind": kind, "metavar": metavar, "help": text, "least": least}
    return field(default=() if kind is list else None, metadata=about)


@dataclass(frozen=True)
class Options:
    """What the user asked for, before it is checked."""

    icons: Sequence[str] = _option(
        list, "PATH", "a folder, archive, SVG, Iconify JSON, font or bitmap; repeatable"
    )
    seed: int | str | None = _option(str, "N", "draw new scrambles from this seed; `random` is a secret one")
    config: str | None = _option(str, "FILE", "a TOML recipe; other options override it")
    test_size: int | None = _option(int, "N", "tasks in the test split (default: 100, or 15% if fewer)", 0)
    limit: int | None = _option(int, "N", "keep only the first N icons", 1)
    scrambles_per_icon: int | None = _option(int, "N", "tasks to make of each solid (default: 1)", 1)
    prove: bool | None = _option(bool, "", "prove each reference path shortest (default: if published)")
    author: str | None = _option(str, "NAME", "the author of icons that name none")
    license: str | None = _option(str, "NAME", "the licence of icons that name none")
    source_name: Sequence[str] = _option(
        list, "NAME[=PATH]", "the name of a source of icons, which its folder's would be; repeatable"
    )
    extend: str | None = _option(
        str, "RELEASE", "keep that release's tasks on their sides, and add the icons"
    )
    exclude: Sequence[str] = _option(
        list, "NAME", "leave out or retire an icon, a pattern, a task id, or a file of them; repeatable"
    )
    avoid: Sequence[str] = _option(
        list, "RELEASE", "reject the look-alikes of that release's icons, or of `published`; repeatable"
    )
    like: str | None = _option(str, "RELEASE", "choose a test split like that release's, or like `published`")
    from_release: str | None = _option(
        str, "RELEASE", "build that release again, from its manifest and icons"
    )
    out: str | None = _option(str, "DIR", "the release folder (default: build/release, or its own in build/)")
    replace: bool | None = _option(
        bool, "", "replace the release in --out even if its tasks or seed are lost"
    )
    cache: str | None = _option(str, "DIR", f"the cache folder (default: {DEFAULT_CACHE})")
    workers: int | None = _option(int, "N", "local processes (default: one for each core)", 1)
    scheduler: str | None = _option(str, "ADDRESS", "run on this Dask cluster instead (the cluster extra)")
