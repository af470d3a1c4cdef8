"""The table reader on its own, with a table that has nothing to do with dice."""

import json

import pytest

from riskexact import RiskError
from riskexact.files.cells import figure_of
from riskexact.files.tables import read_table

HEADINGS = ["territory", "owner", "armies"]
ROWS = [["Peru", "red", "3"], ["Siam", "blue", "12"], ["Ural", "red", "1"]]


def table(text, **options):
    return read_table(iter(text.splitlines(keepends=True)), lambda cells: "owner" in cells, **options)


def written(delimiter, rows=ROWS):
    return "".join(delimiter.join(row) + "\n" for row in [HEADINGS, *rows])


JSON_LINES = "".join(json.dumps(dict(zip(HEADINGS, row))) + "\n" for row in ROWS)


@pytest.mark.parametrize("text", [*map(written, [",", ", ", ";", "\t", "|", "   "]), JSON_LINES])
@pytest.mark.parametrize("title", ["", "My game, turn 3\n\n", "2026-12-25 10:30\nEach owner\n"])
def test_a_table_is_read_alike_however_it_was_saved(text, title):
    found, last = table(title + text), (title + text).count("\n")
    assert found.headings == HEADINGS
    assert found.first_rows() == list(found.rows()) == list(enumerate(ROWS, last - 2))


@pytest.mark.parametrize("name", ['"{}"', "{}"])
def test_the_row_names_of_r_get_a_column_without_a_heading(name):
    found = table(written(" ", [[name.format(n), *row] for n, row in enumerate(ROWS, 1)]))
    assert (found.headings, next(found.rows()).cells) == (["", *HEADINGS], ["1", *ROWS[0]])


def test_rows_are_fitted_to_the_header_without_losing_a_cell():
    assert list(table(written(",", [["Peru"], [",,"], ["Siam,blue,12,,"]])).rows()) == [
        (2, ["Peru", "", ""]),
        (4, ROWS[1]),
    ]
    with pytest.raises(RiskError, match="line 3: the row has 4 cells"):
        list(table(written(",", [ROWS[0], [*ROWS[1], "5"]])).rows())


@pytest.mark.parametrize("delimiter", [",", " "])
@pytest.mark.parametrize("armies", ["3", "3.000000000000000000e+00"])
def test_a_second_header_is_a_row_so_that_the_first_rows_are_not_lost(delimiter, armies):
    text = written(delimiter, [["7", "red", armies]])
    assert [row.line for row in table(text + text).rows()] == [2, 3, 4]


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("closing", [501, 550, None])
def test_stray_quotes_do_not_swallow_rows(delimiter, closing):
    owners = {500: '"red', closing: 'blue"'}
    found = table(written(delimiter, [["Peru", owners.get(n, "red"), "3"] for n in range(600)]))
    with pytest.raises(RiskError, match="line 502: a cell runs on into the rows"):
        list(found.tallied([2], tuple))


def test_between_spaces_a_stray_quote_ends_with_its_line():
    rows = [["Peru", '"red', "3"], ROWS[1], ["Ural", 'red"', "1"]]
    assert [row.cells for row in table(written(" ", rows)).rows()] == rows


@pytest.mark.parametrize(
    ("line", "cause"),
    [('{"owner": "red", "cards": 2}', "lack the key 'cards'"), ('{"owner": "red", "owner": "blue"}', "'owner' twice")],
)
def test_no_value_of_a_json_object_is_lost(line, cause):
    with pytest.raises(RiskError, match=f"line 601: .*{cause}"):
        list(table(JSON_LINES * 200 + line).rows())


@pytest.mark.parametrize("text", [written(",", ROWS * 300), JSON_LINES * 300], ids=["CSV", "JSON Lines"])
def test_a_tally_counts_the_rows_that_agree_in_some_columns(text):
    assert list(table(text).tallied([1], lambda row: row.cells[1])) == [("red", 600), ("blue", 300)]


@pytest.mark.parametrize(
    ("line", "cells"),
    [("0,417 0,106", ["0,417", "0,106"]), ("0.417,0.106", ["0.417", "0.106"]), ("1 | 42 11", ["1", "42", "11"])],
)
def test_without_a_header_the_values_show_the_delimiter(line, cells):
    found = table(f"{line}\n" * 3, is_value=figure_of)
    assert (found.header_line, list(found.rows())) == (None, [(n, cells) for n in (1, 2, 3)])
