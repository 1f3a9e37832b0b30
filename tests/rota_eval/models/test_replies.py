import json
import random
from pathlib import Path

import pytest

from rota import STOP, action_index
from rota.actions import format_path
from rota_eval.prompting.prompts import REPLY_FORMAT, format_reply
from rota_eval.prompting.replies import InvalidReply, parse_reply

MOVE = '{"cot": "why", "type": "YAW_NEG", "angle": 10}'
DRAFT = '{"cot": "a first idea", "type": "ROLL_POS", "angle": 30}'
FORMS = list(map(json.loads, (Path(__file__).parents[2] / "data/replies.jsonl").read_bytes().splitlines()))


def move_in(text, **options):
    try:
        return format_path([parse_reply(text, **options).action])
    except InvalidReply:
        return None


@pytest.mark.parametrize("form", FORMS, ids=lambda form: form["form"])
def test_each_known_form_is_its_move_or_invalid(form):
    assert move_in(form["reply"]) == form["move"]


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
        f"<think>{DRAFT}</think>Hm.<think>{DRAFT}</think>{MOVE}",
        f"[THINK]{DRAFT}[/THINK]{MOVE}",
        f"<seed:think>{DRAFT}</seed:think>{MOVE}",
        f"<|begin_of_thought|>{DRAFT}<|end_of_thought|><|begin_of_solution|>{MOVE}<|end_of_solution|>",
        f"<|START_THINKING|>{DRAFT}<|END_THINKING|>{MOVE}",
        f"<|channel|>analysis<|message|>{DRAFT}<|end|><|channel|>final<|message|>{MOVE}",
        f"{DRAFT[:-9]} no\n◁/think▷<|begin_of_box|>{MOVE}<|end_of_box|>",
        f"{MOVE}\n<reasoning>Not {DRAFT}</reasoning>",
        f"{MOVE}</think>",
        f"I need no <think> tag. {MOVE}",
        f"{MOVE}\n{MOVE[:-2]}",
        f"{{'seen': 1}} and {{'type': 'bird'}}. Earlier type: ROLL_POS, angle: 5. {MOVE}",
        "{'answer': {'cot': 'why', 'type': 'YAW_NEG', 'angle': 10}}",
        '{cot: "why", type: YAW_NEG, angle: 10°}',
        '{"cot": "why"\n"type": "YAW_NEG"\n"angle": 10}',
        '{ // my move\n"cot": "why", /* so */ "type": "YAW_NEG", "angle": /* fine */ 10 # not 30\n}',
        '{"cot": "why", "type": "YAW\\\\_NEG", "angle": 10}',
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
        (f"{MOVE} or else {{'type': 'STOP',}}", "more than one"),
        (f"{MOVE} or rather {DRAFT[:-2]}", "more than one"),
        (f"<think>{MOVE}</think>", "empty"),
        (f"Perhaps {MOVE}, but no.</think>I cannot tell.", "no complete JSON"),
        (f"◁think▷Perhaps {MOVE}", "empty"),
        (REPLY_FORMAT, '"type" was'),
        ("{'type': 'YAW_NEG', 'angle': 1", "no complete JSON"),
        ("{'cot': 'a {b}', 'type': 'YAW_NEG', 'angle': 1", "no complete JSON"),
        ("{'type': 'YAW_NEG',}", "missing"),
        ("{'type': 'YAW_NEG', 'angle': 10 or 5}", "10 OR 5"),
        ("{'type': 'YAW_NEG', 'angle': 30, 10}", "30, 10"),
        ("{'type': 'YAW_NEG', 'angle': 1 0}", "1 0"),
        ("{'type': 'YAW_NEG', 'angle': 10+5}", r"10\+5"),
        ("{'type': 'YAW_NEG' or 'YAW_POS', 'angle': 10}", '"type" was'),
        ("{'type': 'YAW_NEG', 'angle': 10, 'angle': 5}", "given twice"),
        ("{'type': 'YAW_NEG', 'type': 'STOP', 'angle': 5}", "given twice"),
        (f'{{"cot": "not {DRAFT}", "type": "YAW_NEG", "angle": 10}}', "given twice"),
        (format_reply(0, DRAFT)[:-40], "no complete JSON"),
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


REASONINGS = [
    "plain",
    "it's the bird's beak",
    'the "nose", "tail" and "wing" point left',
    'it is 5" wide',
    'the "nose": left',
    r"about \(10^{\circ}\), or \frac{\pi}{18}, \underline{at most}",
    "a lone { brace",
    "a lone } brace",
    "see http://example.org, #1",
    "its type: a bird, angle: 20 or so",
    "two\nlines",
    "ends in a backslash \\",
    "YAW_POS 30 was wrong, so I will not STOP",
    "鸟向左",
]
QUOTES = ['""', "''", "\u201c\u201d", "\u2018\u2019"]


def sloppy(rng, direction, angle):
    left, right = rng.choice(QUOTES)
    values = {"cot": rng.choice(REASONINGS), "type": direction.replace("_", rng.choice(["_", r"\_"]))}
    fields = [f"{left}{key}{right}: {left}{value}{right}" for key, value in values.items()]
    fields.append(f"{left}angle{right}: {angle}")
    rng.shuffle(fields)
    body = rng.choice([", ", ",\n  ", ", // so\n", ", /* so */ "]).join(fields) + rng.choice(["", ",", "\n"])
    return rng.choice(["%s", "```json\n%s\n```", "Here's my move: %s Done."]) % f"{{{body}}}"


def test_faults_in_any_mix_give_the_move_and_never_another():
    rng = random.Random(0)
    for _ in range(250):
        direction, angle = rng.choice(["YAW_NEG", "PITCH_POS"]), rng.choice([30, 10, 5, 1])
        text, expected = sloppy(rng, direction, angle), f"{direction}:{angle}"
        assert move_in(text) == expected, text
        assert move_in(f"{sloppy(rng, 'ROLL_POS', 30)}</think>{text}") == expected, text
        assert move_in(text[: rng.randrange(len(text))]) in (expected, None), text
        assert move_in(both := f"{text}\n{sloppy(rng, 'ROLL_POS', 30)}") is None, both
        assert move_in(sloppy(rng, direction, 15)) is None


def test_repair_keeps_the_reasoning_and_a_quoted_mark_is_no_thinking():
    assert parse_reply(MOVE.replace("why", 'the "nose" is left')).cot == 'the "nose" is left'
    assert parse_reply(MOVE.replace("why", r"\(10^\circ\)")).cot == r"\(10^\circ\)"
    assert parse_reply(MOVE.replace("why", "no </think> here")).cot == "no </think> here"


@pytest.mark.parametrize(
    ("text", "is_an_answer"),
    [
        (f"{MOVE} That is because the", True),
        (f"My move:\n```json\n{MOVE}\n```\nThat is because the", True),
        (f"Hm.</think>I play {MOVE} because the", True),
        (f"It leans.\nSo I play {MOVE}", True),
        (f"Perhaps {MOVE}, but then the", False),
        (f"It leans.\nI could write:\n{MOVE}\nBut wait, the", False),
    ],
)
def test_a_draft_in_a_cut_off_reply_is_not_played(text, is_an_answer):
    assert move_in(text, cut_off=True) == ("YAW_NEG:10" if is_an_answer else None)
