import gzip
import io
import itertools
import json
import os
import stat
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

from pipeline.sources import read_sources
from rota.errors import RotaError

TREE = {
    "a.svg": b"1",
    "a.SVG": b"2",
    "a.svgz": gzip.compress(b"3", mtime=0),
    "my icons/a.svg": b"4",
    "图标/cafe\u0301.v2.svg": b"5",
    "._a.svg": b"litter",
    "__MACOSX/my icons/b.svg": b"litter",
    "notes.txt": b"no icon",
    "tags.json": b'{"icons": ["a"]}',
}
NAMED = {"a": b"1", "a.SVG": b"2", "a.svgz": TREE["a.svgz"], "my icons/a": b"4", "图标/caf\u00e9.v2": b"5"}
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs links and exact file names")


def folder(path, members):
    for name, data in members:
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(data)
    return path


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members:
            archive.writestr(name, data)
    return path


def tarred(path, members):
    mode = {".tgz": "w:gz", ".gz": "w:gz", ".xz": "w:xz", ".bz2": "w:bz2", ".tar": "w"}[path.suffix]
    with tarfile.open(path, mode) as archive:
        for name, data in members:
            member = tarfile.TarInfo(name)
            if isinstance(data, str):
                member.type, member.linkname = tarfile.SYMTYPE, data
                archive.addfile(member)
            else:
                member.size = len(data)
                archive.addfile(member, io.BytesIO(data))
    return path


def contents(*paths):
    """By source and name, the bytes or the reason for having none."""
    icons = list(read_sources(paths))
    found = {
        (icon.source, icon.name): icon.rejection.reason if icon.rejection else icon.data for icon in icons
    }
    assert len(found) == len(icons)
    return found


def by_name(*paths):
    return {name: data for (_, name), data in contents(*paths).items()}


@pytest.mark.parametrize(
    ("make", "name"),
    [
        pytest.param(folder, "set", marks=linux_only),
        (zipped, "set.ZIP"),
        *((tarred, f"set.{suffix}") for suffix in ("tar", "tgz", "tar.gz", "tar.xz", "tar.bz2")),
    ],
)
def test_every_container_gives_the_same_icons(tmp_path, make, name):
    path = make(tmp_path / name, reversed(TREE.items()))
    assert contents(path) == {("set", name): data for name, data in NAMED.items()}


def test_names_do_not_depend_on_order_spelling_or_repeats(tmp_path, monkeypatch):
    one = folder(tmp_path / "one/icons", [("a.svg", b"1"), ("sub/a.svg", b"2")])
    two = folder(tmp_path / "two/icons", [("a.svg", b"3")])
    folder(tmp_path, [("x/star.svg", b"4"), ("y/star.svg", b"5")])
    paths = [one, two, zipped(tmp_path / "icons.zip", [("a.svg", b"6")])]
    stars = [tmp_path / "x/star.svg", tmp_path / "y/star.svg"]
    expected = {
        ("one-icons", "a"): b"1",
        ("one-icons", "sub/a"): b"2",
        ("two-icons", "a"): b"3",
        ("x-star.svg", "star"): b"4",
        ("y-star.svg", "star"): b"5",
        ("icons.zip", "a"): b"6",
    }
    for order in itertools.permutations(paths):
        assert contents(*order, *stars) == expected
    monkeypatch.chdir(one)
    assert (
        contents(*stars[::-1], Path(), Path("../icons"), Path("sub"), Path("a.svg"), *paths[1:]) == expected
    )


def test_members_with_equal_or_escaping_names_are_all_kept(tmp_path):
    members = [
        ("a.svg", b"1"),
        ("./a.svg", b"2"),
        ("a~2.svg", b"3"),
        ("../../b.svg", b"4"),
        ("/c\\d.svg", b"5"),
    ]
    expected = {"a": b"1", "a~3": b"2", "a~2": b"3", "b": b"4", "c/d": b"5"}
    assert by_name(tarred(tmp_path / "set.tar", members)) == expected
    assert by_name(zipped(tmp_path / "set.zip", members)) == expected


def test_zip_names_in_undeclared_utf8(tmp_path):
    path = zipped(tmp_path / "set.zip", [("XXX.svg", b"1")])
    path.write_bytes(path.read_bytes().replace(b"XXX", "图".encode()))
    assert by_name(path) == {"图": b"1"}


@linux_only
def test_odd_things_in_a_folder(tmp_path):
    root = folder(
        tmp_path / "set", [("a.svg", b"1"), (os.fsdecode(b"caf\xe9.svg"), b"2"), ("d.svg/e.svg", b"3")]
    )
    (root / "loop").symlink_to(root)
    (root / "up").symlink_to(tmp_path)
    (root / "more").symlink_to(folder(tmp_path / "elsewhere", [("f.svg", b"4")]))
    (root / "broken.svg").symlink_to("gone.svg")
    os.mkfifo(root / "pipe.svg")
    readable = {"a": b"1", "caf%E9": b"2", "d.svg/e": b"3", "more/f": b"4"}
    assert by_name(root) == readable | {"broken": "unreadable", "pipe": "unreadable"}
    assert not any(str(tmp_path) in str(icon.rejection) for icon in read_sources([root]))


def test_links_in_archives_stay_inside_them(tmp_path):
    outside = str(folder(tmp_path, [("outside.svg", b"private")]) / "outside.svg")
    links = [("b.svg", "a.svg"), ("c.svg", outside), ("d.svg", "d.svg")]
    entries = [(zipfile.ZipInfo(name), target) for name, target in links]
    for entry, _ in entries:
        entry.external_attr = stat.S_IFLNK << 16
    expected = {"a": b"1", "b": b"1", "c": "unreadable", "d": "unreadable"}
    assert by_name(tarred(tmp_path / "set.tar", [("a.svg", b"1"), *links])) == expected
    assert by_name(zipped(tmp_path / "set.zip", [("a.svg", b"1"), *entries])) == expected


@pytest.mark.parametrize(("make", "name"), [(folder, "set"), (zipped, "set.zip"), (tarred, "set.tgz")])
def test_one_huge_file_is_one_reject(tmp_path, make, name):
    path = make(tmp_path / name, [("big.svg", bytes(6_000_000)), ("small.svg", b"1")])
    assert by_name(path) == {"big": "too_large", "small": b"1"}


def test_one_damaged_member_is_one_reject(tmp_path):
    path = zipped(tmp_path / "set.zip", [(zipfile.ZipInfo("a.svg"), b"intact"), ("b.svg", b"1")])
    path.write_bytes(path.read_bytes().replace(b"intact", b"broken"))
    assert by_name(path) == {"a": "unreadable", "b": b"1"}


def test_icons_are_read_only_when_asked_for(tmp_path):
    icons = read_sources([folder(tmp_path, [("a.svg", b"1"), ("b.svg", b"old")])])
    next(icons)
    (tmp_path / "b.svg").write_bytes(b"new")
    assert [icon.data for icon in icons] == [b"new"]


def test_an_npm_package_is_the_same_packed_and_unpacked(tmp_path):
    about = {"name": "@acme/icons", "author": "Acme <icons@example.org>", "license": "MIT"}
    members = [("package/package.json", json.dumps(about).encode()), ("package/svg/a.svg", b"1")]
    [packed] = read_sources([tarred(tmp_path / "acme-icons-1.0.0.tgz", members)])
    assert [packed] == list(read_sources([folder(tmp_path, members) / "package"]))
    assert (packed.source, packed.name, packed.author, packed.license) == (
        "acme-icons",
        "svg/a",
        "Acme",
        "MIT",
    )


@pytest.mark.parametrize(
    ("name", "data", "words"),
    [
        ("gone", None, "does not exist"),
        ("icon.pdf", b"%PDF", "is not a folder, a zip"),
        ("set.woff2", b"<html>", "not a TTF, OTF or WOFF font"),
        ("set.zip", b"<html>", "damaged"),
        ("set.tgz", b"", "damaged"),
        ("set.json", b'{"name": "x"}', "not an Iconify collection"),
        ("set.json", b'{"icons": {"a": {"body": ', "malformed at line 1"),
        ("empty/notes.txt", b"", "holds no icon"),
    ],
)
def test_a_bad_path_is_named_with_its_cause(tmp_path, name, data, words):
    folder(tmp_path, [] if data is None else [(name, data)])
    path = tmp_path / name.split("/")[0]
    with pytest.raises(RotaError, match=words) as error:
        contents(path)
    assert path.name in str(error.value)


@pytest.mark.parametrize(("make", "name"), [(zipped, "set.zip"), (tarred, "set.tgz"), (tarred, "set.tar")])
def test_a_cut_archive_never_passes_for_a_smaller_one(tmp_path, make, name):
    path = make(tmp_path / name, [(f"{number}.svg", os.urandom(500)) for number in range(40)])
    whole = path.read_bytes()
    for size in (100, 10 * 1024, 10 * 1024 + 100, 10 * 1024 + 700):
        path.write_bytes(whole[:size])
        with pytest.raises(RotaError, match="damaged or cut off"):
            contents(path)


def test_a_pinned_name_outlasts_the_folders_name(tmp_path):
    renamed, other = (folder(tmp_path / name, [("a.svg", b"1")]) for name in ("renamed", "set"))
    icons = read_sources([renamed, other], pinned={renamed: "set"})
    assert [icon.source for icon in icons] == ["set", f"{tmp_path.name}-set"]
    for pinned, words in [
        ({renamed: "a", other: "a"}, "cannot both be named a"),
        ({renamed: " "}, "is empty"),
        ({tmp_path: "a"}, "not given as icons"),
    ]:
        with pytest.raises(RotaError, match=words):
            list(read_sources([renamed, other], pinned=pinned))


@pytest.mark.parametrize(("make", "name"), [(folder, "set"), (zipped, "set.zip"), (tarred, "set.tgz")])
def test_every_unused_file_is_counted_by_its_extension(tmp_path, make, name):
    unused = ["a.eps", "deep/b.EPS", "LICENSE", "tags.json", "more.zip", "b.gif"]
    members = [("a.svg", b"1"), ("credits.csv", b"icon,author\n*,Ann"), (".git/HEAD", b"")]
    path, said = make(tmp_path / name, members + [(it, b"{}") for it in unused]), []
    assert len(list(read_sources([path], say=said.append))) == 1
    assert "(1 .gif)" in said[0]
    assert said[1].endswith("no icons: 2 .eps, 1 .json, 1 .zip, 1 without an extension.")
