"""The dataset card: a release's README.md."""

import re
from collections import Counter
from collections.abc import Mapping

import numpy as np

from pipeline.release.contents import Contents
from rota.release import schema
from rota.render.images import from_png

_TWIN_IOU = 0.9
_BAR_WIDTH = 40


def markdown_text(text: str | None) -> str:
    """Users' text for one table cell, with nothing in it that Markdown or HTML would act on."""
    one_line = " ".join((text or "not given").split())
    return re.sub(r"[\\`*_\[\]<>|&#!~$:@]", lambda mark: f"&#{ord(mark[0])};", one_line)


def length_histogram(lengths: Mapping[int, int]) -> str:
    """Draw the number of tasks of each length as a Markdown table with bars."""
    most = max(lengths.values())
    rows = [
        f"| {length} | {lengths.get(length, 0)} | {'█' * -(-_BAR_WIDTH * lengths.get(length, 0) // most)} |"
        for length in range(min(lengths), max(lengths) + 1)
    ]
    return "\n".join(["| Rotations | Tasks | |", "|---:|---:|:---|", *rows])


def _front_matter(contents: Contents) -> str:
    licences = {(contents.icons.origin(name).license or "unknown").lower() for name in contents.families}
    plain = sorted({name if re.fullmatch(r"[a-z][a-z0-9.+-]*", name) else "other" for name in licences})
    lines = ["---", "pretty_name: RoTA-Bench tasks", "license:", *(f'- "{name}"' for name in plain)]
    lines += ["configs:", "- config_name: default", "  default: true", "  data_files:"]
    for split in schema.SPLITS:
        if split in contents.splits.values():
            lines += [f"  - split: {split}", f"    path: tasks/{split}-*.parquet"]
    lines += ["- config_name: meshes", "  data_files: meshes/*.parquet", "---"]
    return "\n".join(lines)


def _leakage(contents: Contents) -> str:
    solids = {
        split: [contents.references.origin(t).id for t in contents.task_ids(split)] for split in schema.SPLITS
    }
    sizes, alike = Counter(contents.families.values()), contents.recipe["family"]["iou"]
    train_families = {contents.families[name] for name in solids["train"]}
    leaked = sum(contents.families[name] in train_families for name in solids["test"])
    text = (
        f"Icons whose targets reach an IoU of {alike:g} when turned or mirrored share a "
        f"`family`. There are {len(sizes)} families; {sum(size > 1 for size in sizes.values())} have "
        "more than one icon. "
        f"{leaked} of the {len(solids['test'])} test tasks have a member of their family in train."
    )
    if contents.recipe["name"] != "published" or not all(solids.values()):
        return text
    bits = {name: np.packbits(from_png(t.png)).view(np.uint64) for name, t in contents.targets.items()}
    train, twins = np.array([bits[name] for name in solids["train"]]), 0
    for name in solids["test"]:
        shared, either = np.bitwise_count([train & bits[name], train | bits[name]]).sum(axis=2)
        twins += (shared / either).max() >= _TWIN_IOU
    return (
        f"{text} {twins} have a near twin in train as the targets stand (IoU >= {_TWIN_IOU}). "
        "The paper's split is kept, so this leakage is too."
    )


def _credits(contents: Contents) -> str:
    icons = (contents.icons.origin(name) for name in contents.families)
    counts = Counter(tuple(map(markdown_text, (icon.source, icon.author, icon.license))) for icon in icons)
    rows = [f"| {' | '.join(credit)} | {count} |" for credit, count in sorted(counts.items())]
    return "\n".join(["| Source | Author | Licence | Icons |", "|---|---|---|---:|", *rows])


def dataset_card(contents: Contents, digest: str) -> str:
    """Write the card as Markdown, with the front matter that Hugging Face reads."""
    lengths = Counter(len(reference.path) for reference in contents.references.values())
    sides, icons = Counter(contents.splits.values()), len(contents.families)
    rejects = Counter(row["reason"] for row in contents.reject_rows())
    origin = (
        "These are the paper's icons, scrambles and split. The icons are from https://game-icons.net; "
        "see https://creativecommons.org/licenses/by/3.0/ for CC-BY-3.0."
        if contents.recipe["name"] == "published"
        else f"These are new tasks, not the paper's, drawn with seed {contents.recipe['seed']}."
    )
    reasons = ", ".join(f"{count} `{reason}`" for reason, count in sorted(rejects.items())) or "none"
    columns = "\n".join(f"| `{name}` | {meaning} |" for name, _, meaning in schema.TASK_COLUMNS)
    return f"""{_front_matter(contents)}

# RoTA-Bench tasks

In each task a player turns a 3D solid, one discrete rotation at a time, until its silhouette matches a
target. The benchmark is from *RoTA-Bench: Evaluating 3D Spatial Reasoning through Interactive Projection
Alignment* (Ma et al., arXiv 2610.17665). This release was built by rota-bench, an independent implementation.

{origin}

- Tasks: {lengths.total()} ({sides["train"]} train, {sides["test"]} test), from {icons} icons.
- Icons that made no task (`rejects.parquet`): {reasons}.
- Digest: `{digest}`

## Reference path lengths

The mean is {sum(length * count for length, count in lengths.items()) / lengths.total():.2f} rotations.

{length_histogram(lengths)}

## Look-alikes and leakage

{_leakage(contents)}

## Columns of `tasks/`

| Column | Meaning |
|---|---|
{columns}

## Credits

Each solid is made from an icon, and stays under that icon's licence. Every row names its author.

{_credits(contents)}
"""
