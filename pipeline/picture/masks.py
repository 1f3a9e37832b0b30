"""What glyphs and bitmaps share: a picture that is compared with an area, and stored as a preview."""

import io

import numpy as np
from PIL import Image, ImageOps

from pipeline.picture.raster import wound_pixels
from rota.arrays import Flags, Floats


def mask_iou(mask: Flags, edges: Floats) -> float:
    """Give the IoU of a mask with what directed edges wind around, in pixels. They may reach outside it."""
    before = np.ceil(-edges.min(axis=(0, 1), initial=0)).astype(int)
    after = np.ceil((edges - mask.shape[::-1]).max(axis=(0, 1), initial=0)).astype(int)
    seen = np.pad(mask, [(before[1], after[1]), (before[0], after[0])])
    wound = wound_pixels(edges + before, seen.shape)
    return float(np.count_nonzero(seen & wound) / max(1, int(np.count_nonzero(seen | wound))))


def png_of(image: Image.Image, size: int) -> bytes:
    """Save a picture as a PNG file with `size` pixels on its longer side, and without its metadata."""
    file = io.BytesIO()
    ImageOps.contain(image, (size, size)).convert("RGBA").save(
        file, "PNG", compress_level=3, icc_profile=None
    )
    return file.getvalue()
