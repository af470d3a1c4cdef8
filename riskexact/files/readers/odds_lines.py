"""The lines of a table of odds as cells, whatever separates them."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import NamedTuple

from riskexact.core import limits
from riskexact.core.errors import RiskError
from riskexact.files.readers import cells
from riskexact.files.readers.choices import ODDS_ROLES
from riskexact.files.readers.figures import figure_of
from riskexact.files.readers.headers import some_rows
from riskexact.files.readers.json_lines import JsonLines

_RULE = re.compile(r"[-=+_:|,;\s\u2500-\u257f]*|[A-Za-z][\s|]*[-=+]{5,}|\\(?:\w+rule|hline|begin|end)\b.*")
# Between spaces, these still belong to one cell: "41.7 %", "1 - 2e-9", "<0.001% (2e-9)" and "1 / 2".
_WORD = re.compile(r'"[^"]*"|(?:1 - (?=\d\.\d+e)|[<>] |\d+ / (?=\d))?[^\s\[\]|]+(?: %)?(?: \([^()]*\d[^()]*\))?')
_ROW_OF_DASHES = re.compile(r"-(?:[,;\t]\s*-)+")  # which stand for missing figures, and draw no rule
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
