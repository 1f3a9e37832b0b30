"""From a model's reply to one letter. The wrapping is read leniently, but a letter is never guessed."""

import re

from rota_eval.prompting.thinking import split_off_thinking
from rota_eval.questions.kinds import LETTERS

_BEFORE = r"""[\s*_`"'(\[{$]*(?:\\(?:boxed|text)\{)*(?:(?:option|view)\s+)?"""
# After a chosen letter comes punctuation or its option's words. So "A cube" and "A or B" choose nothing.
_AFTER = r"""(?=[*_`"'\]}$]*(?:[ \t]*(?:[\r\n<().:,;]|\Z)|\s+(?:-\s|PITCH|YAW|ROLL|\d|because|since)))"""
_NO_SECOND = r"(?!\W*(?:(?:or|and)\s+)?(?-i:[A-F])(?:[^\w ]|\Z))"
_CHOICE = rf"{_BEFORE}([A-Z]){_AFTER}{_NO_SECOND}"
_STATED = re.compile(rf"""\banswer[*_"']*\s*(?:is:?|[:=>\uff1a]){_CHOICE}""", re.IGNORECASE)
_OPENING = re.compile(_CHOICE, re.IGNORECASE)
_LISTED = re.compile(r"\b[A-F][.)]")


def read_letter(reply: str, options: int) -> str | None:
    """Return the one option that a reply chooses, or None. Thinking is left out.

    >>> read_letter("It leans left. **Answer: B**", 4), read_letter("A or B", 4)
    ('B', None)
    """
    text = split_off_thinking(reply)[0].strip()
    letters = {letter.upper() for letter in _STATED.findall(text)}
    # A reply that opens with a letter may only be going through the options.
    if not letters and (opening := _OPENING.match(text)) and not _LISTED.search(text, opening.end()):
        letters = {opening[1].upper()}
    return letters.pop() if len(letters) == 1 and letters <= set(LETTERS[:options]) else None


def opens_with_letter(reply: str) -> bool:
    """Say whether a reply that was cut off still counts. A letter further in may be unfinished thinking."""
    text = split_off_thinking(reply)[0].strip().lstrip("*")
    return bool(_STATED.match(text)) and read_letter(text, len(LETTERS)) is not None
