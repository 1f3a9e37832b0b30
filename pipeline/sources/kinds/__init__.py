"""The kinds of source, in the order in which they are read."""

from pipeline.sources.icon import Drawing
from pipeline.sources.kinds import bitmaps, fonts, iconify, svg_files
from pipeline.sources.listing import Kind

KINDS = (iconify.KIND, svg_files.KIND, fonts.KIND, bitmaps.KIND)


def kind_of(name: str) -> Kind | None:
    """Tell a file's kind from its extension."""
    return next((kind for kind in KINDS if kind.suffix.search(name)), None)


def stem_of(name: str) -> str:
    """Drop a file's extension, if it is that of a kind."""
    return kind.suffix.sub("", name) if (kind := kind_of(name)) else name


def drawing_of(data: bytes, leave_out_text: bool = False) -> Drawing:
    """Make an icon's data ready to read. Plain bytes are an SVG file."""
    return data if isinstance(data, Drawing) else svg_files.svg_drawing(data, leave_out_text)
