"""File bytes to a tree of SVG elements without namespaces. Nothing outside the bytes is read."""

import gzip
import io
import re
import zlib
from collections import Counter
from xml.etree.ElementTree import Element, TreeBuilder, tostring
from xml.parsers import expat

from pipeline.rejection import Limit, Rejection
from pipeline.svg import limits
from pipeline.svg.reading.entities import UNKNOWN, refuse_unknown_entities, with_entities_resolved
from pipeline.svg.reading.spelling import respelt, tag_name
from rota.files.text import decode

SVG_NAMESPACE = "http://www.w3.org/2000/svg"
FOREIGN = "foreign-"  # starts the tag of an element from another namespace
_XLINK_NAMESPACE = "http://www.w3.org/1999/xlink"

_OTHER_FORMATS = {
    b"\x89PNG": "a PNG image",
    b"\xff\xd8\xff": "a JPEG image",
    b"GIF8": "a GIF image",
    b"RIFF": "a WebP image",
    b"BM": "a BMP image",
    b"%PDF": "a PDF document",
    b"%!PS": "a PostScript document",
    b"PK\x03\x04": "a zip archive",
    b"version https://git-lfs": "a Git LFS pointer",
}
_ENTITY_REFERENCE = re.compile(r"&([^\s&;#]+);")
_FONT_ADDRESS = re.compile(r"font|typekit|typeface|typography|[?&]family=|\.(woff2?|[ot]tf)\b", re.IGNORECASE)
_BUILT_IN_ENTITIES = {"amp": 1, "lt": 1, "gt": 1, "quot": 1, "apos": 1}
_CUT_OFF = {
    expat.errors.codes[message]
    for message in (
        expat.errors.XML_ERROR_NO_ELEMENTS,
        expat.errors.XML_ERROR_UNCLOSED_TOKEN,
        expat.errors.XML_ERROR_UNCLOSED_CDATA_SECTION,
    )
}


def parse_document(data: bytes) -> Element:
    """Parse an SVG file, gzipped or not, and return its root element. Bad input raises Rejection."""
    return parse_text(file_text(data))


def file_text(data: bytes) -> str:
    """A file's characters, unpacked and decoded. Bad input raises Rejection."""
    return decode(_unpack(data)).text.strip("\ufeff\0\x1a \t\r\n")


def parse_text(text: str, elements: Limit = limits.ELEMENTS) -> Element:
    """The root element of the result of `file_text`, with every name in SVG's own spelling."""
    if not text:
        raise Rejection("empty_file", "The file is empty.")
    if not text.startswith("<"):
        raise Rejection("not_svg", "This is not an SVG: the file does not start with an XML tag.")
    if re.match(r"<!doctype html|<html", text, re.IGNORECASE):
        raise Rejection("not_svg", "This is an HTML page, not an SVG.")
    # Tools put licence comments ahead of the declaration, which has done its work by now.
    text = with_entities_resolved(re.sub(r"<\?xml\s[^<>]*+>", "", text, count=1))
    root = _Reader(text, elements).read()
    if root.tag != "svg":
        raise Rejection("not_svg", "This is XML, but not an SVG: its root is not SVG's svg element.")
    if UNKNOWN in text:
        refuse_unknown_entities(root)
    return root


def to_bytes(root: Element) -> bytes:
    """Write a tree from `parse_document` as an SVG file."""
    named = Element(root.tag, root.attrib, xmlns=SVG_NAMESPACE)
    named.extend(root)
    return tostring(named, "unicode").encode()


def is_font_sheet(address: str) -> bool:
    """Whether an outside style sheet is a font's, going by its address. Only live text could use one."""
    return bool(_FONT_ADDRESS.search(address))


def external_reference(what: str) -> Rejection:
    """Make the rejection for a file that refers to something outside itself."""
    return Rejection("external_reference", f"It has an external reference ({what}); embed what it refers to.")


def _unpack(data: bytes) -> bytes:
    if len(data) <= limits.MAX_BYTES and data.startswith(b"\x1f\x8b"):
        try:
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(limits.MAX_BYTES + 1)
        except (OSError, EOFError, zlib.error):
            raise Rejection("unreadable", "The gzip data is damaged or cut off.") from None
    if len(data) > limits.MAX_BYTES:
        raise limits.too_large()
    for signature, kind in _OTHER_FORMATS.items():
        if data.startswith(signature):
            raise Rejection("not_svg", f"This is {kind}, not an SVG.")
    return data


class _Reader:
    """Resolves namespaces itself, because icons copied out of web pages do not declare theirs."""

    def __init__(self, text: str, elements: Limit) -> None:
        self._text = text
        self._elements = elements
        self._tree = TreeBuilder()
        self._budget = limits.Budget()
        self._namespaces = [{"": SVG_NAMESPACE, "xlink": _XLINK_NAMESPACE}]
        self._tags: list[str] = []
        self._entity_sizes = dict(_BUILT_IN_ENTITIES)
        self._entity_uses = Counter(_ENTITY_REFERENCE.findall(text))

    def read(self) -> Element:
        parser = expat.ParserCreate("utf-8")
        parser.buffer_text = True
        parser.specified_attributes = True
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = self._tree.data
        parser.EntityDeclHandler = self._entity
        parser.ProcessingInstructionHandler = self._instruction
        try:
            parser.Parse(self._text.encode("utf-8", "replace"), True)
        except expat.ExpatError as error:
            if error.code in _CUT_OFF:
                raise Rejection("malformed_xml", "The XML is cut off part-way through.") from None
            raise Rejection("malformed_xml", f"The XML is malformed: {error}.") from None
        return self._tree.close()

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        self._budget.spend(self._elements)
        limits.DEPTH.check(len(self._namespaces))
        namespaces = self._namespaces[-1]
        if declared := {key[6:]: uri for key, uri in attributes.items() if key.split(":")[0] == "xmlns"}:
            namespaces = namespaces | declared
            limits.ENTITIES._replace(what="XML namespaces").check(len(namespaces))
        self._namespaces.append(namespaces)
        kept = respelt({key: value for key, value in attributes.items() if ":" not in key and key != "xmlns"})
        for key, value in attributes.items():
            prefix, _, local = key.rpartition(":")
            if prefix and local.lower() == "href" and _is_xlink(prefix, namespaces):
                kept.setdefault("href", value)
        prefix, _, tag = name.rpartition(":")
        tag = tag_name(tag)
        if namespaces.get(prefix) not in (SVG_NAMESPACE, "https://www.w3.org/2000/svg", ""):
            tag = FOREIGN + tag
        self._tags.append(tag)
        self._tree.start(tag, kept)

    def _end(self, _name: str) -> None:
        self._namespaces.pop()
        self._tree.end(self._tags.pop())

    def _entity(self, name: str, is_parameter: bool, value: str | None, *_origin: str | None) -> None:
        if value is None:
            raise external_reference("an XML entity")
        self._budget.spend(limits.ENTITIES)
        inner = _ENTITY_REFERENCE.findall(value)
        if is_parameter or not all(other in self._entity_sizes for other in inner):
            raise Rejection("too_complex", "Its XML entities are built from entities not yet declared.")
        size = len(value) + sum(self._entity_sizes[other] for other in inner)
        self._entity_sizes[name] = size
        self._budget.spend(limits.EXPANDED_TEXT, size * max(1, self._entity_uses[name]))

    def _instruction(self, target: str, data: str) -> None:
        if target == "xml-stylesheet" and not is_font_sheet(data):
            raise external_reference("a style sheet")


def _is_xlink(prefix: str, namespaces: dict[str, str]) -> bool:
    return prefix.lower() == "xlink" or namespaces.get(prefix) == _XLINK_NAMESPACE
