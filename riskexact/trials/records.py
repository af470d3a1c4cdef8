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
    titles = 0
    for number, line in enumerate(lines, 1):
        if line.lstrip().startswith("{"):
            return _json_records(chain([line], lines), number, titles)
        for delimiter in _DELIMITERS:
            headings = next(iter(_some_rows([line], delimiter)), [])
            if is_header(headings) and not (delimiter == " " and _is_sentence(headings)):
                return _csv_records(lines, delimiter, headings, number, titles)
        if re.fullmatch(r"[-\d\s.,;|\"\[\]]*", line) and re.search(r"\d[\s\",;|]+\d", line):
            raise RiskError(f"line {number}: numbers come before any header; {NEEDED}")
        titles += bool(line.strip(_DELIMITERS + '\n"'))
        if titles > _LOOK_AHEAD:
            break
    if not titles:
        raise RiskError("the log is empty, so there is nothing to check")
    raise RiskError(f"no header was found; {NEEDED}")


def _csv_records(lines: Iterator[str], delimiter: str, headings: list[str], header: int, titles: int) -> Records:
    ahead = list(islice(lines, _LOOK_AHEAD))
    reader = _reader(chain(ahead, lines), delimiter)
    return Records(headings, header, titles, _some_rows(ahead, delimiter), reader, lambda: header + reader.line_num)


def _is_sentence(words: list[str]) -> bool:
    """A title such as "Attacker against defender" is no header, though it names both sides."""
    return all(role is None or role[0] == "bare" for role in map(role_of, words)) and len(words) > 2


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
        return keys, values

    headings = [key for key in fields(ahead[0])[0] if role_of(key)]

    @lru_cache(maxsize=1024)
    def places(keys: Sequence[str]) -> list[int]:
        known = [key for key in keys if role_of(key)]
        if sorted(known) != sorted(headings):
            raise RiskError(f"line {line}: its keys are {quoted(known)}, but the first line's are {quoted(headings)}")
        return [keys.index(key) for key in headings]

    def rows(source: Iterator[str]) -> Iterator[list[str]]:
        nonlocal line
        for line, text in enumerate(source, first):  # noqa: B007
            if not text.isspace():
                keys, values = fields(text)
                yield [str(values[place]) for place in places(keys)]

    first_rows = list(rows(iter(ahead)))
    return Records(headings, first, titles, first_rows, rows(chain(ahead, lines)), lambda: line)
