"""`--from`: the release to make again, and the search for its icons."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from pipeline.engine.calls import fingerprint
from pipeline.engine.tables import Origin
from pipeline.sources.icon import some_of
from rota.errors import RotaError
from rota.release import Release, schema
from rota.release.manifest import Manifest

_NAMED = 20


def icon_mark(icon: Origin) -> str:
    """A short hash of an icon's drawing, and one of its credit."""
    credit = hashlib.sha256(json.dumps([icon.author, icon.license]).encode()).hexdigest()
    return f"{icon.sha256[:16]} {credit[:4]}"


@dataclass(frozen=True, repr=False)
class Original:
    """A release that is being made again."""

    folder: Path
    manifest: Manifest

    def __repr__(self) -> str:
        return f"Original({fingerprint(self.manifest)})"

    @cached_property
    def icons(self) -> dict[str, dict[str, str]]:
        """The mark of each icon that it was built from, by source and name. An unknown mark is empty."""
        if self.manifest.icons or self.manifest.lineage[1:]:
            return self.manifest.icons
        # An earlier manifest lists no icons, but the tables do.
        release, marks = Release(self.folder), defaultdict[str, dict[str, str]](dict)
        for reject in release.rejects():
            marks[reject["source"]][reject["icon"]] = ""
        for row in release.table(["source", "icon", "author", "license", "icon_sha256"]).to_pylist():
            marks[row["source"]][row["icon"]] = icon_mark(Origin("", *row.values()))
        return dict(marks)

    @property
    def lineage(self) -> dict[str, Any]:
        """The manifest's entries on the release that it extends, which a rebuild keeps."""
        if not (parent := self.manifest.as_parent()["parent"]):
            return {}
        return {
            "parent": parent | {"split_families": self.manifest.split_families},
            "changes": self.manifest.changes,
        }

    def source_names(self, given: Iterable[Origin]) -> dict[str, str]:
        """Tell by their icons what the given sources were called. Raise if an icon is missing or changed."""
        marks = {(icon.source, icon.name): icon_mark(icon) for icon in given}
        fits = Counter[tuple[str, str]]()
        for (source, name), mark in marks.items():
            for earlier, icons in self.icons.items():
                if name in icons:
                    fits[earlier, source] += 1 + (icons[name] == mark)
        now: dict[str, str] = {}
        for earlier, source in sorted(fits, key=lambda pair: (-fits[pair], pair[0] != pair[1], pair)):
            if source not in now.values():
                now.setdefault(earlier, source)
        faults = defaultdict(list)
        for earlier, icons in self.icons.items():
            for name, expected in icons.items():
                if fault := _fault_of(marks.get((now.get(earlier, ""), name)), expected):
                    faults[fault].append(f"{earlier}/{name}")
        if faults:
            lines = [f"  {len(names):,} {fault}: {some_of(names, _NAMED)}" for fault, names in faults.items()]
            heading = f"{self.folder} cannot be made again from these --icons. Of its icons:"
            raise RotaError("\n".join([heading, *lines]))
        return {source: earlier for earlier, source in now.items()}

    def other_files(self, manifest: Manifest) -> list[str]:
        """Name the files that differ in the release of this manifest."""
        then = self.manifest.files
        names = [name for name, sha256 in manifest.files.items() if then.get(name) != sha256]
        return names + [schema.MANIFEST] * (manifest != self.manifest)

    def other_libraries(self, now: Mapping[str, str | None]) -> Iterator[str]:
        """Name each library that is not the version which built the release."""
        for name, then in self.manifest.libraries.items():
            if now.get(name, then) != then:
                yield f"{self.folder} was built with {name} {then}, and this is {now[name]}."


def _fault_of(mark: str | None, expected: str) -> str | None:
    if mark is None:
        return "missing"
    if not expected or mark == expected:
        return None
    is_same_drawing = mark.partition(" ")[0] == expected.partition(" ")[0]
    return "with another author or licence" if is_same_drawing else "changed"
