import pytest

from tests.pipeline.conftest import _away_from_the_checkout, first_24

__all__ = ["_away_from_the_checkout", "first_24"]


@pytest.fixture(autouse=True)
def _with_a_history(stored_history):
    """These tests read what Dagster has stored."""
