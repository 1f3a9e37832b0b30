import random

import pytest

from rota import STOP, action_index
from rota_eval.prompts import REPLY_FORMAT, format_reply
from rota_eval.replies import InvalidReply, parse_reply

MOVE = '{"cot": "why", "type": "YAW_NEG", "angle": 10}'


@pytest.mark.parametrize(
    "text",
    [
        MOVE,
        f"```json\n{MOVE}\n```",
        f"The set {{a, b}} suggests this: {MOVE} Good luck!",
        f"You asked for {REPLY_FORMAT}, so: {MOVE}",
        f"{MOVE}\nTo repeat: {MOVE}",
        f'{{"answer": {MOVE}}}',
        f'<think>{{"type": "STOP"}} would be giving up.</think>{MOVE}',
        '{"COT": "why", "Type": " yaw_neg ", "ANGLE": 10.0}',
        '{"cot": "why", "type": "Yaw_Neg", "angle": "10 degrees"}',
    ],
)
def test_a_move_is_found_in_any_wrapping(text):
    decision = parse_reply(text)
    assert (decision.action, decision.cot, decision.reply) == (action_index("YAW_NEG", 10), "why", text)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (" \n", "empty"),
        (f"<think>perhaps {MOVE} or", "empty"),
        ("YAW_NEG 10", "no complete JSON"),
        (MOVE[:-1], "no complete JSON"),
        pytest.param('{"a":' * 1100, "no complete JSON", id="deep"),
        ('{"type": "YAW_NEG"}', "missing"),
        ('{"type": "YAW_NEG", "angle": 45}', "was 45"),
        ('{"type": "YAW_NEG", "angle": -10}', "was -10"),
        ('{"type": "YAW_NEG", "angle": 10.5}', "was 10.5"),
        ('{"type": "YAW_NEG", "angle": true}', "was true"),
        ('{"type": "YAW_NEG", "angle": NaN}', "was NaN"),
        ('{"type": "YAW_NEG", "angle": [10]}', r"was \[10\]"),
        ('{"type": "YAW_NEG", "angle": "10 or 5"}', "10 or 5"),
        ('{"type": "YAW_NEG", "angle": 10, "Angle": 5}', "given twice"),
        ('{"type": "YAW", "angle": 10}', '"type" was "YAW"'),
        ('{"type": ["YAW_NEG"], "angle": 10}', '"type" was'),
        (f'{MOVE} or else {{"type": "STOP"}}', "more than one"),
    ],
)
def test_no_move_is_guessed(text, problem):
    with pytest.raises(InvalidReply, match=problem):
        parse_reply(text)


def test_stop_needs_no_angle_and_a_move_no_reasoning():
    assert parse_reply('{"type": "stop"}').action == STOP
    assert parse_reply('{"type": "PITCH_POS", "angle": 30}').cot is None


def test_every_written_reply_reads_back_even_with_a_move_in_its_reasoning():
    for action in range(STOP + 1):
        decision = parse_reply(format_reply(action, MOVE))
        assert (decision.action, decision.cot) == (action, MOVE)


def test_a_damaged_reply_is_its_move_or_invalid():
    rng, outcomes = random.Random(0), set()
    text = format_reply(action_index("ROLL_POS", 5), "a {brace}")
    for _ in range(2000):
        cut = rng.randrange(len(text))
        try:
            outcomes.add(
                parse_reply(text[:cut] + rng.choice('{}[]",:\\ \n') + text[cut + rng.randrange(3) :]).action
            )
        except InvalidReply:
            outcomes.add(None)
    assert outcomes == {None, action_index("ROLL_POS", 5)}
