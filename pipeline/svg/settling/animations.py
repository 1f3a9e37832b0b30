"""Bring a document to rest, once, for the reader and for resvg's picture alike."""

from xml.etree.ElementTree import Element

from pipeline.svg.reading.index import Index
from pipeline.svg.settling.keyframes import settle_keyframes
from pipeline.svg.settling.smil import settle_smil
from pipeline.svg.settling.states import endless, is_hidden

_SHOWING = ("display", "opacity", "class")


def settle_animations(root: Element) -> None:
    """Change a tree to the state in which its animations end. Raise Rejection if there is none."""
    # CSS animations lie over SMIL's in the cascade.
    if not (loops := settle_smil(root) + settle_keyframes(root)):
        return
    index = Index(root)
    # A spinner may go on turning after it has faded out.
    for element, name in loops:
        if name in _SHOWING or not is_hidden(element, index):
            raise endless(name)
