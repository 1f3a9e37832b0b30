"""Telling a model's answer from the thinking that it wrote into the same text."""

import re

from rota_eval.prompting.loose_json import valid_spans

_WORD = r"(?:\w+:)?(?:think|thinking|thoughts?|reason|reasoning|scratchpad)"
# Each pair opens and closes the thinking of some family of models.
_PAIRS = [
    (rf"<\|?{_WORD}\|?>", rf"<\|?/{_WORD}\|?>"),
    (rf"◁{_WORD}▷", rf"◁/{_WORD}▷"),
    (rf"\[{_WORD}\]", rf"\[/{_WORD}\]"),
    (rf"<\|(?:begin_of|start)_{_WORD}\|>", rf"<\|end(?:_of)?_{_WORD}\|>"),
    (rf"<\|?{_WORD}_(?:start|begin)\|?>", rf"<\|?{_WORD}_end\|?>"),
    (r"<\|channel\|>analysis", r"<\|channel\|>final"),
    (r"<\|channel>thought", r"<channel\|>"),
    (r"<unused94>", r"<unused95>"),
]
_MARK = re.compile("(?P<opening>{})|{}".format(*map("|".join, zip(*_PAIRS, strict=True))), re.IGNORECASE)


def split_off_thinking(text: str) -> tuple[str, bool]:
    """Return the text without its thinking, and whether some thinking came to its end.

    A closing mark is enough, because many chat templates put the opening one into the prompt.

    >>> split_off_thinking("Left, or right?</think>Left.")
    ('Left.', True)
    """
    marks = list(_MARK.finditer(text))
    quoted = list(valid_spans(text)) if marks else []
    answer, position, opened, has_ended = "", 0, None, False
    for mark in marks:
        if any(mark.start() in span for span in quoted):
            continue
        if mark["opening"]:
            opened = mark.start() if opened is None else opened
            continue
        if opened is not None:
            answer += text[position:opened]
        elif text.lstrip().startswith(("{", "```")) and not text[mark.end() :].strip():
            answer += text[position : mark.start()]  # a stray mark after the answer
        else:
            answer = ""
        position, opened, has_ended = mark.end(), None, True
    # In the middle of a line, an opening mark with no end is only being talked about.
    is_still_thinking = opened is not None and not text[position:opened].rpartition("\n")[2].strip()
    return answer + text[position : opened if is_still_thinking else None], has_ended
