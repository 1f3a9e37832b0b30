"""Reading the log of `inspect eval rota_eval/align` as a run. Inspect is imported only when a log is read."""

import importlib.util
import json
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from rota.actions import parse_path
from rota.progress import progress
from rota.release.reader import DEFAULT_RELEASE, Release
from rota_eval.records import Decision, EpisodeRecord
from rota_eval.runs.evaluation import Plan
from rota_eval.runs.store import SUMMARY, Run, RunError, find_release, release_hint, with_splits
from rota_eval.turns import Visibility

TASK_NAME = "rota_eval/align"
# Where the solver leaves its game and the run's notes, in the store of a sample.
GAME_KEY, NOTES_KEY = "rota_game", "rota_notes"

_SAMPLING = ("temperature", "top_p", "max_tokens", "reasoning_effort")
_PLAN_DEFAULTS = {"split": "test", "seed": 42, "agent": None, **asdict(Visibility())}


def find_inspect_logs(path: Path) -> list[Path]:
    """Return the path itself if it is named like a log, or the logs in a folder that is not a run."""
    if not path.is_dir():
        return [path] if path.suffix in (".eval", ".json") and path.name != SUMMARY else []
    if (path / SUMMARY).exists():
        return []
    # Inspect names a log after the time at which it began, and keeps other JSON files beside its logs.
    return sorted([*path.glob("*.eval"), *path.glob("????-??-??T*.json")])


def read_inspect_log(path: Path, known: Sequence[Release] = ()) -> Run:
    """Return a log as a run, by replaying its moves. The run's `path` is the log's file.

    The release is one of `known`, the one that the log names, or the default one. A sample that failed, or
    that a limit of Inspect's cut short, becomes an `error`. Raises `RunError` if the log cannot be read.
    """
    if not path.is_file():
        raise RunError(f"There is no log at {path}.")
    if importlib.util.find_spec("inspect_ai") is None:
        raise RunError(f'Reading {path} needs the `eval` extra. In a clone, run: pip install -e ".[eval]"')
    from inspect_ai.log import read_eval_log

    try:
        return _as_run(path, read_eval_log(path, header_only=True), known)
    except (ValueError, KeyError, TypeError, RuntimeError, EOFError, zipfile.BadZipFile) as error:
        cause = str(error).partition("\n")[0]
        raise RunError(f"{path} is not a log of `inspect eval`, or is damaged: {cause}") from None


def _as_run(path: Path, log: Any, known: Sequence[Release]) -> Run:
    spec, metadata = log.eval, log.eval.metadata or {}
    if "release_digest" not in metadata:
        raise RunError(f"{path} is a log of the task {spec.task}, not of {TASK_NAME}.")
    settings = _settings(log)
    player = spec.model if settings["agent"] is None else f"{spec.model} + {settings['agent']}"
    # An absolute hint is used as it is.
    place = Path(metadata.get("release_path") or spec.task_args.get("release", DEFAULT_RELEASE)).absolute()
    run = Run(path, player, metadata["release_digest"], str(place), settings, {}, [])
    if (release := find_release(run, known)) is None:
        raise RunError(
            f"{path} holds only moves, and the release that they were played on is not at {place}. "
            "Give its folder with --release."
        )
    planned = len(spec.dataset.sample_ids or ()) * settings["repeats"]
    notes: dict[str, Any] = {"planned_episodes": planned, "inspect": spec.packages.get("inspect_ai")}
    episodes = []
    for sample in progress(_samples(path), "log", planned):
        episodes.append(_episode(Plan(release, scramble_lengths=run.scramble_lengths), sample, player))
        # The notes only grow, and samples end in any order.
        for name, value in sample.store.get(NOTES_KEY, {}).items():
            notes[name] = max(notes.get(name, value), value, key=len)
    episodes.sort(key=lambda episode: (episode.task_id, episode.repeat))
    hint, private = release_hint(release, path), metadata.get("private") or release.private
    return replace(
        run, release_hint=hint, notes=notes, episodes=with_splits(episodes, release), private=private
    )


def _settings(log: Any) -> dict[str, Any]:
    """Return the settings as `rota eval` would record them. Inspect's own options override the task's."""
    spec = log.eval
    from_arguments = {name: spec.task_args.get(name, default) for name, default in _PLAN_DEFAULTS.items()}
    config = spec.model_generate_config.merge(log.plan.config)
    settings: dict[str, Any] = {
        **from_arguments,
        **spec.metadata.get("settings", {}),
        "model": spec.model,
        "limit": spec.config.limit,
        "repeats": spec.config.epochs or 1,
        **{name: value for name in _SAMPLING if (value := getattr(config, name)) is not None},
    }
    return dict(json.loads(json.dumps(settings)))


def _samples(path: Path) -> Iterator[Any]:
    from inspect_ai.log import read_eval_log, read_eval_log_samples

    if path.suffix == ".json":  # such a log is parsed whole for each sample that is asked of it
        yield from read_eval_log(path).samples or ()
    else:
        yield from read_eval_log_samples(
            path, all_samples_required=False, exclude_fields={"events", "messages", "attachments"}
        )


def _episode(plan: Plan, sample: Any, player: str) -> EpisodeRecord:
    task_id, repeat = sample.metadata["task_id"], sample.metadata["repeat"] + sample.epoch - 1
    if GAME_KEY in sample.store:
        game = plan.restore_game(task_id, repeat, sample.store[GAME_KEY])
    else:
        # Older logs hold the moves without their reasoning.
        moves = parse_path(sample.metadata.get("path", ""))
        game = plan.new_game(task_id, repeat, [Decision(action) for action in moves])
        game.started = None
        for used in sample.model_usage.values():
            game.usage.add(
                input_tokens=used.total_tokens - used.output_tokens, output_tokens=used.output_tokens
            )
        if sample.metadata.get("end_reason") == "invalid_reply":
            game.end_early("invalid_reply", "The log does not keep the replies apart.")
    if not game.over:
        game.end_early("error", sample.error.message if sample.error else "Inspect cut the episode short.")
    return game.record(player)
