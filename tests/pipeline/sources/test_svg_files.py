import hashlib

import pytest

from pipeline.rejection import Rejection
from pipeline.sources.kinds import drawing_of
from rota.release import Release
from tests.pipeline.helpers import build_release
from tests.pipeline.sources.test_bitmaps import picture, saved
from tests.pipeline.sources.test_files import by_name, folder
from tests.pipeline.sources.test_fonts import font

BLOCK = '<path d="M0 0h8v2H4v3H0z"/>'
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
    assert any("dgo matches no icon" in remark for remark in build.remarks)
