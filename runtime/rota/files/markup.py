"""Users' text inside Markdown and TeX, where it must stay text."""

import re

_TEX_WORDS = {
    "\\": "textbackslash",
    "{": "textbraceleft",
    "}": "textbraceright",
    "~": "textasciitilde",
    "^": "textasciicircum",
    "<": "textless",
    ">": "textgreater",
    "|": "textbar",
}


def one_line(text: str) -> str:
    """Join text into one line, without the control characters that YAML refuses."""
    return re.sub(r"[\s\x00-\x1f\x7f-\x9f\ufffe\uffff]+", " ", text).strip()


def markdown_text(text: str | None) -> str:
    """Return the text on one line, with nothing in it that Markdown or HTML would act on."""
    marks = r"[\\`*_\[\]<>|&#!~$:@]|^[-+=]"
    return re.sub(marks, lambda mark: f"&#{ord(mark[0])};", one_line(text or "not given"))


def tex_text(text: str) -> str:
    """Return the text on one line, with nothing in it that TeX would act on."""
    escaped = re.sub(
        r"[\\{}~^<>|&%$#_]",
        lambda mark: f"\\{_TEX_WORDS[mark[0]]}{{}}" if mark[0] in _TEX_WORDS else f"\\{mark[0]}",
        one_line(text),
    )
    # At the start of a table's row, these would be read as part of the line break before them.
    return "{}" * escaped.startswith(("[", "*")) + escaped
