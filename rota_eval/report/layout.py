"""The frame of a page that needs no other file: its style in both schemes, its tables and its charts."""

import base64
import hashlib
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined


def render_page(template: str, script: str = "", **values: Any) -> bytes:
    """Fill a Jinja template, given as text, and return the page as UTF-8. Values are escaped.

    The template extends "layout.html", which takes a `title` and the blocks `style` and `body`. It can import
    `grid` and `chart` from "parts.html". `script` is the only JavaScript that the page will run.
    """
    environment = Environment(
        loader=PackageLoader("rota_eval.report", ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    page = environment.from_string(template).render(script=script, script_hash=script_hash, **values)
    return page.encode("utf-8", "replace")


def asset(name: str) -> str:
    """Return the text of a file that ships in this package."""
    return files("rota_eval.report").joinpath(name).read_text(encoding="utf-8")
