"""The solid, rebuilt from the target picture.

A solid is its outline's prism cut by a ball, and the target is that outline with a known margin.
"""

from dataclasses import dataclass

import contourpy
import manifold3d
import numpy as np
from scipy import ndimage

from rota.arrays import Bytes, Flags, Floats32
from rota.protocol import IMAGE_CENTRE, SILHOUETTE_SCALE, SPHERE_RADIUS
from rota.render.mesh import Mesh
from rota.render.silhouette import Silhouettes

# In pixels. The renderer sets every pixel that the solid touches, then spreads the picture twice.
_SPREAD = 2
_TOUCH = 0.45
_SMOOTHING = 0.6
_HAIRLINE = 0.15
_SIMPLIFICATION = 0.15
_BALL_SEGMENTS = 64


@dataclass(frozen=True, eq=False)
class Replica:
    """A copy of the solid, in the two forms that the solver needs.

    `distance` is the signed distance from the outline at each pixel of the target, in the solid's units and
    negative inside. `views` draws the copy with the benchmark's own renderer.
    """

    distance: Floats32
    views: Silhouettes


def rebuild(target: Bytes) -> Replica | None:
    """Rebuild the solid whose target picture this is. Returns None if the picture shows no solid."""
    touched = ndimage.binary_erosion(target > 0, iterations=_SPREAD)
    if not touched.any():
        return None
    distance = _signed_distance(touched)
    lines = contourpy.contour_generator(z=distance, line_type="Separate").lines(0)
    rings = [(np.asarray(line)[:-1] - IMAGE_CENTRE) / SILHOUETTE_SCALE for line in lines]
    outline = manifold3d.CrossSection.even_odd(rings)
    prism = outline.simplify(_SIMPLIFICATION / SILHOUETTE_SCALE).extrude(4 * SPHERE_RADIUS)
    ball = manifold3d.Manifold.sphere(SPHERE_RADIUS, _BALL_SEGMENTS)
    solid = (prism.translate((0, 0, -2 * SPHERE_RADIUS)) ^ ball).to_mesh()
    if not len(solid.tri_verts):
        return None
    return Replica(distance, Silhouettes(Mesh(solid.vert_properties[:, :3], solid.tri_verts)))


def _signed_distance(touched: Flags) -> Floats32:
    outside, inside = ndimage.distance_transform_edt(~touched), ndimage.distance_transform_edt(touched)
    # The edge lies half way between a pixel that is set and one that is not.
    pixels = np.where(touched, 0.5 - inside, outside - 0.5) + _TOUCH
    # Smoothing takes the stairs out of the outline, but it must not wipe out a hairline.
    smooth = ndimage.gaussian_filter(pixels, _SMOOTHING)
    smooth[touched & (ndimage.minimum_filter(smooth, 3) > -_HAIRLINE)] = -_HAIRLINE
    return np.asarray(smooth / SILHOUETTE_SCALE, np.float32)
