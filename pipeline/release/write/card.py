"""The dataset card: a release's README.md. It is written from the release's other files."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np

from pipeline.release.changes import Totals
from pipeline.release.stored import file_pattern, stored_batches, stored_columns
from pipeline.release.write.about import PAPER, PAPER_BIBTEX, SUMMARY, About, one_line
from pipeline.release.write.licences import hub_ids
from pipeline.sources.roster import SOURCE
from rota.release import Release, schema
from rota.render.images import from_png

Rows = list[dict[str, Any]]

_TWIN_IOU = 0.9
_BAR_WIDTH = 40
_PRIVATE = (
    "**This release is private.** It holds the test split's answers, and its manifest holds the only copy of "
    "its secret seed. `rota publish` writes the copy to hand over."
)
_COLUMNS = ("split", "solid_id", "family", "source", "author", "license", "reference_length")


def markdown_text(text: str | None) -> str:
    """Users' text on one line, with nothing in it that Markdown or HTML would act on."""
    marks = r"[\\`*_\[\]<>|&#!~$:@]|^[-+=]"
    return re.sub(marks, lambda mark: f"&#{ord(mark[0])};", one_line(text or "not given"))


def length_histogram(lengths: Mapping[int, int]) -> str:
    """Draw the number of tasks of each length as a Markdown table with bars."""
    most = max(lengths.values())
    rows = [
        f"| {length} | {lengths.get(length, 0)} | {'█' * -(-_BAR_WIDTH * lengths.get(length, 0) // most)} |"
        for length in range(min(lengths), max(lengths) + 1)
    ]
    return "\n".join(["| Rotations | Tasks | |", "|---:|---:|:---|", *rows])


def dataset_card(release: Release) -> str:
    """Write the card as Markdown, with the front matter that Hugging Face reads."""
    about, tasks = About.of(release), release.table(_COLUMNS).to_pylist()
    icons = list({task["solid_id"]: task for task in tasks}.values())
    sections = {
        "Changes": _changes(release),
        "The held-out test split": _held_out(release),
        "Reference path lengths": _lengths(tasks),
        "Look-alikes and leakage": _leakage(release, tasks, icons),
        "Tables": _columns(release),
        "Licences and credits": _credits(icons),
        "Citation": _citation(about),
        "Canary": f"A model that can complete this line has been trained on this card:\n\n{about.canary}",
    }
    return (
        _paragraphs(
            _front_matter(release, about, icons),
            _opening(release, about, len(icons)),
            *(f"## {title}\n\n{text}" for title, text in sections.items() if text),
        )
        + "\n"
    )


def _paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


def _bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines if line)


def _front_matter(release: Release, about: About, icons: Rows) -> str:
    lines = ["---", f"pretty_name: {json.dumps(about.name, ensure_ascii=False)}", "license:"]
    lines += [f'- "{name}"' for name in hub_ids({icon["license"] for icon in icons})]
    lines.append("configs:")
    for table in filter(partial(_has_rows, release), schema.TABLES):
        name = "default" if table == schema.TASKS_FOLDER else table.removesuffix(".parquet")
        lines += [f"- config_name: {name}", *(["  default: true"] if name == "default" else [])]
        if table in (schema.TASKS_FOLDER, schema.STEPS_FOLDER):
            lines.append("  data_files:")
            for split in filter(release.task_ids, schema.SPLITS):
                lines += [f"  - split: {split}", f"    path: {table}/{split}-*.parquet"]
        else:
            lines.append(f"  data_files: {file_pattern(table)}")
    return "\n".join([*lines, "---"])


def _has_rows(release: Release, table: str) -> bool:
    """The `datasets` library cannot load a table without any."""
    return any(stored_batches(release, table, 1))


def _opening(release: Release, about: About, icons: int) -> str:
    recipe, counts = release.manifest["recipe"], release.manifest["counts"]
    if recipe.get("name") == "published":
        origin = "These are the paper's icons, scrambles and split."
    elif "parent" in release.manifest:
        origin = "These tasks extend an earlier release."
    else:
        drawn = f", drawn with seed {recipe['seed']}" if "seed" in recipe and not release.private else ""
        origin = f"These are new tasks, not the paper's{drawn}."
    rejects = Counter(row["reason"] for row in release.rejects())
    reasons = ", ".join(f"{count} `{reason}`" for reason, count in sorted(rejects.items())) or "none"
    facts = [
        about.version and f"Version: {markdown_text(about.version)}",
        f"Tasks: {len(release)} ({counts['train']} train, {counts['test']} test), from {icons} icons.",
        "" if "held_out" in release.manifest else f"Icons that made no task (`rejects.parquet`): {reasons}.",
        f"Digest: `{release.digest}`",
    ]
    return _paragraphs(
        f"# {markdown_text(about.name)}",
        *map(markdown_text, filter(None, re.split(r"\n\s*\n", about.description))),
        f"{SUMMARY} The benchmark is from *{PAPER}* (Ma et al., arXiv 2610.17665). This release was built by "
        "rota-bench, an independent implementation.",
        origin,
        _PRIVATE if release.private else "",
        _bullets(facts),
    )


def _changes(release: Release) -> str:
    if "changes" not in release.manifest:
        return ""
    *totals, version = Totals(**release.manifest["changes"]).lines()
    parent = release.manifest.get("parent", {}).get("digest")
    return _paragraphs(parent and f"Since the release with digest `{parent}`:", _bullets(totals), version)


def _held_out(release: Release) -> str:
    if not (held := release.manifest.get("held_out")):
        return ""
    return _paragraphs(
        f"The maintainer keeps {held['tasks']} test tasks private. This copy has only the train split, and "
        "neither the seed nor the rejects. This hash commits to the test tasks:",
        f"`{held['commitment']}`",
        "Whoever is later given the private release can check that they are unchanged, with "
        "`rota verify THIS_COPY --against PRIVATE_RELEASE`.",
        "If the icons come from a public set, the test icons are among those that train lacks. Their "
        "scrambles cannot be worked out without the seed.",
    )


def _lengths(tasks: Rows) -> str:
    lengths = [task["reference_length"] for task in tasks]
    return _paragraphs(f"The mean is {np.mean(lengths):.2f} rotations.", length_histogram(Counter(lengths)))


def _leakage(release: Release, tasks: Rows, icons: Rows) -> str:
    recipe, sizes = release.manifest["recipe"], Counter(icon["family"] for icon in icons)
    train, test = ([task["family"] for task in tasks if task["split"] == split] for split in schema.SPLITS)
    text = (
        f"Icons whose targets reach an IoU of {recipe['family']['iou']:g} when turned or mirrored share a "
        f"`family`. There are {len(sizes)} families; {sum(size > 1 for size in sizes.values())} have "
        "more than one icon."
    )
    if test:
        leaked = sum(map(set(train).__contains__, test))
        text += f" {leaked} of the {len(test)} test tasks have a member of their family in train."
    if recipe.get("name") == "published" and train and test:
        text += (
            f" {_near_twins(release)} have a near twin in train as the targets stand (IoU >= {_TWIN_IOU}). "
            "The paper's split is kept, so this leakage is too."
        )
    return text


def _near_twins(release: Release) -> int:
    bits: dict[str, list[Any]] = {split: [] for split in schema.SPLITS}
    for row in release.table(["split", "target_image"]).to_pylist():
        bits[row["split"]].append(np.packbits(from_png(row["target_image"]["bytes"])).view(np.uint64))
    train, twins = np.array(bits["train"]), 0
    for target in bits["test"]:
        shared, either = np.bitwise_count([train & target, train | target]).sum(axis=2)
        twins += int((shared / either).max() >= _TWIN_IOU)
    return twins


def _columns(release: Release) -> str:
    parts = []
    for table in filter(partial(_has_rows, release), schema.TABLES):
        stored = stored_columns(release, table)
        rows = [f"| `{name}` | {meaning} |" for name, _, meaning in schema.COLUMNS[table] if name in stored]
        parts += [f"### `{file_pattern(table)}`", "\n".join(["| Column | Meaning |", "|---|---|", *rows])]
    return _paragraphs(*parts)


def _credits(icons: Rows) -> str:
    counts = Counter(
        tuple(markdown_text(icon[key]) for key in ("source", "author", "license")) for icon in icons
    )
    rows = [f"| {' | '.join(credit)} | {count} |" for credit, count in sorted(counts.items())]
    links = (
        f"The source `{SOURCE}` is https://game-icons.net; see https://creativecommons.org/licenses/by/3.0/ "
        "for CC-BY-3.0."
    )
    return _paragraphs(
        "Each solid is made from an icon, and stays under that icon's licence. Every row names its author.",
        links if any(icon["source"] == SOURCE for icon in icons) else "",
        "\n".join(["| Source | Author | Licence | Icons |", "|---|---|---|---:|", *rows]),
    )


def _citation(about: About) -> str:
    entries = _paragraphs(about.bibtex, PAPER_BIBTEX)
    # No line of the recipe's entry can close a fence that is longer than all its runs of backticks.
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", entries))])
    return _paragraphs(
        markdown_text(about.citation) if about.citation and not about.citation_is_bibtex else "",
        "Cite these tasks, and the paper that defined the benchmark:",
        f"{fence}bibtex\n{entries}\n{fence}",
    )
