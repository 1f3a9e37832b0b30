"""Read an SVG file as an area, and check an area against resvg's picture of the file."""

from pipeline.svg.judging.agreement import check_svg_edges, front_iou, picture_png
from pipeline.svg.outline import read_outline

__all__ = ["check_svg_edges", "front_iou", "picture_png", "read_outline"]
