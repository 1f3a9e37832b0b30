"""The stages that run once for each icon or task."""

from types import SimpleNamespace

import manifold3d

from pipeline.audit import audit_task
from pipeline.beam import beam_path
from pipeline.bfs import bfs_path
from pipeline.fidelity import check_fidelity
from pipeline.outlines import parse_icon
from pipeline.references import choose_reference, replays_to_success
from pipeline.runner import Stage
from pipeline.scrambles import make_scramble
from pipeline.shapes import measure_shape
from pipeline.shortest import search_shortest
from pipeline.solids import make_solid
from pipeline.targets import make_target

OUTLINES = Stage("outlines", parse_icon)
FILTER = Stage("filter", measure_shape)
SOLIDS = Stage("solids", make_solid)
FIDELITY = Stage("fidelity", check_fidelity)
TARGETS = Stage("targets", make_target)
SCRAMBLES = Stage("scrambles", make_scramble)
BFS = Stage("bfs", bfs_path)
BEAM = Stage("beam", beam_path)
SHORTEST = Stage("shortest", search_shortest)
REFERENCES = Stage("references", choose_reference)
REPLAYS = Stage("replays", replays_to_success)
RAYCAST = Stage("raycast", audit_task)


def compile_kernels() -> None:
    """Search a small box, so that one worker fills numba's disk cache while the others parse icons."""
    box = manifold3d.Manifold.cube((30, 20, 10), center=True).to_mesh()
    solid = SimpleNamespace(vertices=box.vert_properties[:, :3], faces=box.tri_verts)
    search_shortest(solid, (0,), known=1, max_length=1, budget=1)
