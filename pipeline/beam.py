"""The beam search as a stage."""

from pipeline.views import HasMesh, views_of
from rota.actions import apply_path
from rota.search.beam import beam_search


def beam_path(solid: HasMesh, scramble: tuple[int, ...], width: int, depth: int) -> tuple[int, ...] | None:
    return beam_search(views_of(solid), apply_path(scramble), width, depth)
