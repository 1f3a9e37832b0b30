import gymnasium as gym
import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

import rota
from rota.actions import apply_path
from rota.envs.observations import Layout, ObservationPainter

VIEWS = ("target", "shaded", "current")


def play(release, steps=6, **settings):
    """The observations and infos of a few random moves on every task."""
    env, random = gym.make("rota/Align-v0", release=release, **settings), np.random.default_rng(0)
    for task_id in release:
        yield env.reset(options={"task_id": task_id})
        for action in random.integers(24, size=steps):
            observation, *_, info = env.step(action)
            yield observation, info
            if info["end_reason"]:
                break


def share_out_of_place(small, full):
    """The share of a small shaded view whose grey is found nowhere within 2 pixels in the full view.

    Greys cannot simply be compared, because the full view blurs its edges and the small one does not.
    """
    at = np.ix_(*[((np.arange(len(small)) + 0.5) * 320 / len(small)).astype(int)] * 2)
    least, most = (
        nearby(full, 5)[at].astype(int) for nearby in (ndimage.minimum_filter, ndimage.maximum_filter)
    )
    return np.mean((small < least - 8) | (small > most + 8))


def test_the_default_is_the_benchmarks_own_pictures(release):
    for observation, info in play(release, steps=1):
        task = release[info["task_id"]]
        assert list(observation) == list(VIEWS)
        assert np.array_equal(observation["target"], task.silhouette(np.eye(3)))
        assert np.array_equal(observation["shaded"], task.shaded(info["pose"]))
        assert np.array_equal(observation["current"], task.silhouette(info["pose"]))


@pytest.mark.slow
@pytest.mark.parametrize("size", [24, 32, 64, 84, 160, 319])
def test_small_pictures_are_the_full_ones_made_small(release, size):
    shaded_errors, misplaced = [], []
    pairs = zip(play(release, 3), play(release, 3, size=size), strict=True)
    for (full, full_info), (small, info) in pairs:
        assert (info["iou"], info["end_reason"]) == (full_info["iou"], full_info["end_reason"])
        shrunk = rota.shrink(full, size)
        for name in ("target", "current"):
            assert np.array_equal(small[name], shrunk[name])
            by_pillow = np.asarray(
                Image.fromarray(full[name]).resize((size, size), Image.Resampling.BOX), int
            )
            errors = np.abs(small[name] - by_pillow)
            assert errors.max() <= 1 if size in (32, 64, 160) else errors.mean() < 4
        shaded_errors.append(np.abs(small["shaded"].astype(int) - shrunk["shaded"]))
        misplaced.append(share_out_of_place(small["shaded"], full["shaded"]))
    assert np.mean(shaded_errors) < 2.5
    assert np.mean(misplaced) < 0.005


@pytest.mark.parametrize("path", ["", "ROLL_POS", "YAW_POS:1", "YAW_POS " * 3, "PITCH_NEG " * 6])
def test_small_shaded_views_hold_at_square_poses(release, path):
    """Face on, the rays have no direction within the outline. Edge on, they run along it."""
    layout, pose = Layout(80, ["shaded"], stack=True), apply_path(rota.parse_path(path))
    painter, small = ObservationPainter(layout, 1), layout.empty(1)
    for task in release.values():
        painter.place(0, task.solid.views)
        painter.draw(np.arange(1), pose[None], task.solid.views.render(pose)[0], small)
        assert share_out_of_place(small[0, 0], task.shaded(pose)) < 0.02


@pytest.mark.parametrize("size", [48, 320])
def test_a_stack_has_the_chosen_views_in_their_order(release, size):
    views = ("current", "target")
    pairs = zip(
        play(release, 0, size=size), play(release, 0, size=size, views=views, stack=True), strict=True
    )
    for (named, _), (stacked, _) in pairs:
        assert np.array_equal(stacked, [named[name] for name in views])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"size": 321}, "from 24 to 320, not 321"),
        ({"size": 8}, "from 24 to 320"),
        ({"size": (64, 64)}, "whole number"),
        ({"size": 64, "views": []}, "one or more of target, shaded, current"),
        ({"size": 64, "views": ["depth"]}, "not .*depth"),
        ({"size": 64, "views": ["target", "target"]}, "at most once"),
    ],
)
def test_bad_options_are_named(release, settings, message):
    with pytest.raises(ValueError, match=message):
        gym.make("rota/Align-v0", release=release, **settings)
    with pytest.raises(ValueError, match=message):
        rota.shrink({}, **settings)


def test_shrinking_needs_the_full_views():
    with pytest.raises(ValueError, match="no shaded view"):
        rota.shrink({"target": np.zeros((320, 320), np.uint8)}, 64)
    with pytest.raises(ValueError, match=r"not \(64, 64\)"):
        rota.shrink(dict.fromkeys(VIEWS, np.zeros((64, 64), np.uint8)), 32)
