"""Finding a log's header, and the delimiter of its cells, among its first lines.

JSON Lines as rows of text, under the keys of its first objects.

The header and the rows of a log in CSV, TSV or JSON Lines.

The lines of a table of odds as cells, whatever separates them.
"""

import csv
import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache, partial
from itertools import chain, islice, takewhile
from typing import Any, NamedTuple

from riskexact.core import limits
from riskexact.core.errors import RiskError, quoted
from riskexact.files import cells
from riskexact.files.cells import figure_of
from riskexact.files.choices import (
    ODDS_ROLES,
    Choices,
    Meaning,
    has_a_side,
    meaning_of,
    speaks_of_a_count,
    speaks_of_an_outcome,
)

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


_REMEMBERED_LINES, _LONGEST_REMEMBERED = 10_000, 500
_MOST_KEYS = 10_000
_decode = json.JSONDecoder(object_pairs_hook=tuple).raw_decode  # pairs, so that a repeated key is not lost


class JsonLines:
    def __init__(self, first_lines: Sequence[str], number: int) -> None:
        self._start = self.line = number  # `line` is that of the row that was read last
        self.headings = list(self._fields(first_lines[0].strip())[0])
        self._essential = _essential(self.headings)
        for self.line, text in enumerate(map(str.strip, first_lines), number):
            if text and len(self.headings) < _MOST_KEYS:
                self.headings += sorted(set(self._fields(text)[0]).difference(self.headings))
        self._places = lru_cache(maxsize=1024)(self._find_places)

    def rows(self, lines: Iterable[str], used: Iterable[int] | None = None) -> Iterator[list[str]]:
        """Given the columns that are `used`, lines that differ only in other values are parsed once."""
        read = [self.headings[place] for place in used or ()]
        unread = [key for key in self.headings if not any(name.endswith(key) for name in read)]
        without_unread = re.compile(rf'"(?:{"|".join(map(re.escape, unread))})": ?(?:-?\d+(?:\.\d+)?|"[^"\\]*")').sub
        known: dict[str, list[str]] = {}
        for number, text in enumerate(map(str.strip, lines), self._start):
            self.line = number
            if (likeness := without_unread("\0", text)) in known:
                yield known[likeness]
            elif text:
                keys, values = self._fields(text)
                try:
                    row = [_text(values[place]) if place >= 0 else "" for place in self._places(keys)]
                except RecursionError:
                    raise RiskError(f"line {number}: a value is nested too deeply to read") from None
                if read and len(known) < _REMEMBERED_LINES and len(text) < _LONGEST_REMEMBERED:
                    known[likeness] = row
                yield row

    def _fields(self, text: str) -> tuple[Sequence[str], Sequence[Any]]:
        try:
            pairs, end = _decode(text)
        except (ValueError, RecursionError):
            pairs, end = None, 0
        if type(pairs) is not tuple or not pairs or end < len(text):
            raise RiskError(f"line {self.line}: {quoted(text)} is not JSON Lines, with one whole object a line")
        keys, values = zip(*chain.from_iterable(map(_flattened, pairs)))
        return keys, values

    def _find_places(self, keys: Sequence[str]) -> list[int]:
        new = [key for key in set(keys).difference(self.headings) if _may_matter(key)]
        if new or _essential(keys) != self._essential:
            found, first = quoted(sorted({*_essential(keys), *new})), quoted(self._essential)
            raise RiskError(f"line {self.line}: its keys are {found}, but the first line's are {first}")
        if twice := [key for key, times in Counter(keys).items() if times > 1 and _may_matter(key)]:
            raise RiskError(f"line {self.line}: it has the key {quoted(twice[0])} twice")
        places = {key: place for place, key in enumerate(keys)}
        return [places.get(key, -1) for key in self.headings]


def _text(value: Any) -> str:
    """A list is written without the quotes of its items, as it would be in a cell of CSV."""
    return f"[{', '.join(map(str, value))}]" if type(value) is list else str(value)


def _essential(keys: Iterable[str]) -> list[str]:
    """The keys that every line must have alike. A single die may be missing, in a log of several match-ups."""
    return sorted(
        key for key in keys if (meaning := meaning_of(key)) and meaning.kind not in ("die", "result", "share")
    )


def _may_matter(key: str) -> bool:
    return meaning_of(key) is not None or speaks_of_an_outcome(key) or speaks_of_a_count(key)


def _flattened(pair: tuple[str, Any]) -> list[tuple[str, Any]]:
    """{"losses": {"attacker": 0}} has the key "losses attacker"."""
    key, value = pair
    return [(f"{key} {name}", item) for name, item in value] if type(value) is tuple and value else [pair]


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


_RULE = re.compile(r"[-=+_:|,;\s\u2500-\u257f]*|[A-Za-z][\s|]*[-=+]{5,}|\\(?:\w+rule|hline|begin|end)\b.*")
# Between spaces, these still belong to one cell: "41.7 %", "1 - 2e-9", "<0.001% (2e-9)" and "1 / 2".
_WORD = re.compile(r'"[^"]*"|(?:1 - (?=\d\.\d+e)|[<>] |\d+ / (?=\d))?[^\s\[\]|]+(?: %)?(?: \([^()]*\d[^()]*\))?')
_ROW_OF_DASHES = re.compile(r"--?(?:[,;\s]+--?)+")  # which stand for missing figures, and draw no rule
_LISTED_ROW = re.compile(r"attackers (\d+):")
_R_LABEL = re.compile(r"\[(?=,|\d+,\]),?(\d+),?\]")  # [,1] and [1,]
_SENTENCE = re.compile(r"^(\d+) vs?\.? (\d+) ?[:=]? ")  # as in "3 vs 2: 65.6%"
_SAMPLED = 60  # lines, from which the delimiter is told


class Line(NamedTuple):
    number: int
    cells: list[str]


def lines_as_cells(lines: Iterator[str]) -> list[Line]:
    """Every line that is neither blank nor a rule. Empty cells at the end, and an empty margin, are left out."""
    texts, size = {}, 0
    for number, line in enumerate(lines, 1):
        if not _RULE.fullmatch(text := line.strip("\n ")) or _ROW_OF_DASHES.fullmatch(text):
            texts[number] = text.removesuffix("\\\\").replace("\u2502", "|").replace("\u00a0", " ")
            if "[" in text or " v" in text:
                texts[number] = _SENTENCE.sub(r"\1 \2 ", _R_LABEL.sub(r"\1", texts[number]))
            size += 1_000 + 5 * len(text)  # in bytes, once it is split into cells
            limits.MEMORY.check(size / 1e6, "check a smaller table")
    if not texts:
        raise RiskError("the file is empty, so there is nothing to check")
    if next(iter(texts.values())).startswith("{"):
        return _of_json(texts)
    if next(iter(texts.values())).startswith("[["):
        texts = _unwrapped(texts)
    if any(map(_LISTED_ROW.fullmatch, texts.values())):
        return list(_of_list(texts))
    with_digits = list(islice((text for text in texts.values() if re.search(r"\d", text)), _SAMPLED))
    splitters: list[Callable[[str], list[str]]] = [
        *(partial(_delimited, delimiter) for delimiter in "\t;|&,"),
        _WORD.findall,
    ]
    split = max(splitters, key=partial(_figures_found, with_digits))
    found = [Line(number, _trimmed(split(text))) for number, text in texts.items()]
    wide = [line.cells for line in found if len(line.cells) > 1]
    margin = min((next(place for place, cell in enumerate(row) if cell) for row in wide), default=0)
    return [Line(number, row[margin:] if len(row) > 1 else row) for number, row in found if row]


def _of_json(texts: dict[int, str]) -> list[Line]:
    first = min(texts)
    every = [texts.get(number, "") for number in range(first, max(texts) + 1)]
    objects = JsonLines(every[:200], first)
    if any(re.fullmatch(r"\d+( .*)?", key) for key in objects.headings):
        raise RiskError("JSON with numbers for keys does not say which are the attackers; save it as CSV or as records")
    return [Line(first, objects.headings), *(Line(objects.line, row) for row in objects.rows(every))]


def _unwrapped(texts: dict[int, str]) -> dict[int, str]:
    """A printed NumPy array with each row on one line."""
    rows: dict[int, str] = {}
    for number, text in texts.items():
        start = number if text.startswith("[") else max(rows)
        rows[start] = f"{rows.get(start, '')} {text}"
    return rows


def _of_list(texts: dict[int, str]) -> Iterator[Line]:
    """Our own text for fractions that are too long for columns, as rows of attackers, defenders and chance."""
    attackers, defenders = None, "1"
    for number, text in texts.items():
        if match := _LISTED_ROW.fullmatch(text):
            if attackers is None:
                yield Line(number, list(ODDS_ROLES))
            attackers = match[1]
        elif attackers is not None:
            label, _, figure = text.rpartition(": ")
            defenders = defenders if label in ("", "decimal", "exact") else label
            yield Line(number, [attackers, defenders, figure])


def _delimited(delimiter: str, text: str) -> list[str]:
    return next(iter(some_rows([text], delimiter)), [text])


def _trimmed(row: list[str]) -> list[str]:
    row = list(map(cells.bare, row))
    while row and not row[-1]:
        row.pop()
    return row


def _figures_found(texts: list[str], split: Callable[[str], list[str]]) -> int:
    """How many lines this splits into several cells, of which most, or three, are figures."""
    rows = [[cell for cell in split(text)[:200] if cell.strip()] for text in texts]
    figures = (sum(figure_of(cell) is not None for cell in row) for row in rows)
    return sum(len(row) > 1 and (3 * found >= 2 * len(row) - 1 or found > 2) for row, found in zip(rows, figures))
