"""CSS transforms in three dimensions. Without perspective, browsers simply drop the depth."""

import numpy as np

from pipeline.svg.model import Affine, Size
from pipeline.svg.reading import values
from rota.arrays import Floats

_AXES = {"rotatex": (1.0, 0.0, 0.0), "rotatey": (0.0, 1.0, 0.0)}


def flattened(text: str, size: Size) -> Affine | None:
    """What a transform list does to the plane. None if it is invalid or shows the plane in perspective."""
    if (functions := values.transform_functions(text)) is None:
        return None
    matrix = np.eye(4)
    for name, arguments in functions:
        if (step := _step(name, arguments, size)) is None or not np.isfinite(step).all():
            return None
        matrix = matrix @ step
    # Rounding makes a quarter turn about x or y leave exactly no area.
    plane = matrix[:, [0, 1, 3]].round(12)
    if plane[3].tolist() != [0, 0, 1]:
        return None
    return values.checked(Affine(*(complex(x, y) for x, y in plane[:2].T)))


def _step(name: str, arguments: list[str], size: Size) -> Floats | None:
    matrix = np.eye(4)
    plain = np.array([values.length(argument, 1) for argument in arguments], dtype=np.float64)
    match name, len(arguments):
        case "matrix3d", 16:
            return plain.reshape(4, 4).T
        case "translatez", 1:
            matrix[2, 3] = plain[0]
        case "scalez", 1:
            matrix[2, 2] = plain[0]
        case "scale3d", 3:
            return np.diag([*plain, 1])
        case "perspective", 1:
            matrix[3, 2] = -1 / max(plain[0], 1)
        case ("rotatex" | "rotatey", 1) | ("rotate3d", 4):
            axis, turn = np.array(_AXES.get(name, plain[:3])), values.angle(arguments[-1])
            if turn is None:
                return None
            if axis.any():
                cross = np.cross(np.eye(3), axis / np.linalg.norm(axis))
                matrix[:3, :3] += np.sin(turn) * cross + (1 - np.cos(turn)) * cross @ cross
        case _:
            if (flat := values.transform_step(name, arguments, size)) is None:
                return None
            matrix[:2, [0, 1, 3]] = [[part.real for part in flat], [part.imag for part in flat]]
            matrix[2, 3] = plain[2] if name == "translate3d" else 0
    return matrix
