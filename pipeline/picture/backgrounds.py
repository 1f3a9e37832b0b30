"""What lies behind the icon in a bitmap without transparency."""

import numpy as np

from pipeline.picture.edges import STRONG, border_of, filled, grown, rim_of, steps_in
from pipeline.picture.tones import FAINTEST_LEVEL, SmoothPaint, edge_level, largest_piece
from pipeline.rejection import Rejection
from rota.arrays import Bytes, Flags

_BACKGROUND_SHARE = 0.25  # of the border
_MARGIN = 0.1  # the share of a side within which a frame or a stray edge lies
_HAIRLINE = 0.02  # of the longer side
_LEAST_SQUARES = 6  # along a side of a checkerboard
_UNLIKE = 0.4  # a line with less than this share of the icon's width or strength is not part of it


def ink_on_background(pixels: Bytes) -> Bytes:
    """Give how far each RGB pixel is from the background. Raise Rejection if that cannot be told."""
    if _is_checkered(pixels):
        raise Rejection(
            "painted_checkerboard",
            "Its background is a painted checkerboard, which only looks like transparency. "
            "Get the file with real transparency, or put the icon on one colour.",
        )
    inner = _inside_frame(pixels)
    ink = np.zeros(pixels.shape[:2], np.uint8)
    ink[inner] = _without_strays(_ink(pixels[inner]), pixels[inner])
    _refuse_tight_crop(ink[inner] > edge_level(ink), pixels[inner])
    return ink


def _ink(pixels: Bytes) -> Bytes:
    """The background is the colour of three corners or of most of the border, or else a gradient."""
    border = border_of(pixels).astype(int)
    ink = None
    for samples, least in ((_corners(pixels), 0.75), (border, _BACKGROUND_SHARE)):
        colour = np.median(samples, axis=0)
        if np.mean(np.abs(samples - colour).max(axis=1) <= FAINTEST_LEVEL) >= least:
            ink = _difference(pixels, colour.astype(np.uint8))
            break
    step = 1 + max(pixels.shape) // 300
    sampled = pixels[::step, ::step].astype(np.int16)
    smooth = _reaching_border(steps_in(sampled).max(axis=0) < STRONG / 2)
    is_uneven = ink is None or np.count_nonzero(ink[::step, ::step][smooth] > 8) > 0.1 * smooth.sum()
    if is_uneven and border_of(smooth).mean() > 0.6:
        paint = SmoothPaint(sampled, smooth)
        if np.mean(paint.difference(sampled)[smooth] > FAINTEST_LEVEL) < 0.01:
            return paint.ink(pixels, np.ones(pixels.shape[:2], bool))
    if ink is None:
        raise Rejection(
            "no_background",
            "It has neither transparency nor a background of one colour or an even gradient. "
            "Give the icon on a plain background, with a margin around it.",
        )
    return ink


def _corners(pixels: Bytes) -> np.ndarray:
    return pixels[[0, 0, -1, -1], [0, -1, 0, -1]].astype(int)


def _difference(pixels: Bytes, colour: Bytes) -> Bytes:
    bands = zip(pixels.transpose(2, 0, 1), colour, strict=True)
    most: Bytes = np.maximum.reduce([np.maximum(band, back) - np.minimum(band, back) for band, back in bands])
    return most


def _reaching_border(area: Flags) -> Flags:
    """The piece of an area that holds most of the picture's border."""
    from scipy import ndimage

    labels, _ = ndimage.label(area)
    piece: Flags = area & (labels == np.bincount(border_of(labels)[border_of(area)], minlength=1).argmax())
    return piece


def _is_checkered(pixels: Bytes) -> bool:
    """Whether at least three sides change between two tones at even steps."""

    def alternates(side: Bytes) -> bool:
        light = side.mean(axis=1)
        low, high = np.percentile(light, [25, 75])
        runs = np.diff(np.flatnonzero(np.diff(light > (low + high) / 2)))
        if high - low <= FAINTEST_LEVEL / 2 or len(runs) < _LEAST_SQUARES - 2 or np.median(runs) < 3:
            return False
        return bool(np.mean(np.abs(runs - np.median(runs)) <= 1 + 0.1 * np.median(runs)) >= 0.8)

    # Squares that differ by less than the faintest paint are one background.
    is_visible = np.ptp(np.percentile(border_of(pixels).mean(axis=1), [10, 90])) > FAINTEST_LEVEL - 2
    return bool(
        is_visible and sum(map(alternates, (pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]))) >= 3
    )


def _inside_frame(pixels: Bytes) -> tuple[slice, slice]:
    """The rows and columns within the straight lines that run along the picture's sides."""
    height, width = pixels.shape[:2]
    inset = int(_MARGIN * min(height, width)) + 1
    everything = slice(0, height), slice(0, width)
    if min(height, width) < 4 * inset:
        return everything
    paper = np.median(border_of(pixels[inset:-inset, inset:-inset]), axis=0).astype(np.uint8)
    distance = _difference(pixels, paper)
    marked = distance > FAINTEST_LEVEL

    def depth(rows: Flags, colours: Bytes) -> int:
        lines = np.flatnonzero(rows[:inset].mean(axis=1) > 0.9)
        # What is still there beyond the margin, or is joined to the line, belongs to the icon.
        if not len(lines) or rows[lines[-1] + 2, inset:-inset].mean() > 0.05:
            return 0
        is_margin = colours[lines].mean() > 235 and lines[-1] > _HAIRLINE * max(height, width)
        return 0 if is_margin or lines[0] > 1 else int(lines[-1]) + 2

    top, left, bottom, right = (depth(np.rot90(marked, -turn), np.rot90(pixels, -turn)) for turn in range(4))
    inner = slice(top, height - bottom), slice(left, width - right)
    rest = distance[inner] > max(FAINTEST_LEVEL, distance[inner].max() // 2)
    if not (top or left or bottom or right) or not rest.any() or border_of(rest).any():
        return everything
    lines = distance > max(FAINTEST_LEVEL, border_of(distance).max() // 2)
    lines[inner] = False
    icon = np.zeros_like(lines)
    icon[inner] = rest
    is_icons_own = top and left and bottom and right and _are_alike(lines, icon, pixels, distance)
    return everything if is_icons_own else inner


def _without_strays(ink: Bytes, pixels: Bytes) -> Bytes:
    """Wipe out what a screenshot adds: the border of a card, a rule, or part of a neighbour."""
    from scipy import ndimage

    if ink.max() <= FAINTEST_LEVEL:
        return ink
    labels, count = ndimage.label(ink > edge_level(ink), np.ones((3, 3)))
    margin = rim_of(np.ones(ink.shape, bool), int(_MARGIN * min(ink.shape)))
    is_cut = np.isin(np.arange(count + 1), border_of(labels))
    is_cut &= np.bincount(labels[~margin], minlength=count + 1) == 0
    is_line = np.zeros_like(is_cut)
    for label, box in enumerate(ndimage.find_objects(labels), 1):
        piece = labels[box] == label
        spans = np.array(piece.shape) / ink.shape
        is_rule = spans.max() > 0.9 and spans.min() < _HAIRLINE
        is_line[label] = is_rule or (spans.min() > 0.4 and _is_rectangular_frame(piece))
    is_cut[0] = False
    icon = (labels > 0) & ~(is_cut | is_line)[labels]
    if not icon.any() or border_of(icon).any():
        return ink
    for label in np.flatnonzero(is_line).tolist():
        line = labels == label
        is_faint = np.median(ink[line]) < _UNLIKE * np.median(ink[icon])
        is_fine = _width(line) < _HAIRLINE * max(ink.shape) or is_cut[label]
        is_cut[label] = is_faint or (is_fine and not _are_alike(line, icon, pixels, ink))
    return np.where(grown(is_cut[labels], 2) & ~icon, 0, ink).astype(np.uint8) if is_cut.any() else ink


def _is_rectangular_frame(piece: Flags) -> bool:
    whole = filled(piece)
    hollow = largest_piece(whole & ~piece)
    return bool(
        whole.mean() > 0.92 and hollow.mean() > 0.6 and piece.sum() + hollow.sum() > 0.99 * whole.sum()
    )


def _are_alike(line: Flags, icon: Flags, pixels: Bytes, ink: Bytes) -> bool:
    """Whether a line has the icon's colour and about the width of its strokes."""
    if not line.any():
        return False
    one, other = (np.median(pixels[area & (ink >= np.median(ink[area]))], axis=0) for area in (line, icon))
    return bool(np.abs(one - other).max() < 2 * STRONG and _width(line) > _UNLIKE * _width(icon))


def _width(area: Flags) -> float:
    padded = np.pad(area, 1)
    return 2 * int(area.sum()) / max(1, int(np.diff(padded, axis=0).sum() + np.diff(padded, axis=1).sum()))


def _refuse_tight_crop(icon: Flags, pixels: Bytes) -> None:
    """Where the icon reaches the border, what was taken for the background may be the icon."""
    share = border_of(icon).mean()
    if share < 0.02 or icon.all():
        return
    top, bottom, left, right = (bool(side.any()) for side in (icon[0], icon[-1], icon[:, 0], icon[:, -1]))
    is_on_lighter = pixels[~icon].mean() > pixels[icon].mean()
    if top and bottom and left and right:
        most = 0.6 if is_on_lighter else 0.4
    elif is_on_lighter:
        most = 0.25 if top + bottom + left + right == 1 else 0.2
    else:
        most = 0.15 if (top and bottom) or (left and right) else 0.05
    if share > most:
        raise Rejection(
            "unclear_background",
            "It is cropped so tightly that either of its colours could be the background. "
            "Leave a margin around the icon, or give it with transparency.",
        )
