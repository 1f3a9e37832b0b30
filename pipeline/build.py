"""One build: which stage takes what from which. Each result is worked out when first asked for."""

import time
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pipeline import filter as shape_filter
from pipeline import roster, splits, stages
from pipeline.cache import Cache, Entry, pack
from pipeline.cluster import ClusterWorkers
from pipeline.families import group_families
from pipeline.intake import IconRecord, solid_id, take_icons
from pipeline.options import BuildOptions
from pipeline.rejection import Rejection
from pipeline.runner import Stage, Tally, run_stage
from pipeline.scrambles import Draw
from pipeline.views import views_of
from pipeline.workers import LocalWorkers, Workers
from rota.errors import RotaError
from rota.progress import progress

Entries = dict[str, Entry]

FAMILIES = Stage("families", group_families)


@dataclass(frozen=True, slots=True)
class PlannedTask:
    solid_id: str
    scramble: Draw | tuple[int, ...]
    published_length: int | None


class Build:
    """Stages up to `targets` are keyed by solid id, and later ones by task id, always in the ids' order."""

    def __init__(self, options: BuildOptions) -> None:
        self.options, self.recipe = options, options.recipe
        self.cache = Cache(options.cache)
        self.workers: Workers = (
            ClusterWorkers(options.scheduler) if options.scheduler else LocalWorkers(options.workers)
        )
        self.tallies: dict[str, Tally] = defaultdict(Tally)
        self.remarks: list[str] = []
        self.faults: list[str] = []
        self._refused: dict[str, tuple[str, Rejection]] = {}
        self._solid_of: dict[str, str] = {}

    def close(self) -> None:
        self.workers.close()

    @cached_property
    def icons(self) -> dict[str, IconRecord]:
        options = self.options
        return take_icons(self.recipe, options.icons, options.author, options.license, self.cache)

    @cached_property
    def files(self) -> Entries:
        return self._sift("icons", {name: icon.file for name, icon in self.icons.items()})

    @cached_property
    def outlines(self) -> Entries:
        inputs = {name: (file,) for name, file in self.files.items()}
        if not self.cache.find(stages.OUTLINES.name, stages.OUTLINES.key(next(iter(inputs.values())))):
            self.workers.submit(stages.compile_kernels)
        return self._run(stages.OUTLINES, inputs)

    @cached_property
    def admitted(self) -> Entries:
        if self.recipe.published:
            return self.outlines
        settings = self.recipe.filter
        shapes = self._run(
            stages.FILTER, {name: (entry, settings.join_gap) for name, entry in self.outlines.items()}
        )
        self.remarks += shape_filter.advice((shape.note for shape in shapes.values()), settings)
        verdicts = {name: shape_filter.judge(shape.note, settings) for name, shape in shapes.items()}
        return self._sift(
            "filter", {name: verdict or self.outlines[name] for name, verdict in verdicts.items()}
        )

    @cached_property
    def solids(self) -> Entries:
        shrink_only = self.recipe.published
        return self._run(stages.SOLIDS, {name: (entry, shrink_only) for name, entry in self.admitted.items()})

    @cached_property
    def fidelity(self) -> Entries:
        least = self.recipe.fidelity.min_front_iou
        checked = self._run(
            stages.FIDELITY, {name: (self.files[name], solid) for name, solid in self.solids.items()}
        )
        return self._sift(
            "fidelity", {n: e if e.note >= least else _misread(e.note, least) for n, e in checked.items()}
        )

    @cached_property
    def targets(self) -> Entries:
        return self._run(stages.TARGETS, {name: (self.solids[name],) for name in self.fidelity})

    @cached_property
    def planned(self) -> dict[str, PlannedTask]:
        tasks = {}
        if self.recipe.published:
            for task in roster.read_roster():
                if (name := solid_id(roster.SOURCE, task.icon)) in self.targets:
                    tasks[task.task_id] = PlannedTask(name, task.scramble, task.length)
        else:
            rule = self.recipe.scramble
            for name in self.targets:
                for index in range(rule.per_icon):
                    identity = (self.recipe.seed, self.icons[name].source, self.icons[name].name, index)
                    draw = Draw(
                        identity, (rule.min_length, rule.max_length), rule.draws, rule.max_initial_iou
                    )
                    tasks[f"{name}-{index}"] = PlannedTask(name, draw, None)
        self._solid_of = {task_id: task.solid_id for task_id, task in tasks.items()}
        return dict(sorted(tasks.items()))

    @cached_property
    def scrambles(self) -> Entries:
        inputs = {
            task_id: (self.solids[task.solid_id], task.scramble) for task_id, task in self.planned.items()
        }
        return self._run(stages.SCRAMBLES, inputs)

    @cached_property
    def bfs(self) -> Entries:
        return self._run(
            stages.BFS, {task_id: (entry.note.path,) for task_id, entry in self.scrambles.items()}
        )

    @cached_property
    def beam(self) -> Entries:
        search = self.recipe.search
        inputs = {
            task_id: (*self._start(task_id), search.beam_width, search.beam_depth)
            for task_id in self.scrambles
        }
        return self._run(stages.BEAM, inputs)

    @cached_property
    def shortest(self) -> Entries:
        search, inputs = self.recipe.search, {}
        for task_id in (task_id for task_id in self.bfs if task_id in self.beam):
            known = min(len(found) for found in (self.bfs[task_id].note, self.beam[task_id].note) if found)
            inputs[task_id] = (*self._start(task_id), known, search.max_length, search.pose_budget)
        return self._run(stages.SHORTEST, inputs)

    @cached_property
    def references(self) -> Entries:
        inputs = {
            task_id: (*self._start(task_id), entry.note.path, self.beam[task_id].note, self.bfs[task_id].note)
            for task_id, entry in self.shortest.items()
        }
        return self._run(stages.REFERENCES, inputs)

    def examine_references(self, stage: Stage) -> dict[str, Entry | Rejection]:
        """Run a check over every task's solid, scramble and reference path."""
        inputs = {
            task_id: (*self._start(task_id), entry.note.path) for task_id, entry in self.references.items()
        }
        return run_stage(stage, inputs, self.cache, self.workers, self.tallies[stage.name])

    @cached_property
    def solid_ids(self) -> list[str]:
        """The solids that made at least one task."""
        return sorted({self.planned[task_id].solid_id for task_id in self.references})

    @cached_property
    def families(self) -> dict[str, str]:
        """Each solid's family."""
        names, tally, began = self.solid_ids, self.tallies[FAMILIES.name], time.perf_counter()
        key = FAMILIES.key(
            [self.recipe.family.iou, *(e[n] for n in names for e in (self.solids, self.targets))]
        )
        entry = self.cache.find(FAMILIES.name, key)
        tally.hits, tally.misses = int(entry is not None), int(entry is None)
        if entry is None:
            found = group_families(
                (self.cache.load(self.targets[name]).signature for name in names),
                lambda index: views_of(self.cache.load(self.solids[names[index]])),
                self.recipe.family.iou,
                lambda rows: progress(rows, FAMILIES.name, len(names)),
            )
            entry = self.cache.store(FAMILIES.name, key, pack(found, None))
        tally.seconds = time.perf_counter() - began
        return {name: names[first] for name, first in zip(names, entry.note.first_member, strict=True)}

    @cached_property
    def splits(self) -> dict[str, str]:
        """Each task's split."""
        test = self._published_test_tasks() if self.recipe.published else self._custom_test_tasks()
        return {task_id: "test" if task_id in test else "train" for task_id in self.references}

    def rejects(self) -> list[dict[str, str]]:
        """The icons refused so far, as rows. An icon that kept one task of several is none."""
        kept = set(self.solid_ids) if self.__dict__.get("references") else set()
        rows = [
            {
                "source": icon.source,
                "icon": icon.name,
                "stage": stage,
                "reason": why.reason,
                "detail": why.detail,
            }
            for name, (stage, why) in self._refused.items()
            if name not in kept
            for icon in [self.icons[name]]
        ]
        return sorted(rows, key=lambda row: (row["source"], row["icon"]))

    def reject_counts(self) -> list[str]:
        """A line for each reason, with an example."""
        rows = self.rejects()
        examples = {row["reason"]: row for row in reversed(rows)}
        return [
            "{:>7} {reason}, such as {source}/{icon}: {detail}".format(count, **examples[reason])
            for reason, count in Counter(row["reason"] for row in rows).most_common()
        ]

    def _published_test_tasks(self) -> set[str]:
        lengths = {task.task_id: task.length for task in roster.read_roster()}
        settings = self.recipe.split
        size = roster.TEST_SIZE if settings.test_size is None else settings.test_size
        alone = {task_id: task_id for task_id in lengths}
        return splits.choose_test_tasks(lengths, alone, size, roster.SPLIT_SEED, settings.min_length)

    def _custom_test_tasks(self) -> set[str]:
        lengths = {task_id: len(entry.note.path) for task_id, entry in self.references.items()}
        settings = self.recipe.split
        size = wanted = (
            splits.default_test_size(len(lengths)) if settings.test_size is None else settings.test_size
        )
        if settings.test_size is None:
            size = min(wanted, sum(length >= settings.min_length for length in lengths.values()))
        families = {task_id: self.families[self.planned[task_id].solid_id] for task_id in lengths}
        test = splits.choose_test_tasks(lengths, families, size, str(self.recipe.seed), settings.min_length)
        if len(test) < wanted:
            self.remarks.append(
                f"The test split has {len(test)} tasks, not {wanted}: a family goes there whole or not "
                f"at all, and only if all its paths have split.min_length ({settings.min_length}) rotations."
            )
        return test

    def _start(self, task_id: str) -> tuple[Entry, tuple[int, ...]]:
        return self.solids[self.planned[task_id].solid_id], self.scrambles[task_id].note.path

    def _run(self, stage: Stage, inputs: Mapping[str, tuple[Any, ...]]) -> Entries:
        return self._sift(
            stage.name, run_stage(stage, inputs, self.cache, self.workers, self.tallies[stage.name])
        )

    def _sift(self, stage: str, results: Mapping[str, Entry | Rejection]) -> Entries:
        """Note the rejections, and pass on the rest."""
        kept = {}
        for item, result in results.items():
            if isinstance(result, Rejection):
                self._refused.setdefault(self._solid_of.get(item, item), (stage, result))
            else:
                kept[item] = result
        if not kept:
            lines = ["No task is left: every icon was rejected.", *self.reject_counts(), *self.remarks]
            raise RotaError("\n".join(lines))
        return kept


def _misread(front_iou: float, least: float) -> Rejection:
    return Rejection(
        "low_fidelity",
        f"Its solid agrees with resvg's picture of the file at IoU {front_iou:.3f}, but "
        f"fidelity.min_front_iou is {least:g}. The file may use a feature that was misread; "
        "flatten it to plain filled paths.",
    )
