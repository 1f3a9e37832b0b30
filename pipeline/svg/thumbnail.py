"""The picture of an icon that a release stores."""

from pipeline.svg.agreement import scene_to_draw
from pipeline.svg.model import CANVAS
from pipeline.svg.picture import Picture


def picture_png(data: bytes, size: int) -> bytes:
    """Draw an SVG file as a transparent PNG, `size` pixels on its longer side. Bad input raises Rejection."""
    scene = scene_to_draw(data)
    return Picture(scene, lambda _: {}).png((0, 0, *scene.size), size / CANVAS)
