"""Why an icon makes no task, and what would change that."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from traceback import format_exception
from typing import NamedTuple, Self

# Every `reason` that our own stages give.
REASONS = {
    "unreadable": "The file is damaged, locked or forbidden, or is a broken link.",
    "broken_entry": "An Iconify entry has no body, or a bad size.",
    "broken_alias": "An Iconify alias leads to no icon.",
    "empty_file": "The file has no content.",
    "not_svg": "A file of another format, such as PNG or HTML, is named `.svg`.",
    "malformed_xml": "The XML has a syntax error, or is cut short.",
    "malformed_path": "A path has a syntax error.",
    "malformed_transform": "A transform has a syntax error.",
    "too_large": "The file has too many bytes or pixels.",
    "too_complex": "The drawing is past one of the limits.",
    "huge_coordinate": "A coordinate is over a billion.",
    "bad_canvas": "The canvas is over 256 times as long as it is wide, or a bitmap is under 16 pixels.",
    "no_background": "A bitmap's border is neither one colour nor a smooth gradient.",
    "unclear_background": "A bitmap is cropped so tightly that either colour could be the background.",
    "painted_checkerboard": "A bitmap has squares painted where its transparency was.",
    "missing_stroke": "A line icon in a sprite sheet leaves its stroke to the web page.",
    "reference_loop": "`use` elements, clips or masks refer to each other.",
    "live_text": "Text has not been converted to outlines. `icons.leave_out_text` drops it.",
    "bitmap": "An SVG file holds an image, or a font has no outlines.",
    "external_reference": "It needs an image, style sheet, entity or element from another file.",
    "unsupported_feature": "It has a pattern, a filter, a value or a colour glyph that is not understood.",
    "looping_animation": "An animation never ends, and changes the shape.",
    "unsettled_animation": "The state in which an animation ends cannot be worked out.",
    "nothing_visible": "Every shape is unpainted, hidden or off the canvas.",
    "bad_geometry": "The geometry libraries cannot handle the drawing.",
    "unrenderable": "resvg cannot draw the file.",
    "disconnected": "Its largest piece is under `filter.min_largest_piece`.",
    "sparse_in_circle": "It fills less of its enclosing circle than `filter.min_circle_fill`.",
    "sparse_in_box": "It fills less of its bounding box than `filter.min_box_fill`.",
    "elongated": "It is longer than `filter.max_aspect` allows.",
    "bad_solid": "The outline gives no closed solid.",
    "bare_shape": "The outline is nearly a plain shape, and leaves out the picture's edges.",
    "lost_part": "The outline lacks a fainter or coloured part of a glyph on a tile, or of a duotone icon.",
    "added_edges": "The outline has edges that the picture lacks.",
    "low_fidelity": "The solid disagrees with the icon's picture.",
    "avoided": "It looks like an icon of a release that is avoided.",
    "looks_like_test": "It looks like a test task of an earlier version.",
    "too_round": "Every scramble that was drawn starts solved.",
    "out_of_range": "No scramble gave a path in the range of `[reference]`.",
    "no_path": "No search found a path that succeeds.",
    "crashed": "It killed its worker every time. The next build tries again.",
    "internal_error": "It met a bug of ours. The next build tries again.",
}


class Remedy(NamedTuple):
    """A setting of the recipe, such as `filter.max_aspect`, its value, and one that would admit an icon."""

    setting: str
    now: float | bool
    needed: float | bool


class Rejection(Exception):
    """One icon cannot go on. It becomes a row of rejects.parquet and never stops the build."""

    def __init__(self, reason: str, detail: str, remedies: tuple[Remedy, ...] = ()) -> None:
        """`reason` is a snake_case code to count by; `detail` is a sentence for the icon's owner."""
        super().__init__(reason, detail, remedies)
        self.reason, self.detail, self.remedies = reason, detail, remedies

    def __str__(self) -> str:
        return self.detail


class Limit(NamedTuple):
    """The most of something that one file may have, and that thing's name in the rejection."""

    most: int
    what: str

    def check(self, amount: float) -> None:
        """Raise Rejection if the amount is over the limit."""
        if not amount <= self.most:
            raise Rejection("too_complex", f"It has more than {self.most:,} {self.what}.")


class InternalError(Rejection):
    """A bug of ours cost this icon. The traceback names local files, so it stays out of the release."""

    traceback = ""

    @classmethod
    def of(cls, error: Exception) -> Self:
        """Make the rejection for an exception that no stage should raise."""
        bug = cls("internal_error", f"A bug in rota-bench, not in the icon: {type(error).__name__}: {error}")
        bug.traceback = "".join(format_exception(error)).rstrip()
        return bug


def explain_bugs(stage: str, bugs: Mapping[str, InternalError]) -> str:
    """Own up to the bugs that a stage met, by item, with the traceback of the first."""
    item, bug = next(iter(bugs.items()))
    return (
        f"BUG IN ROTA-BENCH: the stage `{stage}` failed on {len(bugs)} of its items, such as {item}, so they "
        f"made no task. This is our bug, not a fault of your icons. Please report it with this traceback:\n"
        f"{bug.traceback}"
    )


def explain_rejects(rejects: Iterable[tuple[str, Rejection]]) -> list[str]:
    """From named rejections: a line for each reason, then the TOML that would admit the icons."""
    named, by_reason = list(rejects), defaultdict(list)
    for name, why in named:
        by_reason[why.reason].append(f"such as {name}: {why.detail}")
    commonest = sorted(by_reason.items(), key=lambda pair: -len(pair[1]))
    lines = [f"{len(cases):>7} {reason}, {cases[0]}" for reason, cases in commonest]
    return lines + explain_remedies(why for _, why in named)


def explain_remedies(rejections: Iterable[Rejection]) -> list[str]:
    """The lines of TOML that would admit these icons, under a sentence. There are none if nothing would."""
    remedies = defaultdict(list)
    for remedy in (remedy for why in rejections for remedy in why.remedies):
        remedies[remedy.setting].append(remedy)
    lines = ["To admit more icons, put this in a file and pass it as --config:"] * bool(remedies)
    for setting, found in sorted(remedies.items()):
        section, key = setting.split(".")
        _, now, needed = max(found, key=lambda remedy: abs(remedy.needed - remedy.now))
        lines += [f"  [{section}]"] * (f"  [{section}]" not in lines)
        lines.append(f"  {key} = {json.dumps(needed)}  # now {json.dumps(now)}, which {len(found)} fail")
    return lines
