from pathlib import Path

import pytest

from pipeline.sources import read_sources
from rota.errors import RotaError
from tests.pipeline.sources.test_files import folder, zipped

ICONS = [(f"{name}.svg", b"") for name in ("cats/big", "cats/small", "catsup", "dog")]
TABLE = 'icon,author,license\ncats,"Müller, Ltd",CC0-1.0\ncats/big,Studio B,\n'
EXPECTED = {
    "cats/big": ("Studio B", "CC0-1.0"),
    "cats/small": ("Müller, Ltd", "CC0-1.0"),
    "catsup": ("Flag", None),
    "dog": ("Flag", None),
}


def credited(path):
    return {icon.name: (icon.author, icon.license) for icon in read_sources([path], author="Flag")}


@pytest.mark.parametrize(
    "table",
    [
        *(TABLE.encode(name) for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252")),
        TABLE.replace("icon,author,license", "File name,Author Name,licenses").encode(),
        TABLE.replace("icon,author,license", "icons,authors,License (type),Author URL").encode(),
        TABLE.replace(",", ", ").replace(",  ", ", ").encode(),
        TABLE.replace("\n", "\r").encode(),
        "sep=;\r\nIcon;Author;Licence\r\ncats/;Müller, Ltd;CC0-1.0\r\n;;\r\n".encode()
        + b"cats\\big.SVG;Studio B\r\n",
        "Our icons\n\nlicense\tnote\ticon\tauthor\nCC0-1.0\tx\t./cats/*\tMüller, Ltd\n".encode()
        + b"\t\tcats/big\tStudio B",
    ],
    ids=lambda table: str(len(table)),
)
def test_credits_as_spreadsheets_save_them(tmp_path, table):
    assert credited(folder(tmp_path, [*ICONS, ("credits.csv", table)])) == EXPECTED


def test_a_nearer_file_wins_and_archives_have_them_too(tmp_path):
    outer = ("credits.csv", b"icon,author,license\n*,Everyone,MIT")
    inner = ("cats/Credits.csv", b"icon,author\nbig,Studio B")
    found = credited(zipped(tmp_path / "set.zip", [*ICONS, inner, outer]))
    assert found == dict.fromkeys(EXPECTED, ("Everyone", "MIT")) | {"cats/big": ("Studio B", "MIT")}


def test_a_single_file_takes_the_credits_beside_it(tmp_path):
    folder(tmp_path, [*ICONS, ("credits.csv", b"icon,license\ndog,MIT")])
    assert credited(tmp_path / "dog.svg") == {"dog": ("Flag", "MIT")}


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ("dog,A,MIT", "no header row"),
        ("icon,author,license\ndog,A,MIT\ndog,B,MIT", "line 3: dog already"),
        ("icon,author,license\ndog,Acme, Ltd,MIT", "line 2: The row has more cells"),
        *(
            (f"{header}\n{row}", "line 2: .* looks like one name")
            for header, row in [
                ("icon,author,license,url", "dog,Miller, Ltd,MIT"),
                ("icon,author,license,url", "dog,Miller, Sons and Daughters,Our terms,"),
                ("icon,author,license,url", "dog,Miller,Ann,CC0-1.0"),
                ("icon, author, license, url", "dog, Miller, Ann, MIT"),
                ("icon,license,author,note", "dog,MIT,Miller, Ann"),
                ("icon,author,license,note", "dog,Ann,Apache License, Version 2.0"),
                ("icon,author,license", "dog,Miller, Ltd"),
            ]
        ),
        ("icon,author,license\n,A,MIT", "line 2: the icon is missing"),
        ('icon,author,license\ndog,"A,MIT\ncats,B,MIT', "never closed"),
    ],
)
def test_doubtful_credits_stop_the_build(tmp_path, table, words):
    with pytest.raises(RotaError, match=rf"credits\.csv.*{words}"):
        credited(folder(tmp_path, [*ICONS, ("credits.csv", table.encode())]))


def test_every_published_icon_has_a_credit():
    icons = list(read_sources([Path(__file__).parents[3] / "raw_icons"]))
    assert len(icons) == 674
    assert all(icon.author and icon.license and not icon.rejection for icon in icons)


def authors_and_remarks(path, table, icons):
    folder(
        path,
        [*((f"{name}.svg", b"") for name in icons), ("credits.csv", f"icon,author\n*,All\n{table}".encode())],
    )
    said = []
    return [icon.author for icon in read_sources([path], say=said.append)], said


@pytest.mark.parametrize(
    "cell",
    [
        "Animals/Big-Cat",
        "big-cat.svg",
        "Big Cat",
        "big_cat.png",
        "ANIMALS",
        "set/animals/big-cat",
        "C:\\set\\animals",
    ],
)
def test_a_row_that_can_mean_one_thing_is_matched(tmp_path, cell):
    assert authors_and_remarks(tmp_path / "set", f"{cell},Ann", ["animals/big-cat", "dog"]) == (
        ["Ann", "All"],
        [],
    )


@pytest.mark.parametrize(
    ("table", "authors", "words"),
    [
        ("cat,Ann", ["All", "All", "All"], "line 3: cat could mean a/cat, b/cat"),
        ("dgo,Ann", ["All", "All", "All"], "line 3: dgo matches no icon"),
        ("c/dog,Ann", ["All", "All", "All"], "line 3: c/dog matches no icon"),
        ("dog,Ann\nDog,Bob", ["All", "All", "Ann"], "line 4: Dog means what another row credits"),
    ],
)
def test_any_other_row_is_named_and_not_used(tmp_path, table, authors, words):
    found, [remark] = authors_and_remarks(tmp_path, table, ["a/cat", "b/cat", "dog"])
    assert found == authors
    assert f"credits.csv, {words}" in remark


def test_rows_for_the_neighbours_of_a_single_file_are_no_fault(tmp_path):
    folder(tmp_path, [*ICONS, ("credits.csv", b"icon,author\nDog,Ann\ncats/big,Bob\ncatsup,Cy")])
    said = []
    assert [icon.author for icon in read_sources([tmp_path / "dog.svg"], say=said.append)] == ["Ann"]
    assert not said


def credit_and_remarks(tmp_path, table):
    said = []
    [icon] = read_sources([folder(tmp_path, [("dog.svg", b""), ("credits.csv", table)])], say=said.append)
    return (icon.author, icon.license), " ".join(said)


@pytest.mark.parametrize(
    ("row", "licence"),
    [
        ("dog,Ann, MIT,", "MIT"),
        ("dog, Ann, Our terms, a note", "Our terms"),
        ('dog,"Ann", Our terms,', "Our terms"),
        ("dog,Ann,MIT, a note", "MIT"),
        ("dog,Ann,,MIT later", None),
    ],
)
def test_a_space_after_a_comma_is_not_always_a_name(tmp_path, row, licence):
    assert credit_and_remarks(tmp_path, f"icon,author,license,note\n{row}".encode()) == (("Ann", licence), "")


def test_a_missing_column_is_named_beside_the_unused_ones(tmp_path):
    credit, said = credit_and_remarks(tmp_path, b"icon,Urheber,license\ndog,Ann,MIT")
    assert credit == (None, "MIT")
    assert "no column author. If it is one of Urheber, rename that." in said


@pytest.mark.parametrize(
    ("author", "encoding", "called"),
    [
        ("José García", "cp1252", "Windows-1252"),
        ("Мария Иванова", "cp1251", "Windows-1251"),
        ("株式会社アイコン", "shift_jis", "Shift-JIS (CP932)"),
        ("Мария Иванова", "utf-8", None),
        ("株式会社アイコン", "utf-16", None),
    ],
)
def test_a_file_that_is_not_unicode_is_read_and_shown(tmp_path, author, encoding, called):
    credit, said = credit_and_remarks(tmp_path, f"icon,author,license\r\ndog,{author},MIT".encode(encoding))
    assert credit == (author, "MIT")
    assert f"was read as {called}: {author}." in said if called else not said
