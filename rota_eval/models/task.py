"""The benchmark as an Inspect task: `inspect eval rota_eval/align`. `rota eval` runs the same solver."""

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.log import transcript
from inspect_ai.model import GenerateConfig, get_model
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.util import registry_info

from rota.actions import format_path
from rota.errors import RotaError
from rota.release.reader import DEFAULT_RELEASE, Release
from rota_eval.game import Seat
from rota_eval.models.agents import AGENT_LOOPS
from rota_eval.models.connection import bounded_config, check_json_mode
from rota_eval.models.dialogue import Dialogue
from rota_eval.models.failures import ProviderError
from rota_eval.models.paper.dialogue import PaperDialogue
from rota_eval.models.setup import AGENTS, PAPER_SAMPLING, PROTOCOLS, ModelSetup
from rota_eval.prompting.prompts import system_prompt
from rota_eval.prompting.replies import NoMove
from rota_eval.records import Decision, episode_id
from rota_eval.runs.evaluation import Plan
from rota_eval.runs.inspect_logs import GAME_KEY, NOTES_KEY, TASK_NAME
from rota_eval.turns import Visibility


class Games(Protocol):
    """Where the solver gets its games, and where it leaves them. `metadata` goes into Inspect's log."""

    seed: int | None
    notes: dict[str, Any]
    metadata: dict[str, Any]

    def start(self, task_id: str, repeat: int) -> Seat:
        """Return the game to play, which may already be under way."""

    def play(self, game: Seat, decision: Decision) -> None:
        """Make a move."""
        game.play(decision)

    def save(self, game: Seat) -> None:
        """Take note of a game after each request and each move."""
        return

    def finish(self, game: Seat) -> None:
        """Take note of a game that is over, for whatever reason."""
        return


class _UnsavedGames(Games):
    """Inspect's log is their only record."""

    def __init__(self, plan: Plan) -> None:
        self._plan, self.seed, self.notes, self.metadata = plan, plan.seed, {}, plan.metadata()

    def start(self, task_id: str, repeat: int) -> Seat:
        return self._plan.new_game(task_id, repeat)


def make_task(
    games: Games, episodes: Sequence[tuple[str, int]], setup: ModelSetup, config: GenerateConfig
) -> Task:
    """Return an Inspect task with one sample for each of these task ids and repeats."""
    decide, seed = AGENT_LOOPS[setup.agent], games.seed
    kind = PaperDialogue if setup.protocol == "paper" else Dialogue

    @solver(name="rotate")
    def rotate() -> Solver:
        async def solve(state: TaskState, generate: Generate) -> TaskState:
            check_json_mode(setup, model := get_model())
            game = games.start(state.metadata["task_id"], state.metadata["repeat"] + state.epoch - 1)
            # With one seed for all, every repeat would be the same episode.
            seeded = GenerateConfig(seed=None if seed is None else seed + game.repeat)
            dialogue = kind(model, setup, seeded, game, games.notes, lambda: games.save(game))
            try:
                while not game.over:
                    start = time.perf_counter()
                    try:
                        decision = await decide(dialogue, game.turn(), setup.system)
                        games.play(game, replace(decision, seconds=time.perf_counter() - start))
                        transcript().info(
                            {"move": format_path([decision.action]), "iou": game.outcome().get("final_iou")}
                        )
                    except NoMove as error:
                        game.end_early("invalid_reply", str(error))
                    except ProviderError as error:
                        game.end_early("error", str(error))
                    games.save(game)
            finally:
                _note_outcome(state, game, games.notes)
            games.finish(game)
            state.messages = dialogue.last_messages or state.messages
            if game.early_end == "error":
                raise ProviderError(str(game.end_detail))
            return state

        return solve

    samples = [
        Sample(
            "Rotate the object until its silhouette matches the target.",
            id=episode_id(task_id, repeat),
            metadata={"task_id": task_id, "repeat": repeat},
        )
        for task_id, repeat in episodes
    ]
    return Task(
        samples,
        solver=rotate(),
        scorer=alignment() if "release_digest" in games.metadata else None,  # a server keeps its scores
        config=config,
        fail_on_error=False,
        name=TASK_NAME,
        display_name="RoTA-Bench",
        metadata=games.metadata | {"settings": games.metadata["settings"] | setup.settings()},
    )


def _note_outcome(state: TaskState, game: Seat, notes: dict[str, Any]) -> None:
    state.metadata |= game.outcome()
    state.store.set(GAME_KEY, game.state())
    state.store.set(NOTES_KEY, {name: notes[name] for name in ("sent", "adapted") if name in notes})


_SCORES = ("success", "final_iou", "rotations")


@scorer(metrics={name: [mean(), stderr()] for name in _SCORES})
def alignment() -> Scorer:
    """Score an episode by its success, its final IoU and its number of rotations."""

    async def score(state: TaskState, target: Target) -> Score:
        outcome = state.metadata
        if not outcome.get("end_reason"):
            raise RotaError("a limit of Inspect's cut the episode short, so it is not scored")
        return Score(
            value={name: outcome[name] for name in _SCORES},
            answer=outcome["path"],
            explanation=outcome["end_reason"],
        )

    return score


def align(
    release: str = DEFAULT_RELEASE,
    split: str = "test",
    agent: str | None = None,
    shaded: bool = True,
    history: int | None = None,
    feedback: str = "none",
    prompt: str | None = None,
    seed: int | None = 42,
    protocol: str = "default",
    json_mode: bool = False,
) -> Task:
    """RoTA-Bench: rotate a solid until its silhouette matches the target."""
    if agent not in AGENT_LOOPS:
        raise RotaError(f"agent is {' or '.join(AGENTS)}, not {agent!r}.")
    if protocol not in PROTOCOLS:
        raise RotaError(f"protocol is {' or '.join(PROTOCOLS)}, not {protocol!r}.")
    plan = Plan(Release(release), split, seed=seed, visibility=Visibility(shaded, history, feedback))
    setup = ModelSetup(
        model="",  # Inspect chooses it
        system=system_prompt(plan.visibility, Path(prompt) if prompt else None, protocol),
        agent=agent,
        limits=PROTOCOLS[protocol],
        protocol=protocol,
        json_mode=json_mode or protocol == "paper",
    )
    return make_task(
        _UnsavedGames(plan), plan.episodes(), setup, bounded_config(setup.limits, **PAPER_SAMPLING)
    )


# Inspect puts the package's name in front by itself, except in an editable install.
if registry_info(task(align)).name != TASK_NAME:
    task(name=TASK_NAME)(align)
