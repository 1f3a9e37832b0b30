from tests.pipeline.conftest import _away_from_the_checkout, first_24

__all__ = ["_away_from_the_checkout", "first_24"]
