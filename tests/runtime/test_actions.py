import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import rota
from rota.actions import ROTATIONS, action_parts, apply_path, inverse_path


@pytest.mark.parametrize("action", range(24))
def test_each_matrix_is_the_named_turn(action):
    direction, angle = action_parts(action)
    axis = {"PITCH": "x", "YAW": "y", "ROLL": "z"}[direction[:-4]]
    expected = Rotation.from_euler(axis, angle if direction.endswith("POS") else -angle, degrees=True)
    assert np.allclose(ROTATIONS[action], expected.as_matrix(), rtol=0, atol=1e-15)
    assert rota.action_index(direction, angle) == action


def test_directions_look_as_the_protocol_says():
    near, top = np.array([0, 0, 1]), np.array([0, -1, 0])
    assert (apply_path(rota.parse_path("PITCH_POS")) @ near)[1] < 0
    assert (apply_path(rota.parse_path("YAW_POS")) @ near)[0] > 0
    assert (apply_path(rota.parse_path("ROLL_POS")) @ top)[0] > 0


def test_paths_survive_text_and_are_undone_by_their_inverse():
    for path in np.random.default_rng(0).integers(24, size=(50, 20)).tolist():
        assert rota.parse_path(rota.format_path([*path, rota.STOP])) == [*path, rota.STOP]
        assert np.allclose(apply_path(inverse_path(path), apply_path(path)), np.eye(3))


@pytest.mark.parametrize(
    "text",
    [
        "YAW_POS:30, ROLL_NEG:5",
        "YAW_POS:30,ROLL_NEG:5,",
        "yaw_pos; Roll_Neg : 5",
        " YAW_POS:30\r\nROLL_NEG:5\n",
    ],
)
def test_paths_are_read_as_people_write_them(text):
    assert rota.parse_path(text) == [8, 22]


@pytest.mark.parametrize("word", ["YAW_POS:15", "SPIN:30", "YAW_POS:x", "YAW_POS:-30", "YAW_POS:5.5", "10"])
def test_an_illegal_move_is_quoted(word):
    with pytest.raises(ValueError, match=f"'{word}' is not a move"):
        rota.parse_path(f"ROLL_POS:1, {word}, ROLL_POS:1")
