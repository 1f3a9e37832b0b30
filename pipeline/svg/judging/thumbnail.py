"""The picture of an icon that a release stores."""

from pipeline.svg.judging.agreement import scene_to_draw
from pipeline.svg.judging.picture import Picture
from pipeline.svg.model import CANVAS


def picture_png(data: bytes, size: int) -> bytes:
    """Draw an SVG file as a transparent PNG, `size` pixels on its longer side. Bad input raises Rejection."""
    scene = scene_to_draw(data)
    return Picture(scene, lambda _: {}).png((0, 0, *scene.size), size / CANVAS)
