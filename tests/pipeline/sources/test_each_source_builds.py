"""Each kind of source, alone, through the `rota` command."""

import gzip
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from PIL import Image, ImageDraw

from rota_cli.main import main
from tests.pipeline.sources.test_files import folder, tarred, zipped
from tests.pipeline.sources.test_fonts import font

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[3]
CASES = ROOT / "tests" / "data" / "icon_cases"
BODY = '<path d="M2 2h8v11h12v9H2z"/>'
SVG = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24">{BODY}</svg>'.encode()
SHEET = f'<svg xmlns="http://www.w3.org/2000/svg"><symbol id="ell" viewBox="0 0 24 24">{BODY}</symbol></svg>'
COLLECTION = {"prefix": "acme", "width": 24, "height": 24, "icons": {"ell": {"body": BODY}}}
PACKAGE = [("package/package.json", b'{"name": "@acme/svg"}'), ("package/svg/ell.svg", SVG)]


def one_file(name, data):
    return lambda at: folder(at, [(name, data)]) / name


def bitmap(at):
    picture = Image.new("L", (96, 96), "white")
    for box in ((8, 8, 40, 88), (8, 52, 88, 88)):
        picture.paste(0, box)
    picture.save(at / "ell.webp", lossless=True)
    return at / "ell.webp"


# By the start of its row in the manual: what makes the source, and the source and icon that it must give.
SOURCES = {
    "a folder": (lambda at: folder(at / "set", [("sub/ell.svg", SVG)]), "set", "sub/ell"),
    "a `.svg`": (one_file("ell.SVGZ", gzip.compress(SVG)), "ell", "ell"),
    "an SVG sprite sheet": (one_file("sheet.svg", SHEET.encode()), "sheet", "ell"),
    "a `.ttf`": (one_file("acme.woff2", font("woff2")), "acme", "ell"),
    "a bitmap": (bitmap, "ell", "ell"),
    "a zip or tar archive": (lambda at: zipped(at / "set.zip", [("sub/ell.svg", SVG)]), "set", "sub/ell"),
    "an Iconify": (one_file("any.json", json.dumps(COLLECTION).encode()), "acme", "ell"),
    "an npm package": (lambda at: tarred(at / "svg-1.0.0.tgz", PACKAGE), "acme-svg", "svg/ell"),
}


@pytest.fixture
def build(tmp_path, tmp_path_factory, capsys):
    cache = tmp_path_factory.getbasetemp() / "cache-of-sources"

    def run(icons, *options):
        places = ["--out", str(tmp_path / "release"), "--cache", str(cache)]
        status = main(["build", "--icons", str(icons), "--workers", "1", *places, *options])
        said = "".join(capsys.readouterr())
        assert status == 0, said
        tasks, meshes = (
            pq.read_table(tmp_path / "release" / name).to_pylist() for name in ("tasks", "meshes")
        )
        solids = {mesh["solid_id"]: mesh for mesh in meshes}
        return [task | solids[task["solid_id"]] for task in tasks], " ".join(said.split())

    return run


def iou_with_truth(task, case):
    front = Image.new("1", (1200, 1200))
    for corners in np.array(task["vertices"])[task["faces"], :2] * 20 + 600:
        ImageDraw.Draw(front).polygon(corners.ravel().tolist(), 1)
    truth = Image.open(CASES / f"{case}.truth.png").convert("1", dither=Image.Dither.NONE)
    one, other = (np.asarray(mask.crop(mask.getbbox()).resize((400, 400))) for mask in (front, truth))
    return (one & other).sum() / (one | other).sum()


def test_each_row_of_the_manual_has_a_source_here():
    table = re.search(
        r"## Sources.*?\n(\|.*?)\n\n", (ROOT / "docs/guides/icons.md").read_text("utf-8"), re.DOTALL
    )
    rows = table[1].splitlines()[2:]
    assert [[start for start in SOURCES if row.startswith(f"| {start}")] for row in rows] == [
        [start] for start in SOURCES
    ]


@pytest.mark.parametrize("row", SOURCES)
def test_each_source_builds_alone(tmp_path, build, row):
    make, source, icon = SOURCES[row]
    tasks, _ = build(make(tmp_path))
    assert (source, icon) in {(task["source"], task["icon"]) for task in tasks}


@pytest.mark.parametrize("case", ["plain-font", "svg-table-font", "sbix-table-font", "letter-stubs"])
def test_a_font_of_one_icon_gives_one_task_of_its_shape(build, case):
    [task], said = build(CASES / f"{case}.ttf")
    assert task["icon"] == "icon"
    assert iou_with_truth(task, case) > 0.95
    assert ("passed over placeholder letters (k, e, y)" in said) == (case == "letter-stubs")


def test_an_icon_that_another_glyph_reuses_is_a_task_too(build):
    tasks, _ = build(CASES / "part-dropped.ttf")
    is_true = {task["icon"]: iou_with_truth(task, "part-dropped") > 0.95 for task in tasks}
    assert is_true == {"icon": True, "mirrored": False}


def test_a_ligature_names_its_glyph_and_leaves_the_id_alone(tmp_path, build):
    shutil.copy(CASES / "ligature-names.ttf", tmp_path)
    (tmp_path / "credits.csv").write_bytes("icon,authors,licenses\nlock,Иван Петров,MIT".encode("cp1251"))
    [task], said = build(tmp_path / "ligature-names.ttf")
    assert (task["task_id"], task["icon"]) == ("unie001-1cbd385fd89a-0", "uniE001")
    assert (task["other_names"], task["author"], task["license"]) == (["key", "lock"], "Иван Петров", "MIT")
    assert "was read as Windows-1251: Иван Петров." in said


def test_a_glyph_is_excluded_by_its_ligature(tmp_path, build):
    path = one_file("acme.ttf", font(ligatures={"corner": "ell"}))(tmp_path)
    tasks, _ = build(path, "--exclude", "corner")
    assert [task["icon"] for task in tasks] == ["pair"]


def test_one_icon_at_two_sizes_is_one_family(build):
    small, large = build(CASES / "two-sizes.zip")[0]
    assert small["family"] == large["family"]


def test_a_collection_of_fonts_is_refused_as_one(tmp_path, capsys):
    from fontTools.ttLib import TTCollection, TTFont

    collection = TTCollection()
    collection.fonts = [TTFont(CASES / "plain-font.ttf"), TTFont(CASES / "part-dropped.ttf")]
    collection.save(tmp_path / "both.ttc")
    assert main(["build", "--icons", "both.ttc", "--workers", "1"]) == 1
    assert "both.ttc: It is a collection of fonts" in capsys.readouterr().err
