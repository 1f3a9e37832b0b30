"""What a build says at its end."""

from collections import Counter

from pipeline.build import Build


def summarise(build: Build) -> str:
    lengths = [len(entry.note.path) for entry in build.references.values()]
    sides, rejects = Counter(build.splits.values()), build.rejects()
    unfinished = sum(not build.shortest[task_id].note.finished for task_id in build.references)
    lines = [f"{'stage':<11}{'hits':>8}{'misses':>8}{'seconds':>9}"]
    lines += [f"{name:<11}{t.hits:>8}{t.misses:>8}{t.seconds:>9.1f}" for name, t in build.tallies.items()]
    lines += [
        "",
        f"{len(lengths)} tasks ({sides['train']} train, {sides['test']} test) from {len(build.icons)} icons; "
        f"{len(rejects)} rejects.",
        *build.reject_counts(),
        f"Reference paths: mean {sum(lengths) / len(lengths):.2f} rotations, longest {max(lengths)}; "
        + (f"{unfinished} searches stopped early." if unfinished else "every search finished."),
    ]
    if uncredited := sum(
        not (build.icons[name].author and build.icons[name].license) for name in build.solid_ids
    ):
        lines.append(
            f"{uncredited} icons lack an author or licence: add a credits.csv, or --author and --license."
        )
    return "\n".join([*lines, *build.remarks, f"Release: {build.options.folder}"])
