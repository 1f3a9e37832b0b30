import numpy as np
import pytest

import rota
from rota.episode import Episode, replay


class ScriptedScores:
    """A renderer whose IoUs are given, the initial one first."""

    def __init__(self, scores):
        self._scores = iter(scores)

    def render(self, pose):
        return [None], [next(self._scores)]


def rising(count):
    return np.linspace(0.1, 0.8, count).tolist()


@pytest.mark.parametrize(
    ("scores", "reason", "rotations"),
    [
        ([0.5, 0.899, 0.9, 0.1], "success", 2),
        ([0.5] * 20, "stagnation", 12),
        ([0.5] + [0.4] * 11 + [0.51] + [0.51] * 20, "stagnation", 24),
        ([0.5] + [0.4] * 11 + [0.95], "success", 12),
        ([0.99] + [0.4] * 11 + [0.95], "success", 12),
        (rising(60), "budget", 48),
        ([*rising(48), 0.9], "success", 48),
    ],
)
def test_how_an_episode_ends(scores, reason, rotations):
    episode = replay(ScriptedScores(scores), np.eye(3), [0] * 60)
    assert (episode.end_reason, episode.rotations, episode.iou) == (reason, rotations, scores[rotations])


def test_stop_is_a_failure_and_no_rotation():
    episode = replay(ScriptedScores([0.5, 0.8]), np.eye(3), [0, rota.STOP, 0])
    assert (episode.end_reason, episode.success, episode.rotations, episode.iou) == ("stop", False, 1, 0.8)
    with pytest.raises(RuntimeError, match="has ended"):
        episode.step(0)


@pytest.mark.parametrize("action", [-1, 25])
def test_an_unknown_action_changes_nothing(action):
    episode = Episode(ScriptedScores([0.5]), np.eye(3))
    with pytest.raises(ValueError, match="0 to 24"):
        episode.step(action)
    assert episode.actions == []
