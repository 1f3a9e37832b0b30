"""The drawing of charts, for any page: as files for a paper, and as markup for a wide or a narrow screen."""

import io
import re
import textwrap
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import matplotlib
import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure

FORMATS = {"pdf": {"CreationDate": None}, "svg": {"Date": None}, "png": {}}

INK, QUIET, LINE = "#1c2330", "#5a6473", "#dde1e7"
# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#e69f00", "#cc79a7", "#56b4e9", "#777777")
BLUE, RED, GREEN, ORANGE, PINK, SKY, GREY = COLOURS

# On a page these colours follow its scheme, light or dark.
_PAGE_COLOURS = {INK: "var(--ink)", QUIET: "var(--quiet)", LINE: "var(--line)"}
_STYLE: Any = {
    "font.size": 8.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.xmargin": 0.03,
    "legend.frameon": False,
    "pdf.fonttype": 42,
    "svg.hashsalt": "rota",
    "text.parse_math": False,  # a name with dollar signs stays text
    **dict.fromkeys(("text.color", "axes.edgecolor", "axes.labelcolor", "xtick.color", "ytick.color"), INK),
}


@dataclass(frozen=True)
class Canvas:
    """Starts figures that are as wide as a paper's text or, if `narrow`, as a phone's screen."""

    narrow: bool = False

    def plot(self, series: int = 0) -> tuple[Figure, Axes]:
        """Start a figure with a grid, and room for a legend of this many series."""
        figure, axes = self._start(2.4 + 0.18 * series if self.narrow else 3 + 0.1 * series)
        axes.grid(color=LINE, linewidth=0.6)
        axes.set_axisbelow(True)
        return figure, axes

    def rows(self, labels: Sequence[str]) -> tuple[Figure, Axes]:
        """Start a figure with a named row at each of y = 0, 1, 2 and so on, from the top."""
        if not self.narrow:
            figure, axes = self._start(0.9 + 0.36 * len(labels))
            wrapped = [label if "\n" in label else textwrap.fill(short(label, 70), 40) for label in labels]
            axes.set_yticks(range(len(labels)), wrapped)
            axes.set_ylim(len(labels) - 0.5, -0.5)
            return figure, axes
        # Beside the rows, names would leave no room, so each stands above its row.
        lines = max(label.count("\n") + 1 for label in labels)
        figure, axes = self._start(1.1 + (0.3 + 0.2 * lines) * len(labels))
        for row, label in enumerate(labels):
            text = "\n".join(short(line, 38) for line in label.split("\n"))
            above = row - self.row_height / 2 - 0.04
            axes.text(0.01, above, text, va="bottom", transform=axes.get_yaxis_transform(), in_layout=False)
        axes.set(yticks=[], ylim=(len(labels) - 0.7, -0.75))
        axes.spines["left"].set_visible(False)
        return figure, axes

    @property
    def row_height(self) -> float:
        """How much of its unit of height a row may fill."""
        return 0.4 if self.narrow else 0.7

    def stacked(
        self,
        bars: Sequence[tuple[str, Sequence[Any]]],
        names: Sequence[str],
        colours: Sequence[str],
        unit: str,
    ) -> Figure | None:
        """Draw a bar for each label that has any amount, scaled to 100. Return None if none has."""
        bars = [(label, amounts) for label, amounts in bars if any(amounts)]
        if not bars:
            return None
        figure, axes = self.rows([label for label, _ in bars])
        amounts = np.array([amounts for _, amounts in bars], np.float64)
        shares = 100 * amounts / amounts.sum(axis=1, keepdims=True)
        for share, end, name, colour in zip(shares.T, shares.cumsum(axis=1).T, names, colours, strict=True):
            drawn = axes.barh(range(len(bars)), share, self.row_height, end - share, color=colour, label=name)
            is_dark = np.dot(matplotlib.colors.to_rgb(colour), (0.3, 0.59, 0.11)) < 0.5
            numbers = [f"{value:.0f}" if value >= (8 if self.narrow else 5) else "" for value in share]
            axes.bar_label(drawn, numbers, label_type="center", color="white" if is_dark else "black")
        axes.set(xlim=(0, 100), xlabel=unit)
        figure.legend(loc="outside upper right", ncols=2 if self.narrow else len(names), columnspacing=1)
        return figure

    def name_lines(self, figure: Figure, handles: list[Any], labels: list[str]) -> None:
        """Put a legend under the figure. The labels may be any text of a user's."""
        columns = 1 if self.narrow else 2 if max(map(len, labels)) > 20 else 4
        legend = figure.legend(handles, ["x"] * len(handles), loc="outside lower center", ncols=columns)
        # Set afterwards, because a legend drops a label that starts with an underscore.
        for text, label in zip(legend.get_texts(), labels, strict=True):
            text.set_text(short(label, 34 if self.narrow else 44))

    def _start(self, height: float) -> tuple[Figure, Axes]:
        figure = Figure((3.1 if self.narrow else 6.5, height), layout="constrained")
        return figure, figure.add_subplot()


def render_chart(draw: Callable[[Canvas], Figure | None], path: Path | None = None) -> Markup | None:
    """Draw a chart for both widths of screen, and return it as markup. Return None if `draw` does.

    With a `path`, which has no suffix, the wide chart is also saved there as PDF, SVG and PNG.
    """
    with _our_style():
        if (wide := draw(Canvas())) is None or (narrow := draw(Canvas(narrow=True))) is None:
            return None
        markup = _inline(wide, "wide") + _inline(narrow, "narrow")
        wide.set_layout_engine("none")  # laid out once, for all formats
        for suffix, metadata in FORMATS.items() if path else ():
            wide.savefig(f"{path}.{suffix}", dpi=300, metadata=metadata)
    return markup


def short(label: str, width: int = 44) -> str:
    """Cut a long label in the middle, because names that are alike differ at their ends."""
    return label if len(label) <= width else f"{label[: width // 3]}…{label[width // 3 + 1 - width :]}"


@contextmanager
def _our_style() -> Iterator[None]:
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE)
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def _inline(figure: Figure, kind: str) -> Markup:
    """The figure as an <svg> element whose text is text, and whose colours the page's style sheet sets."""
    buffer = io.BytesIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(buffer, format="svg", transparent=True)
    root = ElementTree.fromstring(buffer.getvalue())
    for parent in root.iter():
        parent[:] = [child for child in parent if not child.tag.endswith(("}metadata", "}style"))]
        # HTML knows no namespaces. Groups are numbered alike in every chart, and nothing refers to them.
        parent.tag = parent.tag.rpartition("}")[2]
        parent.attrib = {name.rpartition("}")[2]: value for name, value in parent.attrib.items()}
        if parent.tag == "g":
            parent.attrib.pop("id", None)
        if style := parent.get("style"):
            parent.set("style", re.sub("#[0-9a-f]{6}", lambda hit: _PAGE_COLOURS.get(hit[0], hit[0]), style))
        # A hidden chart cannot lend its markers and clip paths, so each width names its own.
        for name in parent.attrib.keys() & {"id", "href", "clip-path"}:
            parent.set(name, re.sub(r"\w+(?=\)?$)", rf"{kind}-\g<0>", parent.attrib[name]))
    root.attrib = {"class": kind, "viewBox": root.attrib["viewBox"]}
    return Markup(ElementTree.tostring(root, "unicode"))
