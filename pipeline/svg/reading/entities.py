"""Entities that a file uses without declaring them, as when it was cut out of a web page or a larger file."""

import re
from html.entities import html5
from xml.etree.ElementTree import Element

from pipeline.rejection import Rejection

UNKNOWN = "\ufdd0"  # stands on both sides of the name of an entity whose value is lost

_XML = frozenset(("amp", "lt", "gt", "quot", "apos"))
_ILLUSTRATOR = {"ns_svg": "http://www.w3.org/2000/svg", "ns_xlink": "http://www.w3.org/1999/xlink"}
_AMPERSAND = re.compile(
    r"<!\[CDATA\[.*?(?:\]\]>|\Z)|<!--.*?(?:-->|\Z)|&(?!#)(?:([^\W\d][\w.:-]*+);)?", re.DOTALL
)
_WORDS = frozenset(("title", "desc", "metadata", "text", "tspan", "foreignObject", "script"))
_LABELS = ("id", "name", "data-", "aria-")


def with_entities_resolved(text: str) -> str:
    """Write out HTML's and Illustrator's entities, escape bare ampersands, and mark unknown entities."""
    if "&" not in text:
        return text
    declared = _XML.union(re.findall(r"<!ENTITY\s+(\S+)", text))

    def resolve(match: re.Match[str]) -> str:
        name = match[1]
        if name is None:
            return "&amp;" if match[0] == "&" else match[0]
        if name in declared:
            return match[0]
        if name.startswith("ns_"):
            return _ILLUSTRATOR.get(name, "http://ns.adobe.com/")
        if letters := html5.get(f"{name};"):
            return " " if letters.isspace() else "".join(f"&#{ord(letter)};" for letter in letters)
        return f"{UNKNOWN}{name}{UNKNOWN}"

    return _AMPERSAND.sub(resolve, text)


def refuse_unknown_entities(element: Element) -> None:
    """Raise Rejection if an entity whose value is lost stands where it could change the drawing."""
    if element.tag in _WORDS or element.tag.startswith("foreign-"):
        return
    attributes = [value for name, value in element.items() if not name.startswith(_LABELS)]
    for text in (*attributes, element.text or "", *(child.tail or "" for child in element)):
        if UNKNOWN in text:
            name = text.split(UNKNOWN)[1][:40]
            raise Rejection("malformed_xml", f"It uses the entity &{name}; and does not declare it.")
    for child in element:
        refuse_unknown_entities(child)
