"""A published copy lives in a git clone, where people and git both change its files."""

import json
import random
import shutil
import subprocess

import pytest
import yaml

from pipeline.release.write.card_edits import merge_cards
from rota.release.licences import addresses, hub_header
from rota_cli.main import main
from tests.conftest import DATA
from tests.rota_eval.support import snapshot

PRIVATE = DATA / "private/release"
DATASET = """[dataset]
name = "Knots"
version = "{}"
creator = "The Knots Project"
url = "https://example.org/knots"
date_published = 2026-12-31
server = "https://bench.example.org"
"""


def git(folder, *words):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    return subprocess.run(
        ["git", *identity, *map(str, words)], cwd=folder, check=True, capture_output=True
    ).stdout


@pytest.fixture
def publish(tmp_path):
    def run(out, version="1.0.0", source=PRIVATE):
        (recipe := tmp_path / "recipe.toml").write_text(DATASET.format(version))
        return main(["publish", str(source), "--out", str(out), "--config", str(recipe)])

    return run


def header_of(folder):
    return yaml.safe_load((folder / "README.md").read_text(encoding="utf-8").split("---\n")[1])


def test_publishing_into_a_clone_keeps_git_their_files_and_their_edits(publish, tmp_path, monkeypatch):
    git(tmp_path, "init", clone := tmp_path / "clone")
    (card := clone / "README.md").write_text("---\nlanguage: [en]\n---\nFrom the Hub's form.\n")
    (clone / ".gitattributes").write_text("*.zip -text")
    monkeypatch.chdir(clone)
    assert publish(".") == 0
    (clone / "LICENSE").write_text("Our terms.")
    text = card.read_text(encoding="utf-8").replace("## Tables", "## Contact\n\nÉcrivez-nous.\n\n## Tables")
    card.write_bytes(text.replace("- 3d", "- 3d\n- knots").replace("\n", "\r\n").encode("utf-8-sig"))
    git(clone, "add", "-A"), git(clone, "commit", "-m", "First")
    assert main(["verify", ".", "--against", str(PRIVATE)]) == 0

    assert publish(".", "2.0.0") == 0 == main(["verify", "."])
    changed = git(".", "status", "--porcelain").split()[1::2]
    assert changed == [b"README.md", b"croissant.json", b"manifest.json"]
    assert card.read_text(encoding="utf-8") == text.replace("- 3d", "- 3d\n- knots").replace("1.0.0", "2.0.0")
    assert "From the Hub's form." in text and header_of(clone)["language"] == ["en"]
    assert (clone / ".gitattributes").read_text().count("*.zip -text\n*.parquet filter=lfs") == 1
    before = snapshot(clone)
    assert publish(".", "2.0.0") == 0 and snapshot(clone) == before


@pytest.mark.slow
@pytest.mark.parametrize("has_attributes", [True, False])
def test_a_clone_with_windows_line_ends_verifies_and_is_published_again(publish, tmp_path, has_attributes):
    origin = tmp_path / "origin"
    assert publish(origin) == 0
    if not has_attributes:
        (origin / ".gitattributes").unlink()
    git(origin, "init"), git(origin, "add", "-A"), git(origin, "commit", "-m", "First")
    git(tmp_path, "-c", "core.autocrlf=true", "clone", origin, clone := tmp_path / "clone")
    assert (b"\r\n" in (clone / "manifest.json").read_bytes()) != has_attributes
    assert main(["verify", str(clone)]) == 0 == publish(clone)
    assert (clone / "README.md").read_bytes() == (origin / "README.md").read_bytes()


def test_tables_that_the_new_copy_lacks_go_and_a_table_of_theirs_stops_it(publish, tmp_path, release_path):
    copy = tmp_path / "copy"
    assert publish(copy, source=release_path) == 0
    (copy / "LICENSE").write_text("Our terms.")
    shutil.copy(copy / "rejects.parquet", own := copy / "tasks/mine.parquet")
    before = snapshot(copy)
    assert publish(copy) == 1 and snapshot(copy) == before
    own.rename(copy / "mine.parquet")
    assert publish(copy) == 0 == main(["verify", str(copy)])
    assert not list(copy.glob("tasks/test-*")) and (copy / "mine.parquet").exists()


def test_edits_to_different_lines_both_stand_and_no_edit_is_ever_lost():
    draw, old = random.Random(0), [f"line {number}" for number in range(12)]

    def card(*changes):
        lines = (next((it[at] for it in changes if at in it), line) for at, line in enumerate(old))
        return "---\na: 1\n---\n" + "".join(f"{line}\n" for line in lines if line)

    for _ in range(300):
        theirs, ours = (
            {at: draw.choice(["", f"{who} {at}", f"line {at}\n{who} {at}"]) for at in draw.sample(places, 3)}
            for who, places in (("theirs", range(12)), ("ours", range(12)))
        )
        merged, clashes = merge_cards(card(), card(theirs), card(ours))
        assert all(f"theirs {at}\n" in merged for at, text in theirs.items() if text)
        if all(abs(one - other) > 1 for one in theirs for other in ours):
            assert (merged, clashes) == (card(theirs, ours), [])
    merged, clashes = merge_cards(card(), card({3: "theirs"}), card({3: "ours"}))
    assert "theirs\nours\n" in merged and len(clashes) == 1


def test_croissant_has_what_its_specification_requires_or_publish_names_it(publish, tmp_path, capsys):
    copy = tmp_path / "copy"
    assert publish(copy) == 0 and "Croissant" not in capsys.readouterr().out
    about = json.loads((copy / "croissant.json").read_bytes())
    assert {"@context", "@type", "conformsTo", "description", "license", "name", "url", "creator"} < {*about}
    assert (about["datePublished"], about["creator"]["@type"]) == ("2026-12-31", "sc:Organization")
    assert {it["@type"] for it in about["license"]} == {"sc:CreativeWork"}
    assert "rota eval --server https://bench.example.org" in (copy / "README.md").read_text(encoding="utf-8")
    assert header_of(copy)["task_categories"] and header_of(copy)["tags"]
    assert main(["publish", str(PRIVATE), "--out", str(tmp_path / "bare")]) == 0
    assert "until [dataset] gives url, creator, date_published." in capsys.readouterr().out


@pytest.mark.parametrize(
    "line", ['url = "example.org"', 'server = "https://a:b@example.org"', 'date_published = "May"']
)
def test_a_bad_address_or_day_is_refused(tmp_path, line, capsys):
    (recipe := tmp_path / "recipe.toml").write_text(f"[dataset]\n{line}\n")
    assert main(["publish", str(PRIVATE), "--out", str(tmp_path / "copy"), "--config", str(recipe)]) == 1
    assert line.split()[0] in capsys.readouterr().err


@pytest.mark.parametrize(
    "licence, found",
    [
        ("CC BY 4.0", ["creativecommons.org/licenses/by/4.0/"]),
        ("Creative Commons Attribution-ShareAlike 2.5", ["creativecommons.org/licenses/by-sa/2.5/"]),
        ("(MIT AND OFL-1.1)", ["spdx.org/licenses/MIT.html", "spdx.org/licenses/OFL-1.1.html"]),
        ("CC0", ["creativecommons.org/publicdomain/zero/1.0/"]),
        ("Our terms, https://example.org/terms.", ["example.org/terms"]),
        ("CC BY", []),
        (None, []),
    ],
)
def test_a_licence_has_its_address(licence, found):
    assert addresses(licence) == [f"https://{it}" for it in found]


def test_other_has_the_name_and_the_link_that_the_hub_requires():
    assert hub_header(["MIT"]) == {"license": ["mit"]}
    assert hub_header(["MIT", "Our Terms!"]) == {
        "license": ["mit", "other"],
        "license_name": "our-terms",
        "license_link": "LICENSE",
    }
    assert hub_header(["CC BY-SA 2.5"])["license_link"] == "https://creativecommons.org/licenses/by-sa/2.5/"


@pytest.mark.slow
@pytest.mark.parametrize("words", [["export", "--limit", "1"], ["questions", "--count", "1"]])
def test_exports_and_questions_carry_their_licences(release_path, tmp_path, words):
    assert main([*words, "--release", str(release_path), "--out", str(tmp_path)]) == 0
    assert "cc-by-3.0" in header_of(tmp_path)["license"]
    assert "https://creativecommons.org/licenses/by/3.0/" in (tmp_path / "README.md").read_text(
        encoding="utf-8"
    )


def test_an_edited_card_of_format_2_becomes_todays_with_its_edits_and_no_secret_seed(publish, tmp_path):
    assert publish(tmp_path / "fresh") == 0
    card = shutil.copytree(DATA / "private/public", tmp_path / "older") / "README.md"
    seed = json.loads((PRIVATE / "manifest.json").read_bytes())["recipe"]["seed"]
    text = card.read_text(encoding="utf-8").replace(
        "not the paper's.", f"not the paper's, drawn with seed {seed}."
    )
    assert str(seed) in text
    card.write_text(f"{text}\nWrite to us.\n", encoding="utf-8")
    assert publish(card.parent) == 0
    merged, fresh = (path.read_text(encoding="utf-8") for path in (card, tmp_path / "fresh/README.md"))
    assert header_of(card.parent) == header_of(tmp_path / "fresh")
    assert merged.split("---\n", 2)[2] == fresh.split("---\n", 2)[2] + "\nWrite to us.\n"


def test_a_licence_of_their_choice_gets_no_name_of_ours():
    ours = "---\nlicense: other\nlicense_name: acme\nlicense_link: LICENSE\n---\n"
    assert merge_cards("", "---\nlicense: mit\n---\n", ours)[0] == "---\nlicense: mit\n---\n"


def test_a_whole_copy_that_has_its_seed_holds_nothing_out(publish, tmp_path, capsys):
    whole = shutil.copytree(PRIVATE, tmp_path / "whole")
    manifest = json.loads((whole / "manifest.json").read_bytes())
    manifest["files"]["croissant.json"] = ""
    (whole / "manifest.json").write_text(json.dumps(manifest))
    assert publish(tmp_path / "out", source=whole) == 1 and "published copy" in capsys.readouterr().err
