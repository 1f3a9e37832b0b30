"""The one command that an audit ends with. It writes a new release beside the audited one."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from pipeline.config.request import still_avoided
from pipeline.sources.roster import PUBLISHED
from rota.release import Release
from rota.release.manifest import Manifest
from rota_cli.audit.contents import families_to_add, size_status
from rota_cli.audit.findings import Finding, counted
from rota_cli.audit.remedies import (
    AVOIDED_RELEASE,
    FRESH_BUILD,
    ICONS,
    PARENT_RELEASE,
    PRIVATE_RELEASE,
    AuditRemedy,
)
from rota_eval.report.measures.comparison import in_words

_MOST_IDS_IN_A_COMMAND = 4
_LIST = "retire.txt"


@dataclass(frozen=True)
class NextStep:
    """A command for a POSIX shell, the words that lead up to it, and the checks that it `mends`.

    `files` go beside the page, for the command to read.
    """

    words: str
    command: str
    mends: Sequence[str]
    files: Mapping[str, str] = field(default_factory=dict)


def repairing(path: Path, manifest: Manifest) -> NextStep:
    """The step for a release with faulty files, from which nothing can be inherited."""
    if manifest.is_copy:
        held = ["--hold-out", "test" if manifest.held_out else "none"]
        words = f"make this copy again, from the release in {PRIVATE_RELEASE}"
        return _step(words, ["publish", PRIVATE_RELEASE, *held], path, ["files"])
    needs = {}
    if not manifest.is_published and (manifest.icons or manifest.version == 1):
        needs["--icons", ICONS] = f"the icons that this version was given in {ICONS}"
    if manifest.version > 1:
        needs["--extend", PARENT_RELEASE] = f"the release that it extends in {PARENT_RELEASE}"
    words = "build it again for want of a sound copy" + (
        f", with {in_words(needs.values())}" if needs else ""
    )
    options = [word for pair in needs for word in pair]
    return _step(words, ["build", "--from", str(path), *options], path, ["files"])


def next_step(release: Release, findings: Mapping[str, Finding], folder: Path) -> NextStep | None:
    """Mend the failures or, if there are none, the warnings. `folder` is where the page will be."""
    status = "fail" if any(finding.status == "fail" for finding in findings.values()) else "warning"
    remedies = {name: it.remedy for name, it in findings.items() if it.remedy and it.status == status}
    if not remedies:
        return None
    if release.manifest.held_out:
        words = "This is a public copy without its test split. To audit the whole release:"
        return NextStep(words, f"rota audit {PRIVATE_RELEASE}", list(remedies))
    extending = {name: remedy for name, remedy in remedies.items() if not remedy.options}
    afresh = [remedy for remedy in remedies.values() if remedy.options]
    retired = {task_id for remedy in extending.values() for task_id in remedy.retire}
    if len(retired) == len(release):  # nothing would be left
        return _step(FRESH_BUILD.words, ["build", *FRESH_BUILD.options], release.path, list(remedies))
    # A release that is fit is not given up while an extension can still improve it.
    if afresh and (status == "fail" or not extending):
        mends = [name for name, it in remedies.items() if it == afresh[0] or it.retire]
        return _step(afresh[0].words, ["build", *afresh[0].options], release.path, mends)
    return _extension(release, extending, retired, folder)


def _extension(
    release: Release, remedies: Mapping[str, AuditRemedy], retired: set[str], folder: Path
) -> NextStep:
    """Retire tasks, and add icons if the test split is too small, or would be too small without those."""
    aims = [remedy.words for remedy in remedies.values() if remedy.retire]
    excluded, files = sorted(retired), {}
    if len(excluded) > _MOST_IDS_IN_A_COMMAND:
        excluded, files = [str(folder.absolute() / _LIST)], {_LIST: "".join(f"{it}\n" for it in excluded)}
    options = ["--extend", str(release.path), *(word for it in excluded for word in ("--exclude", it))]
    left = [release[task_id].family for task_id in release.task_ids("test") if task_id not in retired]
    if any(remedy.enlarge for remedy in remedies.values()) or size_status(len(set(left))) == "fail":
        icons = families_to_add(len(set(left)))
        size = len(left) + icons * release.manifest.recipe.get("scramble", {}).get("per_icon", 1)
        aims.append(
            f"add {counted(icons, 'icon')} to the test split, from a larger set of new ones in {ICONS}"
        )
        # Or else the next audit might retire what this step adds.
        options += ["--icons", ICONS, "--avoid", PUBLISHED, "--test-size", str(size)]
        known = still_avoided(release.path, release.manifest)
        for digest in (it for it in release.manifest.recipe["icons"]["avoid"] if it not in known):
            aims.append(f"go on avoiding the release {digest[:12]}, in {AVOIDED_RELEASE}")
            options += ["--avoid", AVOIDED_RELEASE]
    return _step(in_words(aims), ["build", *options], release.path, list(remedies), files)


def _step(
    words: str, arguments: Sequence[str], path: Path, mends: Sequence[str], files: Mapping[str, str] = {}
) -> NextStep:
    path = path.resolve()
    stem = re.sub(r"-mended(-\d+)?$", "", path.name)
    names = (f"{stem}-mended{f'-{number}' if number > 1 else ''}" for number in count(1))
    out = next(out for out in map(path.with_name, names) if not out.exists())
    return NextStep(f"To {words}:", shlex.join(["rota", *arguments, "--out", str(out)]), mends, files)
