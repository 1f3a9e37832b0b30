"""Curves to polylines, with the points where the curves bend."""

import numpy as np

from pipeline.picture.raster import spread
from pipeline.svg import limits
from pipeline.svg.model import Box, Points
from rota.arrays import Floats

_STEPS = 16
_MIDDLES = (np.arange(_STEPS) + 0.5) / _STEPS


def flatten(contours: list[Points], tolerance: float) -> list[Points]:
    """Turn curved contours into closed rings of points that stay within about `tolerance` of them."""
    if not contours:
        return []
    cubics = np.concatenate(contours)
    effort = np.cumsum(_chord_density(cubics), axis=1) / (_STEPS * np.sqrt(8 * tolerance))
    total = effort[:, -1:]
    limits.POINTS.check(np.ceil(total).sum())
    counts = np.ceil(total[:, 0]).astype(np.intp)
    curve, step = spread(counts)
    # Curve i takes up [i, i + 1] on both axes, so that one interpolation serves them all.
    shares = np.append(0, effort / total + np.arange(len(cubics))[:, None])
    times = np.interp(curve + (step + 1) / counts[curve], shares, np.arange(len(shares)) / _STEPS) - curve
    points = _evaluate(cubics[curve], times)
    ends = np.cumsum(counts)
    points[ends - 1] = cubics[:, 3]
    pieces = np.split(points, ends[np.cumsum([len(contour) for contour in contours])[:-1] - 1])
    rings = []
    for contour, piece in zip(contours, pieces, strict=True):
        start = contour[0, :1]
        rings.append(np.concatenate([start, piece] if piece[-1] == start[0] else [start, piece, start]))
    return rings


def sample(cubics: Points) -> Points:
    """Give 33 points along each of N cubic curves, which is enough for their bounds and lengths."""
    return _evaluate(cubics[:, None, :], np.linspace(0, 1, 33))


def bounds(points: Points) -> Box:
    """Give the smallest box that holds these points."""
    x, y = float(points.real.min()), float(points.imag.min())
    return x, y, float(points.real.max()) - x, float(points.imag.max()) - y


def _chord_density(cubics: Points) -> Floats:
    """A chord of length s misses a curve of curvature k by k s² / 8, so space points by sqrt(k) ds."""
    a, b, c = np.diff(cubics).T[:, :, None]
    t = _MIDDLES
    velocity = 3 * ((1 - t) ** 2 * a + 2 * t * (1 - t) * b + t**2 * c)
    acceleration = 6 * ((1 - t) * (b - a) + t * (c - b))
    sideways = np.abs((velocity.conj() * acceleration).imag) / (np.abs(velocity) + 1e-30)
    # The floor keeps the tip of a hairpin, where the curve all but stops, from falling between samples.
    floor = np.where((a == 0) & (c == 0), 0, 0.04 * np.abs(acceleration))
    density: Floats = np.sqrt(np.maximum(sideways, floor)) + 1e-12
    return density


def _evaluate(cubics: Points, t: Floats) -> Points:
    s = 1 - t
    a, b, c, d = np.moveaxis(cubics, -1, 0)
    points: Points = s * s * (s * a + 3 * t * b) + t * t * (3 * s * c + t * d)
    return points
