import json
import re
import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import rota
from pipeline.sources.roster import read_roster
from rota.release.manifest import file_sha256
from tests.pipeline.helpers import build_release, write_svg

ODD_NAME = "<img src=x onerror=alert(1)> {{ 7 + 7 }} & 模型"
FLAG = "M10 10H90V45H45V90H10Z M20 20V35H70V20Z"
DRAWN = {
    "flag": f'<path d="{FLAG}"/>',
    ODD_NAME: f'<path d="{FLAG}" transform="translate(50 50) rotate(37) scale(-.6 .6) translate(-50 -50)"/>',
    "wedge": '<path d="M5 20L95 5L60 50L70 95L25 70Z"/>',
    # The notch is too large for a half turn to be a symmetry, and too small to keep it from succeeding.
    "notched": '<path d="M10 25H30V40H42V25H90V75H10Z"/>',
}
COPIED, SMALL = "lorc/burning-book", "sbed/level-four"


@pytest.fixture(scope="session")
def own_path(tmp_path_factory):
    """A release of four drawn icons, a published file, and a published icon that was turned and mirrored."""
    folder = tmp_path_factory.mktemp("own")
    for name, body in DRAWN.items():
        write_svg(folder / "icons" / f"{name}.svg", body)
    shutil.copy(read_roster()[COPIED].file, folder / "icons/copy.svg")
    inside = re.search(r"<svg[^>]*>(.*)</svg>", read_roster()[SMALL].file.read_text(), re.DOTALL)[1]
    turn = "translate(50 50) rotate(71) scale(.12 -.12) translate(-256 -256)"
    write_svg(folder / "icons/turned.svg", f'<g transform="{turn}">{inside}</g>')
    build_release(folder, folder / "icons", split={"test_size": 0})
    assert len(rota.load(folder / "release")) == 6
    return folder / "release"


@pytest.fixture
def few_published(monkeypatch):
    """Making all 674 solids would take most of a test's time."""
    roster = {name: read_roster()[name] for name in (COPIED, SMALL, "lorc/icebergs")}
    monkeypatch.setattr("pipeline.look_alikes.shapes.read_roster", lambda: roster)


@pytest.fixture
def edited(tmp_path_factory):
    """Copy a release, with each row of its tasks replaced by the list of rows that `change` returns."""

    def edit(path, change):
        folder = shutil.copytree(path, tmp_path_factory.mktemp("edited") / "release")
        manifest, count = json.loads((folder / "manifest.json").read_text()), 0
        for file in folder.glob("tasks/*.parquet"):
            table = pq.read_table(file)
            rows = [new for row in table.to_pylist() for new in change(row)]
            pq.write_table(pa.Table.from_pylist(rows, table.schema), file)
            manifest["files"][f"tasks/{file.name}"], count = file_sha256(file), count + len(rows)
        manifest["counts"]["tasks"] = count
        (folder / "manifest.json").write_text(json.dumps(manifest))
        return rota.load(folder)

    return edit
