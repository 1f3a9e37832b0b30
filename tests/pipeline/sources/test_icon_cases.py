"""Pictures as people download them, each alone through `rota build`."""

import numpy as np
import pyarrow.parquet as pq
import pytest
from PIL import Image, ImageDraw

from rota_cli.main import main
from tests.pipeline.helpers import write_recipe
from tests.pipeline.sources.test_each_source_builds import CASES

pytestmark = pytest.mark.slow

READ = (
    "plain-png.png short-exif.png badge-colour.png badge-svg.svg white-tile.png white-tile-svg.svg "
    "two-backs.svg small-line.png shot-card.png shot-frame.png shot-sliver.png gradient-back.png "
    "sprite-repeat.zip"
)
REFUSED = {
    "checker-read.png": "painted checkerboard",
    "tight-crop.png": "cropped so tightly",
    "bare-sprite.svg": "whose stroke the web page supplies",
}


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


def build(name, folder, cache):
    # The key is too slender for the default filter.
    recipe = write_recipe(folder, "custom", {"filter": {"min_circle_fill": 0.1}})
    places = ["--out", str(folder / "release"), "--cache", str(cache), "--config", recipe]
    return main(["build", "--icons", str(CASES / name), "--workers", "1", *places])


@pytest.mark.parametrize("name", READ.split())
def test_the_task_is_the_icon(name, tmp_path, cache):
    assert build(name, tmp_path, cache) == 0
    [mesh] = pq.read_table(tmp_path / "release" / "meshes").to_pylist()
    front = Image.new("1", (1200, 1200))
    for corners in np.array(mesh["vertices"])[mesh["faces"], :2] * 20 + 600:
        ImageDraw.Draw(front).polygon(corners.ravel().tolist(), 1)
    # A badge's truth is its tile with the key cut out, and the key alone is as right.
    case = "plain-png" if name.startswith("badge") else name.partition(".")[0]
    truth = Image.open(CASES / f"{case}.truth.png").convert("1", dither=Image.Dither.NONE)
    one, other = (np.asarray(mask.crop(mask.getbbox()).resize((400, 400))) for mask in (front, truth))
    assert (one & other).sum() / (one | other).sum() > (0.85 if case == "small-line" else 0.96)


@pytest.mark.parametrize("name", REFUSED)
def test_the_refusal_names_the_cause(name, tmp_path, cache, capsys):
    assert build(name, tmp_path, cache) == 1
    said = " ".join("".join(capsys.readouterr()).split())
    assert REFUSED[name] in said
    assert "flatten" not in said
