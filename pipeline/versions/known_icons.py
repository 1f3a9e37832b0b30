"""The icons that `--exclude` can mean: those that a build is given, and those of its earlier release."""

import difflib
import glob
import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple, Self

from pipeline.engine.tables import Origin
from pipeline.look_alikes.shapes import ORIGIN_COLUMNS, origin_of, stored_records
from pipeline.sources.icon import clean, solid_id, some_of
from pipeline.sources.kinds import kind_of, stem_of
from pipeline.sources.reader import list_sources
from pipeline.sources.roster import ICON_FOLDER, SOURCE, read_roster
from pipeline.versions.exclusions import EXACTLY, Exclusions, is_place, names_of, places_of
from rota.errors import RotaError
from rota.release import Release, schema
from rota.release.manifest import file_sha256


class _Fit(IntEnum):
    """What a path has in common with an icon, with the surest first."""

    SOURCE_AND_NAME = 1
    WHOLE_NAME = 2
    SAME_BYTES = 3
    RENAMED_SOURCE = 4
    END_OF_THE_NAME = 5


class _Place(NamedTuple):
    """An icon, or with a final slash a folder of them."""

    source: str
    name: str

    @classmethod
    def of(cls, pattern: str) -> Self:
        return cls(*pattern.removeprefix(EXACTLY).split("/", 1))

    @property
    def title(self) -> str:
        return f"{self.source}/{self.name}"

    @property
    def parts(self) -> list[str]:
        return self.name.rstrip("/").split("/") if self.name else []

    @property
    def ending(self) -> str:
        return (self.parts or [self.source])[-1]


class KnownIcons:
    """Tells whether a name matches anything, and which one icon a path means."""

    def __init__(self, per_icon: int = 1) -> None:
        self._per_icon = per_icon
        self._new_ids: set[str] = set()
        self._inherited: set[str] = set()
        self._icons: set[Origin] = set()
        self._names: set[str] = set()  # each pattern that matches as it is written
        self._by_ending: dict[str, set[_Place]] = defaultdict(set)
        self._hashes: dict[_Place, set[str]] = defaultdict(set)
        self._roots: dict[Path, str] = {}
        self._renamed: set[str] = set()  # the sources that are not named after their folders

    @classmethod
    def of_build(
        cls, paths: Sequence[Path], pinned: Mapping[Path, str], earlier: Release | None, per_icon: int
    ) -> Self:
        """List the icons of a build, and read none of them."""
        known, sources = cls(per_icon), list_sources(paths, pinned)
        if earlier is not None:
            known._add_release(earlier)
            known._per_icon = max(per_icon, earlier.manifest.recipe.get("scramble", {}).get("per_icon", 1))
        elif not paths:
            sources = {ICON_FOLDER.resolve(): (SOURCE, dict.fromkeys(read_roster(), ()))}
        for path, (source, names) in sources.items():
            known._roots[path] = source
            for name, others in names.items():
                known.add(icon := Origin(solid_id(source, name), source, name, other_names=others))
                known._new_ids.add(icon.id)
        return known

    def _add_release(self, release: Release) -> None:
        tasks = release.table([*ORIGIN_COLUMNS, "other_names"]).to_pylist()
        for row in [*tasks, *stored_records(release, schema.RETIRED_FILE)]:
            self.add(origin_of(row))
        self._inherited = set(release.manifest.recipe["icons"]["exclude"])
        left_out = [_Place.of(it) for it in self._inherited if is_place(it)]
        for source, name in [*left_out, *((row["source"], row["icon"]) for row in release.rejects())]:
            self.add(Origin(solid_id(source, name), source, name))
        self._names.update(release.task_ids(), self._inherited)
        for version in release.manifest.lineage:
            self._renamed.update(version.recipe["icons"].get("source_names", ()))

    def add(self, icon: Origin) -> None:
        """Make an icon known."""
        self._icons.add(icon)
        short, long = names_of(icon)
        self._names.update(short, long, places := places_of(icon.source, icon.name), [icon.id])
        for place in map(_Place.of, places):
            self._by_ending[place.ending].add(place)
            self._hashes[place].add(icon.sha256)

    def has(self, name: str) -> bool:
        """Whether a name, a path or a pattern matches anything, or is inherited."""
        return bool(name) and any(map(self._matches, self.patterns_of(name)))

    def hint(self, name: str) -> str:
        """Suggest what was meant, as a sentence to append."""
        last = stem_of(posixpath.basename(name.replace("\\", "/").rstrip("/")))
        close = difflib.get_close_matches(last, self._by_ending, 1, 0.8)
        titles = sorted(place.title for ending in close for place in self._by_ending[ending])
        return f" Did you mean {some_of(titles)}?" if titles else ""

    def patterns_of(self, written: str) -> list[str]:
        """What a manifest records for a name, a path or a pattern. It is never a local path."""
        path = written if os.path.lexists(written) else written.replace("\\", "/")
        name, is_path = clean(path), bool(kind_of(path) or "/" in path)
        exists, is_wild = is_path and os.path.lexists(path), bool(set(name) & set("*?"))
        literal = glob.escape(name) + "*" * name.endswith("/")
        if is_place(name) or (name in self._inherited and not (exists or (kind_of(name) and "/" in name))):
            return [name]
        if is_wild and not exists:
            folder, slash, last = path.rpartition("/")
            if os.path.lexists(folder) and (above := self._places(folder + slash, True)):
                return [glob.escape(place.title) + clean(last) for place in above]
        elif not (exists or kind_of(name)) and self._matches(literal):
            return [literal]
        elif is_path and (places := self._places(path, exists)):
            return [EXACTLY + place.title for place in places]
        if exists or re.match("(.:)?/", name):  # it is none of these icons, whatever its name
            return ["/".join(["...", *name.rstrip("/").split("/")[-2:]])]
        return [literal if kind_of(name) and not is_wild else name + "*" * name.endswith("/")]

    def _matches(self, pattern: str) -> bool:
        if pattern in self._names:
            return True
        if task := re.fullmatch(r"(.+-[0-9a-f]{12})-(0|[1-9][0-9]{0,8})", pattern):
            return task[1] in self._new_ids and int(task[2]) < self._per_icon
        if not set(pattern) & set("*?["):
            return not is_place(pattern) and stem_of(pattern) in self._names
        return any(map(Exclusions([pattern]).covers, self._icons))

    def _places(self, path: str, exists: bool) -> list[_Place]:
        """The icon or the folder that a path means. A second is the same file in the earlier release."""
        whole = Path(os.path.abspath(path))  # noqa: PTH100 (a link keeps its name)
        root = next((it for it in (whole, *whole.parents) if Path(os.path.realpath(it)) in self._roots), None)
        if exists and root != whole and _is_preview(whole):
            return []
        *folders, last = clean(whole.as_posix() if exists else posixpath.normpath(path)).split("/")
        # Of a.png and a.webp, the second keeps its extension. A font or a collection is like a folder.
        endings = [last, stem_of(last), f"{stem_of(last)}/"][: 2 + exists] if kind_of(path) else [f"{last}/"]
        hashes = _hashes_at(whole) if exists and {last, stem_of(last)} & self._by_ending.keys() else set()
        if root and (own := self._under(root, whole, endings)):
            alike = (it for it in self._by_ending.get(own.ending, ()) if it.name == own.name)
            return sorted({own, *(it for it in alike if kind_of(path) and self._hashes[it] & hashes)})
        if root and exists:
            return []
        fits = defaultdict(list)
        for order, ending in enumerate(endings):
            parts = [*folders, ending.rstrip("/")]
            for place in self._by_ending.get(parts[-1], ()):
                if place.title.endswith("/") == ending.endswith("/") and (
                    fit := self._fit(place, parts, hashes if exists or root else None)
                ):
                    fits[fit, order, -len(place.parts) * (fit < _Fit.END_OF_THE_NAME)].append(place)
        if len(best := fits[min(fits)] if fits else []) > 1:
            titles = some_of(sorted(place.title for place in best))
            raise RotaError(f"--exclude: {path} could mean {titles}. Give one of these, or a pattern.")
        return best

    def _under(self, root: Path, path: Path, endings: list[str]) -> _Place | None:
        """The place of a path that is, or lies in, one of the build's own sources."""
        source = self._roots[Path(os.path.realpath(root))]
        if path == root:
            return _Place(source, "")
        folder = "".join(f"{clean(part)}/" for part in path.parent.relative_to(root).parts)
        places = (_Place(source, folder + ending) for ending in endings)
        return next((place for place in places if EXACTLY + place.title in self._names), None)

    def _fit(self, place: _Place, parts: list[str], hashes: set[str] | None) -> _Fit | None:
        """Why a path may mean this place. `hashes` is None if the disk tells nothing of the path."""
        if (depth := len(parts) - len(place.parts)) < 0:
            return _Fit.END_OF_THE_NAME if place.parts[-len(parts) :] == parts else None
        if parts[depth:] != place.parts:
            return None
        if not (above := parts[:depth]):
            return _Fit.WHOLE_NAME
        # A source is named after its folder, with the one above if need be, or after its only file.
        if place.source in {"-".join(above[-count:]).lstrip("@") for count in (1, 2)}:
            return _Fit.SOURCE_AND_NAME
        if place.source in above:
            return None
        if hashes is not None:
            return _Fit.SAME_BYTES if self._hashes[place] & hashes else None
        # With the file gone, only the path can tell where a source of another name began.
        is_subfolder = any(it.name.endswith("/") for it in self._by_ending.get(above[-1], ()))
        is_other_source = any(f"{EXACTLY}{folder}/" in self._names for folder in above)
        is_root = (len(above) == 1 or len(place.parts) > 1) and not (is_subfolder or is_other_source)
        return _Fit.RENAMED_SOURCE if is_root and place.source in {*self._renamed, place.name} else None


def _hashes_at(path: Path) -> set[str]:
    files = path.rglob("*") if path.is_dir() else [path]
    return {file_sha256(file) for file in files if kind_of(file.name) and file.is_file()}


def _is_preview(file: Path) -> bool:
    """A bitmap or a font beside an SVG file of its name is no icon, so it must not stand for that one."""
    kind = kind_of(file.name)
    return bool(kind and kind.is_fallback) and os.path.lexists(file.with_suffix(".svg"))
