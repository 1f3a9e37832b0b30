"""The runtime's renderer for a solid that is still in the pipeline."""

from typing import Protocol

from rota.arrays import Floats32, Ints32
from rota.mesh import Mesh
from rota.silhouette import Silhouettes


class HasMesh(Protocol):
    """Not `BuiltSolid` itself, so that later stages depend on solids, not on the code that made them."""

    @property
    def vertices(self) -> Floats32: ...

    @property
    def faces(self) -> Ints32: ...


def views_of(solid: HasMesh) -> Silhouettes:
    return Silhouettes(Mesh(solid.vertices, solid.faces))
