"""The last step in writing a release: its card and its manifest, which are made from its tables."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pipeline.release.changes import compare
from pipeline.release.write.card import dataset_card
from pipeline.release.write.croissant import describe_dataset
from rota.release import Release, schema
from rota.release.manifest import Manifest, file_sha256


def seal_release(
    folder: Path, entries: Mapping[str, Any], parent: Release | None = None, croissant: bool = False
) -> Manifest:
    """Add the card, the manifest and, if asked, croissant.json to a folder of tables. Return the manifest.

    `entries` is the manifest without its list of files. With `parent`, it gets the totals of the changes.
    """
    names = (path.relative_to(folder).as_posix() for path in folder.rglob("*.parquet"))
    entries, private = dict(entries), Manifest(entries).private
    files = {name: file_sha256(folder / name) for name in names}

    def write_manifest() -> Manifest:
        manifest = Manifest(entries | {"private": private, "files": dict(sorted(files.items()))})
        (folder / schema.MANIFEST).write_bytes((json.dumps(manifest, indent=2) + "\n").encode())
        return manifest

    write_manifest()  # for now without the card, so that the tables can be opened as a release
    if parent is not None:
        entries["changes"] = asdict(compare(parent, Release(folder)).totals)
        write_manifest()
    release = Release(folder)
    texts = {schema.CARD: dataset_card(release)}
    if croissant:
        texts[schema.CROISSANT] = json.dumps(describe_dataset(release), indent=2) + "\n"
    for name, text in texts.items():
        (folder / name).write_bytes(text.encode())
        files[name] = file_sha256(folder / name)
    return write_manifest()
