"""The canvas cut along every outline of a drawing, so that each face has one colour.

Fill rules, paint order, opacity, clips and masks then need no polygon operation, with its
slivers: they are arithmetic on one point in each face.
"""

from collections.abc import Callable

import numpy as np
import shapely

from pipeline.picture.raster import spread
from pipeline.svg import limits
from pipeline.svg.model import LUMINANCE, Group, Indices, Points, Scene, Shape, shapes_in
from pipeline.svg.outlining.flatten import flatten
from rota.arrays import Flags, Floats

# Outlines that nearly coincide would cross each other over and over; on a grid they are equal.
_GRID = 2.0**-24
# The middle of a face may lie right on a line that encloses nothing, and so bounds no face.
_NUDGE = 3.3 * _GRID
_BATCH = 500_000  # pairs of an edge and a face held in memory at once
_VISIT = 20  # the cost of visiting a shape or group, in overlaps


class Faces:
    """A scene's canvas, cut into polygons of one colour each. Curves are flattened within `tolerance`."""

    def __init__(self, scene: Scene, tolerance: float) -> None:
        self.drawing = scene.drawing
        self._budget = limits.Budget()
        width, height = scene.size
        lines = [np.array([0, width, complex(width, height), height * 1j, 0])]
        rings = {}
        for shape in shapes_in(scene.drawing, with_masks=True):
            rings[shape] = [np.round(ring / _GRID) * _GRID for ring in flatten(shape.contours, tolerance)]
            own = rings[shape] + shape.paint.cuts(np.concatenate(rings[shape]))
            self._budget.spend(limits.POINTS, sum(map(len, own)))
            lines += own
        polygons = self._cut(lines)
        x, y = shapely.get_coordinates(shapely.point_on_surface(polygons)).T
        shown = np.flatnonzero((x > 0) & (x < width) & (y > 0) & (y < height))
        shown = shown[np.argsort(y[shown], kind="stable")]
        self.polygons = polygons[shown]
        self.areas: Floats = shapely.area(self.polygons)
        self.points: Points = x[shown] + _NUDGE + 1j * y[shown]
        self._heights = y[shown]
        self.inside = {shape: self._filled(rings[shape], shape.even_odd) for shape in rings}

    def colours(self, keep: Callable[[Shape], bool] | None = None) -> Floats:
        """Give each face's premultiplied colour, painted by all shapes or by those that `keep` accepts."""
        return self._layer([self.drawing], keep)

    def union(self, chosen: Flags) -> shapely.Geometry:
        """Join the chosen faces into one area."""
        if not chosen.any():
            return shapely.MultiPolygon()
        try:
            merged = shapely.coverage_union_all(self.polygons[chosen])
            if merged.is_valid:
                return merged
        except shapely.errors.GEOSException:
            pass
        return shapely.union_all(shapely.make_valid(self.polygons[chosen], method="structure"))

    def among(self, pixels: Flags) -> Flags:
        """Tell which faces lie on these pixels of the canvas, each by the pixel farthest from its sides."""
        x, y = shapely.get_coordinates(shapely.maximum_inscribed_circle(self.polygons, 0.5))[::2].T.astype(
            int
        )
        chosen: Flags = pixels[np.minimum(y, pixels.shape[0] - 1), np.minimum(x, pixels.shape[1] - 1)]
        return chosen

    def _cut(self, lines: list[Points]) -> np.ndarray:
        corners = np.concatenate(lines).view(np.float64).reshape(-1, 2)
        owners = np.repeat(np.arange(len(lines)), [len(line) for line in lines])
        strings = shapely.linestrings(corners, indices=owners)
        self._count_crossings(np.stack([corners[:-1], corners[1:]], axis=1)[owners[:-1] == owners[1:]])
        noded = shapely.union_all(shapely.multilinestrings(strings))
        polygons: np.ndarray = shapely.get_parts(shapely.polygonize([noded]))
        return polygons

    def _count_crossings(self, edges: Floats) -> None:
        """Refuse a scribble before GEOS spends minutes on it."""
        if len(edges) < 300:
            return
        # An edge can only cross those that share some of its height.
        tops, bottoms = np.sort(edges[:, :, 1], axis=1).T
        level_pairs = (np.searchsorted(np.sort(tops), bottoms, "right") - np.arange(len(edges))).sum()
        limits.OVERLAPS.check(level_pairs / 4)
        if level_pairs < limits.CROSSINGS.most:
            return
        segments = shapely.linestrings(edges)
        tree = shapely.STRtree(segments)
        for start in range(0, len(edges), 64):
            one, other = tree.query(segments[start : start + 64])
            self._budget.spend(limits.OVERLAPS, 4 * len(one))
            first, second = edges[one + start], edges[other]
            crossing = _straddles(first, second) & _straddles(second, first) & (one + start < other)
            self._budget.spend(limits.CROSSINGS, int(crossing.sum()))

    def _filled(self, rings: list[Points], even_odd: bool) -> Indices:
        """The faces inside the rings, by the edges that pass to the left of each face's point."""
        start = np.concatenate([ring[:-1] for ring in rings])
        end = np.concatenate([ring[1:] for ring in rings])
        above, below = np.searchsorted(self._heights, [start.imag, end.imag])
        counts = np.abs(below - above)
        self._budget.spend(limits.OVERLAPS, int(counts.sum()))
        first = int(min(above.min(), below.min()))
        winding = np.zeros(max(above.max(), below.max()) - first)
        for batch in np.array_split(np.arange(len(start)), 1 + counts.sum() // _BATCH):
            owner, step = spread(counts[batch])
            edge = batch[owner]
            face = np.minimum(above, below)[edge] + step
            side = ((end - start)[edge].conj() * (self.points[face] - start[edge])).imag
            direction = np.sign(below - above)[edge]
            winding += np.bincount(face - first, direction * (side * direction < 0), len(winding))
        return first + np.flatnonzero(winding % 2 if even_odd else winding)

    def _layer(self, nodes: list[Shape | Group], keep: Callable[[Shape], bool] | None) -> Floats:
        self._budget.spend(limits.OVERLAPS, len(self.points) / 4)
        layer = np.zeros((len(self.points), 4))
        for node in nodes:
            self._paint(layer, node, keep)
        return layer

    def _paint(self, layer: Floats, node: Shape | Group, keep: Callable[[Shape], bool] | None) -> None:
        self._budget.spend(limits.OVERLAPS, _VISIT)
        if isinstance(node, Shape):
            if keep is None or keep(node):
                faces = self.inside[node]
                colour = node.paint.at(self.points[faces])
                layer[faces] = colour + layer[faces] * (1 - colour[..., 3:])
        elif node.opacity == 1 and not node.masks:
            for child in node.children:
                self._paint(layer, child, keep)
        else:
            colour = self._layer(node.children, keep) * node.opacity
            for mask in node.masks:
                cover = self._layer([mask.content], None)
                colour *= (cover[:, :3] @ LUMINANCE if mask.by_luminance else cover[:, 3])[:, None]
            layer[:] = colour + layer * (1 - colour[:, 3:])


def _straddles(edges: Floats, others: Floats) -> Flags:
    """Whether each other edge has an end on either side of the edge's line."""
    along, to_ends = edges[:, 1:] - edges[:, :1], others - edges[:, :1]
    sides = along[..., 0] * to_ends[..., 1] - along[..., 1] * to_ends[..., 0]
    straddling: Flags = sides[:, 0] * sides[:, 1] < 0
    return straddling
