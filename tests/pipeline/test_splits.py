from collections import Counter
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
import shapely
from shapely import affinity

from pipeline.look_alikes.by_shape import group_families
from pipeline.sources import roster
from pipeline.stages.release.splits import choose_test_tasks, hamilton_quotas
from rota import RotaError
from rota.search.polar import rolled_poses, signatures
from tests.shapes import published_views, views_of_area

TEST_IDS = Path(__file__).parents[1] / "data/published/test_ids.txt"


def test_the_published_split_is_the_papers():
    lengths = {task.task_id: task.length for task in roster.read_roster().values()}
    chosen = choose_test_tasks(lengths, {name: name for name in lengths}, 100, roster.SPLIT_SEED, 4)
    assert chosen == set(TEST_IDS.read_text().split())


def test_equal_remainders_go_to_the_shorter_length():
    assert hamilton_quotas({6: 5, 4: 5, 5: 10}, 2) == {4: 1, 5: 1, 6: 0}


@pytest.mark.parametrize("seed", range(25))
def test_families_stay_whole_and_no_choice_is_closer_to_the_strata(seed):
    random = np.random.default_rng(seed)
    families = {f"{family}-{i}": str(family) for family in range(10) for i in range(random.integers(1, 5))}
    lengths = {
        name: int(random.choice([3, 4, 5, 6, 7], p=[0.08, 0.22, 0.3, 0.25, 0.15])) for name in families
    }
    size = int(random.integers(1, 9))
    quotas = hamilton_quotas(Counter(length for length in lengths.values() if length >= 4), size)

    def cost(tasks):
        counts = Counter(lengths[name] for name in tasks)
        return size - len(tasks), sum(abs(counts[length] - quota) for length, quota in quotas.items())

    choices = (
        {name for name in families if families[name] in chosen}
        for n in range(9)
        for chosen in combinations(map(str, range(10)), n)
    )
    allowed = [tasks for tasks in choices if len(tasks) <= size and all(lengths[name] >= 4 for name in tasks)]
    chosen = choose_test_tasks(lengths, families, size, str(seed), 4)
    assert chosen in allowed
    assert cost(chosen) == min(map(cost, allowed))


def test_sizes_that_cannot_be_had():
    lengths, one_family = {"a": 5, "b": 5, "c": 5, "d": 2}, dict.fromkeys("abc", "x") | {"d": "d"}
    assert choose_test_tasks(lengths, one_family, 0, "0", 4) == set()
    assert choose_test_tasks(lengths, one_family, 2, "0", 4) == set()
    with pytest.raises(RotaError, match=r"impossible: of 4 tasks, 3 have .* --test-size 3"):
        choose_test_tasks(lengths, one_family, 4, "0", 4)


def overlap(pictures, target):
    return np.bitwise_count(pictures & target).sum(axis=1) / np.bitwise_count(pictures | target).sum(axis=1)


def families_of(views, iou=0.95):
    return group_families((signatures(one.target[None]) for one in views), views.__getitem__, iou)


def test_turned_and_mirrored_copies_are_one_family():
    hook = shapely.Polygon([(0, 0), (60, 0), (60, 15), (20, 15), (20, 90), (0, 70)])
    areas = [
        hook,
        shapely.box(0, 0, 5, 4),
        affinity.rotate(hook, 37.3),
        affinity.rotate(affinity.scale(hook, -3, 3), 200),
    ]
    assert families_of([views_of_area(area) for area in areas])[0] == [0, 1, 0, 0]


def test_families_are_connected_groups_at_the_chosen_threshold():
    boxes = [views_of_area(shapely.box(0, 0, 100, height)) for height in (60, 62, 64, 66, 85)]
    assert overlap(boxes[0].target[None], boxes[3].target)[0] < 0.95
    assert families_of(boxes)[0] == [0, 0, 0, 0, 4]
    assert families_of(boxes, 0.99)[0] == [0, 1, 2, 3, 4]


@pytest.mark.slow
def test_grouping_equals_comparing_all_pairs_but_compares_few():
    tasks = list(roster.read_roster().values())
    icons = [task.icon for task in tasks[:24]] + [task.icon for task in tasks if "/dice-" in task.icon][:6]
    icons += [task.icon for task in tasks[24:] if "/card-" in task.icon][:6]
    views = [published_views(icon) for icon in icons]
    poses = rolled_poses(np.repeat([0, 1], 360), np.tile(np.arange(360) / 360, 2))
    expected = list(range(len(views)))
    for one, turned in enumerate(views):
        pictures = turned.render(poses)[0]
        for other in range(one):
            if overlap(pictures, views[other].target).max() >= 0.95:
                low, high = sorted((expected[one], expected[other]))
                expected = [low if first == high else first for first in expected]
    first_members, pairs_compared = families_of(views)
    assert first_members == expected != list(range(len(views)))
    assert pairs_compared < len(views) * (len(views) - 1) / 2 / 5


def test_the_quick_grouping_joins_only_look_alikes_and_compares_few():
    heights = np.random.default_rng(0).uniform(50, 100, 60)
    views = [views_of_area(shapely.box(0, 0, 100, height)) for height in heights]
    each = [signatures(one.target[None]) for one in views]
    whole, _ = group_families(each, views.__getitem__, 0.99)
    quick, compared = group_families(each, views.__getitem__, 0.99, is_thorough=False)
    assert all(whole[one] == whole[first] for one, first in enumerate(quick))
    assert len(set(whole)) <= len(set(quick)) < 30 and compared <= 8 * len(views)
