"""Iconify JSON collections."""

import json
import math
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from pipeline.rejection import Rejection
from pipeline.sources.files import MAX_TABLE_BYTES, File, disk_file
from pipeline.sources.icon import Credit, text_of
from pipeline.sources.listing import Entry, Kind, Listing
from pipeline.svg.limits import MAX_BYTES
from rota.errors import RotaError
from rota.files.text import decode

_SUFFIX = re.compile(r"\.json$", re.IGNORECASE)
_DEFAULTS = {"left": 0, "top": 0, "width": 16, "height": 16}
_LONGEST_ALIAS_CHAIN = 36


class Collection:
    """The icons and aliases of one JSON file."""

    def __init__(self, content: dict[str, Any]) -> None:
        self._icons: dict[str, Any] = content["icons"]
        self._aliases: dict[str, Any] = aliases if isinstance(aliases := content.get("aliases"), dict) else {}
        self._box = _DEFAULTS | {key: content[key] for key in _DEFAULTS if content.get(key) is not None}
        self.prefix = text_of(content.get("prefix"))
        self.credit = credit_of(content.get("info"))

    def names(self) -> list[str]:
        """List the icons, and the aliases that are more than another name for one."""
        aliases = [name for name in self._aliases if name not in self._icons and not self._is_synonym(name)]
        return sorted([*self._icons, *aliases])

    def synonyms(self) -> dict[str, list[str]]:
        """List the aliases that are only another name, under the icon that they show."""
        parents = {
            name: str(alias.get("parent"))
            for name, alias in self._aliases.items()
            if name not in self._icons and self._is_synonym(name)
        }
        synonyms = defaultdict(list)
        for name in sorted(parents):
            icon = name
            while icon in parents:
                icon = parents[icon]
            synonyms[icon].append(name)
        return synonyms

    def is_hidden(self, name: str) -> bool:
        """Tell whether the set has withdrawn an icon. An alias follows its parent unless it says itself."""
        with suppress(Rejection):
            return bool(next((link["hidden"] for link in self._chain(name)[::-1] if "hidden" in link), False))
        return False

    def svg(self, name: str) -> bytes:
        """Write an icon as an SVG file, or raise Rejection."""
        chain = self._chain(name)
        body = chain[0].get("body")
        if not isinstance(body, str):
            raise Rejection("broken_entry", "Its entry in the Iconify collection has no body.")
        box = self._box | {key: link[key] for link in chain for key in _DEFAULTS if link.get(key) is not None}
        left, top, width, height = (_number(box[key], key) for key in _DEFAULTS)
        turns = sum(int(_number(link.get("rotate") or 0, "rotate")) for link in chain) % 4
        flip_x, flip_y = (
            math.prod(-1 if link.get(key) else 1 for link in chain) for key in ("hFlip", "vFlip")
        )
        if turns or flip_x < 0 or flip_y < 0:
            centred = f"scale({flip_x} {flip_y}) translate({-left - width / 2} {-top - height / 2})"
            left, top, width, height = (0, 0, height, width) if turns % 2 else (0, 0, width, height)
            placed = f"translate({width / 2} {height / 2}) rotate({90 * turns})"
            body = f'<g transform="{placed} {centred}">{body}</g>'
        view_box = " ".join(f"{value:.12g}" for value in (left, top, width, height))
        xlink = ' xmlns:xlink="http://www.w3.org/1999/xlink"' if "xlink:" in body else ""
        svg = f'<svg xmlns="http://www.w3.org/2000/svg"{xlink} viewBox="{view_box}">{body}</svg>'
        return svg.encode("utf-8", "replace")

    def _is_synonym(self, name: str) -> bool:
        try:
            alias = self._chain(name)[-1]
        except Rejection:
            return False
        return (
            not any(alias.get(key) for key in ("rotate", "hFlip", "vFlip")) and not alias.keys() & _DEFAULTS
        )

    def _chain(self, name: str) -> list[dict[str, Any]]:
        """The icon, then each alias on the way to `name`."""
        chain: list[dict[str, Any]] = []
        for _ in range(_LONGEST_ALIAS_CHAIN):
            entry = self._icons.get(name, self._aliases.get(name))
            if not isinstance(entry, dict):
                if chain:
                    raise Rejection("broken_alias", "It is an alias of an icon that the collection lacks.")
                raise Rejection("broken_entry", "Its entry in the Iconify collection is not an object.")
            chain.insert(0, entry)
            if name in self._icons:
                return chain
            name = str(entry.get("parent"))
        raise Rejection("broken_alias", "It is an alias that leads round in a loop.")


def _parse_json(text: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        raise Rejection("unreadable", f"The JSON is malformed at line {error.lineno}: {error.msg}.") from None
    except (ValueError, RecursionError):
        raise Rejection("unreadable", "The JSON is nested too deeply or holds too long a number.") from None


def read_object(file: File | None) -> dict[str, Any]:
    """Read a small JSON object, such as a package.json. It is empty if the file is missing or malformed."""
    with suppress(Rejection):
        if file and isinstance(content := _parse_json(decode(file.read(MAX_BYTES)).text), dict):
            return content
    return {}


def _read_collection(file: File) -> Collection | None:
    """The result is None for other JSON, of which icon packages have plenty."""
    text = decode(file.read(MAX_TABLE_BYTES)).text
    if '"icons"' not in text or '"body"' not in text:
        return None
    content = _parse_json(text)
    if isinstance(content, dict) and isinstance(icons := content.get("icons"), dict):
        has_body = any(isinstance(icon, dict) and "body" in icon for icon in icons.values())
        return Collection(content) if has_body else None
    return None


def credit_of(info: Any) -> Credit:
    """Read the credit in Iconify's info block or npm's package.json."""
    if not isinstance(info, dict):
        return Credit()
    author, licence = info.get("author"), info.get("license")
    if isinstance(author, dict):
        author = author.get("name")
    if isinstance(licence, dict):
        licence = licence.get("spdx") or licence.get("title") or licence.get("type")
    return Credit(text_of(author), text_of(licence))


def _number(value: Any, key: str) -> float:
    try:
        if math.isfinite(number := float(value)):
            return number
    except (TypeError, ValueError, OverflowError):
        pass
    raise Rejection("broken_entry", f"Its {key} in the Iconify collection is not a number.")


def _entries(files: list[File], listing: Listing) -> Iterator[Entry]:
    hidden = 0
    for file in files:
        try:
            collection = _read_collection(file)
        except Rejection as rejection:
            yield listing.unreadable(file, rejection)
            continue
        if collection:
            folder, base = posixpath.split(file.path)
            info = read_object(listing.by_path.get(posixpath.join(folder, "info.json")))
            beside = credit_of(info if info.get("prefix") in (None, collection.prefix) else None)
            under = folder if base == "icons.json" else _SUFFIX.sub("", file.path)
            credit, synonyms = collection.credit.otherwise(beside), collection.synonyms()
            for key in collection.names():
                if collection.is_hidden(key):
                    hidden += 1
                else:
                    yield listing.member(
                        under, key, partial(collection.svg, key), credit, synonyms.get(key, ())
                    )
    if hidden:
        listing.remarks.append(f"passed over the Iconify icons that are marked hidden ({hidden:,}).")


def _label(path: Path) -> str | None:
    if collection := _read_collection(disk_file(path)):
        return collection.prefix
    raise RotaError(f'{path} is not an Iconify collection: it has no "icons" with a "body".')


KIND = Kind("an Iconify JSON collection", _SUFFIX, _entries, label=_label)
