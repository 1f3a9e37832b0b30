"""`rota eval`: let a baseline, your own player or a model play, and store the run."""

import argparse
import json
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import rota
from rota.limits import MAX_TASKS
from rota_cli.arguments import add_release_option, add_scramble_lengths, amount, at_least, seed_number, set_up
from rota_cli.commands.eval_server import play_on_server
from rota_cli.commands.questions import ask_model
from rota_cli.tools.run_summary import print_estimate, print_result
from rota_eval.models.addresses import check_model_args
from rota_eval.models.launch import evaluate_model
from rota_eval.models.setup import PAPER_SAMPLING, PRICES, PROTOCOLS, ModelSetup
from rota_eval.prompting.prompts import system_prompt
from rota_eval.runs.evaluation import Plan, evaluate_policy, pending_episodes
from rota_eval.runs.store import SUMMARY, check_same_run, read_run
from rota_eval.turns import Visibility

_SAMPLING = ("temperature", "top_p", "max_tokens", "reasoning_effort")
_EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
_LIMITS = ("concurrency", "retries", "timeout")
_ASKING = ("protocol", "json_mode", "agent", "prompt")
_MODEL_ONLY = ("base_url", "model_arg", "price", "dry_run", *_ASKING, *_SAMPLING, *_LIMITS)
_LOCAL_ONLY = ("release", "repeats", "scramble_lengths", "feedback", "questions")
_PLAY_ONLY = (
    *("policy", "protocol", "json_mode", "agent"),
    *("split", "repeats", "scramble_lengths", "no_shaded", "history", "feedback"),
)


def add_options(parser: argparse.ArgumentParser) -> None:
    set_up(
        parser,
        [
            "rota eval --policy iou-greedy --out build/runs/greedy",
            "rota eval --model openai/gpt-5 --price 1.25 10 --dry-run",
            "rota eval --model my-vlm --base-url http://localhost:8000/v1 --limit 30 --out build/runs/mine",
            "rota eval --model openai/gpt-5 --server https://bench.example.org    # with ROTA_TOKEN set",
            "rota eval --policy probe --scramble-lengths 1 2 --out build/runs/near",
            "rota eval --model openai/gpt-5 --questions build/questions --out build/runs/answers",
        ],
        run,
    )
    player = parser.add_mutually_exclusive_group(required=True)
    player.add_argument(
        "--policy",
        metavar="NAME",
        help="random, random-rollback, blind, probe, geometry, iou-greedy, pose-greedy, "
        "reference, or your own as module:name",
    )
    player.add_argument(
        "--model",
        metavar="NAME",
        help="openai/..., anthropic/..., google/..., or with --base-url vllm/..., ollama/... or any name",
    )
    parser.add_argument(
        "--out", type=Path, metavar="RUN", help="the run's folder; needed unless --dry-run or --server"
    )
    parser.add_argument(
        "--server",
        metavar="URL",
        help="play your entry at this `rota serve`, with the token in ROTA_TOKEN; --split train is practice",
    )
    add_plan_options(parser, "test")
    add_scramble_lengths(parser)
    parser.add_argument(
        "--questions",
        type=Path,
        metavar="DIR",
        help="ask a model the questions from `rota questions`, instead of letting it play",
    )
    parser.add_argument(
        "--seed",
        type=_or_word("none", seed_number),
        default=42,
        metavar="N|none",
        help="of a random policy, or sent to a model; none sends no seed (default: %(default)s)",
    )
    # Options that were not given stay absent, so that the defaults stand once and a policy can refuse them.
    model = parser.add_argument_group("models", argument_default=argparse.SUPPRESS).add_argument
    model(
        "--protocol",
        choices=("default", "paper"),
        help="paper asks and reads as the authors' runner does, for scores to set beside the paper's",
    )
    model("--json-mode", action="store_true", help="ask the server to let the model write only a JSON object")
    model("--agent", choices=("react", "magentic"), help="let the model look again and zoom before it moves")
    model("--prompt", type=Path, metavar="FILE", help="a text file that replaces the system message")
    model("--base-url", metavar="URL", help="the server; its key comes from the environment")
    model(
        "--model-arg",
        action="append",
        type=_name_and_value,
        metavar="NAME=VALUE",
        help="an argument of Inspect's provider, such as emulate_tools=true",
    )
    model(
        "--temperature", type=_or_word("none", amount), metavar="T|none", help="none sends none (default: 0)"
    )
    model("--top-p", type=amount, metavar="P", help="for sampling (default: not sent)")
    model(
        "--max-tokens",
        type=at_least(1, 10_000_000),
        metavar="N",
        help="output tokens a request, thinking included; a resume may raise it (default: 8192)",
    )
    model("--reasoning-effort", choices=_EFFORTS, help="how long the model may think (default: not sent)")
    model(
        "--price",
        type=amount,
        nargs="+",
        metavar="USD",
        help="for a million tokens: IN OUT, and optionally CACHE_READ and CACHE_WRITE",
    )
    model("--dry-run", action="store_true", help="estimate requests, images, tokens and cost; send nothing")
    model("--concurrency", type=at_least(1, 10_000), metavar="N", help="episodes at once (default: 4)")
    model(
        "--retries",
        type=at_least(0, 1_000),
        metavar="N",
        help="of a request that fails (default: 5; paper: 2)",
    )
    model(
        "--timeout", type=at_least(1), metavar="SECONDS", help="for one attempt (default: 600; paper: 1500)"
    )
    parser.set_defaults(refuse=parser.error, default_of=parser.get_default)


def add_plan_options(parser: argparse.ArgumentParser, split: str) -> None:
    """Add the options that choose the episodes and what the player sees. `rota export` has them too."""
    add_release_option(parser)
    add = parser.add_argument
    add(
        "--split",
        choices=("train", "test", "all"),
        default=split,
        help="the tasks to take (default: %(default)s)",
    )
    add("--limit", type=at_least(1, MAX_TASKS), metavar="N", help="only the first N tasks")
    add("--repeats", type=at_least(1), default=1, metavar="N", help="episodes a task (default: %(default)s)")
    add = parser.add_argument_group("what the player sees").add_argument
    add("--no-shaded", action="store_true", help="leave the shaded view out of the panel")
    add("--history", type=_history, metavar="all|N|none", help="earlier turns to show (default: all)")
    add(
        "--feedback",
        choices=("none", "threshold", "iou"),
        default="none",
        help="reveal the threshold, or the threshold and the current IoU (default: %(default)s)",
    )


def read_plan(arguments: argparse.Namespace) -> Plan:
    """Return the plan that the options of `add_plan_options` describe."""
    visibility = Visibility(not arguments.no_shaded, arguments.history, arguments.feedback)
    release = rota.load(arguments.release)
    return Plan(release, arguments.split, arguments.limit, arguments.repeats, arguments.seed, visibility)


def run(arguments: argparse.Namespace) -> int:
    """Run `rota eval`, and return its exit code."""
    given = {name: value for name, value in vars(arguments).items() if name in _MODEL_ONLY}
    if arguments.policy is not None and given:
        arguments.refuse(f"--{next(iter(given)).replace('_', '-')} goes with --model, not with --policy")
    if not 2 <= len(given.get("price", PRICES)) <= len(PRICES):
        arguments.refuse("--price takes IN OUT, and optionally CACHE_READ and CACHE_WRITE")
    if arguments.server is not None:
        return _enter(arguments, given)
    if arguments.out is None and "dry_run" not in given:
        arguments.refuse("the following arguments are required: --out")
    if arguments.questions is not None:
        return _ask(arguments, given)
    if (lengths := arguments.scramble_lengths) and lengths[0] > lengths[1]:
        arguments.refuse(f"--scramble-lengths takes the shortest first: {lengths[1]} {lengths[0]}")

    plan, out = replace(read_plan(arguments), scramble_lengths=lengths and tuple(lengths)), arguments.out
    earlier = read_run(out) if out is not None and (out / SUMMARY).exists() else None
    if arguments.policy is not None:
        return print_result(evaluate_policy(arguments.policy, plan, out), earlier)
    setup = _read_setup(arguments.model, given, plan.visibility)
    if earlier is not None and "prompt" not in given:  # it goes on as it began, whatever the default is now
        setup = replace(setup, system=earlier.settings.get("prompt", setup.system))
    setup.check_arguments(earlier)
    if "dry_run" not in given:
        return print_result(evaluate_model(setup, plan, out), earlier)
    if earlier is not None and earlier.scored:
        check_same_run(
            setup.carry_on(earlier), plan.release, setup.player, plan.settings() | setup.settings()
        )
    return print_estimate(setup, plan.visibility, len(pending_episodes(plan, earlier)))


def _refuse_any(arguments: argparse.Namespace, names: Iterable[str], why: str) -> None:
    for name in names:
        if name in arguments and str(getattr(arguments, name)) != str(arguments.default_of(name)):
            arguments.refuse(f"--{name.replace('_', '-')} {why}")


def _enter(arguments: argparse.Namespace, given: dict[str, Any]) -> int:
    _refuse_any(arguments, _LOCAL_ONLY, "does not go with --server, whose organiser sets the tasks and rules")
    if arguments.split == "all":
        arguments.refuse("with --server, --split is test for your entry, or train for practice")
    visibility = Visibility(not arguments.no_shaded, arguments.history)
    setup = _read_setup(arguments.model, given, visibility) if arguments.model is not None else None
    if setup:
        setup.check_arguments(None)
    return play_on_server(arguments, visibility, setup)


def _ask(arguments: argparse.Namespace, given: dict[str, Any]) -> int:
    _refuse_any(arguments, _PLAY_ONLY, "is for playing, and does not go with --questions")
    setup = _read_setup(arguments.model, given, Visibility())
    setup.check_arguments(None)
    # A question's text says all that a model needs, so only --prompt adds a system message.
    return ask_model(arguments, setup if "prompt" in given else replace(setup, system=""), "dry_run" in given)


def _read_setup(model: str, given: dict[str, Any], visibility: Visibility) -> ModelSetup:
    model_args = dict(given.get("model_arg", ()))
    check_model_args(list(model_args))
    protocol = given.get("protocol", "default")
    return ModelSetup(
        model=model,
        system=system_prompt(visibility, given.get("prompt"), protocol),
        agent=given.get("agent"),
        sampling=PAPER_SAMPLING | {name: given[name] for name in _SAMPLING if name in given},
        model_args=model_args,
        base_url=given.get("base_url"),
        limits=replace(PROTOCOLS[protocol], **{name: given[name] for name in _LIMITS if name in given}),
        prices=dict(zip(PRICES, given["price"], strict=False)) if "price" in given else None,
        protocol=protocol,
        json_mode="json_mode" in given or protocol == "paper",
    )


def _or_word(word: str, parse: Callable[[str], Any]) -> Callable[[str], Any]:
    return lambda text: None if text.lower() == word else parse(text)


def _history(text: str) -> int | None:
    if text not in ("all", "none") and not text.isdecimal():
        raise argparse.ArgumentTypeError(f"must be all, none or a number of turns; got {text!r}")
    return None if text == "all" else 0 if text == "none" else at_least(0)(text)


def _name_and_value(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not name or not equals:
        raise argparse.ArgumentTypeError("must be NAME=VALUE, such as emulate_tools=true")
    try:
        return name, json.loads(value)
    except ValueError:
        return name, value
