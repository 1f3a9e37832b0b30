"""The functions of the lmms-eval task. They read only the dataset's columns, so they need no rota-bench."""

import re
from typing import Any

_LETTER = re.compile(r"(?:(?i:answer)\W*(?:is\W+)?|\A\W*)([A-F])(?![\w ]*\w)")


def picture(question: dict[str, Any]) -> list[Any]:
    """Return the question's one picture."""
    return [question["image"].convert("RGB")]


def score(question: dict[str, Any], replies: list[str]) -> dict[str, float]:
    """Score a reply under its question's kind. One that chooses no letter, or several, is wrong."""
    letters = set(_LETTER.findall(replies[0].rpartition("</think>")[2]))
    return {question["kind"]: float(letters == {question["answer"]})}
