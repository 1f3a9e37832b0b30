"""The dataset card: a release's README.md."""

import re
from collections import Counter
from collections.abc import Mapping

import numpy as np

from pipeline.build import Build
from pipeline.families import overlap
from rota import schema

_TWIN_IOU = 0.9
_BAR_WIDTH = 40


def markdown_text(text: str | None) -> str:
    """Users' text for one table cell, with nothing in it that Markdown or HTML would act on."""
    one_line = " ".join((text or "not given").split())
    return re.sub(r"[\\`*_\[\]<>|&#!~$:@]", lambda mark: f"&#{ord(mark[0])};", one_line)


def length_histogram(lengths: Mapping[int, int]) -> str:
    """A Markdown table with bars."""
    most = max(lengths.values())
    rows = [
        f"| {length} | {lengths.get(length, 0)} | {'█' * -(-_BAR_WIDTH * lengths.get(length, 0) // most)} |"
        for length in range(min(lengths), max(lengths) + 1)
    ]
    return "\n".join(["| Rotations | Tasks | |", "|---:|---:|:---|", *rows])


def _front_matter(build: Build) -> str:
    licences = sorted({(build.icons[name].license or "unknown").lower() for name in build.solid_ids})
    plain = sorted({name if re.fullmatch(r"[a-z][a-z0-9.+-]*", name) else "other" for name in licences})
    lines = ["---", "pretty_name: RoTA-Bench tasks", "license:", *(f'- "{name}"' for name in plain)]
    lines += ["configs:", "- config_name: default", "  default: true", "  data_files:"]
    for split in schema.SPLITS:
        if split in build.splits.values():
            lines += [f"  - split: {split}", f"    path: tasks/{split}-*.parquet"]
    lines += ["- config_name: meshes", "  data_files: meshes/*.parquet", "---"]
    return "\n".join(lines)


def _leakage(build: Build) -> str:
    solids = {
        split: [build.planned[task_id].solid_id for task_id, side in build.splits.items() if side == split]
        for split in schema.SPLITS
    }
    sizes = Counter(build.families.values())
    train_families = {build.families[name] for name in solids["train"]}
    leaked = sum(build.families[name] in train_families for name in solids["test"])
    text = (
        f"Icons whose targets reach an IoU of {build.recipe.family.iou:g} when turned or mirrored share a "
        f"`family`. There are {len(sizes)} families; {sum(size > 1 for size in sizes.values())} have "
        "more than one icon. "
        f"{leaked} of the {len(solids['test'])} test tasks have a member of their family in train."
    )
    if not build.recipe.published or not all(solids.values()):
        return text
    train = np.array([build.cache.load(build.targets[name]).bits for name in solids["train"]])
    twins = sum(
        overlap(train, build.cache.load(build.targets[name]).bits).max() >= _TWIN_IOU
        for name in solids["test"]
    )
    return (
        f"{text} {twins} have a near twin in train as the targets stand (IoU >= {_TWIN_IOU}). "
        "The paper's split is kept, so this leakage is too."
    )


def _credits(build: Build) -> str:
    icons = (build.icons[name] for name in build.solid_ids)
    counts = Counter(tuple(map(markdown_text, (icon.source, icon.author, icon.license))) for icon in icons)
    rows = [f"| {' | '.join(credit)} | {count} |" for credit, count in sorted(counts.items())]
    return "\n".join(["| Source | Author | Licence | Icons |", "|---|---|---|---:|", *rows])


def dataset_card(build: Build, digest: str) -> str:
    lengths = Counter(len(entry.note.path) for entry in build.references.values())
    sides, rejects = Counter(build.splits.values()), Counter(row["reason"] for row in build.rejects())
    origin = (
        "These are the paper's icons, scrambles and split. The icons are from https://game-icons.net; "
        "see https://creativecommons.org/licenses/by/3.0/ for CC-BY-3.0."
        if build.recipe.published
        else f"These are new tasks, not the paper's, drawn with seed {build.recipe.seed}."
    )
    reasons = ", ".join(f"{count} `{reason}`" for reason, count in sorted(rejects.items())) or "none"
    columns = "\n".join(f"| `{name}` | {meaning} |" for name, _, meaning in schema.TASK_COLUMNS)
    return f"""{_front_matter(build)}

# RoTA-Bench tasks

In each task a player turns a 3D solid, one discrete rotation at a time, until its silhouette matches a
target. The benchmark is from *RoTA-Bench: Evaluating 3D Spatial Reasoning through Interactive Projection
Alignment* (Ma et al., arXiv 2610.17665). This release was built by rota-bench, an independent implementation.

{origin}

- Tasks: {lengths.total()} ({sides["train"]} train, {sides["test"]} test), from {len(build.solid_ids)} icons.
- Icons that made no task (`rejects.parquet`): {reasons}.
- Digest: `{digest}`

## Reference path lengths

The mean is {sum(length * count for length, count in lengths.items()) / lengths.total():.2f} rotations.

{length_histogram(lengths)}

## Look-alikes and leakage

{_leakage(build)}

## Columns of `tasks/`

| Column | Meaning |
|---|---|
{columns}

## Credits

Each solid is made from an icon, and stays under that icon's licence. Every row names its author.

{_credits(build)}
"""
