"""Whether the published icons, drawn as bitmaps and traced, give the targets that their SVG files give.

Each solid is centred on its own enclosing circle, as in a build. A traced solid that disagrees is tried
again in the SVG's frame, which tells a fault of the shape from a shift of that circle.

Example: python benchmarks/icons/traced_icons.py --format jpeg --size 256 --every 10
"""

import argparse
import io
import statistics
import sys
from dataclasses import replace

import numpy as np
from PIL import Image
from tqdm import tqdm

from pipeline.geometry.solid import build_solid
from pipeline.geometry.views import views_of
from pipeline.rejection import Rejection
from pipeline.results import Solid
from pipeline.sources.kinds.bitmaps import Bitmap
from pipeline.sources.roster import read_roster
from pipeline.stages.shapes.fidelity import fidelity
from pipeline.stages.shapes.outlines import outlines
from pipeline.svg import picture_png

THRESHOLD = 0.98
TARGET_SHARE = 0.99


def as_bitmap(svg: bytes, size: int, file_format: str) -> Bitmap:
    """Draw an SVG file with resvg. JPEG has no transparency, so it gets a white background."""
    png = picture_png(svg, size)
    if file_format == "png":
        return Bitmap(png)
    image, file = Image.open(io.BytesIO(png)).convert("RGBA"), io.BytesIO()
    if file_format == "jpeg":
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")
    image.save(file, file_format)
    return Bitmap(file.getvalue())


def solid_of(data: bytes) -> Solid:
    return build_solid(outlines(data, False).area, shrink_only=False)


def in_frame_of(other: Solid, solid: Solid) -> Solid:
    vertices = solid.vertices.copy()
    vertices[:, :2] = (vertices[:, :2] / solid.scale + solid.centre - other.centre) * other.scale
    vertices[:, 2] /= 10  # depth does not show from the front, and this keeps the solid inside the sphere
    vertices *= np.minimum(1, 27.99 / np.linalg.norm(vertices, axis=1, keepdims=True))
    return replace(other, vertices=vertices, faces=solid.faces)


def target_iou(solid: Solid, other: Solid) -> float:
    one, two = views_of(solid).target, views_of(other).target
    return float(np.bitwise_count(one & two).sum() / np.bitwise_count(one | two).sum())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--format", choices=("png", "jpeg", "webp"), default="png")
    parser.add_argument("--size", type=int, default=512, help="pixels on the longer side")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth icon only")
    arguments = parser.parse_args()
    ious, faithful, shifted = [], 0, 0
    for task in tqdm(list(read_roster().values())[:: max(1, arguments.every)], leave=False, disable=None):
        svg = task.file.read_bytes()
        bitmap = as_bitmap(svg, arguments.size, arguments.format)
        try:
            traced = solid_of(bitmap)
            front_iou = fidelity(bitmap, traced, False).front_iou
        except Rejection as rejection:
            tqdm.write(f"{task.icon}: {rejection.reason}: {rejection}", file=sys.stderr)
            ious.append(0.0)
            continue
        original = solid_of(svg)
        ious.append(target_iou(traced, original))
        shifted += ious[-1] < THRESHOLD <= target_iou(in_frame_of(original, traced), original)
        faithful += front_iou >= THRESHOLD
        if min(ious[-1], front_iou) < THRESHOLD:
            tqdm.write(f"{task.icon}: targets {ious[-1]:.4f}, front_iou {front_iou:.4f}", file=sys.stderr)
    agreeing = sum(iou >= THRESHOLD for iou in ious)
    print("| Bitmap | Icons | Pass fidelity | Targets agree | Share | Lowest IoU | Mean IoU | Only shifted |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    print(
        f"| {arguments.format}, {arguments.size} px | {len(ious)} | {faithful} | {agreeing} "
        f"| {agreeing / len(ious):.2%} | {min(ious):.4f} | {statistics.mean(ious):.4f} "
        f"| {shifted} |"
    )
    return int(min(agreeing, faithful) < TARGET_SHARE * len(ious))


if __name__ == "__main__":
    sys.exit(main())
