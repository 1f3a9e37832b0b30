"""Shorthand for the SVG tests."""

import io

import numpy as np
import shapely
from PIL import Image

from pipeline.picture.canvas import CANVAS
from pipeline.svg import front_iou
from pipeline.svg.outline import boundary_edges


def svg(body, root='viewBox="0 0 100 100"'):
    namespaces = 'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
    return f"<svg {namespaces} {root}>{body}</svg>".encode()


def on_canvas(area):
    """From the 100 units of `svg`."""
    return shapely.transform(area, lambda points: points * CANVAS / 100)


def area_iou(one, other):
    return one.intersection(other).area / one.union(other).area


def picture_iou(data, area):
    return front_iou(data, boundary_edges(area))


def dark_pixels(png):
    """The pixels that are painted, and not white."""
    with Image.open(io.BytesIO(png)) as image:
        pixels = np.asarray(image.convert("RGBA"))
    return (pixels[..., 3] > 127) & (pixels[..., :3].min(axis=-1) < 236)


def mask_iou(mask, area):
    """`mask` spans the canvas."""
    y, x = (np.indices(mask.shape) + 0.5) * CANVAS / max(mask.shape)
    inside = shapely.contains_xy(area, x, y)
    return (inside & mask).sum() / (inside | mask).sum()
