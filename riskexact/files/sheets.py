"""The cells of one sheet as a spreadsheet shows them.

This uses openpyxl's own parser, one level below `iter_rows`. That would fill in every empty row and
cell, drop rows that are out of order, and give None for a formula with no saved value.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.utils import column_index_from_string, get_column_letter
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

from riskexact.core.errors import RiskError

_LAST_ROW = 1_048_576  # of any spreadsheet
_DECORATION = re.compile(r'"[^"]*"|[_*\\].|\[[^\]]*\]|[\s$()€£]')  # text, padding, colours and currencies
_MERGED = re.compile(rb"mergeCell ref=[\"']([A-Z]{1,3})(\d{1,7}):[A-Z]{1,3}(\d{1,7})[\"']")
_DIGITS = re.compile(r"[#?0,]*(?:\.([#?0]+))?(%|[Ee][-+]0+)?")


def shown_rows(sheet: Any) -> Iterator[tuple[int, list[str]]]:
    """The number and the cells of each row that is not empty, up to its last value.

    A merged cell holds for all its rows.
    """
    book, merged, held = sheet.parent, _merged_downwards(sheet), dict[int, tuple[int, str]]()
    with sheet._get_source() as source:
        parser = _Parser(source, sheet._shared_strings, True, book.epoch, book._date_formats, book._timedelta_formats)
        for number, row in parser.parse():
            if number > _LAST_ROW:
                raise RiskError(f"the workbook is damaged: it has a row {number:,}, and a sheet ends at {_LAST_ROW:,}")
            filled = (ReadOnlyCell(sheet, **cell) for cell in row if cell["value"] is not None)
            if shown := {cell.column: _shown(cell) for cell in filled}:
                held |= {c: (merged[number, c], text) for c, text in shown.items() if (number, c) in merged}
                shown = {column: text for column, (last, text) in held.items() if number <= last} | shown
                yield number, [shown.get(column, "") for column in range(1, max(shown) + 1)]


def _merged_downwards(sheet: Any) -> dict[tuple[int, int], int]:
    """The last row of each merged cell, by its first row and column. A sheet lists them only after its rows."""
    found, rest = {}, b""
    with sheet._get_source() as source:
        while piece := source.read(1 << 16):
            for column, first, last in _MERGED.findall(rest + piece):
                found[int(first), column_index_from_string(column.decode())] = int(last)
            rest = piece[-100:]
    return found


class _Parser(WorkSheetParser):
    def parse_cell(self, element: Any) -> Any:
        cell: Any = super().parse_cell(element)
        # A formula whose saved value is the empty text has the type "str".
        if cell["value"] is None and element.find(FORMULA_TAG) is not None and element.get("t") != "str":
            raise RiskError(
                f"the cell {get_column_letter(cell['column'])}{cell['row']} holds a formula with no saved value; "
                "open the workbook in a spreadsheet and save it again"
            )
        return cell


def _shown(cell: Any) -> str:
    """The cell's value, with as many decimal places as its format shows."""
    value = cell.value
    if type(value) not in (int, float) or not (style := _python_format(cell.number_format or "")):
        return str(value)
    if style.endswith("f") and value % 1 == 0:  # as text, 372.000 could be a count with its thousands marked
        return f"{value:.0f}"
    return format(value, style)


@lru_cache(maxsize=256)
def _python_format(number_format: str) -> str:
    """The format of a positive number in Python's terms, or nothing if it shows no decimal places."""
    match = _DIGITS.fullmatch(_DECORATION.sub("", number_format).split(";")[0])
    if not match or not (match[1] or match[2]):
        return ""
    return f".{len(match[1] or '')}{(match[2] or 'f')[0].lower()}"
