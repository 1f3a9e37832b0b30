"""SVG's own names for elements and attributes that a web page, JSX or a template spelt in another way.

HTML ignores letter case (`viewbox`), and JSX joins words (`fillRule`). Both mean one thing only.
"""

from functools import lru_cache

INHERITED = frozenset(
    """clip-rule color color-scheme fill fill-opacity fill-rule font-size marker-end marker-mid marker-start
    paint-order stroke stroke-dasharray stroke-dashoffset stroke-linecap stroke-linejoin stroke-miterlimit
    stroke-opacity stroke-width visibility""".split()  # noqa: SIM905
)
# The properties that can also be written as attributes.
PRESENTATION = (INHERITED - {"color-scheme"}).union(
    """clip clip-path display filter flood-color flood-opacity mask mask-type opacity overflow stop-color
    stop-opacity transform transform-origin vector-effect""".split()  # noqa: SIM905
)
ANIMATIONS = frozenset(("animate", "animateMotion", "animateTransform", "discard", "set"))
_CSS_ANIMATION = [
    f"animation{part}"
    for part in (
        "",
        "-name",
        "-duration",
        "-delay",
        "-timing-function",
        "-iteration-count",
        "-direction",
        "-fill-mode",
        "-play-state",
    )
]
_STYLE_ONLY = ("background-color", "color-scheme", "mix-blend-mode", "transform-box", *_CSS_ANIMATION)
_ATTRIBUTES = """class clipPathUnits cx cy d dx dy filterUnits fr fx fy gradientTransform gradientUnits height
    href id in in2 markerHeight markerUnits markerWidth maskContentUnits maskUnits mode offset operator orient
    pathLength points preserveAspectRatio primitiveUnits r refX refY requiredExtensions result rx ry
    spreadMethod stdDeviation style systemLanguage tableValues type values viewBox width x x1 x2 y y1 y2
    attributeName calcMode keyPoints keySplines keyTimes repeatCount repeatDur"""
_TAGS = """a circle clipPath defs desc ellipse feBlend feColorMatrix feComponentTransfer feComposite
    feConvolveMatrix feDiffuseLighting feDisplacementMap feDropShadow feFlood feFuncA feFuncB feFuncG feFuncR
    feGaussianBlur feImage feMerge feMergeNode feMorphology feOffset feSpecularLighting feTile feTurbulence
    filter flowDiv flowPara flowRoot flowSpan foreignObject g image line linearGradient marker mask metadata
    path pattern polygon polyline radialGradient rect script stop style svg switch symbol text textPath title
    tref tspan use mpath"""


def squashed(name: str) -> str:
    """What all spellings of a name have in common: `fill-rule` and `fillRule` both give `fillrule`."""
    return name.lower().replace("-", "").replace("_", "")


_TAG_NAMES = {squashed(name): name for name in (*_TAGS.split(), *ANIMATIONS)}
_PROPERTY_NAMES = {squashed(name): name for name in (*PRESENTATION, *_STYLE_ONLY)}
# Browsers still honour these with their old prefix.
_PROPERTY_NAMES |= {
    f"webkit{squashed(name)}": name
    for name in ("clip-path", "filter", "mask", "mask-image", "opacity", "transform", "transform-origin")
}
_PROPERTY_NAMES |= {f"webkit{squashed(name)}": name for name in _CSS_ANIMATION}
_ATTRIBUTE_NAMES = {squashed(name): name for name in (*PRESENTATION, *_ATTRIBUTES.split())}
_ATTRIBUTE_NAMES |= {"classname": "class", "xlinkhref": "href"}


@lru_cache(maxsize=1024)
def tag_name(name: str) -> str:
    """The element that `name` means, or `name` itself if it is none of SVG's."""
    return _TAG_NAMES.get(squashed(name), name)


@lru_cache(maxsize=1024)
def property_name(name: str) -> str:
    """The CSS property that `name` means. Variables keep their spelling."""
    return name if name.startswith("--") else _PROPERTY_NAMES.get(squashed(name), name.lower())


@lru_cache(maxsize=1024)
def _attribute_name(name: str) -> str:
    return _ATTRIBUTE_NAMES.get(squashed(name), name)


def respelt(attributes: dict[str, str]) -> dict[str, str]:
    """Attributes under SVG's names. Where one is given twice, the right spelling wins."""
    return {
        right: value
        for name, value in attributes.items()
        if (right := _attribute_name(name)) == name or right not in attributes
    }
