"""What the published release must come out as: its digest and reference lengths, kept in published.json.

After a deliberate change, record the new values with: python -m pipeline.published build/release
"""

import json
import sys
from pathlib import Path
from typing import Any

from pipeline.config.making import departures, stored_recipe
from pipeline.config.recipe import SETTINGS
from pipeline.versions.profile import PUBLISHED_PROFILE, profile_of
from rota.release import Release

RECORD = Path(__file__).with_suffix(".json")


def record_of(release: Release) -> dict[str, Any]:
    """What published.json would hold for this release."""
    table = release.table(["task_id", "reference_length"]).sort_by("task_id")
    lengths = dict(zip(table["task_id"].to_pylist(), table["reference_length"].to_pylist(), strict=True))
    return {"digest": release.digest, "reference_lengths": lengths}


def compare_with_published(release: Release) -> tuple[str, list[str]]:
    """Return a sentence and the faults. Only a build of the published recipe's defaults has to match."""
    expected = json.loads(RECORD.read_bytes())
    if not release.manifest.is_published:
        return "This is a custom release, not the published one.", []
    lengths, recorded = record_of(release)["reference_lengths"], expected["reference_lengths"]
    faults = [
        f"{task_id}: the reference length is {length}; the published release's is {recorded.get(task_id)}."
        for task_id, length in lengths.items()
        if length != recorded.get(task_id)
    ]
    if len(lengths) < len(recorded):
        verdict = "differ from" if faults else "match"
        sentence = f"This is part of the published release, and its reference lengths {verdict} the record."
    elif release.digest != expected["digest"]:
        sentence = "It does not match the published release: the digest differs."
        faults.insert(0, f"The digest is {release.digest}; the published release's is {expected['digest']}.")
    elif not faults and profile_of(release) != PUBLISHED_PROFILE:
        sentence = "It has the published release's digest, but its test split is not as `--like` takes it."
        faults.append(f"The test split is {profile_of(release)}; the record is {PUBLISHED_PROFILE}.")
    elif faults:
        sentence = f"It has the published release's digest, but {len(faults)} reference lengths do not match."
    else:
        sentence = "It matches the published release: the same digest and reference lengths."
    others = departures(stored_recipe(release.manifest.recipe, "The release's recipe")).keys() - {"limit"}
    return sentence, faults if all(SETTINGS[name].describes for name in others) else []


if __name__ == "__main__":
    RECORD.write_text(json.dumps(record_of(Release(*sys.argv[1:])), indent=1) + "\n")
