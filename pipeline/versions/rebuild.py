"""`--from`: the release to make again, and the search for its icons."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from pipeline.engine.tables import Origin
from pipeline.release.write.writer import library_versions
from pipeline.sources.icon import some_of
from pipeline.versions.parent import lineage_of
from rota.errors import RotaError
from rota.release import Release, schema

_NAMED = 20


def icon_mark(icon: Origin) -> str:
    """A short hash of an icon's drawing, and one of its credit."""
    credit = hashlib.sha256(json.dumps([icon.author, icon.license]).encode()).hexdigest()
    return f"{icon.sha256[:16]} {credit[:4]}"


@dataclass(frozen=True, repr=False)
class Original:
    """A release that is being made again."""

    folder: Path
    manifest: dict[str, Any]

    def __repr__(self) -> str:
        return f"Original({hashlib.sha256(json.dumps(self.manifest).encode()).hexdigest()})"

    @cached_property
    def icons(self) -> dict[str, dict[str, str]]:
        """The mark of each icon that it was built from, by source and name. An unknown mark is empty."""
        if "inputs" in self.manifest:
            return dict(self.manifest["inputs"]["icons"])
        # An earlier manifest lists no icons, but the tables do.
        release, marks = Release(self.folder), defaultdict[str, dict[str, str]](dict)
        for reject in release.rejects():
            marks[reject["source"]][reject["icon"]] = ""
        for row in release.table(["source", "icon", "author", "license", "icon_sha256"]).to_pylist():
            marks[row["source"]][row["icon"]] = icon_mark(Origin("", *row.values()))
        return dict(marks)

    @property
    def avoided(self) -> dict[str, str]:
        """Why `--avoid` rejected each icon that it did, so that the avoided releases are not needed."""
        return dict(self.manifest.get("inputs", {}).get("avoided", {}))

    @property
    def lineage(self) -> dict[str, Any]:
        """The manifest's entries on the release that it extends, which a rebuild keeps."""
        if not (parent := self.manifest.get("parent")):
            return {}
        return {"parent": parent | lineage_of(parent), "changes": self.manifest["changes"]}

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

    def other_files(self, manifest: dict[str, Any]) -> list[str]:
        """Name the files that differ in the release of this manifest."""
        then, now = self.manifest["files"], manifest["files"]
        names = [name for name in now if then.get(name) != now[name]]
        return names + [schema.MANIFEST] * (manifest != self.manifest)

    def other_libraries(self) -> Iterator[str]:
        """Name each library that is not the version which built the release."""
        then, now = self.manifest.get("libraries", {}), library_versions()
        for name in then:
            if name in now and then[name] != now[name]:
                yield f"{self.folder} was built with {name} {then[name]}, and this is {now[name]}."


def _fault_of(mark: str | None, expected: str) -> str | None:
    if mark is None:
        return "missing"
    if not expected or mark == expected:
        return None
    is_same_drawing = mark.partition(" ")[0] == expected.partition(" ")[0]
    return "with another author or licence" if is_same_drawing else "changed"
