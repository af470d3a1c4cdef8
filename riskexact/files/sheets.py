"""The sheets of an Excel workbook as lines of CSV, with each cell as the spreadsheet shows it.

A number counts as it is shown, since that is the figure that its author claims: 0.41666 in a cell that is formatted
to one place of a percentage becomes 41.7%.

This needs openpyxl, the extra `excel`, which is imported only once a workbook has been found. The rows come from
openpyxl's own parser, one level below `iter_rows`. That method would fill in every empty row and cell, drop rows that
are out of order, and give None for a formula with no saved value, so that a row could vanish unchecked.
"""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from importlib.util import find_spec
from itertools import islice, repeat
from typing import IO, Any

from riskexact.core import limits
from riskexact.core.errors import RiskError, quoted
from riskexact.core.progress import progress
from riskexact.files.cells import csv_line

_PIECE = 1 << 16  # bytes that are read at a time
_LAST_ROW = 1_048_576  # of any spreadsheet
_LONGEST_ROW = 1_000_000  # bytes of XML. A row of all 16,384 columns that is within `limits.LOG_LINE` is shorter
_MOST_NOTE_ROWS = 200  # a longer sheet is checked, even if it has no number
_FIGURE = re.compile(r"[\[(]?\d|(?:true|false|draw|attacker|defender)(?: wins)?$", re.I)  # how a result may begin
_MERGED = re.compile(rb"mergeCell ref=[\"']([A-Z]{1,3})(\d{1,7}):[A-Z]{1,3}(\d{1,7})[\"']")
# In a number format, `_DECORATION` matches literal text, padding, colours and currencies. `_DIGITS` matches the rest.
_DECORATION = re.compile(r'"[^"]*"|[_*\\].|\[[^\]]*\]|[\s$()€£]')
_DIGITS = re.compile(r"[#?0,]*(?:\.([#?0]+))?(%|[Ee][-+]0+)?")


def sheets_of(pieces: Iterator[bytes], wanted: str | None) -> Iterator[tuple[str, Iterator[str]]]:
    """Yield the name and the lines of the `wanted` sheet, or else of each sheet that may hold figures.

    If only one sheet is yielded, its name is left empty.
    """
    content = _checked_workbook(pieces)
    if not find_spec("openpyxl"):
        raise RiskError("a workbook needs openpyxl, the extra 'excel': in a clone, run pip install \".[excel]\"")
    from openpyxl import load_workbook

    with _reading():
        sheets: list[Any] = load_workbook(content, read_only=True, data_only=True).worksheets
        names = [sheet.title for sheet in sheets]
        if wanted is not None and wanted not in names:
            raise RiskError(f"the workbook has no sheet {quoted(wanted)}, but {quoted(names)}")
        chosen = [sheet for sheet in sheets if wanted in (None, sheet.title)]
        if len(chosen) > 1:
            chosen = list(filter(_may_hold_figures, chosen))
    if not sheets:
        raise RiskError("the workbook has no sheet, so there is nothing to check")
    for sheet in chosen or sheets[:1]:
        yield sheet.title if len(chosen) > 1 else "", _lines(sheet)


def _checked_workbook(pieces: Iterator[bytes]) -> io.BytesIO:
    """Return the whole file. Raises RiskError if it is no workbook, or would take too much memory once unpacked."""
    content = io.BytesIO()
    for piece in pieces:
        content.write(piece)
        limits.WORKBOOK.check(content.tell() / 1e6)
    with _reading(), zipfile.ZipFile(content) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise RiskError("this is a document or an archive, and not an .xlsx workbook; save it as CSV or plain text")
        # The stated sizes can be trusted, since zipfile never unpacks more than those.
        limits.WORKBOOK.check(sum(part.file_size for part in archive.infolist()) / 1e6)
        for name in archive.namelist():
            if name.startswith("xl/worksheets/") and name.endswith(".xml"):
                with archive.open(name) as part:
                    _require_short_rows(part)
    return content


def _require_short_rows(part: IO[bytes]) -> None:
    """Raise LimitError if a sheet has a huge row, which openpyxl would build in memory before it could be refused."""
    length = 0
    while (piece := part.read(_PIECE)) and not re.search(rb"</(?:\w+:)?sheetData>|sheetData ?/>", piece):
        length = 0 if re.search(rb"<(?:\w+:)?row[ >]", piece) else length + len(piece)
        if length > _LONGEST_ROW:
            raise limits.LOG_LINE.refusal("a row of the workbook is far longer")


def _may_hold_figures(sheet: Any) -> bool:
    """Return whether the sheet is more than a few notes in words."""
    try:
        first = list(islice(_shown_rows(sheet), _MOST_NOTE_ROWS + 1))
    except RiskError:  # the sheet is kept, so that its verdict gives this error
        return True
    return len(first) > _MOST_NOTE_ROWS or any(_FIGURE.match(text.strip()) for _, row in first for text in row)


def _lines(sheet: Any) -> Iterator[str]:
    """Yield a line of CSV for each row. An empty row gives a blank line, so that a line's number is its row's."""
    rows, last = iter(progress(_shown_rows(sheet), "rows")), 0
    while True:
        with _reading():  # a block at a time, since the caller's own errors must not be taken for damage
            block = [(number, csv_line(row)) for number, row in islice(rows, 100)]
        if not block:
            return
        for number, line in block:
            if len(line) > limits.LOG_LINE.most:
                raise limits.LOG_LINE.refusal(f"line {number} is longer")
            yield from repeat("\n", number - last - 1)
            yield line
            last = max(last + 1, number)


def _shown_rows(sheet: Any) -> Iterator[tuple[int, list[str]]]:
    """Yield the number and the cells of each row that is not empty, up to its last value.

    The value of a merged cell is repeated in each of the rows that it covers.
    """
    from openpyxl.cell.read_only import ReadOnlyCell

    merged = _merged_downwards(sheet)
    repeated: dict[int, tuple[int, str]] = {}  # for each column, the last row and the text of its latest merged cell
    with sheet._get_source() as source:
        for number, row in _parser(sheet, source).parse():
            if number > _LAST_ROW:
                raise RiskError(f"the workbook is damaged: it has a row {number:,}, and a sheet ends at {_LAST_ROW:,}")
            filled = (ReadOnlyCell(sheet, **cell) for cell in row if cell["value"] is not None)
            if shown := {cell.column: _shown(cell) for cell in filled}:
                repeated |= {c: (merged[number, c], text) for c, text in shown.items() if (number, c) in merged}
                shown = {column: text for column, (last, text) in repeated.items() if number <= last} | shown
                yield number, [shown.get(column, "") for column in range(1, max(shown) + 1)]


def _parser(sheet: Any, source: IO[bytes]) -> Any:
    """Return openpyxl's parser of the sheet's XML, changed so that it refuses a formula with no saved value."""
    from openpyxl.utils import get_column_letter
    from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

    class Parser(WorkSheetParser):
        def parse_cell(self, element: Any) -> Any:
            cell: Any = super().parse_cell(element)
            # A formula whose saved value is the empty text has the type "str".
            if cell["value"] is None and element.find(FORMULA_TAG) is not None and element.get("t") != "str":
                raise RiskError(
                    f"the cell {get_column_letter(cell['column'])}{cell['row']} holds a formula with no saved value; "
                    "open the workbook in a spreadsheet and save it again"
                )
            return cell

    book = sheet.parent
    return Parser(source, sheet._shared_strings, True, book.epoch, book._date_formats, book._timedelta_formats)


def _merged_downwards(sheet: Any) -> dict[tuple[int, int], int]:
    """Return a mapping from the first row and column of each merged cell to its last row.

    This takes a separate pass through the sheet, since the XML lists the merged cells only after all the rows.
    """
    from openpyxl.utils import column_index_from_string

    found, overlap = {}, b""
    with sheet._get_source() as source:
        while piece := source.read(_PIECE):
            for column, first, last in _MERGED.findall(overlap + piece):
                found[int(first), column_index_from_string(column.decode())] = int(last)
            overlap = piece[-100:]  # a match may lie across two pieces
    return found


def _shown(cell: Any) -> str:
    """Return the cell's value as text, with as many decimal places as its format shows."""
    value = cell.value
    style = _python_format(cell.number_format or "") if type(value) in (int, float) else ""
    if not style:
        return str(value)
    if style.endswith("f") and value % 1 == 0:  # as text, 372.000 could be a count with its thousands marked
        return f"{value:.0f}"
    return format(value, style)


@lru_cache(maxsize=256)
def _python_format(number_format: str) -> str:
    """Return Python's equivalent of the format for positive numbers, such as ".1%" for "0.0%".

    Returns "" if the format has no decimal places, percent sign or exponent.
    """
    match = _DIGITS.fullmatch(_DECORATION.sub("", number_format).split(";")[0])
    if not match or not (match[1] or match[2]):
        return ""
    return f".{len(match[1] or '')}{(match[2] or 'f')[0].lower()}"


@contextmanager
def _reading() -> Iterator[None]:
    """Turn the many kinds of error that a damaged workbook causes into RiskError, and hide warnings about styles."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except RiskError:
        raise
    except Exception as error:
        raise RiskError(f"the workbook is damaged ({quoted(str(error))}); save it again, or save it as CSV") from None
