# ruff: noqa: E501 (the tables read best with one drawing a line)
import gzip
import io
import random

import numpy as np
import pytest
from PIL import Image

from pipeline.rejection import Rejection
from pipeline.svg import front_iou, picture_png, read_outline
from tests.pipeline.svg.drawing import svg

SHAPE = '<path d="M20 20H80V80Z"/>'
PIXELS = 'width="9" height="9" href="data:image/png;base64,AAAA"'


def shape(attributes):
    return SHAPE.replace("/>", f" {attributes}/>")


def doubling(template, levels=40):
    """`template` defines n{i} from two references to n{j}."""
    return "".join(template.format(i=level + 1, j=level) for level in range(levels))


def with_entities(declarations, body):
    return f"<!DOCTYPE svg [{declarations}]>".encode() + svg(body)


def scribble(count):
    rng = random.Random(0)
    return " ".join(f"{rng.uniform(0, 100):.2f}" for _ in range(2 * count))


REFUSED = {
    "text beside a shape": (svg(SHAPE + "<text><tspan>R</tspan></text>"), "live_text", "live text"),
    "text through use": (svg(SHAPE + '<defs><text id="t">R</text></defs><use href="#t"/>'), "live_text", "live text"),
    "text in a clip": (svg('<clipPath id="c"><text>R</text></clipPath>' + shape('clip-path="url(#c)"')), "live_text", "live text"),
    "flowed text": (svg(SHAPE + "<flowRoot><flowPara>R</flowPara></flowRoot>"), "live_text", "live text"),
    "HTML text": (svg(SHAPE + '<foreignObject><p xmlns="http://www.w3.org/1999/xhtml">R</p></foreignObject>'), "live_text", "live text"),
    "bitmap": (svg(f"{SHAPE}<image {PIXELS}/>"), "bitmap", "bitmap"),
    "bitmap as a pattern": (svg(f'<defs><pattern id="p"><use href="#i"/></pattern><image id="i" {PIXELS}/></defs>' + shape('fill="url(#p)"')), "bitmap", "bitmap"),
    "linked bitmap": (svg(SHAPE + '<image xlink:href="secret.png"/>'), "external_reference", "bitmap"),
    "external use": (svg(SHAPE + '<use href="secret.svg#a"/>'), "external_reference", "use"),
    "external fill": (svg(shape('fill="url(secret.svg#a)"')), "external_reference", "fill"),
    "external clip": (svg(shape('style="clip-path:url(secret.svg#a)"')), "external_reference", "clip"),
    "external filter image": (svg('<filter id="f"><feImage href="secret.png"/></filter><g filter="url(#f)"/>' + SHAPE), "external_reference", "filter"),
    "imported sheet": (svg(f'<style>@import "secret.css";</style>{SHAPE}'), "external_reference", "style sheet"),
    "linked sheet": (b'<?xml-stylesheet href="secret.css"?>' + svg(SHAPE), "external_reference", "style sheet"),
    "external entity": (with_entities('<!ENTITY e SYSTEM "secret.xml">', SHAPE + "&e;"), "external_reference", "entity"),
    "pattern": (svg(f'<pattern id="p">{SHAPE}</pattern>' + shape('fill="url(#p)"')), "unsupported_feature", "pattern"),
    "noise": (svg('<filter id="f"><feTurbulence numOctaves="999999"/></filter>' + shape('filter="url(#f)"')), "unsupported_feature", "feTurbulence"),
    "CSS clip shape": (svg(shape('style="clip-path:circle(40%)"')), "unsupported_feature", "clip-path"),
    "CSS geometry": (svg('<circle r="5" style="r:40px"/>'), "unsupported_feature", "CSS"),
    "CSS path": (svg(shape('style="d:path(&quot;M0 0H9V9&quot;)"')), "unsupported_feature", "CSS"),
    "stretched non-scaling stroke": (svg(shape('stroke="red" transform="scale(1 .5)" vector-effect="non-scaling-stroke"')), "unsupported_feature", "non-scaling"),
    "stray letter": (svg('<path d="M0 0L9 9x0 9"/>'), "malformed_path", "character 9"),
    "missing number": (svg('<path d="M0 0L9 9 0"/>'), "malformed_path", "malformed"),
    "no first move": (svg('<path d="L9 9 0 9"/>'), "malformed_path", "malformed"),
    "NaN": (svg(shape('transform="scale(NaN)"')), "malformed_transform", "transform"),
    "huge transform": (svg(shape('transform="scale(1e8) scale(1e8) scale(1e8)"')), "huge_coordinate", "too large"),
    "mask loop": (svg(f"""<mask id="m">{shape('mask="url(#m)"')}</mask>""" + shape('mask="url(#m)"')), "reference_loop", "loop"),
    "ribbon": (svg(SHAPE, 'viewBox="0 0 100000 1"'), "bad_canvas", "canvas"),
    "web page": (b"<!DOCTYPE html><html><body>Not found", "not_svg", "HTML"),
    "other XML": (b"<vector/>", "not_svg", "not an SVG"),
    "cut gzip": (gzip.compress(svg(SHAPE))[:-12], "unreadable", "gzip"),
    "large file": (svg(SHAPE + " " * 5_000_000), "too_large", "5 MB"),
    "gzip bomb": (gzip.compress(b" " * 10**6) * 1000, "too_large", "5 MB"),
    "entity bomb": (with_entities('<!ENTITY n0 "a">' + doubling('<!ENTITY n{i} "&n{j};&n{j};">'), "&n40;"), "too_complex", "entities"),
    "one entity many times": (with_entities(f'<!ENTITY e "{"a" * 50_000}">', "&e;" * 50_000), "too_complex", "entities"),
    "deep nesting": (svg("<g>" * 5000 + SHAPE + "</g>" * 5000), "too_complex", "nesting"),
    "use bomb, hidden": (svg(SHAPE + '<defs><g id="n0"/>' + doubling('<g id="n{i}"><use href="#n{j}"/><use href="#n{j}"/></g>') + "</defs>"), "too_complex", "elements"),
    "mask bomb": (svg(doubling('<mask id="n{i}"><g mask="url(#n{j})"/><g mask="url(#n{j})"/></mask>') + shape('mask="url(#n40)"')), "too_complex", "masks"),
    "marker bomb": (svg(doubling('<marker id="n{i}"><path d="M0 0 1 1 0 1 1 0" marker-mid="url(#n{j})"/></marker>') + shape('marker-end="url(#n40)"')), "too_complex", "more than"),
    "nested layers": (svg('<g opacity=".99">' * 40 + SHAPE + "</g>" * 40), "too_complex", "inside one another"),
    "vast filter": (svg(f'<filter id="f" width="99" height="99">{"<feOffset/>" * 9}</filter>' + shape('filter="url(#f)"')), "too_complex", "filter"),
    "long sheet": (svg(f"<style>{'.a,' * 6000}.b{{fill:red}}</style>{SHAPE}"), "too_complex", "selectors"),
    "dash bomb": (svg(shape('stroke="red" stroke-dasharray="1e-6" opacity="0"') + SHAPE), "too_complex", "dashes"),
    "variable bomb": (svg(shape('style="' + doubling("--n{i}:var(--n{j},a)var(--n{j},a);") + 'fill:var(--n40)"')), "too_complex", "style value"),
    "selector bomb": (svg("<style>a" + " g" * 30 + "{fill:red}</style>" + "<g>" * 60 + SHAPE + "</g>" * 60), "too_complex", "CSS"),
    "bracket bomb": (svg(shape(f'style="fill:{"(" * 5000}"')), "too_complex", "nested"),
    "too many segments": (svg(f'<path d="M0 0{"h1v1" * 60_000}"/>'), "too_complex", "segments"),
}  # fmt: skip

# These are found only once the outlines are drawn.
REFUSED_LATE = {
    "off the canvas": (svg(shape('transform="translate(200)"')), "nothing_visible", "off the canvas"),
    "no area": (svg('<path d="M10 10L90 90"/>'), "nothing_visible", "Nothing"),
    "moved by a filter": (svg('<filter id="f"><feOffset dx="5" dy="-5"/></filter>' + shape('filter="url(#f)"')), "unsupported_feature", "filter"),
    "scribble": (svg(f'<polygon points="{scribble(3_000)}"/>'), "too_complex", "crossings"),
    "vast curves": (svg(f'<path d="M0 0{"c9e7 0 0 9e7 0 0" * 100}"/>'), "too_complex", "points"),
}  # fmt: skip


@pytest.mark.parametrize("name", REFUSED | REFUSED_LATE)
@pytest.mark.slow
def test_refused_by_name(name):
    data, reason, words = (REFUSED | REFUSED_LATE)[name]
    with pytest.raises(Rejection) as refusal:
        read_outline(data)
    assert refusal.value.reason == reason
    assert words in refusal.value.detail
    assert "secret" not in refusal.value.detail


@pytest.mark.parametrize(
    "name", ["linked bitmap", "text beside a shape", "use bomb, hidden", "dash bomb", "noise"]
)
def test_the_pictures_refuse_by_themselves(name):
    data, reason, _ = REFUSED[name]
    for draw in (lambda: front_iou(data, np.zeros((0, 2, 2))), lambda: picture_png(data, 16)):
        with pytest.raises(Rejection) as refusal:
            draw()
        assert refusal.value.reason == reason


def test_resvg_never_sees_a_link_to_a_file(tmp_path):
    """The image is hidden by a selector that resvg does not know, so resvg would load and draw it."""
    Image.new("RGB", (8, 8), "red").save(tmp_path / "red.png")
    image = f'<image width="100" height="100" href="{tmp_path / "red.png"}"/>'
    data = svg(f"<style>image:not(.shown){{display:none}}</style>{image}{SHAPE}")
    with Image.open(io.BytesIO(picture_png(data, 50))) as picture:
        assert picture.getchannel("R").getextrema() == (0, 0)
