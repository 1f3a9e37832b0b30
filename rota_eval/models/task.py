"""The benchmark as an Inspect task: `inspect eval rota_eval/align`. `rota eval` runs the same solver."""

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.log import transcript
from inspect_ai.model import GenerateConfig, get_model
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.util import registry_info

from rota.actions import format_path
from rota.errors import RotaError
from rota.release import DEFAULT_RELEASE, Release
from rota_eval.evaluation import Plan
from rota_eval.game import Game
from rota_eval.models.agents import AGENT_LOOPS
from rota_eval.models.connection import ProviderError, bounded_config
from rota_eval.models.dialogue import Dialogue
from rota_eval.models.setup import AGENTS, PAPER_SAMPLING, Limits
from rota_eval.prompts import system_prompt
from rota_eval.records import episode_id
from rota_eval.replies import NoMove
from rota_eval.turns import Sight


class Games:
    """Where the solver gets its games. This plain kind keeps none: Inspect's log is the only record."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan

    def start(self, task_id: str, repeat: int) -> Game:
        return self.plan.new_game(task_id, repeat)

    def save(self, game: Game) -> None:
        """Called after every request and every move."""

    def finish(self, game: Game) -> None:
        """Called once the game is over, for whatever reason."""


def make_task(
    games: Games, episodes: Sequence[tuple[str, int]], system: str, agent: str | None, config: GenerateConfig
) -> Task:
    decide, seed = AGENT_LOOPS[agent], games.plan.seed

    @solver(name="rotate")
    def rotate() -> Solver:
        async def solve(state: TaskState, generate: Generate) -> TaskState:
            game = games.start(state.metadata["task_id"], state.metadata["repeat"] + state.epoch - 1)
            # With one seed for all, every repeat would be the same episode.
            seeded = GenerateConfig(seed=None if seed is None else seed + game.repeat)
            dialogue = Dialogue(get_model(), seeded, game.usage, lambda: games.save(game))
            while not game.over:
                start = time.perf_counter()
                try:
                    decision = await decide(dialogue, game.turn(), system)
                    game.play(replace(decision, seconds=time.perf_counter() - start))
                    transcript().info({"move": format_path([decision.action]), "iou": game.episode.iou})
                except NoMove as error:
                    game.end_early("invalid_reply", str(error))
                except ProviderError as error:
                    game.end_early("error", str(error))
                games.save(game)
                _note_outcome(state, game)
            games.finish(game)
            state.messages = dialogue.last_messages or state.messages
            if game.early_end == "error":
                raise ProviderError(str(game.end_detail))
            return _note_outcome(state, game)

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
        scorer=alignment(),
        config=config,
        fail_on_error=False,
        name="rota_eval/align",
        display_name="RoTA-Bench",
        metadata={"release_digest": games.plan.release.digest},
    )


def _note_outcome(state: TaskState, game: Game) -> TaskState:
    episode = game.episode
    state.metadata |= {
        "success": float(episode.success),
        "final_iou": episode.iou,
        "rotations": episode.rotations,
        "end_reason": episode.end_reason or game.early_end,
        "path": format_path(episode.actions),
    }
    return state


_SCORES = ("success", "final_iou", "rotations")


@scorer(metrics={name: [mean(), stderr()] for name in _SCORES})
def alignment() -> Scorer:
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
) -> Task:
    """RoTA-Bench: rotate a solid until its silhouette matches the target."""
    if agent not in AGENT_LOOPS:
        raise RotaError(f"agent is {' or '.join(AGENTS)}, not {agent!r}.")
    plan = Plan(Release(release), split, seed=seed, sight=Sight(shaded, history, feedback))
    system = system_prompt(plan.sight, Path(prompt) if prompt else None)
    return make_task(Games(plan), plan.episodes(), system, agent, bounded_config(Limits(), **PAPER_SAMPLING))


# Inspect puts the package's name in front by itself, except in an editable install.
if registry_info(task(align)).name != "rota_eval/align":
    task(name="rota_eval/align")(align)
