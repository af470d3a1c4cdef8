"""The sheets of an Excel workbook as lines of CSV. This needs openpyxl, the extra `excel`."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from itertools import islice
from typing import Any

from riskexact.core import limits
from riskexact.core.errors import RiskError, quoted
from riskexact.core.progress import progress
from riskexact.verification.readers.cells import csv_line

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
    if not find_spec("openpyxl"):
        raise RiskError("a workbook needs openpyxl, the extra 'excel': in a clone, run pip install \".[excel]\"")
    from openpyxl import load_workbook

    with _reading():
        sheets: list[Any] = load_workbook(content, read_only=True, data_only=True).worksheets
        for sheet in sheets:
            sheet.reset_dimensions()  # some programs state too few rows, and the rest would go unread
        names = [sheet.title for sheet in sheets]
        if wanted is not None and wanted not in names:
            raise RiskError(f"the workbook has no sheet {quoted(wanted)}, but {quoted(names)}")
        chosen = [sheet for sheet in sheets if (sheet.title == wanted if wanted else _may_hold_figures(sheet))]
    if not sheets:
        raise RiskError("the workbook has no sheet, so there is nothing to check")
    for sheet in chosen or sheets[:1]:
        yield sheet.title if len(chosen) > 1 else "", _lines(sheet)


def _may_hold_figures(sheet: Any) -> bool:
    """Whether the sheet is more than a few notes in words."""
    rows = list(islice(sheet.iter_rows(values_only=True), _MOST_NOTE_ROWS + 1))
    texts = [str(value) for row in rows for value in row if value is not None]
    is_figure = re.compile(r"[\[(]?\d|(?:true|false|draw|attacker|defender)(?: wins)?$", re.I).match
    return len(rows) > _MOST_NOTE_ROWS or any(is_figure(text.strip()) for text in texts)


def _lines(sheet: Any) -> Iterator[str]:
    rows = iter(progress(enumerate(sheet.iter_rows(), 1), "rows"))
    while True:
        with _reading():  # a block at a time, since the caller's own errors must not pass through here
            block = [(number, csv_line(map(_shown, row))) for number, row in islice(rows, 100)]
        if not block:
            return
        for number, line in block:
            if len(line) > limits.LOG_LINE.most:
                raise limits.LOG_LINE.refusal(f"line {number} is longer")
            yield line


def _shown(cell: Any) -> str:
    """The cell's value, with as many decimal places as its format shows."""
    value = cell.value
    if type(value) in (int, float) and (style := re.fullmatch(r"[#,]*0(?:\.(0+))? ?(%?)", cell.number_format or "")):
        places, percent = len(style[1] or ""), style[2]
        if places or percent:
            return f"{value * (100 if percent else 1):.{places}f}{percent}"
    return "" if value is None else str(value)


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
