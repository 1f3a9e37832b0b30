import csv
import random

import pytest

from rota.errors import RotaError
from rota_eval.play.study.codes import clean_code, code_key, read_codes


@pytest.fixture
def read(tmp_path):
    def read(text, column=None):
        (tmp_path / "codes.csv").write_bytes(text.encode())
        return read_codes(tmp_path / "codes.csv", column)

    return read


def people(codes):
    return list(dict.fromkeys(codes.values()))


@pytest.mark.parametrize(
    "text",
    [
        "P001\nLee, B\n",
        'Code\r\nP001\r\n"Lee, B"\r\n',
        "\n participant code: \nP001\n\nLee, B",
        "P0\u200b01\u2060\n\u200b\n\u202aLee, B\u202c\n",
        '"Participant_ID"\n"P001"\n"Lee, B"\n',
        'Spring study\n\nCodes\nP001\nCodes\n"Lee, B"\n',
        'Name,Code,Note\nAda,P001,"two\nlines"\n,,\nNot coming,,\nBo, "Lee, B"\n',
        '# Exported today\nCode\n"P001\n"\n"Lee,\nB"\n',
        "sep=;\nID;Code\n1;P001\n2;Lee, B\n",
        "Spring study\t\nCode\tName\nP001\tAda\nLee, B\tBo\n",
        ',Code,\n,P001,\n,"Lee, B",\n',
        'P001,,\n,,\n"Lee, B",,\n',
    ],
)
def test_lists_and_tables_give_the_same_codes(read, text):
    assert people(read(text)) == ["P001", "Lee, B"]


def test_a_table_from_excel_on_windows_is_read(tmp_path):
    (tmp_path / "codes.csv").write_text("Name;Code\nJosé Müller;crème-7\nZoë Brontë;K2\n", "cp1252")
    assert people(read_codes(tmp_path / "codes.csv")) == ["crème-7", "K2"]


def random_codes(draw):
    words = ("".join(draw.choices('abZë09 ,;"-', k=draw.randint(0, 6))) for _ in range(draw.randint(1, 8)))
    return [clean_code(f"{word}{number}x{word[::-2]}") for number, word in enumerate(words)]


def test_whatever_the_csv_module_writes_is_read_back(tmp_path):
    draw, path = random.Random(0), tmp_path / "codes.csv"
    for _ in range(200):
        codes, before, after = random_codes(draw), draw.randrange(3), draw.randrange(3)
        with path.open("w", newline="", encoding=draw.choice(["utf-8", "utf-8-sig", "utf-16"])) as file:
            quoting = draw.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])
            writer = csv.writer(file, delimiter=draw.choice(",;\t"), quoting=quoting)
            writer.writerows(["note"] * before + [code] + ["a, b"] * after for code in ["Code", *codes])
        assert people(read_codes(path)) == codes


@pytest.mark.slow
def test_a_plain_list_admits_each_of_its_lines_as_a_person_of_their_own(read):
    draw = random.Random(1)
    for _ in range(300):
        lines = [line.lstrip('" ') for line in random_codes(draw)]  # a first quote opens a cell
        codes = read(draw.choice(["Code\n", "\nCODE\n"]) + "\n".join(lines))
        assert len({codes[code_key(line)] for line in lines}) == len(people(codes)) == len(lines)


@pytest.mark.parametrize("title", ["", "Participants\n", "Code,\n", "Spring study,2026\n\n"])
@pytest.mark.parametrize("heading", ["Unique code", "Token", "PIN", "Passcode", "Study ID", "Zugang"])
def test_between_columns_the_organiser_chooses(read, title, heading):
    text = f"{title}Name,{heading}\nAda,K7\nBo,R2\n"
    with pytest.raises(RotaError, match=f"columns 1 'Name', 2 '{heading}'. Give --codes-column"):
        read(text)
    assert people(read(text, heading.upper())) == people(read(text, "2")) == ["K7", "R2"]
    with pytest.raises(RotaError, match=f"no column 'Key'.*'{heading}'"):
        read(text, "Key")


def test_a_table_with_no_header_takes_a_columns_number(read):
    assert people(read("Ada;K7\nBo;R2\n", "2")) == ["K7", "R2"]
    assert people(read("apple\ncode\n", "1")) == ["apple", "code"]
    assert people(read("Spring study\nToken\nK7\n", "Token")) == ["K7"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Code\n\n", "holds no codes"),
        ("PK\x03\x04", "Save it as CSV"),
        ("Code,Name\nP001,Ada\nLee, B,Bo\n", "line 3: The row has more cells"),
        ('Code,Name\nP001,"Ada\nP002,Bo\n', "line 2: A quote is opened"),
        ("Code,code\nP001,P002\n", "Several columns"),
        ("Ada,K7\nBo,R2\n", "columns 1 'Ada', 2 'K7'"),
        ("Spring study\nToken\nK7\n", "line 2: 'Token' could be a heading"),
        ("K7\nR2\n\nk7\n", "lines 1 and 4"),
        ("Name,Code\nAda,K7\nBo,K7\n", "lines 2 and 3"),
        (f"Name,Code\nAda,{'x' * 65}\n", "line 2: A code has"),
        ("x" * 200_000, "line 1"),
    ],
    ids=lambda value: repr(value[:25]),
)
def test_a_bad_file_is_refused_by_name(read, text, message):
    with pytest.raises(RotaError, match=rf"codes\.csv.*{message}"):
        read(text)


@pytest.mark.parametrize("heading", ["Prolific ID", "PROLIFIC_PID", "WorkerId", "Completion code"])
def test_a_heading_that_ends_as_one_does_is_no_code(read, heading):
    assert people(read(f"{heading}\n5f1a9c\n60b2e7\n")) == ["5f1a9c", "60b2e7"]


@pytest.mark.parametrize(
    "text",
    [
        *("Teilnehmer\nT1\nT2", "E-mail\na@example.org", "Who came\nfern\nmoss", "prolific_id\nfern\nmoss"),
        *("username\nred-fox\nblue-owl", "Column1\n5f1a9c\n60b2e7", "Q1\nAA1\nBB2", "Worker\nA1B2C3\nQWERTY"),
    ],
)
def test_a_first_line_that_may_be_a_heading_is_asked_about(read, text):
    first, *rest = text.split("\n")
    with pytest.raises(RotaError, match="could be a heading, or a code"):
        read(text)
    assert people(read(text, first)) == rest and people(read(text, "1")) == [first, *rest]


@pytest.mark.parametrize(
    "text",
    [
        *("fern\nmoss", "KWXQ\nA7B2\nC3D4", "a-id\nb-id", "red fox\ngrey owl\nwren"),
        *("P9\nP10\nP11", "9\n10\n11", "Alice\nBob\nEve", "204816\n5f1a9c\n60b2e7"),
    ],
)
def test_codes_that_are_alike_have_no_heading(read, text):
    assert people(read(text)) == text.split("\n")
