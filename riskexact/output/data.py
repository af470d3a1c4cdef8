"""An answer for programs: CSV and JSON. Decimals here are plain, even next to 0 and 1."""

import csv
import io
import json
from typing import Any

from riskexact.model.progress import progress
from riskexact.model.values import Value, exact
from riskexact.model.writing import in_full
from riskexact.output import numbers
from riskexact.output.document import Cell, Document, Pen, Style, Table, printable, value_of, write_cells


def render_csv(document: Document, style: Style) -> str:
    """One table, since that is what a CSV file holds."""
    table = document.main_table
    sheet = write_cells(table, style, Pen(_inert, str, _exactly, numbers.plain))
    for row, key in zip(sheet.rows, table.keys if table.shape == "facts" else ()):
        row[0] = key
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([[column.key for column in sheet.columns], *sheet.rows])
    return text.getvalue()


def _inert(words: str) -> str:
    """A spreadsheet would run text that starts like a formula."""
    text = printable(words)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _exactly(value: Value) -> str:
    return in_full(value, for_sympy=True)


def render_json(document: Document, style: Style) -> str:
    result: dict[str, Any] = {"title": document.title, **document.data}
    for table in document.tables:
        if table.shape == "facts":
            for path, (_, cell) in zip(table.keys, table.rows):
                group, _, key = path.rpartition(".")
                (result.setdefault(group, {}) if group else result)[key] = _json(cell, style)
        else:
            records = progress(_records(table), "writing")
            result[table.key] = [{key: _json(cell, style) for key, cell in record} for record in records]
    return json.dumps(result, indent=2) + "\n"


def _records(table: Table) -> list[list[tuple[str, Cell]]]:
    if table.shape == "records":
        return [[(column.key, cell) for column, cell in zip(table.columns, row)] for row in table.rows]
    labels = [int(column.key) if column.key.isdigit() else column.key for column in table.columns[1:]]
    return [list(zip(table.keys, (row[0], *pair))) for row in table.rows for pair in zip(labels, row[1:])]


def _json(cell: Cell, style: Style) -> Any:
    if cell is None or isinstance(cell, str | int):
        return cell
    value = exact(value_of(cell))
    decimal = numbers.written(numbers.plain(style.digits), value) if numbers.is_number(value) else None
    return {"exact": _exactly(value), "decimal": decimal}
