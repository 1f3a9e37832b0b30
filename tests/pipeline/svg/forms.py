# ruff: noqa: E501 (the tables read best with one drawing a line)
"""Drawings in the forms that web pages and editors write, each with the area that it shows."""

from shapely import Polygon, box

from tests.pipeline.svg.test_features import (
    FRAME,
    INNER,
    LEFT,
    LINE,
    RING,
    SQUARE,
    bars,
    gradient,
    page,
    rect,
    square,
    styled,
)

TOP = box(20, 20, 80, 50)
TRIANGLE = '<path d="M20 20H80L20 50Z"/>'
TURNED = Polygon([(80, 50), (20, 50), (80, 20)])
ABOUT_ITSELF = "transform-box:fill-box;transform-origin:center;transform:rotate(180deg)"
ALPHA = 'in="SourceAlpha" values="0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 127 0"'
TINT = '<feColorMatrix values="0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 .5 0"/>'
MOVED = '<feOffset dx="5" dy="5"/><feGaussianBlur stdDeviation="2"/>'
FIGMA = f'<feFlood flood-opacity="0" result="b"/><feColorMatrix {ALPHA} result="a"/><feMorphology in="SourceAlpha" radius="2" operator="dilate"/>{MOVED}<feComposite in2="a" operator="out"/>{TINT}<feBlend in2="b" result="e"/><feBlend in="SourceGraphic" in2="e" result="shape"/>'


def hole(colour, outer=""):
    return f'<g style="{outer}">' + square('fill="#000"') + rect(
        INNER, f'style="fill:{colour}"'
    ) + "</g>", FRAME


def no_hole(colour, outer=""):
    return hole(colour, outer)[0], SQUARE


def moved(transform, expected, body=None):
    return f'<g style="transform-origin:50px 50px;transform:{transform}">{body or rect(LEFT)}</g>', expected


def filtered(steps):
    return f'<filter id="f">{steps}</filter><path filter="url(#f)" fill-rule="evenodd" d="{RING}"/>', FRAME


# A browser draws these just as they are.
AS_WRITTEN = {
    **{colour: hole(colour) for colour in (
        "oklch(100% 0 none)", "oklab(.99 0 0)", "lab(99% 0 0 / 1)", "lch(99 1 90deg)", "OKLCH(1 0 0)", "color(srgb-linear .9 .9 .9)", "color(xyz .95 1 1.08)", "color(rec2020 1 1 1)",
        "light-dark(white, black)", "light-dark(rgb(255, 255, 255), var(--dark, #121212))", "var(--no, light-dark(rgb(255,255,255), rgb(0,0,0)))", "Canvas",
        "color-mix(in srgb, white 95%, black)", "color-mix(in oklab, 3% red, #fff)", "color-mix(in hsl longer hue, white, white)", "color-mix(in lch, light-dark(#fff, #000), color-mix(in srgb, white 99%, red))", "url(#gone) oklch(1 0 0)",
    )},
    **{colour: no_hole(colour) for colour in ("oklch(.9 0 0)", "lab(90 0 0)", "color-mix(in srgb, white 90%, black)", "color-mix(in srgb, white 20%, white 20%)", "color-mix(in srgb, white, transparent)", "light-dark(black, white)")},
    "mix with the current colour": hole("color-mix(in srgb, currentColor 98%, red)", "color:lab(100 0 0)"),
    "current colour by scheme": hole("light-dark(currentColor, red)", "color:#fff"),
    "dark scheme only": hole("light-dark(black, white)", "color-scheme:dark"),
    "either scheme": hole("light-dark(white, black)", "color-scheme:light dark"),
    "property after a nested colour": (f'<path style="fill:light-dark(rgb(0,0,0), rgb(9,9,9));fill-rule:evenodd" d="{RING}"/>', FRAME),
    "modern stops": (gradient("linear", "", (0, "oklch(1 0 0)", 1), (1, "light-dark(#fff,#000)", 1)) + square() + rect(INNER, 'fill="url(#g)"'), FRAME),
    "keywords in capitals": (f'<path fill-rule="evenOdd" d="{RING}"/>' + page('display="NONE"') + page('style="VISIBILITY:Hidden"'), FRAME),
    "cap in capitals": (f'<path {LINE} stroke-linecap="Square"/>', bars((15, 85))),
    "placeholder": ('<g stroke-width="10"><path d="M20 50H80" stroke="#000" stroke-width="undefined" opacity="null"/></g>', bars((20, 80))),
    "unknown values that nothing uses": ('<g fill="what" color="what" stroke-linecap="what" font-size="larger">' + square('fill="red"') + "</g>", SQUARE),
    **{sheet: (styled(sheet), SQUARE) for sheet in (
        "path:not(.c){fill:none}", "svg :not(rect,g){display:none}", "g>:is(.a,.z){opacity:0}", ":where(#p){fill:red} .a{fill:none}", "rect~g{display:none}", "g:has(path){display:none}", "path:nth-child(1){fill:none}", '[class^="a"]{fill:none}',
        "path,rect{fill:none} :not(path){fill:red}", "@media screen,print{.a{fill:none}}", "@media (min-width:10px){.a{fill:none}} @media (max-width:10px){rect{fill:none}}", "@supports (color:light-dark(red,red)){.a{fill:none}}",
        ".a{fill:none} @layer base{#p{fill:red}}", "@media (grid){.unused{fill:red}} .a{fill:none}", "@import url('https://fonts.invalid/css2?family=A:wght@400;700&amp;display=swap'); .a{fill:none}",
    )},
    "selector sets a transform": ("<style>rect:not(.a){transform:translate(30px,0)}</style>" + rect(LEFT), box(50, 20, 80, 80)),
    "box of a group": (f'<g style="{ABOUT_ITSELF}"><g transform="translate(9)"><g transform="translate(-9)">{TRIANGLE}</g></g>{page("""display="none" """)}</g>', TURNED),
    "boxes within boxes": (f'<g style="{ABOUT_ITSELF}"><g style="{ABOUT_ITSELF}"><g style="{ABOUT_ITSELF}">{TRIANGLE}</g></g></g>', TURNED),
    "box of a use": (f'<defs><g id="t">{TRIANGLE}</g></defs><use href="#t" style="{ABOUT_ITSELF}"/>', TURNED),
    "box of a moved use": (f'<defs><path id="t" d="M10 0H70L10 30Z"/></defs><use href="#t" x="10" y="20" style="{ABOUT_ITSELF}"/>', Polygon([(60, 10), (0, 10), (60, -20)]) & box(0, 0, 100, 100)),
    "box with strokes": ('<g style="transform-box:stroke-box;transform:scale(2)">' + rect(box(25, 25, 45, 45), 'stroke="#000" stroke-width="10"') + "</g>", SQUARE),
    "percentages of a group": (f'<g style="transform-box:fill-box;transform:translate(100%)">{rect(LEFT)}</g>', box(50, 20, 80, 80)),
    **{transform: moved(transform, expected) for transform, expected in {
        "translateZ(0)": LEFT, "rotate3d(0,0,2,90deg)": TOP, "rotateY(180deg)": box(50, 20, 80, 80), "rotateX(60deg)": box(20, 35, 50, 65), "rotate3d(1,1,0,.5turn)": TOP,
        "scale3d(1,.5,3) translate3d(30px,0,9px)": box(50, 35, 80, 65), "scaleZ(2) perspective(99px) rotateZ(90deg)": TOP, "matrix3d(0,1,0,0,-1,0,0,0,0,0,1,0,0,30,0,1)": box(20, 50, 80, 80),
    }.items()},
    "prefixed transform": (rect(LEFT, 'style="-webkit-transform:translate(30px,0)"'), box(50, 20, 80, 80)),
}  # fmt: skip

# A browser draws these once its HTML parser has read them.
IN_A_PAGE = {
    "lower-case elements": ('<clippath id="c" clippathunits="objectBoundingBox"><RECT WIDTH=".5" height="1"/></clippath>' + square('CLIP-PATH="url(#c)"'), LEFT),
    "lower-case viewport": ('<svg x="20" y="20" width="60" height="60" viewbox="0 0 1 2" preserveaspectratio="xMinYMax"><path d="M0 0H1V2H0"/></svg>', LEFT),
    "lower-case gradient": ('<lineargradient id="g"><stop stop-color="#fff"/></lineargradient>' + square() + rect(INNER, 'fill="url(#g)"'), FRAME),
    "entities": ("<title>&copy; A&nbsp;B & C &eacute;&lost;</title>" + square('aria-label="&mdash;"'), SQUARE),
}  # fmt: skip

# Here a browser shows something else than the icon that was meant.
AS_MEANT = {
    "JSX stroke": ('<path d="M20 50H80" stroke="#000" strokeWidth="10" strokeLinecap="square"/>', bars((15, 85))),
    "JSX class and link": (f'<style>.w{{fill:#fff}}</style><defs>{rect(INNER, """id="i" """)}</defs>{square()}<use xlinkHref="#i" className="w"/>', FRAME),
    "JSX clip": (f'<clipPath id="c"><path clipRule="evenodd" d="{RING}"/></clipPath>' + page('clipPath="url(#c)"'), FRAME),
    "JSX in a style": (f'<path style="fillRule:evenodd" d="{RING}"/>', FRAME),
    "both spellings": (f'<path fill-rule="evenodd" fillRule="nonzero" d="{RING}"/>', FRAME),
    "units in lower case": ('<clipPath id="c" clipPathUnits="objectboundingbox"><rect width=".5" height="1"/></clipPath>' + square('clip-path="url(#c)"'), LEFT),
    "Illustrator's entities": (f'<switch xmlns="&ns_svg;" xmlns:i="&ns_ai;"><foreignObject requiredExtensions="&ns_ai;"/><g i:extraneous="self">{square()}</g></switch>', SQUARE),
    "CSS shadows": (square('style="filter:drop-shadow(5px 5px 2px rgba(0,0,0,.5)) drop-shadow(-4px 0 oklch(0 0 0))"'), SQUARE),
    "shadow and another filter": (square('fill="red" filter="drop-shadow(5px 5px) grayscale(1)"'), SQUARE),
    "shadow of a white shape": (square('fill="#fff" filter="drop-shadow(0 0 5px)"'), SQUARE),
    "merged shadow": filtered('<feGaussianBlur in="SourceAlpha" stdDeviation="3"/><feOffset dx="5" dy="5"/><feComponentTransfer><feFuncA type="linear" slope=".5"/></feComponentTransfer><feMerge><feMergeNode/><feMergeNode in="SourceGraphic"/></feMerge>'),
    "Inkscape's shadow": filtered(f'<feFlood flood-opacity=".5"/><feComposite in2="SourceGraphic" operator="in"/>{MOVED}<feComposite in="SourceGraphic"/>'),
    "Figma's shadow": filtered(FIGMA),
    "Figma's inner and outer shadows": filtered(f'{FIGMA}<feColorMatrix {ALPHA} result="a"/>{MOVED}<feComposite in2="a" operator="arithmetic" k2="-1" k3="1"/>{TINT}<feBlend in2="shape"/>'),
    "Sketch's shadow": (f'<defs>{square("""id="s" """)}<filter id="f"><feOffset in="SourceAlpha" dx="5"/>{MOVED}{TINT}</filter></defs><use href="#s" filter="url(#f)"/><use href="#s" fill="red"/>', SQUARE),
}  # fmt: skip

# Each is refused, and the message holds the words beside it.
NOT_UNDERSTOOD = {
    square('fill="rgb(from red r g b)"'): 'fill is "rgb(from',
    square('style="fill:#fff;fill:device-cmyk(0 0 0 0)"'): "device-cmyk",
    square('fill="color()"'): "color()",
    square('fill="color-mix(in nowhere, red, red)"'): "nowhere",
    square('stroke="whte"'): 'stroke is "whte"',
    square('color="whte" fill="currentColor"'): 'color is "whte"',
    square('fill-rule="odd"'): "fill-rule",
    square('opacity="calc(1 - 1)"'): "opacity",
    square('stroke="red" stroke-width="2rem"'): "stroke-width",
    square('stroke="red" strokeWidth="{2}"'): "stroke-width",
    square('stroke="red" stroke-width="1em" font-size="larger"'): "font-size",
    square('rx="5vw"'): "rect's rx",
    square('transform="scale(.5)" transform-origin="calc(1px) 0"'): "transform-origin",
    square('style="transform:perspective(99px) rotateY(30deg)"'): "perspective",
    square('style="offset-path:path(\'M0 0H9\')"'): "offset-path",
    square('style="-webkit-mask-image:linear-gradient(red,red)"'): "mask-image",
    square('style="&st0;"'): "&st0;",
    f'<svg viewBox="0 0 50">{square()}</svg>': "viewBox",
    gradient("linear", "", (0, "whte", 1)) + square('fill="url(#g)"'): "stop-color",
    '<meshgradient id="g"/>' + square('fill="url(#g)"'): "meshgradient",
    styled("@media (grid){.a{fill:none}}"): "@media (grid)",
    styled("path:unheard-of{fill:none}"): ":unheard-of",
    filtered('<feGaussianBlur stdDeviation="4"/>')[0]: "filter",
    filtered('<feOffset in="SourceAlpha" dx="9"/><feMerge><feMergeNode in="SourceGraphic"/><feMergeNode/></feMerge><feOffset dx="5"/>')[0]: "filter",
}  # fmt: skip
