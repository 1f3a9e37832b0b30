"""The beam search as a stage."""

from pipeline.engine.stage import stage
from pipeline.geometry.views import views_of
from pipeline.results import Found, Scramble, Solid
from rota.actions import apply_path
from rota.search.beam import beam_search


@stage()
def beam(solids: Solid, scrambles: Scramble, search_beam_width: int, search_beam_depth: int) -> Found:
    """The paper's beam search, ranked by IoU."""
    start = apply_path(scrambles.path)
    return Found(beam_search(views_of(solids), start, search_beam_width, search_beam_depth))
