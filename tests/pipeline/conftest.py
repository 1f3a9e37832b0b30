import pytest

from tests.pipeline.helpers import build_release, files_of


@pytest.fixture(autouse=True)
def _away_from_the_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def first_24(tmp_path_factory):
    """The files of an undisturbed `--limit 24` build."""
    return files_of(build_release(tmp_path_factory.mktemp("first_24"), limit=24).settings["folder"])
