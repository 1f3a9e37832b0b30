import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import rota


@pytest.fixture(scope="session")
def twelve(release, tmp_path_factory):
    """`release` with all its tasks in the test split, which is enough for a verdict between two entries."""
    folder = shutil.copytree(release.path, tmp_path_factory.mktemp("twelve") / "release")
    table = pq.read_table(path := folder / "tasks/train-00000.parquet")
    pq.write_table(
        pa.Table.from_pylist([row | {"split": "test"} for row in table.to_pylist()], table.schema), path
    )
    return rota.load(folder)
