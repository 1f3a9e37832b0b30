"""Why an icon makes no task, and what would change that."""

import json
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple


class Remedy(NamedTuple):
    """A setting of the recipe, such as `filter.max_aspect`, its value, and one that would admit an icon."""

    setting: str
    now: float | bool
    needed: float | bool


class Rejection(Exception):
    """One icon cannot go on. It becomes a row of rejects.parquet and never stops the build."""

    def __init__(self, reason: str, detail: str, remedies: tuple[Remedy, ...] = ()) -> None:
        """`reason` is a snake_case code to count by; `detail` is a sentence for the icon's owner."""
        super().__init__(reason, detail, remedies)
        self.reason, self.detail, self.remedies = reason, detail, remedies

    def __str__(self) -> str:
        return self.detail


def explain_rejects(rejects: Iterable[tuple[str, Rejection]]) -> list[str]:
    """From named rejections: a line for each reason, then the TOML that would admit the icons."""
    by_reason, remedies = defaultdict(list), defaultdict(list)
    for name, why in rejects:
        by_reason[why.reason].append(f"such as {name}: {why.detail}")
        for remedy in why.remedies:
            remedies[remedy.setting].append(remedy)
    commonest = sorted(by_reason.items(), key=lambda pair: -len(pair[1]))
    lines = [f"{len(cases):>7} {reason}, {cases[0]}" for reason, cases in commonest]
    lines += ["To admit more icons, put this in a file and pass it as --config:"] * bool(remedies)
    for setting, found in sorted(remedies.items()):
        section, key = setting.split(".")
        _, now, needed = max(found, key=lambda remedy: abs(remedy.needed - remedy.now))
        lines += [f"  [{section}]"] * (f"  [{section}]" not in lines)
        lines.append(f"  {key} = {json.dumps(needed)}  # now {json.dumps(now)}, which {len(found)} fail")
    return lines
