"""`rota publish`: the card, croissant.json, and a public copy that gives nothing of the test split away."""

import hashlib
import io
import json
import re
import shutil
import sys

import absl.logging
import mlcroissant
import numpy as np
import pyarrow.parquet as pq
import pytest
from huggingface_hub import DatasetCard
from PIL import Image

import rota
from pipeline.sources.roster import ICON_FOLDER
from rota.release import schema
from rota.release.licences import hub_ids
from rota.release.manifest import file_sha256
from rota_cli.main import main
from tests.conftest import DATA
from tests.pipeline.helpers import PLAIN_ICONS, files_of, rewrite, write_svg

# mlcroissant's log handler closes its stream when Dagster sets up logging, and that would be pytest's own.
absl.logging.get_absl_handler().python_handler.stream = sys.__stderr__

# mlcroissant, and rdflib under it, make calls that their libraries have deprecated.
pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:::rdflib.*", "ignore:::mlcroissant.*")]

SEEDS = 270415963807214659038172645091837465021, 91827364550918273645019283746501928374
WHOLE = "--hold-out", "none"
LICENCES = ("cc0", "proprietary", "GPL-2.0-or-later", "CC BY 4.0", "MIT")
RECIPE = """
[dataset]
name = 'Knots: "hard" <b>& 100%'
version = "2.0.0"
description = "Solids of knots.\\n\\n<script>alert(1)</script>\\n---\\n# configs: x"
citation = "@misc{knots,\\n  title = {Knots}\\n}\\n```\\n<script>"
"""


def rota_command(*arguments):
    return main(list(map(str, arguments)))


@pytest.fixture(scope="module")
def versions(tmp_path_factory):
    """A first version, and a second that retires one of its test tasks and adds icons.

    Each icon has a name and an author of its own. A copy of each in the second's icons is a reject or a
    look-alike, and one icon fails the filter.
    """
    folder = tmp_path_factory.mktemp("versions")
    for name, numbers in (("first", range(7)), ("second", range(7, 10))):
        (folder / name).mkdir()
        credits = ["icon,author,license"]
        for n in numbers:
            shutil.copy(ICON_FOLDER / f"{PLAIN_ICONS[n]}.svg", folder / name / f"emblem{n}x.svg")
            credits.append(f"emblem{n}x,Drawer{n}x,{LICENCES[n % len(LICENCES)]}")
        (folder / name / "credits.csv").write_text("\n".join(credits))
    write_svg(folder / "first/sliver.svg", '<path d="M0 49H100V51H0Z"/>')
    (folder / "recipe.toml").write_text(RECIPE)
    common = "build", "--workers", 1, "--cache", folder / "cache", "--config", folder / "recipe.toml"
    v1, v2 = folder / "v1", folder / "v2"
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        assert not rota_command(
            *common, "--icons", "first", "--seed", SEEDS[0], "--test-size", 3, "--out", v1
        )
        retired, kept = (rota.load(v1)[task_id] for task_id in rota.load(v1).task_ids("test")[:2])
        shutil.copy(folder / f"first/{kept.icon}.svg", folder / "second/twin.svg")
        more = "--icons", "second", "--seed", SEEDS[1], "--test-size", 3, "--exclude", retired.icon
        assert not rota_command(*common, "--extend", v1, *more, "--out", v2)
    return rota.load(v1), rota.load(v2)


@pytest.fixture(scope="module")
def public(versions):
    out = versions[1].path.with_name("public")
    assert rota_command("publish", versions[1].path, "--out", out, "--hold-out", "test") == 0
    return rota.load(out)


def leaves(value):
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from leaves(inner)
    elif isinstance(value, str | bytes):
        yield value.encode() if isinstance(value, str) else value


def everything_in(folder):
    """Every file's name and bytes, and every text and picture in a table's cells."""
    files = files_of(folder)
    cells = (pq.read_table(folder / name).to_pylist() for name in files if name.endswith(".parquet"))
    return b"\n".join([*map(str.encode, files), *files.values(), *leaves(list(cells))])


def secrets_of(*releases):
    secrets = set()
    for release in releases:
        columns = ["task_id", "solid_id", "icon", "icon_sha256", "author", "initial_panel", "initial_image"]
        for row in release.table([*columns, "split"]).to_pylist():
            if row.pop("split") == "test":
                secrets |= {*leaves(row), release.icon_png(row["task_id"])}
        secrets |= {release.digest.encode(), *(reject["icon"].encode() for reject in release.rejects())}
        secrets |= {sha256.encode() for name, sha256 in release.manifest["files"].items() if "test" in name}
    return secrets


def test_the_public_copy_has_nothing_of_the_test_split_or_the_seeds(versions, public, tmp_path):
    secrets = secrets_of(*versions)
    assert {b"sliver", b"twin"} <= secrets
    # The control: the same search finds each of them in a whole copy of one version or the other.
    for release in versions:
        assert rota_command("publish", release.path, "--out", tmp_path / release.path.name, *WHOLE) == 0
    whole, held_out = everything_in(tmp_path), everything_in(public.path)
    assert [secret[:80] for secret in secrets if secret not in whole] == []
    assert [secret[:80] for secret in secrets if secret in held_out] == []
    for seed in (str(seed).encode() for seed in SEEDS):
        assert seed in everything_in(versions[1].path) and seed not in whole + held_out


def test_the_public_copy_is_the_whole_train_split(versions, public, tmp_path, capsys):
    private = versions[1]
    assert list(public) == private.task_ids("train")
    assert rota_command("verify", public.path) == 0
    assert "Its 3 test tasks are held out" in capsys.readouterr().out
    assert rota_command("diff", private.path, public.path) == 1
    assert "Retired: 3 (0 train, 3 test)\nMoved: 0\nChanged: 0\n" in capsys.readouterr().out
    play = "eval", "--release", public.path, "--policy", "reference", "--split", "train"
    assert rota_command(*play, "--out", tmp_path / "run") == 0
    assert set(pq.read_table(tmp_path / "run/episodes.parquet")["success"].to_pylist()) == {True}


def test_publishing_twice_gives_the_same_bytes(versions, public, tmp_path):
    for options in (WHOLE, ["--replace"], []):  # the second replaces the first, and its test split
        assert rota_command("publish", versions[1].path, "--out", tmp_path / "again", *options) == 0
    assert files_of(tmp_path / "again") == files_of(public.path)


def test_the_commitment_opens_only_with_the_private_release(versions, public, tmp_path, capsys):
    v1, v2 = versions
    assert rota_command("verify", public.path, "--against", v2.path) == 0
    assert "matches the commitment" in capsys.readouterr().out
    assert rota_command("verify", public.path, "--against", v1.path) == 1
    assert "does not match the commitment" in capsys.readouterr().out
    assert rota_command("verify", v2.path, "--against", public.path) == 1
    assert "Give the public copy first" in capsys.readouterr().err
    assert rota_command("verify", v2.path, "--against", v1.path) == 1
    assert "commits to nothing" in capsys.readouterr().err


@pytest.mark.parametrize("changed", ["seed", "solid"])
def test_the_commitment_covers_the_seed_and_the_solids(versions, public, tmp_path, capsys, changed):
    """Neither change spoils the private release, or alters its digest."""
    private = shutil.copytree(versions[1].path, tmp_path / "private")
    manifest = json.loads((private / "manifest.json").read_text())
    if changed == "seed":
        manifest["recipe"]["seed"] += "1"
    else:
        name, solid_id = "meshes/part-00000.parquet", versions[1][versions[1].task_ids("test")[0]].solid_id
        table = pq.read_table(private / name)
        rows = [
            r | {"faces": r["faces"][::-1]} if r["solid_id"] == solid_id else r for r in table.to_pylist()
        ]
        pq.write_table(table.from_pylist(rows, table.schema), private / name)
        manifest["files"][name] = file_sha256(private / name)
    (private / "manifest.json").write_text(json.dumps(manifest))
    assert rota_command("verify", private) == 0
    assert rota_command("verify", public.path, "--against", private) == 1
    assert "does not match the commitment" in capsys.readouterr().out


def test_the_card_has_the_recipes_words_as_text(versions, tmp_path, capsys):
    v1, v2 = versions
    assert rota_command("publish", v2.path, "--out", tmp_path / "whole", *WHOLE) == 0
    assert "no id for 'proprietary'" in capsys.readouterr().out
    text = (tmp_path / "whole/README.md").read_text(encoding="utf-8")
    assert "This release is private" in (v2.path / "README.md").read_text(encoding="utf-8")
    assert "This release is private" not in text
    card = DatasetCard(text)
    assert card.data.pretty_name == 'Knots: "hard" <b>& 100%'
    assert card.data.license == ["cc-by-4.0", "cc0-1.0", "gpl-2.0", "mit", "other"]
    before, entries, after = re.split(r"^````.*$", card.text, flags=re.MULTILINE)
    assert "@misc{knots," in entries and "eprint = {2610.17665}" in entries
    assert "Solids of knots." in before and "Version: 2.0.0" in before
    assert not re.search(r"<script|<b>|^---|^# configs", before + after, re.MULTILINE)
    assert re.search(r"canary GUID [0-9a-f-]{36}", after)
    rota_command("diff", v1.path, v2.path)
    totals = capsys.readouterr().out.splitlines()[:5]
    assert totals[1] == "Retired: 1 (0 train, 1 test)" and all(line in before for line in totals)


def test_mlcroissant_validates_the_description_and_loads_every_table(public):
    dataset = mlcroissant.Dataset(public.path / "croissant.json")
    assert not dataset.metadata.issues.errors
    assert (dataset.metadata.name, dataset.metadata.version) == ('Knots: "hard" <b>& 100%', "2.0.0")
    hashes = {file.content_url: file.sha256 for file in dataset.metadata.file_objects}
    files = {name: data for name, data in files_of(public.path).items() if name.endswith(".parquet")}
    assert hashes == {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
    records = {each.id: list(dataset.records(each.id)) for each in dataset.metadata.record_sets}
    for table in {re.split("[/.]", name)[0] for name in files}:
        stored = pq.read_table([public.path / name for name in files if name.startswith(table)])
        assert len(records[table]) == len(stored)
        assert all(set(record) == {f"{table}/{c}" for c in stored.column_names} for record in records[table])
    for record in records["tasks"]:
        task = public[record["tasks/task_id"].decode()]
        moves = (move.values() for move in record["tasks/scramble"])
        assert schema.decode_path({"action": a.decode(), "angle": n} for a, n in moves) == task.scramble
        assert np.array_equal(record["tasks/target_image"], task.silhouette(np.eye(3)))
    solids = {record["meshes/solid_id"].decode(): record for record in records["meshes"]}
    assert np.array_equal(solids[task.solid_id]["meshes/vertices"], task.vertices)
    assert solids[task.solid_id]["meshes/icon_image"] == Image.open(io.BytesIO(public.icon_png(task.task_id)))


@pytest.mark.parametrize("stored", ["format1", "proved"])
def test_every_stored_format_is_published(stored, tmp_path, capsys):
    release, whole, part = DATA / stored / "release", tmp_path / "whole", tmp_path / "part"
    (tmp_path / "about.toml").write_text('[dataset]\nname = "A_b & {c"\ncitation = "Ada, 2026."')
    assert rota_command("publish", release, "--out", whole, "--config", tmp_path / "about.toml") == 0
    card = (whole / "README.md").read_text(encoding="utf-8")
    assert r"title = {{A\_b \& \textbraceleft{}c}}" in card and "Ada, 2026." in card
    assert rota.load(whole).digest == rota.load(release).digest
    assert rota_command("publish", release, "--out", part, "--hold-out", "test") == 1
    assert "the paper's tasks, which are public" in capsys.readouterr().err
    assert (
        rota_command("publish", release, "--out", part, "--hold-out", "test", "--allow-guessable-seed") == 0
    )
    assert "Warning: The test split is not secret." in capsys.readouterr().out
    assert rota_command("verify", part, "--against", release) == 0
    # Copies that are out in the world must keep verifying, so the way to this hash never changes.
    assert rota.load(part).manifest["held_out"]["commitment"].startswith("1d9804b6e3f16f232d4a1f894e211fa1")
    for copy, tasks in ((whole, 12), (part, 10)):
        assert len(list(mlcroissant.Dataset(copy / "croissant.json").records("tasks"))) == tasks


def test_a_family_is_not_named_after_a_test_solid(release, tmp_path):
    """The paper's split does not keep families together."""
    private, name = shutil.copytree(release.path, tmp_path / "private"), release["single_00001"].solid_id
    rewrite(private, "tasks/train-00000.parquet", lambda row: {"family": name})
    insist = "--hold-out", "test", "--allow-guessable-seed"
    assert rota_command("publish", private, "--out", tmp_path / "public", *insist) == 0
    assert name.encode() not in everything_in(tmp_path / "public")


@pytest.mark.parametrize("seed", [0, 20261225, 1234567890123456789012, 10**30])
@pytest.mark.parametrize("whose", SEEDS)
def test_a_guessable_seed_is_refused_in_any_version(versions, tmp_path, capsys, seed, whose):
    private = shutil.copytree(versions[1].path, tmp_path / "private")
    manifest = private / "manifest.json"
    manifest.write_text(manifest.read_text().replace(str(whose), str(seed)))
    assert rota_command("publish", private, "--out", tmp_path / "public", "--hold-out", "test") == 1
    error = capsys.readouterr().err
    assert f"the seed {seed}," in error and "--seed random" in error
    assert not (tmp_path / "public").exists()


def test_a_secret_in_the_description_is_refused(versions, tmp_path, capsys):
    task_id = versions[1].task_ids("test")[0]
    for secret, described in ((SEEDS[0], "a secret seed."), (task_id, task_id)):
        (tmp_path / "about.toml").write_text(f'dataset.description = "See {secret}."')
        options = "--hold-out", "test", "--config", tmp_path / "about.toml"
        assert rota_command("publish", versions[1].path, "--out", tmp_path / "public", *options) == 1
        assert f"holds {described}" in capsys.readouterr().err


def test_no_release_and_no_file_of_the_users_is_replaced(release_path, tmp_path, capsys):
    release, other = (shutil.copytree(release_path, tmp_path / "all" / name) for name in ("release", "other"))
    (tmp_path / "notes.txt").write_text("mine")
    (tmp_path / "link").symlink_to(release)
    before = files_of(tmp_path)
    for out, cause in (
        (release, "is the release itself"),
        (tmp_path / "link", "is the release itself"),
        (release / "public", "is inside the release"),
        (release.parent, "is not a release"),
        (other, "did not write"),
        (tmp_path / "notes.txt", "is a file"),
    ):
        assert rota_command("publish", release, "--out", out) == 1
        assert cause in capsys.readouterr().err
    assert files_of(tmp_path) == before


def test_a_damaged_release_or_a_public_copy_is_refused(release_path, public, tmp_path, capsys):
    damaged = shutil.copytree(release_path, tmp_path / "damaged")
    (damaged / "meshes/part-00000.parquet").write_bytes(b"cut short")
    assert rota_command("publish", damaged, "--out", tmp_path / "out") == 1
    assert "is faulty" in capsys.readouterr().err
    assert rota_command("publish", public.path, "--out", tmp_path / "out", "--hold-out", "test") == 1
    assert "already a public copy" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("licence", "ids"),
    [
        (None, "unknown"),
        ("CC0", "cc0-1.0"),
        ("CC0 1.0 Universal", "cc0-1.0"),
        ("proprietary", "other"),
        ("GPL-2.0-or-later", "gpl-2.0"),
        ("GPL 3.0 or later", "gpl-3.0"),
        ("GPLv3+", "gpl-3.0"),
        ("LGPL-2.1-only", "lgpl-2.1"),
        ("Apache License, Version 2.0", "apache-2.0"),
        ("SIL Open Font License 1.1", "ofl-1.1"),
        ("OFL-1.1-RFN", "ofl-1.1"),
        ("The MIT License", "mit"),
        ("(CC-BY-4.0 AND OFL-1.1 AND MIT)", "cc-by-4.0 mit ofl-1.1"),
        ("CC-BY-SA-2.5", "other"),
        ("CC BY", "other"),
        ("MIT-0", "other"),
        ("Apache-2.0 WITH LLVM-exception", "other"),
    ],
)
def test_a_licence_gets_the_hubs_id_or_other(licence, ids):
    assert hub_ids([licence]) == ids.split()
