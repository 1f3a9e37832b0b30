"""What `rota eval` prints: the estimate of a dry run, and the summary of a run."""

import shlex
from collections import Counter
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rota_eval.models.setup import ModelSetup
    from rota_eval.runs.evaluation import Plan
    from rota_eval.runs.store import Run

NOTHING_LEFT = "Nothing was left to play: these are the stored scores. To play anew, give --out a new folder."


def print_estimate(setup: "ModelSetup", plan: "Plan", earlier: "Run | None") -> int:
    """Print what it would take to play the episodes that the `earlier` run lacks."""
    from rota_eval.models import estimate
    from rota_eval.runs.evaluation import cost_usd, pending_episodes
    from rota_eval.runs.store import check_same_run

    if earlier is not None and earlier.scored:
        settings = plan.settings() | setup.settings()
        check_same_run(setup.carry_on(earlier), plan.release, setup.player, settings)
    episodes = len(pending_episodes(plan, earlier))
    cases = estimate.estimate_run(setup, plan, episodes)
    print(f"Dry run of {setup.player}: {episodes:,} episodes to play. Nothing was sent or written.\n")
    print(f"{'':<14}{'typical':>15}{'longest':>15}")
    for name in ("requests", "images", "input_tokens", "output_tokens"):
        print(f"{name.replace('_', ' '):<14}" + "".join(f"{getattr(case, name):>15,}" for case in cases))
    if setup.prices is not None:
        costs = (cost_usd(case.input_tokens, case.output_tokens, setup.prices) for case in cases)
        print(f"{'cost (USD)':<14}" + "".join(f"{cost:>15,.2f}" for cost in costs))
    pictures = (
        f"{estimate.GEMINI_3_TOKENS_A_PICTURE:,} tokens a picture, as Gemini 3 does"
        if setup.is_gemini_3
        else f"{estimate.PIXELS_PER_TOKEN} pixels as a token (providers differ)"
    )
    print(
        f"\nTypical: {estimate.TYPICAL_DECISIONS} decisions an episode, {estimate.REPLY_TOKENS} tokens a "
        "reply, and no hidden reasoning.\n"
        "Longest: every episode uses all its steps, and every reply all its tokens.\n"
        f"Both count {pictures}, and no bad replies."
        + ("" if setup.prices else "\nAdd --price IN OUT for the cost.")
    )
    for sentence in setup.warnings():
        print(f"Warning: {sentence}")
    return 0


def print_result(run: "Run", earlier: "Run | None") -> int:
    """Print a run's scores. Raises `RotaError`, with the commonest causes, if episodes are unscored."""
    from rota.errors import RotaError
    from rota_eval.runs.metrics import summarise
    from rota_eval.runs.store import PRIVATE_RUN, summary_of

    summary, planned = summary_of(run), run.notes["planned_episodes"]
    if earlier is not None and len(earlier.scored) == planned:
        print(NOTHING_LEFT)
    print(f"{run.player}: {summary['episodes']:,} of {planned:,} episodes scored, in {run.path}")
    if run.private:
        print(PRIVATE_RUN)
    if run.protocol is not None:
        print("\n".join(["", *_caveats(run), ""]))
    for name in (*summarise([]), "requests", "input_tokens", "output_tokens", "cost_usd"):
        if (value := summary[name]) is not None:
            print(f"  {name:<25}{value:>14,{'.3f' if isinstance(value, float) else 'd'}}")
    if ends := Counter(episode.end_reason for episode in run.episodes):
        print("  ends: " + ", ".join(f"{count} {reason}" for reason, count in ends.most_common()))
    if missing := planned - summary["episodes"]:
        # After its first line, a detail quotes the replies.
        causes = Counter(str(e.end_detail).partition("\n")[0] for e in run.episodes if not e.scored)
        raise RotaError(
            f"{missing} of {planned} episodes met an error and are not scored. The same command retries them."
            + "".join(f"\n  {count} x {cause}" for cause, count in causes.most_common(3))
        )
    print(f"Next: rota report {shlex.quote(str(run.path))} --out build/report")
    return 0


def _caveats(run: "Run") -> list[str]:
    """Return the lines that a reader of a model's scores must see first."""
    from rota_eval.records import end_share

    invalid, errors = (end_share(run.episodes, reason) for reason in ("invalid_reply", "error"))
    return [
        f"{'WARNING: ' if invalid or errors else ''}{invalid:.1f}% of the episodes ended as invalid_reply "
        f"(scored as failures), and {errors:.1f}% as error (not scored).",
        f"Protocol: {run.protocol}.",
        *(
            f"--max-tokens was raised from {change['from']} to {change['to']}, with "
            f"{change['episodes_scored']} of the episodes already scored."
            for change in run.notes.get("max_tokens_raised", [])
        ),
        *run.notes.get("adapted", []),
    ]
