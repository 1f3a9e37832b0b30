"""Reads back the PNG files that resvg writes, several times faster than Pillow.

resvg hands over pixels only as a PNG, and an icon's picture is mostly flat colour. Pillow undoes PNG's row
filters byte by byte; here eight pixels that repeat their neighbours are restored at once.
"""

import io
import struct

import numpy as np
from numpy import int16, uint8, uint32
from numpy.typing import NDArray
from PIL import Image
from zlib_ng import zlib_ng

from rota.kernels.jit import kernel
from rota.kernels.lanes import LANES, Lanes, Memory, vectorised, where

Pixels = NDArray[uint32]

_SIGNATURE_SIZE = 8
_PLAIN_RGBA = bytes([8, 6, 0, 0, 0])
_SUB, _UP, _AVERAGE, _PAETH = 1, 2, 3, 4


def read_pixels(png: bytes) -> Pixels:
    """Decode a PNG to (height, width) words. From the lowest up, their bytes are red, green, blue, alpha."""
    chunks, at = {b"IHDR": bytearray(), b"IDAT": bytearray()}, _SIGNATURE_SIZE
    while at < len(png):
        size, name = struct.unpack_from(">I4s", png, at)
        if name in chunks:
            chunks[name] += png[at + 8 : at + 8 + size]
        at += size + 12
    width, height, layout = struct.unpack(">II5s", chunks[b"IHDR"])
    if layout != _PLAIN_RGBA:
        with Image.open(io.BytesIO(png), formats=["PNG"]) as image:
            return np.asarray(image.convert("RGBA")).view(uint32)[..., 0]
    row_size = 1 + 4 * width
    rows = np.frombuffer(zlib_ng.decompress(chunks[b"IDAT"], bufsize=height * row_size + 1), uint8)
    # The filters take the pixels above and to the left of the picture to be 0.
    pixels = np.empty((1 + height, 1 + width), uint32)
    pixels[0] = pixels[:, 0] = 0
    _unfilter(rows.reshape(height, row_size), pixels)
    return pixels[1:, 1:]


@vectorised
def _restore_eight(
    method: Lanes, changes: Memory, at: Lanes, pixels: Memory, cell: Lanes, up: Lanes
) -> Lanes:
    """Restore eight pixels that do not depend on each other. Returns 0 if they do, and so came out wrong."""
    change, above, left = changes.load(at, 4 * LANES), pixels.load(up), pixels[cell - 1]
    predicted = where(method == _SUB, left, above)
    pixels.store(cell, predicted.view(uint8) + change)
    unchanged = (change != 0).view(uint32) == 0
    # Paeth's filter copies the row above for as long as the pixel to the left has done so.
    copies = (method == _SUB) | (method == _PAETH) & (left == pixels[up - 1])
    right: Lanes = (method == _UP) | copies & unchanged
    return right


@vectorised
def _restore_one(method: Lanes, changes: Memory, at: Lanes, pixels: Memory, cell: Lanes, up: Lanes) -> None:
    left, above, corner = (pixels[i].view(uint8).astype(int16) for i in (cell - 1, up, up - 1))
    misses = abs(above - corner), abs(left - corner), abs(left + above - corner * 2)
    paeth = where(misses[1] <= misses[2], above, corner)
    paeth = where((misses[0] <= misses[1]) & (misses[0] <= misses[2]), left, paeth)
    predicted = left * 0
    for number, guess in ((_SUB, left), (_UP, above), (_AVERAGE, left + above >> 1), (_PAETH, paeth)):
        predicted = where(method == number, guess, predicted)
    pixels.store(cell, predicted.astype(uint8) + changes.load(at, 4))


@kernel
def _unfilter(rows: NDArray[uint8], pixels: Pixels) -> None:
    height, stride = len(rows), pixels.shape[1]
    for row in range(height):
        method = rows[row, 0]
        for start in range(1, stride, LANES):
            at, cell = row * rows.shape[1] + 4 * start - 3, (row + 1) * stride + start
            count = LANES if start + LANES <= stride else stride - start
            if count < LANES or not _restore_eight(method, rows, at, pixels, cell, cell - stride):
                for i in range(count):
                    _restore_one(method, rows, at + 4 * i, pixels, cell + i, cell + i - stride)
