import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from pipeline.svg.judging.png import read_pixels

pytestmark = pytest.mark.slow  # the first call compiles


def by_pillow(png):
    with Image.open(io.BytesIO(png)) as image:
        return np.asarray(image.convert("RGBA")).view(np.uint32)[..., 0]


def png_of(rows, width):
    """A file with these filtered rows, whose data is cut into two chunks."""

    def chunk(name, data):
        return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))

    data = zlib.compress(rows.tobytes())
    header = chunk(b"IHDR", struct.pack(">II5B", width, len(rows), 8, 6, 0, 0, 0))
    return (
        b"\x89PNG\r\n\x1a\n"
        + header
        + chunk(b"IDAT", data[:9])
        + chunk(b"IDAT", data[9:])
        + chunk(b"IEND", b"")
    )


@pytest.mark.parametrize("width", [1, 7, 8, 9, 64, 101])
@pytest.mark.parametrize("busy", [0.003, 0.05, 1])
def test_every_row_filter_is_undone_as_pillow_does(width, busy):
    random = np.random.default_rng(width)
    rows = random.integers(256, size=(200, 1 + 4 * width), dtype=np.uint8)
    rows *= random.random(rows.shape) < busy
    rows[:, 0] = random.integers(5, size=len(rows))
    png = png_of(rows, width)
    assert np.array_equal(read_pixels(png), by_pillow(png))


def test_another_kind_of_png_is_read_too():
    file = io.BytesIO()
    Image.linear_gradient("L").save(file, "PNG")
    assert np.array_equal(read_pixels(file.getvalue()), by_pillow(file.getvalue()))
