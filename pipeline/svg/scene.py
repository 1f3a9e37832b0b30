"""A file of plain filled paths as a scene."""

from functools import lru_cache

from pipeline.rejection import Rejection
from pipeline.svg import limits
from pipeline.svg.document import parse_document
from pipeline.svg.model import CANVAS, Group, Scene, Shape
from pipeline.svg.paints import Solid
from pipeline.svg.pathdata import parse_path_data


def nothing_visible() -> Rejection:
    return Rejection("nothing_visible", "Nothing is visible: every shape is unpainted or hidden.")


@lru_cache(maxsize=1)
def read_scene(data: bytes) -> Scene:
    root = parse_document(data)
    if any(child.tag != "path" for child in root) or not root.get("viewBox", "").startswith("0 0 "):
        raise Rejection("unsupported_feature", "Only plain filled paths are read.")
    width, height = map(float, root.attrib["viewBox"].split()[2:])
    scale, budget, drawing = CANVAS / max(width, height), limits.Budget(), Group([])
    for path in root:
        if contours := [part.cubics * scale for part in parse_path_data(path.get("d", ""), budget)]:
            drawing.children.append(Shape(contours, path.get("fill-rule") == "evenodd", Solid((0, 0, 0, 1))))
    return Scene(drawing, (width * scale, height * scale), root, None, list(root), {}, set())
