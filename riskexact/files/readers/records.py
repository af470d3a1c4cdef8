"""The header and the rows of a log in CSV, TSV or JSON Lines."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice, takewhile
from typing import Any, NamedTuple

from riskexact.core.errors import RiskError
from riskexact.files.readers import cells
from riskexact.files.readers.choices import Choices
from riskexact.files.readers.figures import figure_of
from riskexact.files.readers.headers import DELIMITERS, find_header, reader, some_rows
from riskexact.files.readers.headings import Meaning, meaning_of
from riskexact.files.readers.json_lines import JsonLines

_LOOK_AHEAD = 200  # lines searched for the header, and then read to settle what it leaves open
_FEW_ROWS = 12  # so few could be a summary whose counts have no heading


class Span(NamedTuple):
    """The lines of a row with a cell that has several. Two stray quotes make one of all the rows between them."""

    first: int
    last: int
    holds_rows: bool  # whether a line within the cell has as many cells as a row


@dataclass(frozen=True)
class Records:
    headings: list[str]  # "" for a column that has none
    header_line: int
    titles: int  # lines of text above the header
    first_rows: list[list[str]]  # each at least as wide as the header
    rows: Callable[[Iterable[int]], Iterator[list[str]]]  # all of them, given the columns that will be read
    line: Callable[[], int]  # of the row that was read last
    spans: dict[int, Span] = field(default_factory=dict)  # by its column, an unread cell of several lines, once read


def read_records(lines: Iterator[str], choices: Choices, has_split_outcomes: bool) -> Records:
    numbered = ((number, line) for number, line in enumerate(lines, 1) if line.strip(DELIMITERS + '\n"'))
    if not (read := dict(islice(numbered, 2 * _LOOK_AHEAD))):
        raise RiskError("the log is empty, so there is nothing to check")
    numbers, texts = list(read), list(read.values())

    def again(first: int) -> Iterator[str]:
        """The lines from this number on, with the blank ones put back so that the numbers stay right."""
        return chain((read.get(number, "\n") for number in range(first, numbers[-1] + 1)), lines)

    above = list(takewhile(lambda line: not line.lstrip().startswith("{"), texts[:_LOOK_AHEAD]))
    if len(above) < len(texts[:_LOOK_AHEAD]) and not _has_header(above, numbers):
        first = numbers[len(above)]
        ahead = list(islice(again(first), min(_LOOK_AHEAD, numbers[-1] + 1 - first)))
        objects = JsonLines(ahead, first)
        first_rows = list(objects.rows(ahead))
        return Records(
            objects.headings,
            first,
            len(above),
            first_rows,
            lambda used: objects.rows(again(first), used),
            lambda: objects.line,
        )
    if len(texts) < _LOOK_AHEAD and not choices and (wide := _across(texts, has_split_outcomes)):
        names, tidy = wide
        return Records(names, numbers[-2], len(texts) - 2, tidy, lambda _: iter(tidy), lambda: numbers[-1])
    titles, delimiter, headings = find_header(texts[:_LOOK_AHEAD], numbers, choices)
    below = texts[titles + (headings is not None) :][:_LOOK_AHEAD]
    first_rows, before = some_rows(below, delimiter), numbers[titles] - (headings is None)
    if headings is None:
        headings = [""] * max(map(len, first_rows), default=0)
    elif _have_row_names(below, first_rows, len(headings), delimiter):
        headings = ["", *headings]
    rows, spans, width = reader(again(before + 1), delimiter), dict[int, Span](), len(headings)
    return Records(
        list(map(cells.bare, headings)),
        numbers[titles],
        titles,
        [[*row, *[""] * (len(headings) - len(row))] for row in first_rows],
        lambda used: rows if len(set(used)) == width else _noting_spans(rows, before, spans),
        lambda: before + rows.line_num,
        spans,
    )


def _across(texts: list[str], has_split_outcomes: bool) -> tuple[list[str], list[list[str]]] | None:
    """If outcomes head one row of their counts or shares, new headings with a row for each outcome."""
    for delimiter in DELIMITERS if len(texts) > 1 else ():
        header, *rows = some_rows(texts[-2:], delimiter) or [[]]
        has_index = bool(header) and not header[0].strip()  # as a data frame saves it
        names, figures = ([cell for cell in row[has_index:] if cell.strip()] for row in (header, *rows[:1], [])[:2])
        are_outcomes = len(names) == len(figures) > 1 and all(map(cells.is_outcome, names))
        if are_outcomes and all(map(figure_of, figures)) and not any(map(_has_figures, texts[:-2])):
            if set(map(meaning_of, names)) == {Meaning("bare", 0), Meaning("bare", 1)}:
                return None  # those may also head each side's losses
            if has_split_outcomes and {cells.outcome(name, "") for name in names} == {"Attacker", "Defender"}:
                return None  # with no column for a draw, these may be the pairs that each side has won
            are_counts = all(cells.number_or_none(figure) is not None for figure in figures)
            return ["outcome", "count" if are_counts else "share"], list(map(list, zip(names, figures)))
    return None


def _has_figures(line: str) -> bool:
    return len(re.findall(r"\d[.,]\d|\d ?[,;\t|] ?\d", line)) > 1


def _noting_spans(rows: Any, before: int, spans: dict[int, Span]) -> Iterator[list[str]]:
    """The reader's rows, which begin after so many lines. Each column's most doubtful span is noted."""
    last = 0
    for row in rows:
        last += 1
        if rows.line_num != last:
            first, last, delimiter = last, rows.line_num, rows.dialect.delimiter
            for place, (_, *later) in enumerate(cell.split("\n") for cell in row):
                # The line with the closing quote has only the cells up to this one.
                widths = [len(row)] * (len(later) - 1) + [place + 1]
                holds_rows = any(line.count(delimiter) + 1 >= max(2, width) for line, width in zip(later, widths))
                if later and (place not in spans or holds_rows > spans[place].holds_rows):
                    spans[place] = Span(before + first, before + last, holds_rows)
        yield row


def _has_header(lines: list[str], numbers: list[int]) -> bool:
    """Whether the lines above a JSON object hold rows of their own, so that they are no mere title."""
    try:
        header = find_header(lines, numbers, Choices())
    except RiskError:
        return sum(line.lstrip()[:1].isdigit() for line in lines) > 2
    return header.delimiter != " " or header.titles < len(lines) - 1


def _have_row_names(lines: list[str], rows: list[list[str]], headings: int, delimiter: str) -> bool:
    """Whether each row begins with a name that the header has no cell for, as R's write.table saves them."""
    if not rows or len(rows[0]) != headings + 1 or not rows[0][-1].strip():
        return False
    names = [row[0] for row in rows]
    fewest = 2 if delimiter == " " else 3  # with another separator than R's own, a few may be losses
    are_serial = len(rows) >= fewest and names == [str(number) for number in range(1, len(rows) + 1)]
    # A subset keeps the numbers of its rows. They start from 1, whereas a summary's losses start from 0.
    are_numbers = all(re.fullmatch(r"[1-9]\d*(?:\.\d+)?", name) for name in names)
    is_subset = are_numbers and (len(rows) > _FEW_ROWS or (delimiter == " " and len(rows) >= fewest))
    # R quotes the names and no number. If numbers are quoted too, the quotes say nothing.
    are_quoted = all(line.lstrip().startswith('"') and not re.search(r'."\d+"', line.strip()) for line in lines)
    return are_serial or ((are_quoted or is_subset) and len(set(names)) == len(names))
