"""A table in the report's layout, as a teacher gets it from a student."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

from riskexact.core import limits
from riskexact.core.errors import RiskError, quoted
from riskexact.verification.readers import cells

_MOST_LINES = 1_000
_NUMBER = r"\d{1,60}/0*[1-9]\d{0,60}|(?:1 - )?(?:\d{1,15}(?:[{p}]\d{1,60})?|[{p}]\d{1,60})(?:[eE]-?\d{1,3})?"
_TRIALS = r"(?<![\d.^*])([1-9]\d{0,2}([.,' _\u202f])\d{3}(?:\2\d{3})*|\d(?:\.\d+)?e\+?\d+|\d+)"
_SIMULATED = re.compile(rf"{_TRIALS}[\s_]*(?:experiments?|trials?|rolls?|runs?|simulations?)\b", re.I | re.A)
_CHANCE = re.compile(r"(?<![\d.])0[.,]\d|(?<![\w.])\.\d|\d%")
_EXACT = re.compile(r"(?:probability|probabilities|exact)\b", re.I)
_SEPARATORS = " \t,;|\"'\u00a0:&\\\u2502"


class Row(NamedTuple):
    line: int
    trials: int | None  # None in a row of exact chances
    shown: list[str]  # in the order of the headings that were asked for
    values: list[Fraction]


@dataclass
class ReportTable:
    rows: list[Row] = field(default_factory=list)
    other_lines: list[int] = field(default_factory=list)  # text below the header that is no row


def read_table(lines: Iterator[str], headings: Sequence[str]) -> ReportTable:
    """The rows below the line that holds the headings, in any order and letter case."""
    wanted = [heading.lower() for heading in headings]
    table, header, is_empty = ReportTable(), None, True
    for number, line in enumerate(lines, 1):
        text = line.replace("\u00a0", " ").strip().strip(_SEPARATORS)
        is_empty = is_empty and not text
        if number > _MOST_LINES and text:
            raise RiskError(f"line {number}: too long for a report's table; for a log add --roll or --battle")
        if not table.rows and (found := _header(text, wanted)):  # a title may name the columns too
            header = found
        elif header and text.strip("-=+_" + _SEPARATORS):
            try:
                row = _row(text, number, header, wanted)
            except RiskError as error:
                raise RiskError(f"line {number}: {error}") from None
            if row:
                table.rows.append(row)
            else:
                table.other_lines.append(number)
    if is_empty:
        raise RiskError("the file is empty, so there is nothing to check")
    if not table.rows:
        missing = "no rows are below the header" if header else f"no line has the headings {', '.join(headings)}"
        raise RiskError(f"{missing}; for a log of trials add --roll 3d6 2d6 or --battle 10 10")
    return table


def _header(text: str, wanted: list[str]) -> list[str] | None:
    """The headings from the first of ours on. A heading over the labels is left out."""
    words = re.findall(r"\d+-\d+|[a-z]+", text.lower())
    places = [index for index, word in enumerate(words) if word in wanted]
    if sorted(words[index] for index in places) != sorted(wanted) or len(words) > len(wanted) + 3:
        return None
    is_parted = places[-1] - places[0] >= len(wanted)  # by the labels' column
    return [words[index] for index in places] if is_parted else words[places[0] :]


def _row(text: str, line: int, header: list[str], wanted: list[str]) -> Row | None:
    """The row on this line, or None for prose. Raises RiskError for figures that form no row."""
    text = re.sub(r"\([^()]*[A-Za-z][^()]*\)", " ", text)  # a remark in brackets
    simulated = _SIMULATED.search(text)
    label = simulated or _EXACT.search(text)
    if not label:
        if len(_CHANCE.findall(text)) > 1:
            raise RiskError(f"{quoted(text)} starts with neither '1000 experiments' nor 'Probability'")
        return None
    before = re.sub(r"^\d+\b[^\w.]*$", "", text[: label.start()])  # a data frame's index
    rest = f"{before} {text[label.end() :]}"
    if re.search("[A-Za-z]{2}", rest) and len(_CHANCE.findall(rest)) < 2 and len(re.findall(r"\d+", rest)) < 3:
        return None
    numbers = _numbers(rest, len(wanted), len(header))
    shown = [numbers[header.index(heading)] for heading in wanted]
    trials = cells.large_number(simulated[1], "the trials", maybe_decimal=False) if simulated else None
    if trials == 0:
        raise RiskError("0 experiments have no frequencies")
    limits.COUNTED_TRIALS.check(trials or 0)
    return Row(line, trials, shown, list(map(_value, shown)))


def _numbers(text: str, fewest: int, most: int) -> list[str]:
    """The numbers in the text. Commas separate them, unless that gives too many: then they are decimal commas."""
    for points in (".", ".,"):
        pattern = _NUMBER.replace("{p}", points)
        found: list[str] = re.findall(pattern, text, re.ASCII)
        leftover = re.sub(pattern, " ", text, flags=re.ASCII)
        if fewest <= len(found) <= most and re.fullmatch(f"[A-Za-z=*{re.escape(_SEPARATORS)}]*", leftover):
            return found
    raise RiskError(f"{fewest} numbers such as 0.37166 should follow the label, not {quoted(text.strip())}")


def _value(shown: str) -> Fraction:
    text = shown.replace(",", ".")
    return 1 - Fraction(text[4:]) if text.startswith("1 - ") else Fraction(text)
