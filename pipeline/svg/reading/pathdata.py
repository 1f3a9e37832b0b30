"""Path data to cubic curves.

svgpathtools reads the lines and curves and finds the arcs' centres. It skips what it does not
understand, forgets which subpaths are closed and fails on empty arcs, so those parts are done here.
"""

import cmath
import math
import re
from itertools import pairwise

import numpy as np

from pipeline.rejection import Rejection
from pipeline.svg import limits
from pipeline.svg.model import Affine, Subpath

NUMBER = r"[-+]?+(?:[0-9]++\.?+[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?+"
Cubic = tuple[complex, complex, complex, complex]

_GAP = r"[ \t\r\n,]*+"
_VALUE = f"({NUMBER}){_GAP}"
_ARC = re.compile(_VALUE * 3 + f"([01]){_GAP}" * 2 + _VALUE * 2)
_PAIR = re.compile(_GAP + _VALUE * 2)
_ARITIES = {"HhVv": 1, "MmLlTt": 2, "SsQq": 4, "Cc": 6}
_COMMANDS = [f"[{letters}]{_GAP}(?:(?:{NUMBER}{_GAP}){{{n}}})++" for letters, n in _ARITIES.items()]
_COMMANDS += [f"[Aa]{_GAP}(?:{_ARC.pattern.replace('([', '(?:[')})++", f"[Zz]{_GAP}"]
_GRAMMAR = re.compile(f"(?=[Mm])(?:{'|'.join(_COMMANDS)})*+")
_RUN = re.compile(r"[Zz]|[Aa][^A-DF-Za-df-z]*|[MmLlHhVvCcSsQqTt][^MmZzAa]*")
# A cubic strays from a quarter circle by 0.03% of the radius. resvg cuts arcs the same way.
_ARC_PIECE = math.radians(90.002)


def parse_path_data(text: str, budget: limits.Budget) -> list[Subpath]:
    """Read a path's `d` attribute as subpaths of cubic curves. Malformed data raises Rejection."""
    text = text.strip()
    if text in ("", "none"):
        return []
    # The regular expressions and svgpathtools would take seconds to find out the same.
    limits.SEGMENTS.check(sum(1 for _ in re.finditer(NUMBER, text)) / 7 if len(text) > 200_000 else 0)
    valid = _GRAMMAR.match(text)
    end = valid.end() if valid else 0
    if end < len(text):
        raise Rejection("malformed_path", f"The path data is malformed near character {end + 1}.")
    pen = _Pen(budget)
    for run in _RUN.findall(re.sub(r"\.(?=[eE])", "", text)):
        if run[0] in "Zz":
            pen.close()
        elif run[0] in "Aa":
            for values in _ARC.findall(run):
                pen.arc(*map(float, values), relative=run[0] == "a")
        elif run[0] in "Mm" and (pair := _PAIR.match(run, 1)):
            pen.move(complex(float(pair[1]), float(pair[2])), relative=run[0] == "m")
            if rest := run[pair.end() :]:
                pen.draw(rest if rest[0].isalpha() else ("l" if run[0] == "m" else "L") + rest)
        else:
            pen.draw(run)
    pen.lift()
    return pen.subpaths


class _Pen:
    def __init__(self, budget: limits.Budget) -> None:
        self.subpaths: list[Subpath] = []
        self._budget = budget
        self._cubics: list[Cubic] = []
        self._corners: list[int] = []
        self._start = self._at = 0j

    def move(self, to: complex, relative: bool) -> None:
        self.lift()
        self._start = self._at = _checked(self._at + to if relative else to)

    def draw(self, commands: str) -> None:
        # Imported here because it loads SciPy, which takes a second.
        from svgpathtools import parse_path

        segments = parse_path(commands, current_pos=self._at)
        self._budget.spend(limits.SEGMENTS, len(segments))
        for segment in segments:
            self._add(as_cubic(segment.bpoints()))

    def arc(self, *values: float, relative: bool) -> None:
        from svgpathtools import Arc

        rx, ry, rotation, large, sweep, x, y = values
        self._budget.spend(limits.SEGMENTS, 4)
        start, end = self._at, _checked(complex(x, y) + (self._at if relative else 0))
        radius, chord = _checked(complex(abs(rx), abs(ry))), abs(end - start)
        # Relative steps that return to the start miss it by a rounding error.
        if chord <= 1e-12 * (abs(start) + abs(radius)) + 1e-30:
            return self._add(as_cubic((start, end)))
        if min(radius.real, radius.imag) < 1e-12 * chord or (chord < 1e-5 * abs(radius) and not large):
            return self._add(as_cubic((start, end)))
        arc = Arc(start, radius, _checked(rotation).real, large, sweep, end)
        turn = cmath.rect(1, math.radians(rotation))
        ellipse = Affine(
            float(arc.radius.real) * turn, float(arc.radius.imag) * 1j * turn, complex(arc.center)
        )
        # The library's own angles come from arc cosines, which lose the sign of a nearly full turn.
        first, last = (cmath.phase(ellipse.inverse()(point)) for point in (start, end))
        span = (last - first) % math.tau if sweep else -((first - last) % math.tau)
        count = max(1, math.ceil(abs(span) / _ARC_PIECE))
        handle = 4j / 3 * math.tan(span / count / 4)
        stops = [cmath.rect(1, first + span * step / count) for step in range(count + 1)]
        ends = [start, *(ellipse(stop) for stop in stops[1:-1]), end]
        self._add(
            *(
                (p, ellipse(a * (1 + handle)), ellipse(b * (1 - handle)), q)
                for (a, b), (p, q) in zip(pairwise(stops), pairwise(ends), strict=True)
            )
        )

    def close(self) -> None:
        self._budget.spend(limits.SEGMENTS)
        if not self._cubics or abs(self._at - self._start) > 1e-9 * abs(self._start):
            self._add(as_cubic((self._at, self._start)))
        else:
            self._cubics[-1] = (*self._cubics[-1][:3], self._start)
        self.lift(closed=True)
        self._at = self._start

    def lift(self, closed: bool = False) -> None:
        if self._cubics:
            cubics = np.array(self._cubics, dtype=np.complex128)
            if not np.abs(cubics).max() <= limits.MAX_COORDINATE:
                raise limits.huge_coordinate()
            self.subpaths.append(Subpath(cubics, closed, self._corners))
        self._cubics, self._corners = [], []

    def _add(self, *cubics: Cubic) -> None:
        self._cubics += cubics
        self._corners.append(len(self._cubics))
        self._at = _checked(cubics[-1][3])


def as_cubic(points: tuple[complex, ...]) -> Cubic:
    """Turn the control points of a line, a quadratic or a cubic into those of a cubic."""
    first, last = points[0], points[-1]
    if len(points) == 2:
        return first, first, last, last
    if len(points) == 3:
        return first, (first + 2 * points[1]) / 3, (last + 2 * points[1]) / 3, last
    return first, points[1], points[2], last


def _checked(point: complex) -> complex:
    if not abs(point.real) + abs(point.imag) <= limits.MAX_COORDINATE:
        raise limits.huge_coordinate()
    return point
