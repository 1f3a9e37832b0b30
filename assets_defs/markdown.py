"""Figures as the Markdown that Dagster's UI draws. Users' words stay text in it."""

import io
import re

from PIL import Image

from pipeline.engine.description import Cell, Sheet
from rota.files.markup import markdown_text
from rota.render.images import data_url

# Dagster shows a picture at its own size, and cuts off what does not fit.
THUMBNAIL, PREVIEW = (48, 48), (388, 128)
# It draws shorter Markdown in a narrow cell of the page, and gives longer a dialog of its own.
_DIALOG_LENGTH = 1000


def sheet_markdown(sheet: Sheet, largest: tuple[int, int] = THUMBNAIL) -> str:
    """Write a sheet's notes, its code and its table, with each picture shrunk to fit in `largest`."""
    parts = [*map(markdown_text, sheet.notes), *[code_block(sheet.code)] * bool(sheet.code)]
    if sheet.rows:
        cells = ([_cell(cell, largest) for cell in row] for row in sheet.rows)
        lines = [sheet.headings, [":--"] * len(sheet.headings), *cells]
        parts.append("\n".join(f"| {' | '.join(line)} |" for line in lines))
    return "\n\n".join(parts).ljust(_DIALOG_LENGTH if sheet.rows else 0, "\n")


def code_block(text: str) -> str:
    """Fence text with more backticks than it holds in a row."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text}\n{fence}"


def _cell(cell: Cell, largest: tuple[int, int]) -> str:
    if isinstance(cell, bytes):
        with Image.open(io.BytesIO(cell)) as image:
            image.thumbnail(largest)
            image.save(shrunk := io.BytesIO(), "PNG")
        return f"![]({data_url(shrunk.getvalue())})"
    return markdown_text(cell) if cell else ""
