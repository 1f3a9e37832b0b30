"""The glyph on a tile, a disc or a card, for a picture whose first reading is only that plain shape."""

import numpy as np
from PIL import Image

from pipeline.svg.judging.edges import (
    STRONG,
    Colours,
    colours_of,
    filled,
    grown,
    misses_edges,
    plain_part,
    rim_of,
    steps_in,
    strong_edges,
)
from pipeline.svg.judging.tones import FAINTEST_LEVEL, SmoothPaint, edge_level, largest_piece
from pipeline.svg.model import Flags
from rota.arrays import Bytes

HALF = 127.5  # the level of cover at which an edge lies

_MOST_TILES = 3  # one on another
_LEAST_GROUND = 0.4  # the share of a tile that has its own colour
_PALE = 205  # in every channel
_GREY = 40  # between the channels
_MOST_TOUCHED = 0.15  # of a tile's rim, by a glyph; stripes and fields touch more
_LEAST_FOLLOWED = 0.6  # of the strong edges on a tile


def without_tiles(picture: Image.Image, cover: Bytes) -> Bytes | None:
    """Read an RGBA picture again, if the icon that `cover` gives is a tile that hides a glyph.

    Cover is how much of each pixel is the icon, from 0 to 255. The result is None if the first reading is
    sound, or if no glyph stands out from the tile; the fidelity check then has the last word.
    """
    colours = colours_of(picture)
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
    alpha = colours[..., 3]
    faint = smooth & (alpha < 0.7 * alpha.max())
    if faint.sum() > 0.1 * smooth.sum():
        strong = _stronger_tone(picture, int(np.median(alpha[faint])))
        return None if _is_bare(colours, _reduced(strong, colours)) else strong
    ground = SmoothPaint(colours, largest_piece(smooth))
    shows = core & (ground.difference(colours) <= FAINTEST_LEVEL)
    if shows.sum() < _LEAST_GROUND * (core & solid).sum():
        return None
    whole = filled(cover > HALF) & _enlarged(grown(tile, 1), cover)
    rim = round(margin * len(cover) / len(tile))
    inside = whole & ~rim_of(whole, rim)
    ink = ground.difference(np.asarray(picture.convert("RGBa"))) * inside
    glyph = np.clip(ink * (HALF / edge_level(ink)), 0, 255).astype(np.uint8)
    # Pixels on the rim are partly what lies around the tile, so they follow their neighbours.
    glyph = np.where(inside, glyph, cover * grown(glyph > HALF, 2 * rim)).astype(np.uint8)
    marked = _reduced(glyph, colours)
    touched = marked[rim_of(core, 1)].mean()
    if not _is_glyph(colours, marked, core) or _MOST_TOUCHED < touched < 1 - _MOST_TOUCHED:
        return None
    if not tile.all() and _is_bare(colours, marked):
        return None
    colour = np.median(colours[shows], axis=0)[:3]
    is_paper = colour.min() > _PALE or tile.all() or (alpha.min() > 250 and np.ptp(colour) < _GREY)
    is_whole = largest_piece(marked).sum() > 0.98 * marked.sum() and (solid | ~core).all()
    if is_paper or is_whole or touched > _MOST_TOUCHED or misses_edges(colours, marked):
        return np.minimum(glyph, np.asarray(picture.getchannel("A")))
    # The tile holds the pieces of its glyph together, as a face holds its eyes.
    return np.minimum(cover, 255 - glyph)


def _is_glyph(colours: Colours, marked: Flags, core: Flags) -> bool:
    """Whether what stands out from the tile has most of its edges, or is one shape that can stand alone."""
    seen = strong_edges(colours) & core
    followed = seen & grown(marked, 2) & grown(~marked, 2)
    is_one = largest_piece(marked).sum() > 0.9 * marked.sum()
    return bool(marked.any() and (is_one or followed.sum() >= _LEAST_FOLLOWED * seen.sum()))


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
