import csv
import gzip
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from pipeline.rejection import Rejection
from pipeline.svg import read_outline
from tests.pipeline.svg.drawing import mask_iou, picture_iou, svg

pytestmark = pytest.mark.slow

CASES = Path(__file__).parents[2] / "data" / "svg_cases"
GOOD = sorted(path for path in (CASES / "ok").iterdir() if path.suffix != ".png")
MORE = sorted(path.with_suffix(".svg") for path in (CASES / "more").glob("*.png"))
CAUSES = dict(csv.reader((CASES / "refuse" / "CAUSES.tsv").read_text().splitlines()[1:], delimiter="\t"))
PLAIN = svg('<title>é 图</title><path id="é" d="M10 10H80L20 90Z"/>').decode()


def test_no_case_is_missing():
    assert (len(GOOD), len(MORE), len(CAUSES)) == (44, 13, 8)


@pytest.mark.parametrize("path", GOOD + MORE, ids=lambda path: path.stem)
def test_agrees_with_its_picture(path):
    outline = read_outline(path.read_bytes())
    with Image.open(path.with_suffix(".png")) as image:
        expected = np.asarray(image.convert("L")) > 127
    assert outline.geom_type == "MultiPolygon" and outline.is_valid
    assert mask_iou(expected, outline) >= 0.98
    assert picture_iou(path.read_bytes(), outline) >= 0.99


@pytest.mark.parametrize("name", CAUSES)
def test_refused_with_its_cause(name):
    with pytest.raises(Rejection) as refusal:
        read_outline((CASES / "refuse" / name).read_bytes())
    assert refusal.value.detail.startswith(CAUSES[name].rstrip("."))


def declared(encoding):
    return f'<?xml version="1.0" encoding="{encoding}"?>{PLAIN}'


@pytest.mark.parametrize(
    "data",
    [
        *(PLAIN.encode(name) for name in ("utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-8-sig")),
        declared("Shift_JIS").encode("shift_jis", "replace"),
        declared("GB18030").encode("gb18030"),
        declared("UTF-8").encode("cp1252", "replace"),
        declared("UTF-16").encode(),
        declared("no-such-encoding").encode(),
        declared("base64").encode(),
        b"\n\n  " + declared("UTF-8").encode() + b"\0\0",
        b"<!-- a licence -->\n" + declared("UTF-8").encode(),
        gzip.compress(declared("UTF-16").encode("utf-16"), mtime=0),
        b'<s:svg xmlns:s="http://www.w3.org/2000/svg" viewBox="0,0,100,100">'
        b'<s:path d="M10 10H80L20 90Z"/></s:svg>',
        b'<svg viewBox="0 0 100 100"><defs><path id="a" d="M10 10H80L20 90Z"/></defs>'
        b'<use xlink:href="#a"/></svg>',
    ],
    ids=lambda data: str(len(data)),
)
def test_encoding_and_namespaces_change_nothing(data):
    outline = read_outline(data)
    assert outline == read_outline(PLAIN.encode())
    assert picture_iou(data, outline) > 0.99
