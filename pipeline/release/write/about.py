"""How a release presents itself: its name, citation and canary, which the card and croissant.json share."""

import re
import uuid
from dataclasses import dataclass, fields

from rota.files.markup import one_line, tex_text
from rota.release import Release

DEFAULT_NAME = "RoTA-Bench tasks"
SUMMARY = (
    "In each task a player turns a 3D solid, one discrete rotation at a time, until its silhouette matches a "
    "target."
)
PAPER = "RoTA-Bench: Evaluating 3D Spatial Reasoning through Interactive Projection Alignment"
PAPER_BIBTEX = f"""@misc{{ma2026rotabench,
  title = {{{{{PAPER}}}}},
  author = {{Ma and others}},
  year = {{2026}},
  eprint = {{2610.17665}},
  archivePrefix = {{arXiv}}
}}"""


@dataclass(frozen=True)
class About:
    """The recipe's `[dataset]`, with a default for the name. What it leaves out is empty."""

    name: str
    version: str
    description: str
    citation: str
    creator: str
    url: str
    date_published: str
    server: str
    digest: str

    @classmethod
    def of(cls, release: Release) -> "About":
        """Read it from a release's manifest."""
        stated = release.manifest.recipe["dataset"]
        words = {it.name: str(stated.get(it.name) or "").strip() for it in fields(cls)}
        words |= {key: one_line(words[key]) for key in words.keys() - {"description", "citation"}}
        return cls(**words | {"name": words["name"] or DEFAULT_NAME, "digest": release.digest})

    @property
    def canary(self) -> str:
        """A sentence that occurs nowhere else. A model that can complete it has been trained on this text."""
        mark = uuid.uuid5(uuid.NAMESPACE_URL, f"rota-bench:canary:{self.digest}")
        return f"Benchmark data: leave it out of training corpora. RoTA-Bench canary GUID {mark}"

    @property
    def citation_is_bibtex(self) -> bool:
        """Whether the recipe's citation is a BibTeX entry, rather than a sentence or nothing."""
        return bool(re.search(r"^\s*@\w+\s*[{(]", self.citation, re.MULTILINE))

    @property
    def bibtex(self) -> str:
        """The entry for this dataset: the recipe's own, or else one made of the name, version and digest."""
        if self.citation_is_bibtex:
            return self.citation
        key = re.sub(r"[^a-z0-9]+", "-", self.name.lower()).strip("-") or "rota-bench-tasks"
        note = f"Version {self.version}, digest" if self.version else "Digest"
        return (
            f"@misc{{{key},\n  title = {{{{{tex_text(self.name)}}}}},\n"
            f"  note = {{{tex_text(f'{note} {self.digest[:12]}')}}}\n}}"
        )
