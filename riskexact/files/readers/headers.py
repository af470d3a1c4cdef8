"""Finding a log's header, and the delimiter of its cells, among its first lines."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from riskexact.core.errors import RiskError
from riskexact.files.readers import cells
from riskexact.files.readers.choices import Choices
from riskexact.files.readers.headings import has_a_side, meaning_of

DELIMITERS = ",;\t| "
_VALUE = re.compile(r"[\[(]*(?:-?\d|true|false|draw|attacker|defender|t$|f$)", re.I)


class NoResults(RiskError):
    """Nothing says which columns of a log hold its results."""


class Header(NamedTuple):
    """Of the lines that were searched, `titles` come before the header, or before the rows if `headings` is None."""

    titles: int
    delimiter: str
    headings: list[str] | None


def find_header(lines: Sequence[str], numbers: Sequence[int], choices: Choices) -> Header:
    """The header among these lines, which are not blank, and have these line numbers."""
    header = _with_chosen_names(lines, choices) or _with_both_sides(lines)
    if header and (other := _with_a_result(lines[: header.titles])) and other.delimiter != " ":
        below = some_rows(lines[other.titles + 1 : header.titles], other.delimiter)
        if sum(len(row) == len(other.headings or ()) > 1 and row[-1][:1].isdigit() for row in below) > 1:
            raise RiskError(f"line {numbers[header.titles]}: a second table begins; put each in a file of its own")
    if header := header or (_by_position(lines, choices.positions) if choices.positions else _with_a_result(lines)):
        return header
    if choices.roles and not choices.positions:
        names = ", ".join(name for names in choices.roles.values() for name in names)
        raise RiskError(f"no line has the headings that --column gives: {names}")
    if first := next((number for number, line in zip(numbers, lines) if _is_all_numbers(line)), None):
        raise NoResults(f"line {first}: no header that names the results comes before it")
    raise NoResults("no header that names the results was found")


def reader(lines: Iterator[str], delimiter: str) -> Any:
    spaced = (" ".join(line.split()) + "\n" for line in lines) if delimiter == " " else lines
    # Strict, or a quote that is never closed would swallow the rows after it.
    return csv.reader(spaced, delimiter=delimiter, skipinitialspace=delimiter != " ", strict=True)


def some_rows(lines: Iterable[str], delimiter: str) -> list[list[str]]:
    """The rows that are not blank, up to the first that is broken."""
    rows = []
    with suppress(csv.Error):  # which the real pass reports, with its line
        for row in reader(iter(lines), delimiter):
            if any(cell.strip() for cell in row):
                rows.append(row)
    return rows


def _readings(lines: Sequence[str], place: int) -> Iterator[Header]:
    """A line as a header, with each delimiter in turn."""
    for delimiter in DELIMITERS:
        for headings in some_rows([lines[place].removeprefix("# ")], delimiter):
            yield Header(place, delimiter, headings)


def _with_chosen_names(lines: Sequence[str], choices: Choices) -> Header | None:
    """The first line with the user's headings. It may also be a row of numbers, as a data frame's header is."""
    for place, line in enumerate(lines if choices.roles else ()):
        for header in _readings(lines, place):
            below = some_rows(lines[place + 1 : place + 2], header.delimiter)
            is_as_wide = all(0 <= len(row) - len(header.headings or ()) <= 1 for row in below)
            if choices.are_headings_in(header.headings or ()) and (is_as_wide or header.delimiter != " "):
                return header
        if _is_all_numbers(line):
            break
    return None


def _with_both_sides(lines: Sequence[str]) -> Header | None:
    """Of the lines above the data that name something of both sides, the last."""
    header = None
    for place, line in enumerate(lines):
        if _has_two_numbers(line, header.delimiter) if header else _is_all_numbers(line):
            break
        header = next(filter(_names_both_sides, _readings(lines, place)), header)
    return header


def _names_both_sides(header: Header) -> bool:
    meanings = [meaning for meaning in map(meaning_of, (header.headings or [])[:1000]) if meaning]
    is_prose = header.delimiter == " " and len(header.headings or ()) > 2
    is_prose &= all(meaning.kind in ("bare", "result", "both losses") for meaning in meanings)
    return {meaning.side for meaning in meanings if has_a_side(meaning)} == {0, 1} and not is_prose


def _with_a_result(lines: Sequence[str]) -> Header | None:
    """The widest line above the numbers that names one result, such as `outcome` or one side's losses."""
    found = []
    for place, line in enumerate(lines):
        if _is_all_numbers(line):
            break
        for header in _readings(lines, place):
            kinds = {meaning.kind for meaning in map(meaning_of, (header.headings or [])[:1000]) if meaning}
            if kinds & {"losses", "left", "both losses", "result", "pairs won"}:
                found.append(header)
                break
    # Words with spaces between them are more likely a title, so they are the last resort.
    spaced = [header for header in found if header.delimiter == " "]
    others = [header for header in found if header.delimiter != " "]
    return max(others, key=lambda header: len(header.headings or ()), default=spaced[-1] if spaced else None)


def _by_position(lines: Sequence[str], positions: Sequence[int]) -> Header:
    """The rows begin at the first line with a value in one of the positions. A line as wide above it is a header."""
    widths = {delimiter: max(map(len, some_rows(lines[-3:], delimiter)), default=0) for delimiter in "\t;|, "}
    delimiter = next((delimiter for delimiter, width in widths.items() if width > 1), "\t")
    if not max(positions) and re.fullmatch(r"[\[(][^\[(]*[\])]|[A-Za-z ]+", lines[-1].strip()):
        delimiter = "\t"  # each line is one cell, such as (0, 2) or Attacker wins
    rows = [next(iter(some_rows([line], delimiter)), []) for line in lines]
    width = len(rows[-1])

    def is_row(place: int) -> bool:
        row, below = rows[place], rows[min(place + 1, len(rows) - 1)]
        is_frames_header = [cell for cell in row if cell] == list(map(str, range(len(row) - (row[:1] == [""]))))
        if is_frames_header and (row[:1] == [""] or not below[-1:] or not below[-1][:1].isdigit()):
            return False
        if min(len(row), len(below)) > max(positions) and all(
            row[at][:1].isalpha() and below[at][:1].isdigit() for at in positions
        ):
            return any(cell[:1].isdigit() for cell in row)  # "Attacker wins" above numbers is a heading
        return len(row) > max(positions) and any(cell[:1].isdigit() or _is_value(cell) for cell in row)

    first = next(filter(is_row, range(len(rows))), 0)
    if first and width - 1 <= len(rows[first - 1]) <= width:
        return Header(first - 1, delimiter, rows[first - 1])
    return Header(first, delimiter, None)


def _is_value(cell: str) -> bool:
    return bool(_VALUE.match(cells.bare(cell))) and meaning_of(cell) is None and "_" not in cell


def _is_all_numbers(line: str) -> bool:
    return bool(re.fullmatch(r"-?[\d.]+(?:[\s,;|]+-?[\d.]+)+", line.replace('"', "").strip().strip(DELIMITERS)))


def _has_two_numbers(line: str, delimiter: str) -> bool:
    return any(sum(cell.strip("[( ")[:1].isdigit() for cell in row) > 1 for row in some_rows([line], delimiter))
