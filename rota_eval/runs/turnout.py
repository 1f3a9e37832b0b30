"""How many people took part in a study, and how far they came. The run's tables alone cannot tell."""

import json
from collections import Counter

from rota.files.locks import is_owned
from rota_eval.runs.store import Run

JOURNAL = "play.jsonl"


def turnout_sentence(run: Run) -> str | None:
    """Say how many took part in a study, and how many left their block unfinished. None for any other run."""
    if run.settings.get("mode") != "study":
        return None
    played = Counter(episode.participant for episode in run.episodes)
    try:
        # What follows the last line end is still being written, or was cut short by a crash.
        events = [json.loads(line) for line in (run.path / JOURNAL).read_bytes().split(b"\n")[:-1]]
        joined = {event["code"] for event in events if event["event"] == "join"}
        blocks = {event["code"]: len(event["task_ids"]) for event in events if event["event"] == "block"}
    except (OSError, ValueError, LookupError, TypeError):
        joined, blocks = set(), {}
    if not played.keys() <= blocks.keys():
        return (
            f"At least {len(played):,} took part. {JOURNAL} is missing or damaged, "
            "so it is not known how many left their block unfinished."
        )
    finished = sum(played[code] >= size for code, size in blocks.items())
    begun, practising = len(blocks) - finished, len(joined) - len(blocks)
    sentence = (
        f"The study is still running. {len(joined):,} have joined: {finished:,} finished their block, "
        f"{begun:,} are in it, and {practising:,} are at the practice."
        if is_owned(run.path)
        else f"{len(joined):,} took part: {finished:,} finished their block, {begun:,} left it unfinished, "
        f"and {practising:,} did not get past the practice."
    )
    if partial := sum(played[code] for code, size in blocks.items() if played[code] < size):
        sentence += f" The scores include {partial:,} episode{'s' * (partial > 1)} from unfinished blocks."
    return sentence
