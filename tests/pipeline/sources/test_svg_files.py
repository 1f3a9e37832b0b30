import hashlib

import pytest

from pipeline.rejection import Rejection
from pipeline.sources import read_sources
from pipeline.sources.kinds import drawing_of
from rota.release import Release
from tests.pipeline.helpers import build_release
from tests.pipeline.sources.test_bitmaps import picture, saved
from tests.pipeline.sources.test_files import by_name, folder
from tests.pipeline.sources.test_fonts import font

BLOCK = '<path d="M0 0h8v2H4v3H0z"/>'
BAR = '<path d="M0 9h8v2H0z"/>'
SHEET = "".join(f'<symbol id="{name}" viewBox="0 0 16 16">{BLOCK}</symbol>' for name in ("flag", "shed"))
SHEET = f"<svg>{SHEET}</svg>".encode()
SIGNED = f'<svg viewBox="0 0 16 16">{BLOCK}<text y="15">By Ann</text></svg>'.encode()


def test_a_sprite_sheet_is_a_collection(tmp_path):
    folder(tmp_path, [("flag.svg", SHEET), ("other.svg", b"1")])
    assert set(by_name(tmp_path)) == {"flag/flag", "flag/shed", "other"}
    found = by_name(tmp_path / "flag.svg")
    assert set(found) == {"flag", "shed"}
    assert drawing_of(found["shed"]).outline().bounds == pytest.approx((0, 0, 512, 320))


def test_a_sheet_that_repeats_the_files_adds_no_icon(tmp_path):
    folder(tmp_path, [("sprite.svg", SHEET), ("icons/flag.svg", b"1"), ("icons/shed.svg", b"2")])
    assert by_name(tmp_path) == {"icons/flag": b"1", "icons/shed": b"2"}


@pytest.mark.parametrize(
    ("ids", "drawn", "count"), [("ri-{}", BLOCK, 2), ("{}_24", BLOCK, 2), ("o-{}", BAR, 4)]
)
def test_a_sheet_with_longer_ids_is_a_repeat_only_if_it_draws_the_same(tmp_path, ids, drawn, count):
    names = ("flag", "big-shed")
    sheet = "".join(f'<symbol id="{ids.format(name)}" viewBox="0 0 16 16">{drawn}</symbol>' for name in names)
    files = [(f"{name}.svg", f'<svg viewBox="0 0 16 16">{BLOCK}</svg>'.encode()) for name in names]
    folder(tmp_path, [("sprite.svg", f"<svg>{sheet}</svg>".encode()), *files])
    assert len(by_name(tmp_path)) == count


def test_a_sheet_of_lines_without_their_stroke_is_refused_with_its_closed_shapes(tmp_path):
    bodies = {
        "line": '<path d="M2 2L9 9H2"/>',
        "ring": '<circle r="5"/>',
        "dotted": '<circle r="5"/><circle r="1" fill="currentColor"/>',
        "own": '<path stroke="red" d="M2 2H9"/>',
    }
    sheet = "".join(
        f'<symbol id="{name}" viewBox="0 0 16 16">{body}</symbol>' for name, body in bodies.items()
    )
    folder(tmp_path, [("sprite.svg", f"<svg>{sheet}</svg>".encode())])
    reasons = {icon.name: icon.rejection and icon.rejection.reason for icon in read_sources([tmp_path])}
    assert reasons == {f"sprite/{name}": None if name == "own" else "missing_stroke" for name in bodies}


def test_text_is_left_out_only_on_request():
    with pytest.raises(Rejection, match="live text"):
        drawing_of(SIGNED).outline()
    assert drawing_of(SIGNED, leave_out_text=True).outline().bounds == pytest.approx((0, 0, 512, 320))


@pytest.mark.slow
def test_every_kind_makes_a_task_in_one_build(tmp_path):
    bitmap, table = saved(picture()), b"icon,author\ndgo,Ann"
    members = [("a/signed.svg", SIGNED), ("a/credits.csv", table), ("b/acme.woff2", font("woff2"))]
    folder(tmp_path, [*members, ("c/shape.png", bitmap)])
    anything = {"min_circle_fill": 0, "min_box_fill": 0, "max_aspect": 9}
    build = build_release(
        tmp_path, *(tmp_path / name for name in "abc"), icons={"leave_out_text": True}, filter=anything
    )
    rows = Release(build.settings["folder"]).table(["icon", "icon_sha256"]).to_pydict()
    hashes = dict(zip(rows["icon"], rows["icon_sha256"], strict=True))
    assert set(hashes) == {"signed", "acme/ell", "acme/pair", "shape"}
    assert [hashes["signed"], hashes["shape"]] == [
        hashlib.sha256(data).hexdigest() for data in (SIGNED, bitmap)
    ]
    assert any("dgo matches no icon" in remark for remark in build.warnings["icons"])
