"""The styles of the icons, which every comparison of this build goes by."""

from pathlib import Path

from pipeline.engine.stage import stage
from pipeline.engine.tables import Items
from pipeline.look_alikes.matcher import styles_among
from pipeline.release.inheritance import Inheritance
from pipeline.results import Styles
from pipeline.stages.tasks.twins import avoided_rows
from pipeline.versions.rebuild import Original
from rota.release import Release


@stage(figures=lambda found: {"styles": " ".join(found.words) or "none"})
def styles(
    inherited: Inheritance,
    icons: Items[bytes],
    avoid: dict[str, Path | None],
    original: Original | None,
    published: bool,
) -> Styles:
    """The words and folders that tell one icon's styles apart, here and in the releases that it builds on."""
    if published:
        return Styles(as_before=True)
    if original:
        return Styles(tuple(original.manifest.styles or ()), as_before=original.manifest.styles is None)
    folders = {name: folder for name, folder in avoid.items() if folder}
    releases = [*map(Release, folders.values()), *([inherited.release] if inherited else [])]
    avoided = ([(row["source"], row["icon"]) for row in avoided_rows(*it)] for it in folders.items())
    return styles_among(releases, [(it.source, it.name) for it in map(icons.origin, icons)], *avoided)
