"""What one run printed: the rows of its table, and where its layout departs from the exercise's."""

import re
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import zip_longest
from typing import NamedTuple

from riskexact.core.errors import RiskError, quoted
from riskexact.evidence.layout import PLACES
from riskexact.files.readers.tables import Row, read_table
from riskexact.files.readers.text import lines_of

LABELS = "1000 experiments", "1000000 experiments", "Probability"


class Printout(NamedTuple):
    """There are no rows if no table could be read."""

    rows: Sequence[Row]
    slip: str  # in the layout

    @property
    def simulated(self) -> list[Row]:
        return [row for row in self.rows if row.trials]

    @property
    def exact(self) -> list[Row]:
        return [row for row in self.rows if not row.trials]


def read_printout(output: bytes, headings: Sequence[str], chances: Sequence[Fraction]) -> Printout:
    """Other lines may come before and after the table. If its layout is wrong, it is read as `verify` reads it."""
    try:
        lines = [text for line in lines_of(iter([output])) if (text := line.rstrip())]
    except RiskError:
        return Printout((), "it prints no table")
    starts = [place for place, line in enumerate(lines) if line.split() == list(headings)]
    table = lines[starts[-1] : starts[-1] + len(LABELS) + 1] if starts else []
    if not lines:
        return Printout((), "it prints nothing")
    slip = _slip(table[1:], len(headings)) if table else f"no line has just the headings {', '.join(headings)}"
    for candidate in [lines, table] if slip else [table]:
        with suppress(RiskError):
            return Printout(read_table(iter(candidate), headings, chances).rows, slip)
    return Printout((), slip)


def places_of(shown: str) -> int | None:
    """The decimal places of a figure, or None for a fraction."""
    digits, _, exponent = shown.lower().partition("e")
    return None if "/" in shown else len(re.sub(r"^[^.,]*[.,]?", "", digits)) - int(exponent or 0)


def _slip(lines: list[str], columns: int) -> str:
    for label, line in zip_longest(LABELS, lines, fillvalue=""):
        if not (match := re.fullmatch(rf"\s*{label}\s+(.*)", line)):
            found = f"where {quoted(line.strip().partition('0.')[0].strip())} does" if line else "but is missing"
            return f"the row '{label}' should come next, {found}"
        figures = match[1].split()
        if len(figures) != columns or not all(re.fullmatch(rf"[0-9]\.[0-9]{{{PLACES}}}", each) for each in figures):
            return f"the row '{label}' should have {columns} figures with {PLACES} decimals each"
        if match[1] != "   ".join(figures):
            return f"the row '{label}' should have three spaces between its figures"
    return ""
