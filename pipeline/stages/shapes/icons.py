"""The icons of a build, with their ids."""

import hashlib
import heapq
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from pipeline.engine.run import BuildRun
from pipeline.engine.stage import stage, warning
from pipeline.engine.tables import Items, Origin
from pipeline.rejection import Rejection
from pipeline.release.inheritance import Inheritance
from pipeline.sources import Icon, read_sources
from pipeline.sources.icon import solid_id, some_of
from pipeline.sources.kinds import drawing_of
from pipeline.sources.roster import SOURCE, Roster, read_roster
from pipeline.versions.exclusions import Exclusions, is_place
from pipeline.versions.rebuild import Original
from rota.errors import RotaError
from rota.limits import MAX_TASKS

_PICTURE_SIZE = 96
_NAMED = 10
_RETIRED_NAMED = 100

# Reads those of the given icons that a function wants.
Reader = Callable[[Callable[[Icon], bool]], Iterable[Icon]]


def _picture(icons: bytes) -> bytes:
    return drawing_of(icons).png(_PICTURE_SIZE)


@stage(picture=_picture)
def icons(
    roster: Roster | None,
    icon_paths: list[Path],
    source_names: dict[Path, str],
    limit: int | None,
    credits_author: str | None,
    credits_license: str | None,
    icons_exclude: list[str],
    scramble_per_icon: int,
    inherited: Inheritance,
    original: Original | None,
    run: BuildRun,
) -> Iterator[tuple[Origin, bytes | Rejection]]:
    """The icons with their credits: the published roster's, or those of the user's own that are new."""

    def read(is_wanted: Callable[[Icon], bool]) -> Iterable[Icon]:
        # With --from the manifest tells the icons, and any others beside them are of no interest.
        most, say = (None, lambda remark: None) if original and not roster else (limit, run.warn)
        if icon_paths:
            credit = credits_author, credits_license
            return read_sources(
                icon_paths, *credit, say, pinned=source_names, is_wanted=is_wanted, limit=most
            )
        return () if inherited else _published_icons(roster, is_wanted, most)

    if original and not roster:
        found = _found_again(original, read)
    else:
        wanted = _curated(read, icons_exclude, scramble_per_icon, inherited, run)
        found = _not_yet_in(inherited, wanted, icons_exclude, run)
    for count, (origin, icon) in enumerate(found, 1):
        if count * scramble_per_icon > MAX_TASKS:
            raise RotaError(
                f"A build makes at most {MAX_TASKS:,} tasks, which is {count - 1:,} icons at "
                f"{scramble_per_icon:,} scrambles each. Lower --scrambles-per-icon, or give --limit."
            )
        yield origin, icon.rejection or icon.data


def _published_icons(
    roster: Roster | None, is_wanted: Callable[[Icon], bool], limit: int | None
) -> Iterator[Icon]:
    tasks = list(roster.values())[:limit] if roster else read_roster().values()
    unread = [(task, Icon(SOURCE, task.icon, b"", task.author, task.license)) for task in tasks]
    wanted = [(task, icon) for task, icon in unread if is_wanted(icon)]
    for task, icon in heapq.nsmallest(limit or len(wanted), wanted, key=lambda pair: pair[1].name):
        yield replace(icon, data=task.file.read_bytes())


def _curated(
    read: Reader, patterns: list[str], per_icon: int, inherited: Inheritance, run: BuildRun
) -> Iterator[Icon]:
    """Yield the icons that no pattern excludes, and then say what the patterns did."""
    exclusions, excluded = Exclusions(patterns), []

    def is_wanted(icon: Icon) -> bool:
        names = Origin(solid_id(icon.source, icon.name), icon.source, icon.name, other_names=icon.other_names)
        if names.id not in inherited.solids and exclusions.covers(
            names, (f"{names.id}-{n}" for n in range(per_icon))
        ):
            excluded.append(names.title)
            return False
        return True

    yield from read(is_wanted if patterns else lambda icon: True)
    if excluded:
        run.warn(f"--exclude left out {len(excluded):,} of the icons: {some_of(excluded, _NAMED)}.")
    if inherited and patterns:
        _name_the_retired(inherited, run)
    if idle := [
        pattern for pattern in patterns if pattern not in {*exclusions.matched, *inherited.exclusions}
    ]:
        run.warn(f"--exclude matched nothing with: {', '.join(idle)}.")


def _name_the_retired(inherited: Inheritance, run: BuildRun) -> None:
    """Name each icon that loses its tasks, and each lost task of an icon that keeps others."""
    rows = inherited.release.table(["task_id", "solid_id", "source", "icon"]).to_pylist()
    names = {
        row["task_id"] if row["solid_id"] in inherited.solids else f"{row['source']}/{row['icon']}"
        for row in rows
        if row["task_id"] not in inherited.kept
    }
    if names:
        run.warn(f"--exclude retired: {some_of(sorted(names), _RETIRED_NAMED)}.")


def _not_yet_in(
    inherited: Inheritance, found: Iterable[Icon], patterns: list[str], run: BuildRun
) -> Iterator[tuple[Origin, Icon]]:
    """Pass over the icons that an earlier version has had, also where their folder has a new name."""
    earlier = {task.icon.id: (task.icon.name, task.icon.sha256) for task in inherited.solids.values()}
    earlier |= {row["solid_id"]: (row["icon"], row["icon_sha256"]) for row in inherited.retired}
    ids, passed_over = {content: name for name, content in earlier.items()}, defaultdict(list)
    # A file that was left out stays out under its folder's new name, which only the other files tell.
    paths, in_doubt = Exclusions(filter(is_place, patterns)), []
    source_of = {task.icon.id: task.icon.source for task in inherited.solids.values()}
    sources, former = set(source_of.values()), defaultdict(set)

    def was_left_out(origin: Origin, sources: Iterable[str]) -> bool:
        return any(paths.covers(origin._replace(source=source)) for source in sources)

    for icon in found:
        origin = _origin_of(icon)
        content = origin.name, origin.sha256
        name = origin.id if origin.id in earlier else ids.get(content)
        if name in source_of:
            former[origin.source].add(source_of[name])
        if name is None and was_left_out(origin, sources):
            in_doubt.append((origin, icon))
        elif name is None:
            yield origin, icon
        elif name not in inherited.solids:
            passed_over["were retired, and stay out"].append(origin.title)
        elif earlier[name] == content:
            passed_over["are in the earlier release already"].append(origin.title)
        else:
            how = "to use a new drawing, give it a new name, and --exclude the old one"
            passed_over[f"have changed, but their tasks stay as they were ({how})"].append(origin.title)
    for origin, icon in in_doubt:
        if was_left_out(origin, former[origin.source]):
            passed_over["were excluded, and stay out"].append(origin.title)
        else:
            yield origin, icon
    for fate, names in passed_over.items():
        run.warn(f"{len(names):,} of the given icons {fate}: {some_of(names, _NAMED)}.")


def _found_again(original: Original, read: Reader) -> Iterator[tuple[Origin, Icon]]:
    """Yield the icons that a release was built from, under the names that their sources had then."""
    names = {name for icons in original.icons.values() for name in icons}
    sources = original.source_names(map(_origin_of, read(lambda icon: icon.name in names)))
    for icon in read(lambda icon: icon.name in original.icons.get(sources.get(icon.source, ""), ())):
        yield _origin_of(renamed := replace(icon, source=sources[icon.source])), renamed


def _origin_of(icon: Icon) -> Origin:
    sha256 = hashlib.sha256(drawing_of(icon.data).identity()).hexdigest()
    return Origin(
        solid_id(icon.source, icon.name),
        icon.source,
        icon.name,
        icon.author,
        icon.license,
        sha256,
        icon.other_names,
    )


@warning()
def icons_are_credited(icons: Items[bytes]) -> Iterator[str]:
    """Each icon has an author and a licence."""
    if uncredited := sum(not (icon.author and icon.license) for icon in map(icons.origin, icons)):
        yield f"{uncredited} icons lack an author or licence: add a credits.csv, or --author and --license."


@warning()
def libraries_are_as_before(
    icons: Items[bytes], original: Original | None, libraries: dict[str, str | None]
) -> Iterator[str]:
    """With `--from`, each library has the version that built the release."""
    yield from original.other_libraries(libraries) if original else ()
