"""The runtime's renderer for a solid that is still in the pipeline."""

from pipeline.results import Surface
from rota.render.mesh import Mesh
from rota.render.silhouette import Silhouettes


def views_of(solid: Surface) -> Silhouettes:
    """Prepare a solid for drawing its silhouettes."""
    return Silhouettes(Mesh(solid.vertices, solid.faces))
