import gzip
import io
import json
import re
import zipfile
from pathlib import Path

import openpyxl
import pytest

import riskexact as rx
from riskexact.core import limits
from riskexact.files.sources import parts_of

RIGHT = [["attacker_loses", "defender_loses", "count"], [0, 2, 2890], [1, 1, 2611], [2, 0, 2275]]
WRONG = [RIGHT[0], [0, 2, 4816], [1, 1, 1981], [2, 0, 979]]
CSV = "".join(",".join(map(str, row)) + "\n" for row in RIGHT).encode()


def workbook(style=None, **sheets):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cell in (cell for row in sheet.iter_rows() for cell in row if style and isinstance(cell.value, float)):
            cell.number_format = style
    book.save(saved)
    return saved.getvalue()


def rezipped(content, change):
    saved = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if "worksheets" in name else old.read(name))
    return saved.getvalue()


def test_a_workbook_with_a_title_and_notes(verify):
    content = workbook(Notes=[["My dice"]], Data=[["Risk"], [], *([None, *row] for row in RIGHT)], Empty=[])
    assert verify(content)[:2] == (0, 7776)


def test_every_sheet_with_figures_gets_a_verdict(cli):
    Path("book.xlsx").write_bytes(workbook(Good=RIGHT, Bad=WRONG))
    found = rx.verify("book.xlsx", roll=(3, 2))
    assert (found.files, [each.status for each in found.verdicts]) == (("book.xlsx:Good", "book.xlsx:Bad"), [0, 1])
    assert rx.verify("book.xlsx:Good", roll=(3, 2))
    assert "no sheet 'Ugly'" in rx.verify("book.xlsx:Ugly", roll=(3, 2)).verdicts[0].summary


def test_rows_beyond_a_sheets_stated_size_are_read(verify):
    content = rezipped(workbook(Data=RIGHT), lambda xml: xml.replace(b'ref="A1:C4"', b'ref="A1:C2"'))
    assert verify(content)[:2] == (0, 7776)


def test_a_cell_is_held_to_the_places_that_its_format_shows(verify):
    grid = [["A\\D", 1, 2], [1, 0.4167, 0.1061], [2, 0.7539, 0.3627]]
    assert [verify(workbook(style, Odds=grid), "--odds")[0] for style in ("0.0%", "0.000", None)] == [0, 0, 1]


ACCOUNTING = '_("$"* #,##0.00000_);_("$"* \\(#,##0.00000\\);_("$"* "-"?????_);_(@_)'


@pytest.mark.parametrize(
    "style", ["0.00000_ ", "0.00000;[Red]0.00000", "#.00000", "0.#####", "[Blue]0.0000E+00", ACCOUNTING]
)
def test_a_students_table_in_any_format_that_shows_five_places(verify, style):
    def table(first):
        rows = [["1000 experiments", 0.396, 0.315, 0.289], ["Probability", first, 2611 / 7776, 2275 / 7776]]
        return workbook(style, Table=[[None, "Attacker", "Draw", "Defender"], *rows])

    assert [verify(table(cases / 7776), "")[0] for cases in (2890, 2891)] == [0, 1]


def test_a_formula_needs_its_saved_value(verify):
    content = workbook(Data=[*RIGHT[:3], [2, 0, "=2000+275", '=""']])
    assert "the cell C4 holds a formula with no saved value" in verify(content)[2]

    def saved(xml):
        return re.sub(rb"<v ?/>|<v></v>", b"<v>2275</v>", xml, count=1).replace(b'r="D4"', b'r="D4" t="str"')

    assert verify(rezipped(content, saved))[:2] == (0, 7776)


def with_row(row):
    return rezipped(workbook(Data=RIGHT), lambda xml: xml.replace(b"</sheetData>", row + b"</sheetData>"))


def test_a_huge_row_is_refused_before_it_is_parsed(verify, monkeypatch):
    content = with_row(b"<row>" + b"<c/>" * 400_000 + b"</row>")
    monkeypatch.delattr(openpyxl, "load_workbook")
    assert "a row of the workbook is far longer" in verify(content)[2]


def test_rows_are_read_whatever_their_numbers(verify):
    cells = b"<c><v>0</v></c><c><v>2</v></c><c><v>1</v></c></row>"
    assert "it has a row 999,999,999,999" in verify(with_row(b'<row r="999999999999">' + cells))[2]
    assert verify(with_row(b'<row r="2">' + cells))[:2] == (0, 7777)
    assert "line 900: count is empty" in verify(with_row(b'<row r="900"><c><v>0</v></c></row>'))[2]


def test_an_empty_cell_far_to_the_right_is_left_out():
    (part,) = parts_of(io.BytesIO(with_row(b'<row r="5"><c r="A5"><v>1</v></c><c r="XFD5" s="0"/></row>')))
    assert list(part.lines)[-1] == "1\n"


@pytest.mark.parametrize("depth", [300, 500, 900, 5000])
@pytest.mark.parametrize("layout", ['{{"attacker_loses":1,"x":{}}}', '[["attacker_loses","x"],[1,{}]]'])
@pytest.mark.parametrize("brackets", [('{"a":', "}"), ("[", "]")])
def test_json_of_any_depth_is_never_inconsistent(verify, depth, layout, brackets):
    content = layout.format(brackets[0] * depth + "1" + brackets[1] * depth)
    assert {verify(content, options)[0] for options in ("--roll 3 2", "--odds")} <= {0, 2}


def test_the_extra_is_named_when_it_is_missing(verify, monkeypatch):
    monkeypatch.setattr("riskexact.files.sheets.find_spec", lambda name: None)
    assert "the extra 'excel'" in verify(workbook(Data=RIGHT))[2]


def test_the_limits_hold_for_what_a_file_unpacks_to(verify, monkeypatch):
    assert "line 5 is longer" in verify(gzip.compress(CSV + b"0" * 10**6))[2]
    assert "too long for a report's table" in verify(gzip.compress(b"x\n" * 10**6), "")[2]
    monkeypatch.setattr(limits, "WORKBOOK", limits.Limit("MB that a workbook unpacks to", 1))
    assert "unpacks to is 1" in verify(rezipped(workbook(Data=RIGHT), lambda xml: xml + b" " * 2_000_000))[2]


def test_gzip_from_standard_input_in_several_members(cli, monkeypatch):
    packed = gzip.compress(CSV[:40]) + gzip.compress(CSV[40:])
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(packed)))
    assert cli("verify - --roll 3 2 --exact").status == 0


RECORDS = json.dumps([dict(zip(RIGHT[0], row)) for row in RIGHT[1:]])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (gzip.compress(CSV)[:-9], "cut short"),
        (gzip.compress(gzip.compress(CSV)), "an archive"),
        (workbook(Data=RIGHT)[:-30], "damaged"),
        (rezipped(workbook(Data=RIGHT), lambda xml: xml[:-60]), "damaged"),
        (RECORDS[:-1], "breaks off after record 3"),
        (RECORDS[:-3], "record 3 of the JSON array is broken"),
        (RECORDS + RECORDS, "follows the JSON array"),
        (RECORDS[:-1] + ", 7]", "not JSON Lines"),
        ("[" * 50_000, "record 1"),
    ],
    ids=lambda value: ascii(value)[-20:] if isinstance(value, str) else "bytes",
)
def test_a_damaged_file_is_no_pass(verify, content, cause):
    status, _, words = verify(content)
    assert status == 2
    assert cause in words


def test_an_array_of_arrays(verify):
    assert verify(json.dumps(RIGHT))[:2] == (0, 7776)
    assert verify(json.dumps(RIGHT[1:]), "--roll 3 2 --column losses=#1,#2 --column count=#3")[:2] == (0, 7776)
