"""Where two releases differ."""

from collections.abc import Mapping
from typing import Any

from pipeline.config.making import flattened
from pipeline.config.recipe import Recipe
from pipeline.release.changes import Changes, changed_columns
from pipeline.release.write.seeds import shown_seed
from rota.release import Release, schema


def differences(old: Release, new: Release, changes: Changes) -> list[str]:
    """A line for each task, reject and setting that differs. The tasks that moved come first."""
    moved, changed = list[str](), list[str]()
    for task_id, columns in changes.columns.items():
        line = f"~ {task_id}: {', '.join(columns)}"
        if "split" in columns:
            moved.append(f"{line} (from {old[task_id].split} to {new[task_id].split})")
        else:
            changed.append(line)
    lines = moved + [f"- {task_id}: only in {old.path}" for task_id in changes.retired]
    lines += [f"+ {task_id}: only in {new.path}" for task_id in changes.added] + changed
    before, after = (
        {f"{r['source']}/{r['icon']}": f"{r['reason']} ({r['detail']})" for r in release.rejects()}
        for release in (old, new)
    )
    lines += _changed_keys("reject", before, after)
    for table in (schema.REJECTS_FILE, schema.ICONS_FILE):
        for name, columns in changed_columns(old, new, table, "source || '/' || icon").items():
            if name in before and before[name] == after.get(name):
                lines.append(f"~ reject {name}: {', '.join(columns)}")
    lines += _changed_keys("recipe", _settings_of(old), _settings_of(new))
    return lines + _changed_keys("protocol", old.manifest.protocol, new.manifest.protocol)


def _settings_of(release: Release) -> dict[str, Any]:
    """A setting that the manifest lacks was at its default. A copy may lack the seed."""
    seed = "held out" if release.manifest.seed is None else shown_seed(release.manifest.seed)
    return flattened(Recipe().model_dump()) | flattened(release.manifest.recipe) | {"seed": seed}


def _changed_keys(kind: str, before: Mapping[str, Any], after: Mapping[str, Any]) -> list[str]:
    keys = sorted(key for key in {*before, *after} if before.get(key) != after.get(key))
    return [f"~ {kind} {key}: {before.get(key)} -> {after.get(key)}" for key in keys]
