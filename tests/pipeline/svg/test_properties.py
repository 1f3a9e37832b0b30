"""Seeded random files. The picture here comes from another build of resvg, given the untouched file."""

import io
import random
import re

import numpy as np
import pytest
import resvg_py
from PIL import Image

from pipeline.rejection import Rejection
from pipeline.svg import read_outline
from tests.pipeline.svg.drawing import mask_iou, picture_iou, svg
from tests.pipeline.svg.test_features import CASES

pytestmark = pytest.mark.slow

ARGUMENTS = {"L": 2, "H": 1, "V": 1, "C": 6, "S": 4, "Q": 4, "T": 2, "M": 2}


def numbers(rng, count, low=10, high=90):
    forms = ("{:.0f}", "{:.2f}", "{:.2e}", "{:+.1f}")
    return rng.choice([" ", ",", " , ", "\n"]).join(
        rng.choice(forms).format(rng.uniform(low, high)) for _ in range(count)
    )


def path_data(rng):
    data = "M" + numbers(rng, 2)
    for _ in range(rng.randint(2, 6)):
        letter = rng.choice("LHVCSQTMAAZ")
        span = (10, 90) if rng.random() < 0.5 else (-25, 25)
        data += letter if span[0] > 0 else letter.lower()
        if letter == "A":
            flags = f"{rng.randint(0, 1)}{rng.choice(['', ' '])}{rng.randint(0, 1)}{rng.choice(['', ' '])}"
            data += f"{numbers(rng, 2, 15, 40)} {numbers(rng, 1, -180, 180)} {flags}{numbers(rng, 2, *span)}"
        elif letter != "Z":
            data += numbers(rng, ARGUMENTS[letter] * rng.randint(1, 2), *span)
    return data


def attributes(rng, colours):
    choices = {
        "fill": ["none", *colours],
        "stroke": ["none", *colours],
        "fill-rule": ["evenodd", "nonzero"],
        "stroke-width": ["3", "6px", "7pt"],
        "stroke-linecap": ["butt", "round", "square"],
        "stroke-linejoin": ["miter", "round", "bevel"],
        "stroke-dasharray": ["none", "none", "17 9", "23,7,11"],
    }
    chosen = {name: rng.choice(values) for name, values in choices.items() if rng.random() < 0.4}
    if rng.random() < 0.5:
        return 'style="' + ";".join(f"{name}:{value}" for name, value in chosen.items()) + '"'
    return " ".join(f'{name}="{value}"' for name, value in chosen.items())


def element(rng, colours, depth=0):
    common = attributes(rng, colours)
    if rng.random() < 0.4:
        turn, skew = f"rotate({rng.randint(-180, 180)} 50 50)", f"skewX({rng.randint(-20, 20)})"
        common += f' transform="{rng.choice([turn, skew, "matrix(-1 0 0 .7 100 9)"])}"'
    kind = rng.choice(["path", "path", "rect", "ellipse", "polygon"] + ["g", "use"] * (depth < 2))
    # Against the specification, resvg does not move a symbol's clip or mask by the x and y of its use.
    if kind != "use" and rng.random() < 0.2:
        common += rng.choice([' clip-path="url(#c)"', ' mask="url(#m)"'])
    x, y, a, b = (rng.randint(20, 60) for _ in range(4))
    if kind == "g":
        return f"<g {common}>{element(rng, colours, depth + 1)}{element(rng, colours, depth + 1)}</g>"
    geometry = {
        "path": f'd="{path_data(rng)}"',
        "rect": f'x="{x}" y="{y}" width="{a}" height="{b}" rx="{rng.choice([0, 7, 40])}"',
        "ellipse": f'cx="{x}" cy="{y}" rx="{a / 2}" ry="{b / 2}"',
        "polygon": f'points="{numbers(rng, 10)}"',
        "use": f'href="#s" x="{x}" y="{y}" width="{a}" height="{b}"',
    }
    return f"<{kind} {geometry[kind]} {common}/>"


def drawing(seed, colours):
    rng = random.Random(seed)
    return svg(
        f'<clipPath id="c"><circle cx="50" cy="50" r="30"/><path d="{path_data(rng)}"/></clipPath>'
        f'<mask id="m"><path d="M0 0H99V99H0" fill="#fff"/><path d="{path_data(rng)}"/></mask>'
        f'<symbol id="s" viewBox="0 0 100 100">{element(rng, colours, 3)}</symbol>'
        f'<path d="M5 5H30V25H5Z"/>{"".join(element(rng, colours) for _ in range(3))}'
    )


@pytest.mark.parametrize("seed", range(40))
def test_painted_area_is_resvgs(seed):
    data = drawing(seed, ["#000", "teal"])
    png = resvg_py.svg_to_bytes(data.decode(), width=400, dpi=96, skip_system_fonts=True)
    with Image.open(io.BytesIO(png)) as picture:
        assert mask_iou(np.asarray(picture)[..., 3] > 127, read_outline(data)) >= 0.98


@pytest.mark.parametrize("seed", range(12))
def test_the_icon_rule_is_the_same_on_areas_and_pixels(seed):
    data = drawing(seed, ["#000", "#fff", "#fff", "#f008"])
    assert picture_iou(data, read_outline(data)) >= 0.98


def damaged(seed):
    rng = random.Random(seed)
    tokens = re.findall(r"[\d.]+|\w+|.", svg(rng.choice(list(CASES.values()))[0]).decode())
    # Mostly numbers, since a word where a number belongs is refused before any geometry is made.
    words = ["0", "-1", "1e-300", "1e8", "1e-7"] * 8
    words += ["1e39", "", "none", "inherit", "%", "nan", "é", "(", "auto"]
    values = [index for index, token in enumerate(tokens) if index > 45 and token[0].isdigit()]
    for _ in range(rng.randint(1, 4)):
        index = rng.choice(values) if values and rng.random() < 0.8 else rng.randrange(len(tokens))
        tokens[index] = rng.choice(words)
    return "".join(tokens).encode()


def test_damaged_files_are_read_or_refused():
    read = 0
    for seed in range(400):
        try:
            outline = read_outline(damaged(seed))
        except Rejection:
            continue
        assert outline.is_valid and outline.area > 0
        assert min(outline.bounds) >= 0 and max(outline.bounds) <= 1024
        read += 1
    assert 100 < read < 400
