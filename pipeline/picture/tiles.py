"""The glyph on a tile, a disc or a card, for a picture whose first reading is only that plain shape."""

import numpy as np
from PIL import Image

from pipeline.picture.edges import (
    STRONG,
    TRUE_TILE,
    WIDEST_LINE,
    Colours,
    box_of,
    colours_of,
    filled,
    grown,
    misses_edges,
    plain_part,
    regularity,
    rim_of,
    steps_in,
    strong_edges,
)
from pipeline.picture.tones import FAINTEST_LEVEL, SmoothPaint, edge_level, largest_piece
from rota.arrays import Bytes, Flags

HALF = 127.5  # the level of cover at which an edge lies

_MOST_TILES = 3  # one on another
_LEAST_GROUND = 0.4  # the share of a tile that has its own colour
_RINGING = 0.25  # the share of the strongest ink that JPEG may scatter around edges
_PALE = 205  # in every channel
_GREY = 40  # between the channels
_MOST_TOUCHED = 0.15  # of a tile's rim, by a glyph; stripes and fields touch more
_MOST_BLOTTED = 0.05  # of the lines of a duotone icon, by its faint tone
_LEAST_FOLLOWED = 0.6  # of the strong edges on a tile


def may_have_tile(colours: Colours, solid: Flags) -> bool:
    """Tell cheaply whether `without_tiles` could read anything else in this picture."""
    return bool(_faint_backdrop(colours, solid)) or misses_edges(colours, solid)


def without_tiles(picture: Image.Image, cover: Bytes) -> Bytes | None:
    """Read an RGBA picture again, if the icon that `cover` gives is a tile that hides a glyph.

    Cover is how much of each pixel is the icon, from 0 to 255. The result is None if the first reading is
    sound, or if no glyph stands out from the tile; the fidelity check then has the last word.
    """
    colours = colours_of(picture)
    if faint := _faint_backdrop(colours, _reduced(cover, colours)):
        return _stronger_tone(picture, faint)
    for depth in range(_MOST_TILES + 1):
        solid = _reduced(cover, colours)
        if not misses_edges(colours, solid):
            return cover if depth else None
        tile = plain_part(filled(solid))
        if tile is None or (inner := _without_tile(picture, colours, cover, tile)) is None:
            return None
        cover = inner
    return None


def _without_tile(picture: Image.Image, colours: Colours, cover: Bytes, tile: Flags) -> Bytes | None:
    solid, margin = _reduced(cover, colours), 1 + (max(tile.shape) > 100)
    core = tile & ~rim_of(tile, margin)
    smooth = core & solid & (steps_in(colours).max(axis=0) < STRONG / 3)
    if not smooth.any():
        return None
    if faint := _faint_tone(colours, solid):
        strong = _stronger_tone(picture, faint)
        return None if _is_bare(colours, _reduced(strong, colours)) else strong
    convex, symmetric = regularity(tile)
    if convex < TRUE_TILE:  # a head of hair is nearly a disc, but nothing is drawn on it
        return None
    ground = SmoothPaint(colours, largest_piece(smooth))
    shows = core & (ground.difference(colours) <= FAINTEST_LEVEL)
    if shows.sum() < _LEAST_GROUND * (core & solid).sum():
        return None
    whole = filled(cover > HALF) & _enlarged(grown(tile, 1), cover)
    rim = round(margin * len(cover) / len(tile))
    inside = whole & ~rim_of(whole, rim)
    ink = ground.ink(np.asarray(picture.convert("RGBa")), inside)
    level = max(edge_level(ink), _RINGING * ink.max())
    glyph = np.clip(ink * (HALF / level), 0, 255).astype(np.uint8)
    # Pixels on the rim are partly what lies around the tile, so they follow their neighbours.
    glyph = np.where(inside, glyph, cover * grown(glyph > HALF, 2 * rim)).astype(np.uint8)
    marked = _reduced(glyph, colours)
    touched = marked[rim_of(core, 1)].mean()
    if not _is_glyph(colours, marked, core) or _MOST_TOUCHED < touched < 1 - _MOST_TOUCHED:
        return None
    if not tile.all() and _is_bare(colours, marked):
        return None
    colour = np.median(colours[shows], axis=0)[:3]
    is_paper = colour.min() > _PALE or tile.all() or (colours[..., 3].min() > 250 and np.ptp(colour) < _GREY)
    is_tile = symmetric >= TRUE_TILE and solid[core].mean() > 0.995
    stands_alone = is_tile and _is_emblem(colours, marked, tile)
    is_next_tile = plain_part(filled(marked)) is not None and misses_edges(colours, marked)
    if is_paper or stands_alone or touched > _MOST_TOUCHED or is_next_tile:
        return np.asarray(np.minimum(glyph, np.asarray(picture.getchannel("A"))), np.uint8)
    # The tile holds the pieces of its glyph together, as a face holds its eyes.
    return np.asarray(np.minimum(cover, 255 - glyph), np.uint8)


def _is_glyph(colours: Colours, marked: Flags, core: Flags) -> bool:
    """Whether what stands out from the tile has most of its edges, or is one shape that can stand alone."""
    seen = strong_edges(colours) & core
    followed = seen & grown(marked, 2) & grown(~marked, 2)
    is_one = largest_piece(marked).sum() > 0.9 * marked.sum()
    return bool(marked.any() and (is_one or followed.sum() >= _LEAST_FOLLOWED * seen.sum()))


def _is_emblem(colours: Colours, marked: Flags, tile: Flags) -> bool:
    """Whether a glyph is one piece of one colour in the middle of its tile, unlike a highlight or a mouth."""
    (start, end), (first, last) = box_of(marked), box_of(tile)
    is_central = (np.abs(start + end - first - last) < 0.25 * (last - first)).all()
    is_one_colour = (strong_edges(colours) & marked & ~rim_of(marked, 2)).sum() < 0.1 * rim_of(
        marked, 1
    ).sum()
    return bool(is_central and is_one_colour and largest_piece(marked).sum() > 0.98 * marked.sum())


def _faint_tone(colours: Colours, solid: Flags) -> int:
    """The opacity of a duotone icon's faint tone, or 0 if the icon has none."""
    alpha = colours[..., 3]
    faint = solid & (alpha > FAINTEST_LEVEL) & (alpha < 0.7 * alpha.max())
    faint &= ~rim_of(faint, 1)
    if faint.sum() <= 0.05 * solid.sum():
        return 0
    tone = int(np.median(alpha[faint]))
    return tone if np.mean(np.abs(alpha[faint] - tone) <= 4) > 0.7 else 0


def _faint_backdrop(colours: Colours, solid: Flags) -> int:
    """The same, if that tone is a patch behind strong lines, which it would only blot out."""
    if not (faint := _faint_tone(colours, solid)):
        return 0
    strong = colours[..., 3] > (faint + colours[..., 3].max()) / 2
    (start, end), (first, last) = box_of(strong), box_of(solid)
    is_in_lines = (strong & ~rim_of(strong, round(0.05 * max(last - first)))).sum() < 0.02 * strong.sum()
    outline = rim_of(solid, 1)
    is_loose = (outline & ~grown(strong, 2)).sum() > 0.04 * outline.sum()
    # A rectangle or a disc tells no more for having a few stubs.
    whole, stub = filled(solid), round(0.05 * max(last - first))
    body = grown(whole & ~rim_of(whole, stub), stub)
    is_lump = body.sum() > 0.9 * whole.sum() and min(regularity(body)) > 0.93
    inner_lines = strong & ~rim_of(solid, round(WIDEST_LINE * max(last - first)))
    blots = is_loose or is_lump or inner_lines.sum() > _MOST_BLOTTED * strong.sum()
    return faint if is_in_lines and blots and (end - start > 0.9 * (last - first)).all() else 0


def _is_bare(colours: Colours, marked: Flags) -> bool:
    """Whether this is only one more plain shape, as on the flag of Japan."""
    is_plain = plain_part(marked) is not None and np.array_equal(filled(marked), marked)
    return is_plain and not misses_edges(colours, marked)


def _stronger_tone(picture: Image.Image, faint: int) -> Bytes:
    """A duotone icon whose faint tone fills a plain shape is told by its strong tone."""
    alpha = np.asarray(picture.getchannel("A")).astype(np.int32)
    cover: Bytes = np.clip((alpha - faint) * 255 // (alpha.max() - faint), 0, 255).astype(np.uint8)
    return cover


def _reduced(cover: Bytes, like: Colours) -> Flags:
    return np.asarray(Image.fromarray(cover).resize(like.shape[1::-1], Image.Resampling.BOX)) > HALF


def _enlarged(area: Flags, like: Bytes) -> Flags:
    return np.asarray(Image.fromarray(area).resize(like.shape[1::-1], Image.Resampling.NEAREST))
