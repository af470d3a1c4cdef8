"""The sheets of an Excel workbook as lines of CSV. This needs openpyxl, the extra `excel`."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from itertools import islice, repeat
from typing import IO, Any

from riskexact.core import limits
from riskexact.core.errors import RiskError, quoted
from riskexact.core.progress import progress
from riskexact.files.readers.cells import csv_line

_LONGEST_ROW = 1_000_000  # bytes of XML. All 16,384 columns and a line at its limit take fewer
_MOST_NOTE_ROWS = 200  # a longer sheet is checked, even if it has no number


def sheets_of(pieces: Iterator[bytes], wanted: str | None) -> Iterator[tuple[str, Iterator[str]]]:
    """The name and the lines of the wanted sheet, or else of each sheet that may hold figures."""
    content = io.BytesIO()
    for piece in pieces:
        content.write(piece)
        limits.WORKBOOK.check(content.tell() / 1e6)
    with _reading(), zipfile.ZipFile(content) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise RiskError("this is a document or an archive, and no .xlsx workbook; save it as CSV or plain text")
        # zipfile never unpacks more of a part than its stated size.
        limits.WORKBOOK.check(sum(part.file_size for part in archive.infolist()) / 1e6)
        for name in archive.namelist():
            if name.startswith("xl/worksheets/") and name.endswith(".xml"):
                with archive.open(name) as part:
                    _require_short_rows(part)
    if not find_spec("openpyxl"):
        raise RiskError("a workbook needs openpyxl, the extra 'excel': in a clone, run pip install \".[excel]\"")
    from openpyxl import load_workbook

    from riskexact.files.readers.sheets import shown_rows

    with _reading():
        sheets: list[Any] = load_workbook(content, read_only=True, data_only=True).worksheets
        names = [sheet.title for sheet in sheets]
        if wanted is not None and wanted not in names:
            raise RiskError(f"the workbook has no sheet {quoted(wanted)}, but {quoted(names)}")
        chosen = [sheet for sheet in sheets if wanted in (None, sheet.title)]
        if len(chosen) > 1:
            chosen = [sheet for sheet in chosen if _may_hold_figures(shown_rows(sheet))]
    if not sheets:
        raise RiskError("the workbook has no sheet, so there is nothing to check")
    for sheet in chosen or sheets[:1]:
        yield sheet.title if len(chosen) > 1 else "", _lines(shown_rows(sheet))


def _require_short_rows(part: IO[bytes]) -> None:
    """Refuse a huge row now, since openpyxl builds a whole row in memory before we see any of it."""
    length = 0
    while (piece := part.read(1 << 16)) and not re.search(rb"</(?:\w+:)?sheetData>|sheetData ?/>", piece):
        length = 0 if re.search(rb"<(?:\w+:)?row[ >]", piece) else length + len(piece)
        if length > _LONGEST_ROW:
            raise limits.LOG_LINE.refusal("a row of the workbook is far longer")


def _may_hold_figures(rows: Iterator[tuple[int, list[str]]]) -> bool:
    """Whether the sheet is more than a few notes in words."""
    try:
        first = list(islice(rows, _MOST_NOTE_ROWS + 1))
    except RiskError:  # which its own verdict then gives
        return True
    is_figure = re.compile(r"[\[(]?\d|(?:true|false|draw|attacker|defender)(?: wins)?$", re.I).match
    return len(first) > _MOST_NOTE_ROWS or any(is_figure(text.strip()) for _, row in first for text in row)


def _lines(rows: Iterator[tuple[int, list[str]]]) -> Iterator[str]:
    """A line for each row, and a blank one for each that is empty, so that a line's number is its row's."""
    rows, last = iter(progress(rows, "rows")), 0
    while True:
        with _reading():  # a block at a time, since the caller's own errors must not pass through here
            block = [(number, csv_line(row)) for number, row in islice(rows, 100)]
        if not block:
            return
        for number, line in block:
            if len(line) > limits.LOG_LINE.most:
                raise limits.LOG_LINE.refusal(f"line {number} is longer")
            yield from repeat("\n", number - last - 1)
            yield line
            last = max(last + 1, number)


@contextmanager
def _reading() -> Iterator[None]:
    """openpyxl raises all kinds of errors for a damaged file, and warns of styles that are nothing to us."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except RiskError:
        raise
    except Exception as error:
        raise RiskError(f"the workbook is damaged ({quoted(str(error))}); save it again, or save it as CSV") from None
