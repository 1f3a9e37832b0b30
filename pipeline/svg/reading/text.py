"""Leave the live text out of a file, such as the credit line that a download site puts under an icon."""

import re

from pipeline.rejection import Rejection
from pipeline.svg.reading.document import file_text, parse_text, to_bytes

_HOLDERS = ("text", "flowRoot", "foreignObject")
_HOLDER_TAG = re.compile(r"[<:](?:text|flowRoot|foreignObject)\b", re.IGNORECASE)


def without_text(data: bytes) -> bytes:
    """An SVG file without its live text. A file that has none, or cannot be parsed, comes back as it is."""
    try:
        if not _HOLDER_TAG.search(text := file_text(data)):
            return data
        root = parse_text(text)
    except Rejection:
        return data
    holders = [element for element in root.iter() if element.tag in _HOLDERS]
    # The elements stay, empty, so that a switch and selectors such as :nth-child choose as before.
    for holder in holders:
        for element in holder.iter():
            element.text = element.text if element.tag == "style" else None
            for child in element:
                child.tail = None
                child.tag = "tspan" if child.tag == "tref" else child.tag
    return to_bytes(root) if holders else data
