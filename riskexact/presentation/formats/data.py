"""An answer for programs: CSV and JSON.

Programs rely on their keys, which must not change. Decimals here are plain numbers: unlike in the formats for
people, a tiny chance is rounded to 0. An exact value is text that sympy can read back.
"""

import csv
import io
import json
from typing import Any

from riskexact.core import numerals
from riskexact.core.errors import printable
from riskexact.core.numerals import in_full
from riskexact.core.progress import progress
from riskexact.core.values import Value, exact, is_number
from riskexact.presentation.document import Cell, CellWriter, Document, Faces, Table, has_decimal, value_of, write_cells
from riskexact.presentation.output import Output


def write_csv(document: Document, output: Output) -> str:
    """Return the main table, which is all that a CSV file can hold. Columns and facts are named by their keys."""
    table = document.main_table
    written = write_cells(table, output, CellWriter(_inert, str, _exactly_in_a_cell, numerals.plain))
    if table.shape == "facts":
        for row, key in zip(written.rows, table.keys):
            row[0] = key
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([[_inert(c.key) for c in written.columns], *written.rows])
    return text.getvalue()


def _inert(words: str) -> str:
    """Return the text, with an apostrophe in front if a spreadsheet would run it as a formula."""
    text = printable(words)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _exactly(value: Value) -> str:
    return in_full(value, for_sympy=True)


def _exactly_in_a_cell(value: Value) -> str:
    """Return a fraction as it is. A formula such as -A1 is text, which a spreadsheet must not run."""
    return _exactly(value) if is_number(value) else _inert(_exactly(value))


def write_json(document: Document, output: Output) -> str:
    """Return one object with the title, the setting, each single fact, and each other table as a list of records."""
    result: dict[str, Any] = {"title": document.title, **document.data}
    for table in document.tables:
        if table.shape == "facts":
            for path, (_, cell) in zip(table.keys, table.rows):
                group, _, key = path.rpartition(".")
                (result.setdefault(group, {}) if group else result)[key] = _json(cell, output)
        else:
            records = progress(_records(table), "writing")
            result[table.key] = [{key: _json(cell, output) for key, cell in record} for record in records]
    return json.dumps(result, indent=2) + "\n"


def _records(table: Table) -> list[list[tuple[str, Cell]]]:
    """Return each record as pairs of a key and a cell. A grid has a record for each cell, with its two labels."""
    if table.shape == "records":
        return [[(column.key, cell) for column, cell in zip(table.columns, row)] for row in table.rows]
    labels = table.labels
    return [list(zip(table.keys, (row[0], *pair))) for row in table.rows for pair in zip(labels, row[1:])]


def _json(cell: Cell, output: Output) -> Any:
    """Return a cell for JSON.

    An exact value becomes an object with the strings "exact" and "decimal". For a formula, "decimal" is null.
    """
    if isinstance(cell, Faces):
        return list(map(int, cell.split()))
    if cell is None or isinstance(cell, str | int):
        return cell
    value = exact(value_of(cell))
    decimal = numerals.written(numerals.plain(output.digits), value) if has_decimal(cell) else None
    return {"exact": _exactly(value), "decimal": decimal}
