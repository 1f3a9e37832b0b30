"""The dataset card: a release's README.md. It is written from the release's other files."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np
import yaml
from tabulate import tabulate

from pipeline.look_alikes.matcher import in_other_styles, styles_among
from pipeline.release.changes import Totals
from pipeline.release.stored import file_pattern, stored_batches, stored_columns
from pipeline.release.write.about import PAPER, PAPER_BIBTEX, SUMMARY, About
from pipeline.sources.roster import SOURCE
from rota.files.markup import markdown_text
from rota.release import Release, schema
from rota.release.licences import addresses, hub_header

Rows = list[dict[str, Any]]

_BAR_WIDTH = 40
PRIVATE_NOTICE = (
    "**This release is private.** It holds the test split's answers, and its manifest holds the only copy of "
    "its secret seed. `rota publish` writes the copy to hand over."
)
_COLUMNS = ("split", "solid_id", "family", "source", "icon", "author", "license", "reference_length")


def length_histogram(lengths: Mapping[int, int], width: int = _BAR_WIDTH) -> str:
    """Draw the number of tasks of each length as a Markdown table with bars."""
    most, every = max(lengths.values()), range(min(lengths), max(lengths) + 1)
    rows = [(n, lengths.get(n, 0), "█" * -(-width * lengths.get(n, 0) // most)) for n in every]
    return tabulate(rows, ["Rotations", "Tasks", ""], "pipe")


def dataset_card(release: Release) -> str:
    """Write the card as Markdown, with the front matter that Hugging Face reads."""
    about, tasks = About.of(release), release.table(_COLUMNS).to_pylist()
    icons = list({task["solid_id"]: task for task in tasks}.values())
    sections = {
        "Changes": _changes(release),
        "The held-out test split": _held_out(release, about),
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
    configs = []
    for table in filter(partial(_has_rows, release), schema.TABLES):
        files: object = file_pattern(table)
        if table in (schema.TASKS_FOLDER, schema.STEPS_FOLDER):
            files = [
                {"split": it, "path": f"{table}/{it}-*.parquet"}
                for it in filter(release.task_ids, schema.SPLITS)
            ]
        name = {"config_name": table.removesuffix(".parquet")}
        configs.append(
            ({"config_name": "default", "default": True} if table == schema.TASKS_FOLDER else name)
            | {"data_files": files}
        )
    header = {
        "pretty_name": about.name,
        **hub_header(icon["license"] for icon in icons),
        "task_categories": ["image-text-to-text", "reinforcement-learning"],
        "tags": ["benchmark", "spatial-reasoning", "3d", "rota-bench"],
        "configs": configs,
    }
    return f"---\n{yaml.safe_dump(header, sort_keys=False, allow_unicode=True)}---"


def _has_rows(release: Release, table: str) -> bool:
    """The `datasets` library cannot load a table without any."""
    return any(stored_batches(release, table, 1))


def _opening(release: Release, about: About, icons: int) -> str:
    manifest, counts = release.manifest, release.manifest.counts
    if manifest.is_published:
        origin = "These are the paper's icons, scrambles and split."
    elif manifest.changes:
        origin = "These tasks extend an earlier release."
    else:
        drawn = "" if manifest.seed is None or manifest.private else f", drawn with seed {manifest.seed}"
        origin = f"These are new tasks, not the paper's{drawn}."
    rejects = Counter(row["reason"] for row in release.rejects())
    reasons = ", ".join(f"{count} `{reason}`" for reason, count in sorted(rejects.items())) or "none"
    facts = [
        about.version and f"Version: {markdown_text(about.version)}",
        f"Tasks: {len(release)} ({counts['train']} train, {counts['test']} test), from {icons} icons.",
        "" if manifest.held_out else f"Icons that made no task (`rejects.parquet`): {reasons}.",
        f"Digest: `{release.digest}`",
    ]
    return _paragraphs(
        f"# {markdown_text(about.name)}",
        *map(markdown_text, filter(None, re.split(r"\n\s*\n", about.description))),
        f"{SUMMARY} The benchmark is from *{PAPER}* (Ma et al., arXiv 2610.17665). This release was built by "
        "rota-bench, an independent implementation.",
        origin,
        PRIVATE_NOTICE if release.private else "",
        _bullets(facts),
    )


def _changes(release: Release) -> str:
    if not release.manifest.changes:
        return ""
    *totals, version = Totals(**release.manifest.changes).lines()
    return _paragraphs(
        f"Since the release with digest `{release.manifest.lineage[1].digest}`:", _bullets(totals), version
    )


def _held_out(release: Release, about: About) -> str:
    if not (held := release.manifest.held_out):
        return ""
    return _paragraphs(
        f"The maintainer keeps {held.tasks} test tasks private. This copy has only the train split, and "
        "neither the seed nor the rejects. This hash commits to the test tasks:",
        f"`{held.commitment}`",
        "Whoever is later given the private release can check that they are unchanged, with "
        "`rota verify THIS_COPY --against PRIVATE_RELEASE`.",
        about.server
        and f"To be scored on them, ask the maintainer for a token, and play at <{about.server}>, as with "
        f"`rota eval --server {about.server} --model NAME`. The leaderboard is there too.",
        "If the icons come from a public set, the test icons are among those that train lacks. Their "
        "scrambles cannot be worked out without the seed.",
    )


def _lengths(tasks: Rows) -> str:
    lengths = [task["reference_length"] for task in tasks]
    return _paragraphs(f"The mean is {np.mean(lengths):.2f} rotations.", length_histogram(Counter(lengths)))


def _leakage(release: Release, tasks: Rows, icons: Rows) -> str:
    recipe, sizes = release.manifest.recipe, Counter(icon["family"] for icon in icons)
    train, test = ([task["family"] for task in tasks if task["split"] == split] for split in schema.SPLITS)
    styled = ", and so do the styles and sizes of one icon" * (release.manifest.styles is not None)
    text = (
        f"Icons whose targets reach an IoU of {recipe['family']['iou']:g} when turned or mirrored share a "
        f"`family`{styled}. There are {len(sizes)} families; {sum(size > 1 for size in sizes.values())} have "
        "more than one icon."
    )
    if test:
        leaked = sum(map(set(train).__contains__, test))
        text += f" {leaked} of the {len(test)} test tasks have a member of their family in train."
        own, others = (
            [(it["source"], it["icon"]) for it in tasks if it["split"] == side] for side in ("test", "train")
        )
        # Earlier tasks keep their sides and families, also when a later version shows their styles.
        if restyled := {place for place, _ in in_other_styles(own, others, styles_among([release]))}:
            text += f" {len(restyled)} have their icon there in another style."
    return text + " The paper's split is kept, so this leakage is too." * (
        release.manifest.is_published and bool(test)
    )


def _columns(release: Release) -> str:
    parts = []
    for table in filter(partial(_has_rows, release), schema.TABLES):
        stored = stored_columns(release, table)
        rows = [(f"`{name}`", meaning) for name, _, meaning in schema.COLUMNS[table] if name in stored]
        parts += [f"### `{file_pattern(table)}`", tabulate(rows, ["Column", "Meaning"], "pipe")]
    return _paragraphs(*parts)


def _credits(icons: Rows) -> str:
    counts = Counter(
        (*(markdown_text(icon[key]) for key in ("source", "author", "license")), _links(icon["license"]))
        for icon in icons
    )
    rows = [(*credit, count) for credit, count in sorted(counts.items())]
    return _paragraphs(
        "Each solid is made from an icon, and stays under that icon's licence. Every row names its author.",
        f"The source `{SOURCE}` is https://game-icons.net." * any(icon["source"] == SOURCE for icon in icons),
        tabulate(rows, ["Source", "Author", "Licence", "Terms", "Icons"], "pipe", disable_numparse=True),
    )


def _links(licence: str | None) -> str:
    return " ".join(f"<{address}>" for address in addresses(licence))


def _citation(about: About) -> str:
    entries = _paragraphs(about.bibtex, PAPER_BIBTEX)
    # No line of the recipe's entry can close a fence that is longer than all its runs of backticks.
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", entries))])
    return _paragraphs(
        markdown_text(about.citation) if about.citation and not about.citation_is_bibtex else "",
        "Cite these tasks, and the paper that defined the benchmark:",
        f"{fence}bibtex\n{entries}\n{fence}",
    )
