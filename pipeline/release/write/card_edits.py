"""The card is the maintainer's to edit, so a new one is merged with the card that it replaces.

That is a merge of three: the card as we wrote it, as it is now, and as we would write it today. It goes by
key in the header, which the Hub's editor lays out anew, and by line below it.
"""

import hashlib
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

import yaml

from pipeline.release.write.card import dataset_card
from pipeline.release.write.older_cards import made_comparable, without_secret_seed
from rota.errors import ReleaseError
from rota.files.text import decode
from rota.files.writing import write_durably
from rota.release import Release, schema
from rota.release.manifest import read_manifest

_HEADER = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$\n?", re.DOTALL | re.MULTILINE)
Change = tuple[int, int, Sequence[str]]


def keep_card_edits(folder: Path, draft: Path) -> None:
    """Put the edits to the card in `folder`, if there are any, into the card in `draft`."""
    if not (folder / schema.CARD).is_file():
        return
    theirs, written = decode((folder / schema.CARD).read_bytes()).text.replace("\r\n", "\n"), ""
    with suppress(ReleaseError):
        manifest = read_manifest(folder)
        if manifest.files.get(schema.CARD) == hashlib.sha256(theirs.encode()).hexdigest():
            return
        written = dataset_card(Release(folder))
        if manifest["format_version"] <= 2:
            written, theirs = made_comparable(written, theirs)
    ours = (draft / schema.CARD).read_bytes().decode()
    if not written and ours.splitlines()[-1] in theirs:  # this release's own card, by its canary
        written = ours
    merged, clashes = merge_cards(written, without_secret_seed(theirs), ours)
    write_durably(draft / schema.CARD, merged.encode())
    for clash in clashes:
        print(f"rota: note: {folder / schema.CARD} keeps your edit, and {clash}", file=sys.stderr)


def merge_cards(written: str, theirs: str, ours: str) -> tuple[str, list[str]]:
    """Return the merged card, and a clause for each place that both sides have changed."""
    (old_keys, old_lines), (their_keys, their_lines), (our_keys, our_lines) = map(
        _parts, (written, theirs, ours)
    )
    header, clashes = "", list[str]()
    if "other" not in their_keys.get("license", "other") and their_keys["license"] != old_keys.get("license"):
        # These two describe `other`, and would misname a licence of their choice.
        our_keys = {key: it for key, it in our_keys.items() if key not in ("license_name", "license_link")}
    for key in their_keys | our_keys:
        old, their, our = (_meaning(keys.get(key, "")) for keys in (old_keys, their_keys, our_keys))
        header += (our_keys if their == old != our else their_keys).get(key, "")
        if our and old != their != our != old:
            clashes.append(f"so its header lacks this: {our}")
    return f"---\n{header}---\n{_merge_lines(old_lines, their_lines, our_lines, clashes)}", clashes


def _merge_lines(old: Sequence[str], theirs: Sequence[str], ours: Sequence[str], clashes: list[str]) -> str:
    """What they have cut stays out. What they have reworded may now be untrue, so ours stands beside it."""
    edits, news = list(_changes(old, theirs)), []
    for change in _changes(old, ours):
        start, end, new = change
        rivals = [edit for edit in edits if edit[0] < end and start < edit[1]]
        if change not in edits and not any(a <= start and end <= b and not own for a, b, own in rivals):
            news.append(change)
            clashes += [f"has this new text beside it: {line.strip()}" for line in new[: bool(rivals)]]
    text, done = "", 0
    for start, end, new in sorted([*edits, *news], key=lambda change: change[:2]):
        text, done = text + "".join([*old[done:start], *new]), max(done, end)
    return text + "".join(old[done:])


def _parts(card: str) -> tuple[dict[str, str], list[str]]:
    """The text of each key of the header, and the lines below it."""
    header = _HEADER.match(card)
    blocks = re.split(r"^(?=[^\s#-])", header[1] if header else "", flags=re.MULTILINE)
    body = card[header.end() if header else 0 :]
    return {it.partition(":")[0]: it for it in blocks if it}, [f"{line}\n" for line in body.splitlines()]


def _meaning(block: str) -> Any:
    try:
        return yaml.safe_load(block)
    except yaml.YAMLError:
        return block


def _changes(old: Sequence[str], new: Sequence[str]) -> Iterator[Change]:
    """Each range of `old` that has changed, with what stands there now. Reworded lines come one by one."""
    for kind, start, end, first, last in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if kind == "replace" and end - start == last - first:
            yield from ((start + at, start + at + 1, [new[first + at]]) for at in range(end - start))
        elif kind != "equal":
            yield start, end, [*new[first:last]]
