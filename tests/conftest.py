import os
import random
import shutil
import signal
from pathlib import Path
from types import SimpleNamespace

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import rota
from tests.pipeline.helpers import InlineWorkers

DATA = Path(__file__).parent / "data"
EVENTS_IN_MEMORY = (
    "event_log_storage: {module: dagster._core.storage.event_log, class: InMemoryEventLogStorage}"
)

# A suite in the background ignores Ctrl-C, and so would the programs that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_ignore_collect(collection_path):
    """Helpers have no doctests, and looking for some would import the extras that they use."""
    return (collection_path.suffix == ".py" and not collection_path.name.startswith("test_")) or None


@pytest.fixture(scope="session", autouse=True)
def _quick_builds(tmp_path_factory):
    """Storing Dagster's events and starting workers are most of a small build's time.

    `stored_history` brings the first back, and a build in a process of its own has the second.
    """
    home = tmp_path_factory.mktemp("dagster")
    (home / "dagster.yaml").write_text(EVENTS_IN_MEMORY)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DAGSTER_HOME", str(home))
        patch.setattr("pipeline.config.settings.Workers", InlineWorkers)
        patch.setattr("rota_cli.tools.examine.Workers", InlineWorkers)
        patch.setattr("rota_cli.commands.build.run_aside", lambda errand: None)
        yield


def _repeatable_seeds(request):
    """`--seed random` draws the same in every run of a test. Set ROTA_TESTS_SEED for other draws."""
    draws = random.Random(request.node.nodeid + os.environ.get("ROTA_TESTS_SEED", ""))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("pipeline.release.write.seeds.secrets", SimpleNamespace(randbits=draws.getrandbits))
        yield


_seeds_of_a_module = pytest.fixture(_repeatable_seeds, scope="module", autouse=True, name="_module_seeds")
_seeds_of_a_test = pytest.fixture(_repeatable_seeds, autouse=True, name="_test_seeds")


@pytest.fixture
def stored_history(monkeypatch):
    """Builds keep their history in build/dagster, as they do by default."""
    monkeypatch.delenv("DAGSTER_HOME")


@pytest.fixture(scope="session")
def release_path():
    """The first 12 published tasks, in format 1. Never rebuild it: every later version must open it."""
    return DATA / "format1" / "release"


@pytest.fixture(scope="session")
def release(release_path):
    return rota.load(release_path)


@pytest.fixture(scope="session")
def leaky_release(release, tmp_path_factory):
    """`release` with its first train task in a test task's family, as 44 of the published tasks are."""
    folder = shutil.copytree(release.path, tmp_path_factory.mktemp("leaky") / "release")
    table = pq.read_table(path := folder / "tasks/train-00000.parquet")
    rows = sorted(table.to_pylist(), key=lambda row: row["task_id"])
    rows[0]["family"] = release[release.task_ids("test")[0]].family
    pq.write_table(pa.Table.from_pylist(rows, table.schema), path)
    return rota.load(folder)
