"""A drawing with its styles, references and transforms resolved. Points are complex numbers."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, TypeVar
from xml.etree.ElementTree import Element

import numpy as np
from numpy.typing import NDArray

from pipeline.picture.canvas import WHITE
from rota.arrays import Flags, Floats

LUMINANCE = np.array([0.2125, 0.7154, 0.0721])

Points = NDArray[np.complex128]
Indices = NDArray[np.intp]
Colour = tuple[float, float, float, float]  # red, green, blue and alpha, from 0 to 1
Size = tuple[float, float]
Box = tuple[float, float, float, float]  # x, y, width, height
_P = TypeVar("_P", complex, Points)


class Affine(NamedTuple):
    """A transform of the plane, given by where the unit vectors and the origin go. Call it on points."""

    x: complex = 1
    y: complex = 1j
    origin: complex = 0

    def __call__(self, points: _P) -> _P:
        return points.real * self.x + points.imag * self.y + self.origin

    def __matmul__(self, inner: "Affine") -> "Affine":
        linear = Affine(self.x, self.y)
        return Affine(linear(inner.x), linear(inner.y), self(inner.origin))

    @classmethod
    def onto(cls, box: Box) -> "Affine":
        """Make the transform that takes the unit square to `box`."""
        return cls(box[2], box[3] * 1j, complex(box[0], box[1]))

    @property
    def determinant(self) -> float:
        """The factor by which areas grow. It is negative if the transform mirrors."""
        return self.x.real * self.y.imag - self.x.imag * self.y.real

    def inverse(self) -> "Affine":
        """Make the transform that undoes this one."""
        x, y, scale = self.x, self.y, self.determinant
        linear = Affine(complex(y.imag, -x.imag) / scale, complex(-y.real, x.real) / scale)
        return linear._replace(origin=-linear(self.origin))


class Subpath(NamedTuple):
    """A part of a path that is drawn without lifting the pen."""

    cubics: Points  # (N, 4) control points; a line from a to b is (a, a, b, b)
    closed: bool
    corners: list[int]  # how many cubics lie before the end of each command; an arc takes several


class Paint(Protocol):
    """What a shape is filled with: one colour or a gradient."""

    def at(self, points: Points) -> Floats:
        """Give the premultiplied colours at N points: (N, 4), or (4,) if they are all the same."""

    def cuts(self, around: Points) -> list[Points]:
        """Give lines across the box of `around`, between which the paint counts as one colour."""


@dataclass(eq=False)
class Shape:
    """One painted area on the canvas: a fill, or a stroke that was turned into one."""

    contours: list[Points]  # each (N, 4), on the canvas
    even_odd: bool
    paint: Paint


class Mask(NamedTuple):
    """Content that decides how much of a group shows. A clip is a mask whose content is opaque."""

    content: "Shape | Group"
    by_luminance: bool = False


@dataclass(eq=False)
class Group:
    """Shapes and groups that are painted together, bottom first, and then faded and masked as one."""

    children: list["Shape | Group"]
    opacity: float = 1.0
    masks: list[Mask] = field(default_factory=list)


@dataclass
class Scene:
    """All that was read from one file: its drawing, and what resvg needs to draw the same."""

    drawing: Group
    size: Size  # of the canvas; the longer side is CANVAS
    root: Element
    view_box: Box | None  # what to show of a file that does not say so itself
    painted: list[Element]  # the elements that paint, bottom first
    restated: dict[Element, dict[str, str]]  # properties that resvg lacks, in terms that it has
    ignored: set[str]  # effects that `drawing` leaves out, which may or may not change the icon
    shadows: dict[Element, dict[str, str]]  # properties that take the drop shadows away
    has_costly_shadows: bool  # whether drawing them would be past the limits for filters
    has_backdrop: bool  # whether the bottom shape is the root's CSS background


def shapes_in(node: Shape | Group, with_masks: bool = False) -> Iterator[Shape]:
    """Yield the shapes under a node, bottom first. `with_masks` adds the shapes of its masks."""
    if isinstance(node, Shape):
        yield node
        return
    for child in [*node.children, *(mask.content for mask in node.masks if with_masks)]:
        yield from shapes_in(child, with_masks)


def is_white(colours: Floats) -> Flags:
    """Tell which of these premultiplied colours count as white."""
    white: Flags = colours[..., :3].min(axis=-1) >= WHITE * colours[..., 3]
    return white
