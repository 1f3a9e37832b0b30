"""What `rota eval` prints: the estimate of a dry run, and the summary of a run."""

import shlex
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from tabulate import tabulate

from rota.errors import RotaError
from rota_eval.models import estimate
from rota_eval.models.setup import ModelSetup
from rota_eval.questions.answers import AnswerRun
from rota_eval.records import end_share
from rota_eval.runs.metrics import summarise
from rota_eval.runs.spending import NOT_TRIED, REFUSED, changes_underway, cost_usd, totals_spent
from rota_eval.runs.store import PRIVATE_RUN, Run
from rota_eval.turns import Visibility

NOTHING_LEFT = "Nothing was left to play: these are the stored scores. To play anew, give --out a new folder."


def print_estimate(setup: ModelSetup, visibility: Visibility, episodes: int) -> int:
    """Print what it would take to play this many episodes."""
    cases = estimate.estimate_run(setup, visibility, episodes)
    print(f"Dry run of {setup.player}: {episodes:,} episodes to play. Nothing was sent or written.\n")
    names = ("requests", "images", "input_tokens", "output_tokens")
    rows = [[name.replace("_", " "), *(f"{getattr(case, name):,}" for case in cases)] for name in names]
    if prices := setup.prices:
        rows.append(
            ["cost (USD)", *(f"{cost_usd(c.input_tokens, c.output_tokens, prices):,.2f}" for c in cases)]
        )
    print(_table(rows, ["", "typical", "longest"]))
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


def print_result(run: Run, earlier: Run | None) -> int:
    """Print a run's scores. Raises `RotaError`, with the commonest causes, if episodes are unscored."""
    planned = run.notes["planned_episodes"]
    if earlier is not None and len(earlier.scored) == planned:
        print(NOTHING_LEFT)
    lines = []
    if run.protocol is not None:
        invalid, errors = (end_share(run.episodes, reason) for reason in ("invalid_reply", "error"))
        lines += [
            f"{'WARNING: ' if invalid or errors else ''}{invalid:.1f}% of the episodes ended as "
            f"invalid_reply (scored as failures), and {errors:.1f}% as error (not scored).",
            f"Protocol: {run.protocol}.",
        ]
    if ends := Counter(episode.end_reason for episode in run.episodes).most_common():
        lines.append("ends: " + ", ".join(f"{count} {reason}" for reason, count in ends))
    causes = [str(e.end_detail) for e in run.episodes if not e.scored]
    _print_run(run, run.episodes, "episodes", lines, summarise(run.episodes), causes)
    return 0


def print_answers(run: AnswerRun) -> None:
    """Print a model's accuracy on each kind of question, likewise."""
    from rota_eval.report.answers import accuracy_table

    rows = [
        [row["kind"], f"{right:.1f}", f"{low:.1f} to {high:.1f}"]
        + [f"{share:.1f}" for share in (row["chance_pct"], row["floor_pct"].value, row["invalid_reply_pct"])]
        for row in accuracy_table({run.player: run}).records()
        for right, low, high in [row["accuracy_pct"]]
    ]
    table = _table(rows, ["", "right %", "95% interval", "chance", "floor", "no letter"])
    causes = [answer.error for answer in run.answers.values() if answer.error]
    _print_run(run, run.answers.values(), "questions", [table], {}, causes)


def _print_run(
    run: Run | AnswerRun,
    records: Iterable[object],
    unit: str,
    lines: list[str],
    scores: Mapping[str, Any],
    causes: list[str],
) -> None:
    scored, planned = len(run.scored), run.notes[f"planned_{unit}"]
    print(f"{run.player}: {scored:,} of {planned:,} {unit} scored, in {run.path}")
    for line in (*[PRIVATE_RUN] * bool(run.private), *lines, *changes_underway(run.notes, unit)):
        print(line)
    figures = {name: it for name, it in {**scores, **totals_spent(records)}.items() if it is not None}
    print(
        _table([[name, f"{it:,.3f}" if isinstance(it, float) else f"{it:,}"] for name, it in figures.items()])
    )
    if missing := planned - scored:
        raise RotaError(
            f"{missing} of {planned} {unit} met an error and are not scored. {about_errors(causes)}"
        )
    print(f"Next: rota report {shlex.quote(str(run.path))} --out build/report")


def about_errors(causes: Iterable[str]) -> str:
    """Say whether a retry may help, and list the commonest causes. Their later lines quote the replies."""
    counts = Counter(cause.partition("\n")[0] for cause in causes)
    is_refused = {cause.startswith(REFUSED) for cause in counts if cause != NOT_TRIED} == {True}
    advice = "The same requests would be refused again." if is_refused else "The same command retries them."
    return advice + "".join(f"\n  {count} x {cause}" for cause, count in counts.most_common(3))


def _table(rows: list[list[str]], headings: Sequence[str] = ()) -> str:
    alignment = ["left", *["right"] * (len(rows[0]) - 1)] if rows else None
    return tabulate(rows, headings, "plain", colalign=alignment, disable_numparse=True)
