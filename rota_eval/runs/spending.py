"""What a model's run spends, be it on episodes or on questions, and when it gives up."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from rota_eval.game import Usage

# After this many errors in a row, the rest is not tried.
ERRORS_BEFORE_GIVING_UP = 10
NOT_TRIED = f"not tried, after {ERRORS_BEFORE_GIVING_UP} errors in a row"
# The cause of an error begins so if the same request would meet it again.
REFUSED = "the provider refused to answer"


def cost_usd(
    input_tokens: float,
    output_tokens: float,
    prices: Mapping[str, float],
    cache_read: float = 0,
    cache_write: float = 0,
) -> float:
    """Return what these tokens cost, at prices in US dollars a million. The input includes the cached."""
    uncached = input_tokens - cache_read - cache_write
    counts = {
        "input": uncached,
        "output": output_tokens,
        "cache_read": cache_read,
        "cache_write": cache_write,
    }
    return sum(count * prices.get(name, prices["input"]) for name, count in counts.items()) / 1e6


def cost_of(usage: Usage, notes: Mapping[str, Any]) -> float | None:
    """Return what was spent at the prices in a run's notes, or None if prices or tokens are unknown."""
    prices = notes.get("usd_per_million_tokens")
    if prices is None or usage.input_tokens is None or usage.output_tokens is None:
        return None
    cached = usage.cache_read_tokens or 0, usage.cache_write_tokens or 0
    return cost_usd(usage.input_tokens, usage.output_tokens, prices, *cached)


def totals_spent(records: Iterable[object]) -> dict[str, Any]:
    """Add up the requests, tokens and cost of episodes or answers. A total is None if none has it."""
    records, totals = list(records), {}
    for name in ("requests", "input_tokens", "output_tokens", "cost_usd"):
        known = [value for record in records if (value := getattr(record, name)) is not None]
        totals[name] = sum(known) if known else None
    return totals


def raise_token_cap(settings: dict[str, Any], notes: dict[str, Any], cap: int, scored: int) -> None:
    """Let a stored run go on with a higher `max_tokens`, and note when that happened."""
    if isinstance(was := settings.get("max_tokens"), int) and cap > was:
        settings["max_tokens"], raised = cap, {"from": was, "to": cap, "episodes_scored": scored}
        notes["max_tokens_raised"] = [*notes.get("max_tokens_raised", []), raised]


def changes_underway(notes: Mapping[str, Any], unit: str) -> Iterator[str]:
    """Yield a sentence for each way in which the requests changed during a run of such `unit`."""
    for it in notes.get("max_tokens_raised", []):
        when = f"after {it['episodes_scored']} scored {unit}"
        yield f"--max-tokens was raised from {it['from']} to {it['to']} {when}."
    yield from notes.get("adapted", [])
