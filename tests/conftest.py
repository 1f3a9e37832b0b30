from pathlib import Path

import pytest

import rota

DATA = Path(__file__).parent / "data"


@pytest.fixture(scope="session")
def release_path():
    """The first 12 published tasks, in format 1. Never rebuild it: every later version must open it."""
    return DATA / "format1" / "release"


@pytest.fixture(scope="session")
def release(release_path):
    return rota.load(release_path)
