"""The panel, PNG files and data URLs."""

import base64
import io
from collections.abc import Mapping

import numpy as np
from PIL import Image

from rota.arrays import Bytes
from rota.protocol import IMAGE_SIZE

VIEWS = ("target", "shaded", "current")
_SEPARATOR = np.full((IMAGE_SIZE, 6), 12, np.uint8)


def panel(observation: Mapping[str, Bytes]) -> Bytes:
    """Put an observation's views side by side. All three make an image of 320 by 972 pixels."""
    parts = [part for name in VIEWS if name in observation for part in (_SEPARATOR, observation[name])]
    return np.concatenate(parts[1:], axis=1)


def views_of(picture: Bytes) -> dict[str, Bytes]:
    """Take a panel of all three views apart again."""
    stride = IMAGE_SIZE + _SEPARATOR.shape[1]
    return {name: picture[:, stride * place :][:, :IMAGE_SIZE].copy() for place, name in enumerate(VIEWS)}


def to_png(image: Bytes, compress_level: int = 3) -> bytes:
    """Encode an image as a PNG file. The level runs from 0, the fastest, to 9, the smallest."""
    buffer = io.BytesIO()
    Image.fromarray(image).save(buffer, "PNG", compress_level=compress_level)
    return buffer.getvalue()


def from_png(data: bytes) -> Bytes:
    """Decode a PNG file into an array of pixels."""
    with Image.open(io.BytesIO(data)) as image:
        return np.asarray(image)


def data_url(data: bytes, media_type: str = "image/png") -> str:
    """Write a file's bytes as a `data:` URL, for a web page or a request to a model."""
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"
