"""The header and the rows of a log in CSV, TSV or JSON Lines."""

import csv
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from riskexact.core.errors import RiskError
from riskexact.verification.readers.columns import NEEDED, is_header, role_of
from riskexact.verification.readers.json_lines import JsonLines

_LOOK_AHEAD = 200  # lines searched for the header, and then read to settle what it leaves open
_DELIMITERS = ",;\t| "


@dataclass(frozen=True)
class Records:
    headings: list[str]
    header_line: int
    titles: int  # lines of text above the header
    first_rows: list[list[str]]
    rows: Iterator[list[str]]
    line: Callable[[], int]  # of the row that was read last


def read_records(lines: Iterator[str]) -> Records:
    """The log's header and rows. Of the lines above the data that name both sides, the last is the header."""
    numbered = ((number, line) for number, line in enumerate(lines, 1) if line.strip(_DELIMITERS + '\n"'))
    read: list[tuple[int, str]] = []  # from the latest header on
    header, titles = None, 0
    for number, line in islice(numbered, _LOOK_AHEAD):
        if header is None and line.lstrip().startswith("{"):
            return _json_records([line, *islice(lines, _LOOK_AHEAD)], lines, number, len(read))
        is_data = _is_data(line, header)
        if not is_data and (found := _header(line)):
            header, titles, read = found, titles + len(read), []
        read.append((number, line))
        if is_data:
            if header:
                break
            raise RiskError(f"line {number}: no header that names both sides' results comes before it; {NEEDED}")
    if header is None:
        raise RiskError(f"no header was found; {NEEDED}" if read else "the log is empty, so there is nothing to check")
    (first, _), below = read[0], dict(read)
    put_back = (below.get(number, "\n") for number in range(first + 1, read[-1][0] + 1))
    ahead, (delimiter, headings) = list(islice(lines, _LOOK_AHEAD)), header
    first_rows = _some_rows([line for _, line in read[1:]] + ahead, delimiter)
    reader = _reader(chain(put_back, ahead, lines), delimiter)
    return Records(headings, first, titles, first_rows, reader, lambda: first + reader.line_num)


def _json_records(ahead: list[str], lines: Iterator[str], first: int, titles: int) -> Records:
    objects = JsonLines(ahead[0], first)
    first_rows, rows = list(objects.rows(ahead)), objects.rows(chain(ahead, lines), remember=True)
    return Records(objects.headings, first, titles, first_rows, rows, lambda: objects.line)


def _header(line: str) -> tuple[str, list[str]] | None:
    for delimiter in _DELIMITERS:
        for headings in _some_rows([line.removeprefix("# ")], delimiter):
            names = [heading for heading in headings if (role := role_of(heading)) and role[0] != "bare"]
            is_prose = delimiter == " " and len(headings) > 2 and not names
            if is_header(headings) and not is_prose:
                return delimiter, headings
    return None


def _is_data(line: str, header: tuple[str, list[str]] | None) -> bool:
    """Whether the line is data: all numbers if no header has come yet, or else with a digit in two cells."""
    if header is None:
        return bool(re.fullmatch(r"-?[\d.]+(?:[\s,;|]+-?[\d.]+)+", line.replace('"', "").strip().strip(_DELIMITERS)))
    return any(sum(cell.strip("[( ")[:1].isdigit() for cell in row) > 1 for row in _some_rows([line], header[0]))


def _reader(lines: Iterator[str], delimiter: str) -> Any:
    spaced = (" ".join(line.split()) for line in lines) if delimiter == " " else lines
    # Strict, or a quote that is never closed would swallow the rows after it.
    return csv.reader(spaced, delimiter=delimiter, skipinitialspace=delimiter != " ", strict=True)


def _some_rows(lines: list[str], delimiter: str) -> list[list[str]]:
    rows = []
    with suppress(csv.Error):  # which the real pass reports, with its line
        for row in _reader(iter(lines), delimiter):
            if any(cell.strip() for cell in row):
                rows.append(row)
    return rows
