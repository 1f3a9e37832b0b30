import random
from collections import Counter
from types import SimpleNamespace

import pytest

from rota_eval.play.study.blocks import choose_practice, make_blocks


@pytest.mark.parametrize("size", [1, 7, 20, 21, 59, 100, 101, 333])
def test_blocks_share_out_every_task_and_every_length_evenly(size):
    draw = random.Random(size)
    for _ in range(20):
        lengths = {f"t{i}": round(draw.triangular(1, 11, 6)) for i in range(size)}
        tasks = [
            SimpleNamespace(task_id=t, reference_length=n, published_length=None) for t, n in lengths.items()
        ]
        blocks = make_blocks(tasks)
        assert sorted(task for block in blocks for task in block) == sorted(lengths)
        sizes = [len(block) for block in blocks]
        assert len(blocks) == -(-size // 20) and max(sizes) <= 20 and max(sizes) - min(sizes) <= 1
        histograms = [Counter(lengths[task] for task in block) for block in blocks]
        for length in set(lengths.values()):
            counts = [histogram[length] for histogram in histograms]
            assert max(counts) - min(counts) <= 1
        assert make_blocks(draw.sample(tasks, size)) == blocks


def test_practice_is_train_tasks_that_look_like_no_test_task(release):
    practice = [release[task_id] for task_id in choose_practice(release)]
    test_families = {release[task_id].family for task_id in release.task_ids("test")}
    assert len({task.family for task in practice}) == 3
    assert all(task.split == "train" and task.family not in test_families for task in practice)
