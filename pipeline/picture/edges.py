"""Whether an outline follows the edges that a person sees in the picture, and adds none.

The rule is given only the picture and the outline. It knows nothing of what the reader took for the
background, so it can fail a wrong choice, in an SVG file and a bitmap alike.
"""

import math
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray
from PIL import Image

from pipeline.picture.canvas import CANVAS
from pipeline.picture.raster import SAMPLES, wound_samples
from pipeline.picture.tones import FAINTEST_LEVEL, SmoothPaint, largest_piece
from pipeline.rejection import Rejection
from rota.arrays import Flags, Floats, Ints

SIDE = 256  # pixels; a larger picture is reduced to this
STRONG = 28  # levels of 255 across two pixels, which nobody overlooks
_VISIBLE = 8
_SEE_THROUGH = 200  # an opacity, of 255, under which paint is the fainter tone
_MARGIN = 2  # pixels, about what the renderer adds around a silhouette
_RINGING = 15  # pixels around an edge
_REACH = 0.012  # the share of the picture's side within which an outline follows an edge
_MOST_ADDED = 0.1  # of the outline's length
_MOST_OF_BORDER = 0.6
_MOST_MISSED = 0.06  # of a plain shape's own length
_MOST_MISSED_BESIDE_HOLES = 0.35  # of the holes' length
_PLAIN = ((0.98, 0), (0.945, 0.93), (0.91, 0.965))  # the more dents a shape has, the more regular it must be
_PLAIN_SHARE = 0.85  # of the area, in plain pieces
TRUE_TILE = 0.975  # of both measures of its regularity
WIDEST_LINE = 0.11  # of the icon's longer side
_LUMP_OF_HULL, _LUMP_OF_BOX, _LUMP_OF_SIDES = 0.93, 0.84, 0.54  # a lump fills or follows this much of one
_MOST_MISSED_IN_LUMP = 0.35  # of its outline's length
_MOST_LOST = 0.04  # of a glyph's area

Colours = NDArray[np.int16]


def check_edges(picture: Image.Image, edges: Floats, advice: str) -> None:
    """Raise Rejection unless what (N, 2, 2) edges enclose on the canvas is the shape in an RGBA picture."""
    colours = colours_of(picture)
    solid = solid_of(edges, colours)
    if adds_edges(colours, solid):
        raise Rejection(
            "added_edges",
            f"Its outline runs where the picture shows no edge, so it holds some of the background. {advice}",
        )
    if misses_edges(colours, _as_in_a_target(solid)) or is_lump(colours, solid):
        raise Rejection(
            "bare_shape",
            "Its outline is nearly a plain shape, such as a rectangle or a disc, and leaves out the drawing "
            f"that is painted on that in other colours. {advice}",
        )
    if loses_part(colours, solid):
        raise Rejection(
            "lost_part",
            f"Its outline lacks a fainter or coloured part of the glyph on its tile. {advice}",
        )
    if loses_faint_tone(colours, solid):
        raise Rejection("lost_part", f"Its outline lacks a part in the fainter of its two tones. {advice}")


def colours_of(picture: Image.Image) -> Colours:
    """Give an RGBA picture's premultiplied colours, with at most SIDE pixels across."""
    small = picture.convert("RGBa")
    small.thumbnail((SIDE, SIDE), Image.Resampling.BOX, reducing_gap=None)
    return np.asarray(small).astype(np.int16)


def solid_of(edges: Floats, colours: Colours) -> Flags:
    """Tell which pixels of a picture are mostly inside edges on the canvas."""
    return wound_samples(edges * max(colours.shape[:2]) / CANVAS, colours.shape[:2]) >= SAMPLES**2 / 2


def adds_edges(colours: Colours, solid: Flags) -> bool:
    """Tell whether the outline cuts through smooth paint, or takes the paper for the icon."""
    opaque = colours[..., 3] > 250
    light = colours[..., :3].sum(axis=-1)
    is_around = opaque.all() and not solid.all() and border_of(solid).mean() > _MOST_OF_BORDER
    if is_around and np.median(light[solid]) > np.median(light[~solid]) + STRONG:
        return True
    outline = _outline_of(solid)
    if (outline & opaque & ~solid).sum() <= _MOST_ADDED / 2 * outline.sum():
        return False
    unseen = outline & ~grown(steps_in(colours).max(axis=0) >= _VISIBLE, _reach(solid)) & opaque
    return bool(unseen.sum() > _MOST_ADDED * outline.sum())


def misses_edges(colours: Colours, solid: Flags) -> bool:
    """Tell whether the outline is a plain shape that hides strong edges.

    Any other shape tells what it is without them, as the silhouette of a cat does.
    """
    whole = filled(solid)
    tile = plain_part(whole)
    if tile is None:
        # What is left of a flag once its white is cut out has no telling shape either.
        tile = plain_part(filled(colours[..., 3] > 127))
        if tile is None or tile.all() or (solid & rim_of(tile, 2)).sum() < 0.3 * rim_of(tile, 2).sum():
            return False
    outline, reach = _outline_of(solid), _reach(solid)
    rim = rim_of(tile, 1).sum()
    holes = (outline & ~rim_of(tile, reach) & tile).sum() / 2
    # A wholly bare shape shows nothing else, so even the soft panels of a door are missed.
    missed = strong_edges(colours, STRONG if holes else STRONG // 2) & ~grown(outline, reach) & grown(tile, 1)
    if holes > _MOST_MISSED * rim:
        # A tile with its glyph cut out is no worse for losing a border.
        missed &= ~rim_of(tile, round(0.06 * math.sqrt(tile.sum())))
    return bool(missed.sum() > max(_MOST_MISSED * rim, _MOST_MISSED_BESIDE_HOLES * holes))


def is_lump(colours: Colours, solid: Flags) -> bool:
    """Tell whether the outline is a block with a few notches, which hides most of a drawing.

    It is less regular than a plain shape, so it must hide more. A scene that its frame crops is one.
    """
    if not solid.any():
        return False
    whole = filled(solid)
    (top, left), (bottom, right) = box_of(whole)
    block, side = whole[top:bottom, left:right], max(bottom - top, right - left)
    missed = strong_edges(colours) & solid & ~grown(_outline_of(solid), _reach(solid))
    # The inner side of a duotone icon's line only repeats the outline.
    missed &= ~(rim_of(solid, round(WIDEST_LINE * side)) & grown(colours[..., 3] < _SEE_THROUGH, 1))
    # In two tones, the strong one is the point of the icon.
    is_duotone = (colours[..., 3][solid] < _SEE_THROUGH).mean() > 0.5
    if missed.sum() <= (_MOST_MISSED if is_duotone else _MOST_MISSED_IN_LUMP) * rim_of(solid, 1).sum():
        return False
    along = np.mean([np.rot90(block, turn)[: 1 + side // 48].any(axis=0).mean() for turn in range(4)])
    return bool(
        along >= _LUMP_OF_SIDES or block.mean() >= _LUMP_OF_BOX or regularity(whole)[0] >= _LUMP_OF_HULL
    )


def loses_part(colours: Colours, solid: Flags) -> bool:
    """Tell whether the outline parts a glyph from its tile, and takes some of the glyph for tile."""
    tile = plain_part(filled(solid))
    if tile is None or min(regularity(tile)) < TRUE_TILE:
        tile = plain_part(filled(colours[..., 3] > 127))
    if tile is None or tile.all() or min(regularity(tile)) < TRUE_TILE:
        return False
    core = tile & ~rim_of(tile, round(0.06 * math.sqrt(tile.sum())))
    ground = solid if solid[rim_of(tile, 3)].mean() > 0.5 else ~solid
    steps = steps_in(colours).max(axis=0)
    smooth = core & ground & (steps < STRONG / 3) & (colours[..., 3] > 250)
    # A ring in several colours is no tile, since nothing is painted in its hole.
    if not smooth.any() or not (glyph := core & ~ground & (colours[..., 3] > 250)).any():
        return False
    ink = SmoothPaint(colours, largest_piece(smooth)).difference(colours)
    marked = (ink > STRONG) | ~grown(ink <= FAINTEST_LEVEL, 1)
    lost = marked & core & ground & ~grown(_outline_of(solid), 1)
    # A part has an edge of its own. The peak of a radial gradient, which the fit flattens, has none.
    has_edge = (grown(lost, 2) & (steps >= _VISIBLE) & ~grown(_outline_of(solid), 2)).any()
    return bool(has_edge and lost.sum() > _MOST_LOST * glyph.sum())


def loses_faint_tone(colours: Colours, solid: Flags) -> bool:
    """Tell whether the outline leaves out see-through paint that is a part of the drawing.

    That is a line or a dot that stands free, or a patch that stands beside a bold shape. A fill between
    lines, a tile under a glyph and a shadow are not.
    """
    alpha, side = colours[..., 3], max(solid.shape)
    painted = alpha > 2 * STRONG
    faint = painted & (alpha < _SEE_THROUGH) & ~grown(solid, max(2, round(0.03 * side)))
    if not faint.any():
        return False
    beside_nothing, rim = grown(alpha < _VISIBLE, 2), rim_of(solid, 1)
    reach = round(WIDEST_LINE * side / 2)
    is_bold = (~rim_of(solid, reach // 2 + 1) & solid).sum() > 0.3 * solid.sum()
    if not (is_bold and (rim & beside_nothing).sum() > 0.3 * rim.sum()):
        faint &= ~grown(painted & ~rim_of(painted, reach), 2 * reach)
    return bool((faint & beside_nothing).sum() > _MOST_LOST * rim.sum())


def steps_in(colours: Colours) -> Colours:
    """Give the largest change in a channel across each pixel: (2, height, width), downward and sideways."""
    bands = np.pad(colours.transpose(2, 0, 1), [(0, 0), (1, 1), (1, 1)], mode="edge")
    down, across = bands[:, 2:, 1:-1] - bands[:, :-2, 1:-1], bands[:, 1:-1, 2:] - bands[:, 1:-1, :-2]
    return np.stack([np.abs(down).max(axis=0), np.abs(across).max(axis=0)])


def strong_edges(colours: Colours, weakest: int = STRONG) -> Flags:
    """Find the edges that a person sees, as lines one pixel wide, however blurred they are."""
    from scipy import ndimage

    down, across = steps_in(colours)
    # A weak edge beside a much stronger one goes unseen, and is often only the ringing of a JPEG.
    least = np.maximum(weakest, ndimage.maximum_filter(np.maximum(down, across), _RINGING) // 3)

    def crests(steps: Colours) -> Flags:
        around = np.pad(steps, [(1, 1), (0, 0)])
        found: Flags = (steps > around[:-2]) & (steps >= around[2:])
        return found

    edges: Flags = crests(down) & (down >= np.maximum(across, least))
    edges |= crests(across.T).T & (across >= np.maximum(down, least))
    return edges


def plain_part(whole: Flags) -> Flags | None:
    """Give the plain pieces of an area without holes, or None unless they are nearly all of it."""
    from scipy import ndimage

    labels, _ = ndimage.label(whole)
    sizes = np.bincount(labels.ravel())
    large = 1 + np.flatnonzero(sizes[1:] > 0.04 * sizes[1:].sum())
    plain = np.isin(labels, [label for label in large if _is_plain(labels == label)])
    return plain if plain.sum() > _PLAIN_SHARE * whole.sum() else None


def regularity(piece: Flags) -> tuple[float, float]:
    """Give the share of its convex hull that a piece fills, and the share that a half turn of it keeps."""
    rows = np.flatnonzero(piece.any(axis=1))
    ends = piece[rows].argmax(axis=1) - 0.4, piece.shape[1] - 0.6 - piece[rows, ::-1].argmax(axis=1)
    corners = np.concatenate([np.stack([x, rows + y], axis=1) for x in ends for y in (-0.3, 0.3)])
    hull = shapely.linestrings(corners).convex_hull
    centre = shapely.get_coordinates(hull.centroid)
    turned = shapely.transform(hull, lambda points: 2 * centre - points)
    return piece.sum() / hull.area, (hull & turned).area / hull.area


def _is_plain(piece: Flags) -> bool:
    """Whether it is nearly a rectangle, a disc or the like, or else has no dent at all, as a triangle."""
    convex, symmetric = regularity(piece)
    return any(convex >= least and symmetric >= symmetry for least, symmetry in _PLAIN)


def filled(area: Flags) -> Flags:
    """Fill an area's holes."""
    from scipy import ndimage

    labels, _ = ndimage.label(np.pad(~area, 1, constant_values=True))
    whole: Flags = labels[1:-1, 1:-1] != labels[0, 0]
    return whole


def grown(area: Flags, pixels: int) -> Flags:
    """Widen an area on every side."""
    from scipy import ndimage

    wider: Flags = ndimage.maximum_filter(area, 2 * pixels + 1)
    return wider


def rim_of(area: Flags, pixels: int) -> Flags:
    """Give the part of an area that is near its edge, or near the picture's."""
    return area & grown(np.pad(~area, 1, constant_values=True), pixels)[1:-1, 1:-1]


def box_of(area: Flags) -> tuple[Ints, Ints]:
    """Give an area's first row and column, and those after its last."""
    pixels = np.argwhere(area)
    return pixels.min(axis=0), pixels.max(axis=0) + 1


def border_of(pixels: NDArray[Any]) -> NDArray[Any]:
    """List the outermost pixels of a picture."""
    return np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])


def _as_in_a_target(solid: Flags) -> Flags:
    """Close the hairline holes that the renderer's margin will close."""
    return solid | (filled(solid) & ~grown(~grown(solid, _MARGIN), _MARGIN))


def _outline_of(solid: Flags) -> Flags:
    """The pixels on either side of the outline. The picture's border is not part of it."""
    return grown(solid, 1) & grown(~solid, 1)


def _reach(solid: Flags) -> int:
    return max(1, round(_REACH * max(solid.shape)) - 1)
