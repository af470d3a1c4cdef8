"""The header and the rows of a log in CSV, TSV or JSON Lines."""

import csv
import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice
from typing import Any

from riskexact.model.errors import RiskError, quoted
from riskexact.trials.columns import NEEDED, is_header, role_of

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
    """The header is the last line before the data that names both sides, since a title may name them too."""
    numbered = ((number, line) for number, line in enumerate(lines, 1) if line.strip(_DELIMITERS + '\n"'))
    read: list[tuple[int, str]] = []  # from the latest header on
    header, titles = None, 0
    for number, line in islice(numbered, _LOOK_AHEAD):
        if header is None and line.lstrip().startswith("{"):
            return _json_records(chain([line], lines), number, len(read))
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


def _header(line: str) -> tuple[str, list[str]] | None:
    for delimiter in _DELIMITERS:
        for headings in _some_rows([line.removeprefix("# ")], delimiter):
            names = [heading for heading in headings if (role := role_of(heading)) and role[0] != "bare"]
            is_prose = delimiter == " " and len(headings) > 2 and not names
            if is_header(headings) and not is_prose:
                return delimiter, headings
    return None


def _is_data(line: str, header: tuple[str, list[str]] | None) -> bool:
    """Above any header, a line of numbers alone. Below one, a line with a digit in two of its cells."""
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


def _json_records(lines: Iterator[str], first: int, titles: int) -> Records:
    ahead = list(islice(lines, _LOOK_AHEAD))
    decode, line = json.JSONDecoder(object_pairs_hook=tuple).decode, first

    def fields(text: str) -> tuple[Sequence[str], Sequence[Any]]:
        try:
            pairs = decode(text)
        except (ValueError, RecursionError):
            pairs = None
        if type(pairs) is not tuple or not pairs:
            raise RiskError(f"line {line}: {quoted(text.strip())} is not JSON Lines, with one whole object a line")
        keys, values = zip(*pairs)
        if tuple in map(type, values):  # {"losses": {"attacker": 0}} has the key "losses attacker"
            keys, values = zip(*chain.from_iterable(map(_flattened, pairs)))
        return keys, values

    headings = list(fields(ahead[0])[0])
    meaningful = [key for key in headings if role_of(key)]

    @lru_cache(maxsize=1024)
    def places(keys: Sequence[str]) -> list[int | None]:
        known = [key for key in keys if role_of(key)]
        if sorted(known) != sorted(meaningful):
            raise RiskError(f"line {line}: its keys are {quoted(known)}, but the first line's are {quoted(meaningful)}")
        return [keys.index(key) if key in keys else None for key in headings]

    def rows(source: Iterator[str]) -> Iterator[list[str]]:
        nonlocal line
        for line, text in enumerate(source, first):  # noqa: B007
            if not text.isspace():
                keys, values = fields(text)
                yield ["" if place is None else str(values[place]) for place in places(keys)]

    first_rows = list(rows(iter(ahead)))
    return Records(headings, first, titles, first_rows, rows(chain(ahead, lines)), lambda: line)


def _flattened(pair: tuple[str, Any]) -> list[tuple[str, Any]]:
    key, value = pair
    return [(f"{key} {name}", item) for name, item in value] if type(value) is tuple and value else [pair]
