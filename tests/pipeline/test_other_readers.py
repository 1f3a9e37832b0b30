import json
import os
import subprocess
import sys

import pytest

from tests.pipeline.helpers import build_release

LOAD = """
import json, sys, datasets
tasks = datasets.load_dataset(sys.argv[1])
meshes = datasets.load_dataset(sys.argv[1], "meshes")["train"]
row = tasks["train"][0]
sizes = {split: len(rows) for split, rows in tasks.items()}
images = row["target_image"].size, row["initial_image"].mode
print(json.dumps([sizes, *images, row["scramble"][0], len(meshes[0]["faces"][0])]))
"""


@pytest.mark.slow
@pytest.mark.parametrize(("limit", "sizes"), [(3, {"train": 2, "test": 1}), (1, {"train": 1})])
def test_hugging_face_datasets_opens_a_release(tmp_path, limit, sizes):
    build_release(tmp_path, limit=limit)
    offline = os.environ | {
        "HF_HOME": str(tmp_path / "hf"),
        "HF_HUB_OFFLINE": "1",
        "HF_DATASETS_OFFLINE": "1",
    }
    output = subprocess.check_output([sys.executable, "-c", LOAD, tmp_path / "release"], env=offline)
    assert json.loads(output) == [sizes, [320, 320], "L", {"action": "ROLL_NEG", "angle": 30}, 3]
