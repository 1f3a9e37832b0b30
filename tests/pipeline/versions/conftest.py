import shutil

import pytest

from tests.pipeline.versions.building import build, stars


@pytest.fixture(scope="session")
def _first_version(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first_version")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        build("v1", stars("icons", range(8)), test_size=3, author="Ada", license="MIT")
    return folder


@pytest.fixture
def v1(_first_version, tmp_path):
    """A release of eight stars, three of them in the test split, beside its icons and cache."""
    shutil.copytree(_first_version, tmp_path, dirs_exist_ok=True)
    return "v1"
