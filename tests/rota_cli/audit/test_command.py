import json
import re
import shutil

import pytest
from playwright.sync_api import expect

from rota.release.manifest import file_sha256
from rota_cli.main import main
from tests.conftest import DATA
from tests.pipeline.helpers import build_release, write_svg
from tests.rota_cli.audit.conftest import COPIED, ODD_NAME, SMALL
from tests.tools import open_chromium

pytestmark = pytest.mark.slow


def audit(release, out, *options, code=0):
    assert main(["audit", str(release), "--out", str(out), *map(str, options)]) == code
    return json.loads((out / "audit.json").read_text())


def test_all_published_icons_are_searched_and_the_page_keeps_names_as_text(own_path, tmp_path):
    data = audit(own_path, tmp_path, "--play", 0, "--against", own_path)
    assert {row["other_icon"] for row in data["checks"]["published"]["matches"]} == {COPIED, SMALL}
    assert (data["fit"], data["checks"]["size"]["status"]) == (False, "fail")
    with open_chromium() as browser:
        page = browser.new_page(viewport={"width": 360, "height": 700})
        page.goto((tmp_path / "index.html").as_uri())
        assert page.locator("#summary").inner_text() == data["summary"]
        assert page.locator(".command").all_text_contents() == [data["checks"]["size"]["command"]]
        verdicts = page.locator("#verdicts li > :last-child").all_text_contents()
        assert verdicts == [check["verdict"] for check in data["checks"].values()]
        assert ODD_NAME in page.locator("#train_sheet figcaption div").all_text_contents()
        assert ODD_NAME in page.locator("#against td").all_text_contents()
        assert page.locator("#train_sheet figure").count() == 6
        assert page.evaluate("[...document.images].every(image => image.naturalWidth === 192)")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_each_link_lands_on_pictures_and_the_verdict_rounds_as_the_table(
    release_path, tmp_path, few_published
):
    audit(release_path, tmp_path, "--play", 0)
    with open_chromium() as browser:
        page = browser.new_page()
        page.goto((tmp_path / "index.html").as_uri())
        for split in ("train", "test"):
            page.get_by_role("link", name=f"Contact sheet of the {split} split").click()
            expect(page.locator(f"#{split}_sheet img").first).to_be_in_viewport()
        verdict = page.locator("#difficulty > p").first.inner_text()
        means = re.findall(r"\d+\.\d+", verdict)
        assert len(means) == 4 and set(means) <= set(page.locator("#difficulty td").all_inner_texts())


def test_a_release_of_one_task_is_played_on_its_train_split(tmp_path, few_published, capsys):
    write_svg(tmp_path / "icons/wedge.svg", '<path d="M5 20L95 5L60 50L70 95L25 70Z"/>')
    build_release(tmp_path, tmp_path / "icons")
    checks = audit(tmp_path / "release", tmp_path / "audit", "--strict", code=1)["checks"]
    assert checks["players"]["sample"]["split"] == "train"
    assert checks["players"]["players"][2]["success_pct"]["value"] == 100
    assert "The test split is empty." in capsys.readouterr().out


def test_a_sound_release_is_fit(own_path, tmp_path, edited, few_published, monkeypatch):
    monkeypatch.setattr("rota_cli.audit.audit.table_faults", lambda release: [])
    many = [{"task_id": f"t{n}", "family": f"f{n}", "split": "test"} for n in range(70)]
    release = edited(own_path, lambda row: [row | each for each in many] if row["icon"] == "wedge" else [])
    data = audit(release.path, tmp_path, "--strict", "--play", 0, "--pictures", 3)
    assert (data["summary"], data["retire_all"]) == ("Fit to test on.", None)
    assert "a sample of 3 of the 70 test tasks" in (tmp_path / "index.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", ["tasks/test-00000", "meshes/part-00000", "steps/train-00000", "retired"])
@pytest.mark.parametrize("damage", ["cut", "lost", "cut under its hash"])
def test_a_damaged_table_gives_a_page(tmp_path, capsys, name, damage):
    release = shutil.copytree(DATA / "private/release", tmp_path / "release")
    file, manifest = release / f"{name}.parquet", json.loads((release / "manifest.json").read_text())
    file.unlink() if damage == "lost" else file.write_bytes(file.read_bytes()[:100])
    if damage == "cut under its hash":
        manifest["files"][f"{name}.parquet"] = file_sha256(file)
        (release / "manifest.json").write_text(json.dumps(manifest))
    data = audit(release, tmp_path / "audit")
    page = (tmp_path / "audit/index.html").read_text(encoding="utf-8")
    assert (data["fit"], list(data["checks"])) == (False, ["files"])
    assert str(file) in page and "no other check was run" in page and "--extend PARENT_RELEASE" in page
    assert str(manifest["recipe"]["seed"]) not in page + json.dumps(data) + capsys.readouterr().out
    audit(release, tmp_path / "audit", "--strict", code=1)


def test_a_table_that_lacks_a_solid_gives_a_page(release_path, tmp_path, edited, few_published):
    release = edited(release_path, lambda row: [row | {"solid_id": f"lost-{row['solid_id']}"}])
    assert "it has no solid lost-" in audit(release.path, tmp_path)["checks"]["files"]["verdict"]


def test_format_1_is_audited_and_a_failure_loses_nothing(release_path, tmp_path, few_published, capsys):
    data = audit(release_path, tmp_path / "audit", "--play", 0)
    assert (data["checks"]["proofs"]["proved"], data["release"]["test"]) == (0, 2)
    damaged = shutil.copytree(release_path, tmp_path / "damaged")
    capsys.readouterr()
    for name, fault in (("meshes", "does not have the SHA-256"), ("tasks", "is damaged")):
        (table := next(damaged.glob(f"{name}/*"))).write_bytes(b"cut short")
        assert audit(release_path, tmp_path / "audit", "--against", damaged, code=1) == data
        assert f"{table} {fault}" in capsys.readouterr().err
    assert audit(release_path, tmp_path / "audit", "--against", tmp_path / "none", code=1) == data
    assert main(["audit", str(release_path), "--out", str(damaged)]) == 1
    assert "holds no audit of ours" in capsys.readouterr().err
