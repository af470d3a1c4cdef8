"""The one reader of tables: it turns the lines of a file into headings and rows of text cells.

    >>> lines = ["My stock", "", "fruit;number", "apples;3", "pears;5"]
    >>> table = read_table(iter(lines), is_header=lambda cells: "fruit" in cells)
    >>> table.headings, list(table.rows())
    (['fruit', 'number'], [Row(line=4, cells=['apples', '3']), Row(line=5, cells=['pears', '5'])])

People separate cells with commas, semicolons, tabs, bars or spaces, or write one JSON object a line, and they put
titles above the header. The reader knows nothing of what the cells mean, so its caller supplies a test that
recognises the header. The header then shows the delimiter. If there is no header, the rows must show it.

The layout is settled from the first lines alone. The other lines are read one at a time, so a table of any length
needs constant memory.

The danger is to lose a row unnoticed, since a check of the remaining rows could then pass. So the search for a
header ends at the first line that looks like a row, and every later line is a row, however broken it is.
"""

import csv
import json
import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice, takewhile
from operator import itemgetter
from typing import Any, NamedTuple, TypeVar

from riskexact.core.errors import RiskError, quoted
from riskexact.files.cells import bare

T = TypeVar("T")

FEW_ROWS = 12  # a table with no more rows than this shows little about what its columns hold

_SPACES = " "  # as a delimiter, this stands for any run of white space
_DELIMITERS = "\t;|&," + _SPACES  # of two that both fit, the earlier is less likely to stand inside a cell
_LOOK_AHEAD = 200  # lines that are searched for the header, and rows that are kept as `first_rows`
_SAMPLED_LINES, _SAMPLED_CELLS = 60, 200  # from which the delimiter of a table without a header is chosen
_BLOCK = 100  # records of CSV that are parsed at a time
_REMEMBERED_ROWS = 100_000  # distinct rows that `tallied` holds at a time
_REMEMBERED_OBJECTS, _LONGEST_REMEMBERED = 10_000, 500  # how many parsed lines of JSON are cached, and their length
_MOST_KEYS = 10_000

_NUMBER = re.compile(r"-?[\d.]+(?:e[-+]?\d+)?%?", re.I)
_NUMBERS = re.compile(rf"[\[(]?{_NUMBER.pattern}(?:[, ].*)?", re.I)  # a cell with one number, or with a list of them
# One cell between spaces. Quoted text is one cell, and so are "41.7 %", "1 - 2e-9", "<0.001% (2e-9)" and "1 / 2".
_WORD = re.compile(r'"[^"]*"|(?:1 - (?=\d\.\d+e)|[<>] |\d+ / (?=\d))?[^\s\[\]|]+(?: %)?(?:(?<=%) \([^()]*\))?')
# Lines of plain words, each perhaps in quotes, need no more than `str.split`, which is several times quicker.
_PLAIN_WORDS = re.compile(r'\s*(?:(?:"[\w.+-]+"|-?\w[\w.,:+-]*)(?:\s+|$))*')
_JSON_OBJECT = re.compile(r"\s*\{(?!\\)")  # a brace before a backslash begins a group in LaTeX
_decode_json = json.JSONDecoder(object_pairs_hook=tuple).raw_decode  # as pairs, so that a repeated key is not lost


class Row(NamedTuple):
    """The cells of one row, with the number of its line in the file, counted from 1."""

    line: int
    cells: list[str]


def read_table(
    lines: Iterator[str],
    is_header: Callable[[list[str]], bool] = lambda cells: False,
    is_value: Callable[[str], object] = lambda cell: _has_paired_brackets(cell),
) -> "Table":
    """Return the table in these lines, with its rows still to be read. Raises RiskError if there are no lines.

    `is_header` says whether the cells of a line are the headings that the caller expects. If no line passes that test,
    every line is a row, and the delimiter is chosen so that a large share of the cells pass `is_value`. Lines of JSON
    objects need neither test, since their keys are the headings.
    """
    text = _Text(lines)
    first_lines = list(text.ahead.values())[:_LOOK_AHEAD]
    above_json = list(takewhile(lambda line: not _JSON_OBJECT.match(line), first_lines))
    if len(above_json) < len(first_lines) and _are_titles(above_json, is_header):
        return _JsonLines(text, titles=len(above_json))
    if header := _find_header(first_lines, is_header):
        return _Delimited(text, header.delimiter, header)
    return _Delimited(text, _likeliest_delimiter(first_lines, is_value), None)


class Table(ABC):
    """The headings of a table, and its rows, which can be read once. Rows of empty cells are left out."""

    headings: list[str]  # "" for a column that has no heading
    header_line: int | None = None  # None if the table has no header

    def __init__(self, text: "_Text", first_line: int, titles: int) -> None:
        # A JSON key that first appears after the first lines has no column, and raises RiskError. The caller may set
        # this function to say which such keys can be skipped instead.
        self.is_harmless_key: Callable[[str], bool] = lambda key: False
        self._text, self._first_line = text, first_line
        self.titles = titles  # the number of lines above the header, or above the rows, that were passed over

    def first_rows(self) -> list[Row]:
        """Return the first rows, neither padded nor cut to the header's width. They can still be read afterwards."""
        rows: list[Row] = []
        try:
            rows.extend(islice(self._filled(self._text.peek(self._first_line)), _LOOK_AHEAD))
        except RiskError:  # the kept lines may end within a cell, and a real fault is met again when all are read
            if not rows:
                raise
        return rows

    def rows(self) -> Iterator[Row]:
        """Yield every row, with one cell for each heading. Raises RiskError for a row that has more."""
        return (Row(line, self._fitted(cells, line)) for line, cells in self.ragged_rows())

    def ragged_rows(self) -> Iterator[Row]:
        """Yield every row as it stands, however many cells it has."""
        return self._filled(self._text.read(self._first_line))

    def tallied(self, columns: Sequence[int], parse: Callable[[Row], T]) -> Iterator[tuple[T, int]]:
        """Yield `parse(row)` for each distinct row, with the number of times that the row occurs.

        This is the quick way through a long table. Rows count as the same if they agree in the given `columns`.
        After very many distinct rows the tally starts afresh, so a row may be yielded more than once.
        """
        pick, width = itemgetter(*columns), len(self.headings)
        repeats: dict[Any, int] = {}
        parsed: list[T] = []
        records = self._records(self._text.read(self._first_line), columns)
        for line, cells in enumerate(records, self._first_line):
            if len(cells) != width:
                cells = self._fitted(cells, line)
            try:
                repeats[pick(cells)] += 1
                continue
            except KeyError:
                pass
            if len(repeats) >= _REMEMBERED_ROWS:
                yield from zip(parsed, repeats.values())
                parsed, repeats = [], {}
            if _is_filled(cells):
                parsed.append(parse(Row(line, cells)))
                repeats[pick(cells)] = 1
        yield from zip(parsed, repeats.values())

    def begin_at(self, index: int) -> None:
        """In a table without a header, skip the first `index` rows, which the caller found to be titles or headings.

        The last of them that is as wide as the real rows becomes the header. Any lines below that one are rows after
        all, since they may be rows whose figures failed. If none is as wide, the last skipped line becomes the header
        if it is just one cell short, and otherwise the table still has no header.
        """
        rows = self.first_rows()
        width = max(len(row.cells) for row in rows[index:])
        as_wide = [above for above in range(index) if len(rows[above].cells) == width]
        header = max(as_wide, default=index - 1)
        if index and width - len(rows[header].cells) in (0, 1):
            self._take_header(rows[header], titles=header)
        else:
            self._first_line, self.titles, self.headings = rows[index].line, index, [""] * width

    def _take_header(self, header: Row, titles: int) -> None:
        self.header_line, self._first_line, self.titles = header.line, header.line + 1, titles
        self.headings = list(map(bare, header.cells))

    @abstractmethod
    def _records(self, lines: Iterator[str], columns: Sequence[int] = ()) -> Iterator[list[str]]:
        """Yield one list of cells for each line. If `columns` are given, only those cells need to be right."""

    def _filled(self, lines: Iterator[str]) -> Iterator[Row]:
        numbered = enumerate(self._records(lines), self._first_line)
        return (Row(line, cells) for line, cells in numbered if _is_filled(cells))

    def _fitted(self, cells: list[str], line: int) -> list[str]:
        """Return the cells padded or cut to the header's width. Only empty cells, which spreadsheets add, are cut."""
        width = len(self.headings)
        if _is_filled(cells[width:]):
            raise RiskError(f"line {line}: the row has {len(cells)} cells, but the header has {width}")
        return (cells + [""] * width)[:width]


class _Text:
    """The lines of a file. The first of them are kept, so that they can be read more than once."""

    def __init__(self, lines: Iterator[str]) -> None:
        filled = ((number, line) for number, line in enumerate(lines, 1) if line.strip(_DELIMITERS + '\n"'))
        self.ahead = dict(islice(filled, 2 * _LOOK_AHEAD))  # the first lines that are not blank, by their numbers
        self._rest = lines
        if not self.ahead:
            raise RiskError("the file is empty")

    def peek(self, first_line: int) -> Iterator[str]:
        """Yield the kept lines from this number on. The blank ones are put back, so that the numbers stay right."""
        return (self.ahead.get(number, "\n") for number in range(first_line, max(self.ahead) + 1))

    def read(self, first_line: int) -> Iterator[str]:
        """Yield all the lines from this number on."""
        return chain(self.peek(first_line), self._rest)


class _Header(NamedTuple):
    titles: int  # the number of lines above the header that are not blank
    delimiter: str
    cells: list[str]


def _find_header(lines: list[str], is_header: Callable[[list[str]], bool]) -> _Header | None:
    """Return the last line above the rows that passes `is_header`, or None if no line does.

    The last such line is taken, and not the first, because a title may happen to pass too.
    """
    header = None
    for index, line in enumerate(lines):
        readings = [_Header(index, delimiter, _split(line.removeprefix("# "), delimiter)) for delimiter in _DELIMITERS]
        passing = [reading for reading in readings if is_header(reading.cells)]
        # Spaces are the last resort, since a heading may have several words. A lone heading is taken for CSV.
        best = max(passing, key=lambda r: (r.delimiter != _SPACES, len(r.cells), r.delimiter == ","), default=None)
        # Any line would fit below a lone heading, so that is taken for a title if a wider header follows.
        follows_a_title = header and best and len(header.cells) == 1 < len(best.cells)
        if header and not follows_a_title and _is_row_below(header, line):
            break
        if not best and _is_all_numbers(line):
            break
        header = best or header
    return header


def _is_row_below(header: _Header, line: str) -> bool:
    """Return whether the line looks like a row of the table with this header."""
    cells = [cell for cell in map(bare, _split(line, header.delimiter)) if cell]
    numbers = sum(bool(_NUMBERS.fullmatch(cell)) for cell in cells)
    width = sum(bool(cell.strip()) for cell in header.cells)
    if header.delimiter == _SPACES:  # any sentence may have the right number of words
        return len(cells) >= width and numbers >= min(2, width / 2)
    return len(cells) == width or (len(cells) > 1 and numbers > 0)


def _are_titles(lines: list[str], is_header: Callable[[list[str]], bool]) -> bool:
    """Return whether the lines above a JSON object are mere titles, and no table of their own."""
    has_rows = any(map(_is_all_numbers, lines)) or sum(line.lstrip()[:1].isdigit() for line in lines) > 2
    header = _find_header(lines, is_header)
    return not has_rows and (not header or (header.delimiter == _SPACES and header.titles == len(lines) - 1))


def _likeliest_delimiter(lines: list[str], is_value: Callable[[str], object]) -> str:
    """Return the first of `_DELIMITERS` whose score is at least three quarters of the best score.

    A delimiter's score is the share of a line's cells that pass `is_value`, summed over a sample of the lines.
    """

    def share_of_values(line: str, delimiter: str) -> float:
        cells = [cell for cell in _split(line, delimiter)[:_SAMPLED_CELLS] if cell.strip()]
        if len(cells) < 2 or (delimiter == _SPACES and not re.search(r"\d", line)):
            return 0
        return sum(bool(is_value(cell)) for cell in cells) / len(cells)

    sample = lines[-_SAMPLED_LINES:]
    scores = {delimiter: sum(share_of_values(line, delimiter) for line in sample) for delimiter in _DELIMITERS}
    return next(delimiter for delimiter, score in scores.items() if score >= 0.75 * max(scores.values()))


def _split(line: str, delimiter: str) -> list[str]:
    """Return the cells of one line, or no cells if it is too long for one row of CSV."""
    if delimiter == _SPACES:
        return _words(line)
    try:
        return next(_csv_reader([line], delimiter), [])
    except csv.Error:
        return []


def _words(line: str) -> list[str]:
    """Return the cells of a line that has spaces between them, without their quotes."""
    if _PLAIN_WORDS.fullmatch(line):
        return line.replace('"', "").split()
    return [word[1:-1] if word[0] == word[-1] == '"' else word for word in _WORD.findall(line)]


def _csv_reader(lines: Iterable[str], delimiter: str) -> Any:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _is_filled(cells: list[str]) -> bool:
    return any(cell.strip() for cell in cells)


def _is_all_numbers(line: str) -> bool:
    parts = re.findall(r'[^\s,;|"]+', line)
    return len(parts) > 1 and all(map(_NUMBER.fullmatch, parts))


def _has_paired_brackets(cell: str) -> bool:
    """Return whether the cell closes the brackets that it opens, as the halves of "(0, 2)" do not."""
    return len(re.findall(r"[\[(]", cell)) == len(re.findall(r"[\])]", cell))


class _Delimited(Table):
    """A table with a delimiter between its cells, such as CSV."""

    def __init__(self, text: _Text, delimiter: str, header: _Header | None) -> None:
        super().__init__(text, first_line=1, titles=0)
        self._delimiter = delimiter
        if header:
            self._take_header(Row(list(text.ahead)[header.titles], header.cells), header.titles)
        else:
            self.headings = [""] * max((len(row.cells) for row in self.first_rows()), default=1)

    def _take_header(self, header: Row, titles: int) -> None:
        super()._take_header(header, titles)
        if self._has_row_names():
            self.headings.insert(0, "")

    def _has_row_names(self) -> bool:
        """Return whether each row begins with a name that has no heading, as R's `write.table` saves a table.

        The other explanation is that the last column lacks its heading. So the first cells must look like R's names.
        """
        rows = self.first_rows()
        names = [row.cells[0] for row in rows]
        if not rows or len(rows[0].cells) != len(self.headings) + 1 or not rows[0].cells[-1].strip():
            return False
        if len(set(names)) < len(names):
            return False
        # R quotes the names and no number. If numbers are quoted too, the quotes say nothing.
        lines = [self._text.ahead.get(row.line, "").strip() for row in rows]
        if all(line.startswith('"') and not re.search(r'."\d+"', line) for line in lines):
            return True
        # Unquoted names are the numbers of the rows, with gaps in a subset. Spaces are R's own delimiter, and with
        # any other it takes more rows to rule out a column of small values.
        are_numbers = all(re.fullmatch(r"[1-9]\d*(?:\.\d+)?", name) for name in names)
        if self._delimiter == _SPACES:
            return are_numbers and len(rows) > 1
        are_serial = names == [str(number) for number in range(1, len(rows) + 1)]
        return (are_serial and len(rows) > 2) or (are_numbers and len(rows) > FEW_ROWS)

    def _records(self, lines: Iterator[str], columns: Sequence[int] = ()) -> Iterator[list[str]]:
        if self._delimiter == _SPACES:
            return map(_words, lines)
        return chain.from_iterable(self._blocks(_csv_reader(lines, self._delimiter)))

    def _blocks(self, reader: Any) -> Iterator[list[list[str]]]:
        """Yield the records of a `csv.reader` in blocks. Raises RiskError if a stray quote has swallowed some rows.

        A block is checked as a whole, since to check each record in Python would be slow. A record that takes several
        lines is followed by an empty record for each further line, so that the line numbers stay right.
        """
        while True:
            block: list[list[str]] = []
            lines_before = reader.line_num
            with suppress(csv.Error):  # an open quote has made a cell too long, and its record is then missing
                block.extend(islice(reader, _BLOCK))
            if reader.line_num - lines_before != len(block):
                block = list(self._up_to_a_stray_quote(block))
            yield block
            if reader.line_num - lines_before > len(block):
                line = self._first_line + lines_before + len(block)
                raise RiskError(f"line {line}: a cell runs on into the rows below it; check its quotes")
            if not block:
                return

    def _up_to_a_stray_quote(self, records: list[list[str]]) -> Iterator[list[str]]:
        """Yield one record for each line, and stop before a record in which a quoted cell seems to contain other rows.

        A quoted note may rightly take several lines, but two stray quotes would turn all the rows between them into one
        cell.
        """
        for cells in records:
            further_lines = 0
            for place, cell in enumerate(cells):
                _, *later = cell.split("\n")
                # The line with the closing quote has only the cells up to this one.
                widths = [len(cells)] * (len(later) - 1) + [place + 1]
                if any(line.count(self._delimiter) + 1 >= max(2, width) for line, width in zip(later, widths)):
                    return
                further_lines += len(later)
            if further_lines and len(cells) < 2:  # with one column, any line could be a row
                return
            yield cells
            yield from ([] for _ in range(further_lines))


class _JsonLines(Table):
    """A table with one JSON object a line. The keys of the first objects are its headings."""

    def __init__(self, text: _Text, titles: int) -> None:
        objects = list(text.ahead.items())[titles:][:_LOOK_AHEAD]
        self.header_line = objects[0][0]
        super().__init__(text, self.header_line, titles)
        keys = dict.fromkeys(key for number, line in objects for key in _fields(line.strip(), number))
        self.headings = list(keys)[:_MOST_KEYS]

    def _records(self, lines: Iterator[str], columns: Sequence[int] = ()) -> Iterator[list[str]]:
        # To parse JSON is slow. So the values that nobody reads, such as a serial number, are blanked out, and lines
        # that are then alike are parsed only once.
        wanted = [self.headings[place] for place in columns]
        unread = [key for key in self.headings if not any(name.endswith(key) for name in wanted)]
        blank_out = re.compile(rf'"(?:{"|".join(map(re.escape, unread))})": ?(?:-?\d+(?:\.\d+)?|"[^"\\]*")').sub
        headings, parsed = set(self.headings), dict[str, list[str]]({"": []})
        for number, line in enumerate(map(str.strip, lines), self._first_line):
            likeness = blank_out("\0", line)
            if likeness in parsed:
                yield parsed[likeness]
                continue
            fields = _fields(line, number)
            if late := [key for key in fields.keys() - headings if not self.is_harmless_key(key)]:
                key = quoted(min(late))
                raise RiskError(f"line {number}: the first lines lack the key {key}; give every line the same keys")
            cells = [fields.get(key, "") for key in self.headings]
            if wanted and len(parsed) < _REMEMBERED_OBJECTS and len(line) < _LONGEST_REMEMBERED:
                parsed[likeness] = cells
            yield cells


def _fields(line: str, number: int) -> dict[str, str]:
    """Return the values of one JSON object as text. In {"size": {"width": 3}}, the 3 has the key "size width"."""
    try:
        pairs, end = _decode_json(line)
        if type(pairs) is not tuple or not pairs or end < len(line):
            raise ValueError
        flat = []
        for key, value in pairs:
            if type(value) is tuple and value:
                flat += [(f"{key} {name}", _as_text(item)) for name, item in value]
            else:
                flat.append((key, _as_text(value)))
    except RecursionError:
        raise RiskError(f"line {number}: a value is nested too deeply to read") from None
    except ValueError:
        raise RiskError(f"line {number}: {quoted(line)} is not JSON Lines, with one whole object a line") from None
    fields = dict(flat)
    if len(fields) < len(flat):
        ((key, _),) = Counter(key for key, _ in flat).most_common(1)
        raise RiskError(f"line {number}: the object has the key {quoted(key)} twice")
    return fields


def _as_text(value: Any) -> str:
    """Return a JSON value as a cell of CSV would hold it: a list has no quotes around its items."""
    return f"[{', '.join(map(str, value))}]" if type(value) is list else str(value)
