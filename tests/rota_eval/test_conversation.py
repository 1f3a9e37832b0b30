import gymnasium as gym
import numpy as np
import pytest

import rota
from rota.actions import action_parts, apply_path
from rota_eval import Conversation, Tools, read_run
from rota_eval.prompting.prompts import format_reply
from tests.rota_eval.scripted import move
from tests.rota_eval.support import images_of, reference_replies


def layout(messages):
    """Each message's role and parts, with None for a picture, in OpenAI's form or Hugging Face's."""
    return [
        (
            m["role"],
            [m["content"]] if isinstance(m["content"], str) else [p.get("text") for p in m["content"]],
        )
        for m in messages
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("ending", "switches", "options"),
    [
        ("success", [], {}),
        ("invalid_reply", ["--no-shaded", "--feedback", "iou"], {"shaded": False, "feedback": "iou"}),
        ("stop", ["--history", 1], {"history": 1}),
        ("stagnation", ["--history", "none"], {"history": 0}),
    ],
)
def test_it_asks_what_rota_eval_asks_and_ends_as_it_does(
    run_model, server, out, first_task, ending, switches, options
):
    first, second, *rest = reference_replies(first_task)
    replies = ["", move("YAW_POS", 45), f"Sure!\n```json\n{first}\n```", " no idea \n", second]
    replies += {
        "success": rest,
        "invalid_reply": ["<think>hm</think> one", "<think>hm</think>", "three"],
        "stop": [move("STOP")],
        "stagnation": [move("ROLL_POS", 1), move("ROLL_NEG", 1)] * 12,
    }[ending]
    server.play(*replies)
    run_model(*switches)
    conversation, rewards = Conversation(first_task, **options), []
    for request, reply in zip(server.requests, replies, strict=False):
        assert layout(conversation.messages) == layout(request["messages"])
        assert np.array_equal(conversation.images, images_of(request))
        rewards.append(conversation.step(reply))
    (episode,) = read_run(out).episodes
    assert conversation.done and conversation.end_reason == episode.end_reason == ending
    assert (conversation.actions, conversation.iou) == (episode.actions, episode.final_iou)
    assert rewards == [0] * (episode.requests - 1) + [ending == "success"]


@pytest.mark.parametrize(("reply", "ending"), [('{"cot": "It leans', "error"), (move("STOP"), "stop")])
def test_a_reply_that_is_cut_off_counts_only_if_its_move_is_whole(first_task, reply, ending):
    conversation = Conversation(first_task)
    assert conversation.step(reply, cut_off=True) == 0 and conversation.end_reason == ending


def test_a_start_and_a_system_message_of_ones_own(first_task):
    conversation = Conversation(
        first_task, pose=apply_path(rota.parse_path("ROLL_POS:30")), system="Turn it."
    )
    assert conversation.messages[0] == {"role": "system", "content": [{"type": "text", "text": "Turn it."}]}
    assert conversation.step(move("ROLL_NEG")) == 1 and np.allclose(conversation.pose, np.eye(3))
    with pytest.raises(RuntimeError, match="has ended"):
        conversation.step(move("ROLL_NEG"))


def test_a_trainer_may_change_what_it_is_given(first_task):
    conversation = Conversation(first_task)
    conversation.messages[1]["content"].clear()
    conversation.pose[:] = 0
    assert conversation.messages == Conversation(first_task).messages
    assert np.array_equal(conversation.pose, first_task.initial_pose)


def test_misuse_is_named(first_task):
    with pytest.raises(rota.RotaError, match="already matches"):
        Conversation(first_task, pose=np.eye(3))
    with pytest.raises(TypeError, match="the model's text"):
        Conversation(first_task).step([{"role": "assistant", "content": move("STOP")}])


def test_tools_play_the_envs_starts_by_the_same_rules_and_pictures(release):
    tools, env = (
        Tools(release, scramble_lengths=(2, 4)),
        gym.make("rota/Align-v0", release=release, scramble_lengths=(2, 4)),
    )
    pose, parts = env.reset(seed=3)[1]["pose"], tools.reset(seed=3, prompt="a trainer's other column")
    conversation, path = (
        Conversation(env.unwrapped.task, pose=pose),
        rota.shortest_path(env.unwrapped.task, pose),
    )
    with pytest.raises(ValueError, match="45"):
        tools.rotate("YAW_POS", 45)
    for action in path:
        assert parts[1]["image"].tobytes() == conversation.images[-1].tobytes() and not tools.get_reward()
        parts = tools.rotate(*action_parts(action))
        conversation.step(format_reply(action, ""))
    assert (tools.get_reward(), tools.moves_gained, tools.end_reason) == (1, len(path), "success")
    assert parts == tools.stop() and len(parts) == 1 and tools.actions == path
