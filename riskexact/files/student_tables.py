"""A table in the report's layout, as a teacher gets it from a student.

A verdict on a table in the report's layout.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import Any, NamedTuple

from riskexact.core import limits, numerals
from riskexact.core.distribution import Distribution
from riskexact.core.errors import RiskError, quoted
from riskexact.core.values import ratio, to_fraction
from riskexact.evidence import causes, significance
from riskexact.evidence.names import HALF_UNIT, PLACES, headings
from riskexact.evidence.significance import NoSuchCounts, Share, finding_on
from riskexact.files import cells
from riskexact.files.verdict import Verdict
from riskexact.rolls.roll import Roll

_MOST_LINES = 1_000
_NUMBER = r"\d{1,60}/0*[1-9]\d{0,60}|(?:1 - )?(?:\d{1,15}(?:[{p}]\d{1,60})?|[{p}]\d{1,60})(?:[eE]-?\d{1,3})?"
_TRIALS = r"(?<![\d.^*])([1-9]\d{0,2}([.,' _\u202f])\d{3}(?:\2\d{3})*|\d(?:\.\d+)?e\+?\d+|\d+)"
_SIMULATED = re.compile(rf"{_TRIALS}[\s_]*(?:experiments?|trials?|rolls?|runs?|simulations?)\b", re.I | re.A)
_CHANCE = re.compile(r"(?<![\d.])0[.,]\d|(?<![\w.])\.\d|\d%")
_EXACT = re.compile(r"(?:probability|probabilities|exact)\b", re.I)
_LOSING = re.compile(r"\blos[est]", re.I)
_SEPARATORS = " \t,;|\"'\u00a0:&\\\u2502"
_REMARK = r"\([^()]*[A-Za-z][^()]*\)"  # in brackets
_NO_FIGURE = re.compile(r"(?<!\w)(?:nan|inf|none|null|n/?a|todo|tbd|undefined|error|x+|\?+|-+|\.{3}|#\S+)(?!\w)", re.I)
_MULTIPLIER = re.compile(r"\d\s*(?:[kmb]\b|mi[lo]|tsd|tausend|thousand|bin\b|тыс|млн|[\^*x\u00d7千万萬億만])", re.I)


class Row(NamedTuple):
    line: int
    trials: int | None  # None in a row of exact chances
    shown: list[str]  # in the order of the headings that were asked for
    values: list[Fraction]


class ReportTable(NamedTuple):
    rows: list[Row]
    remarks: list[str]


def read_table(lines: Iterator[str], headings: Sequence[str], chances: Sequence[Fraction]) -> ReportTable:
    """The rows below the headings. The exact `chances` can tell the order of headings that are not the report's."""
    texts, wanted = _texts(lines), [heading.lower() for heading in headings]
    header, heading_line, rows, others = None, "", list[Row](), list[int]()
    for number, text in texts.items():
        if not rows and (found := _header(text, wanted)):  # a title may name the columns too
            header, others = found, []
            continue
        try:
            row = _row(text, number, header or wanted, wanted, is_below_header=bool(header or rows))
        except RiskError as error:
            raise RiskError(f"line {number}: {error}") from None
        if (
            row
            and not header
            and not rows
            and len(re.findall(rf"[^{re.escape(_SEPARATORS)}]+", heading_line)) < len(wanted)
        ):
            raise RiskError(
                f"line {number}: no line above it has {len(wanted)} headings, such as {', '.join(headings)}"
            )
        if row:
            rows.append(row)
        elif header or rows:
            others.append(number)
        else:
            heading_line = text
    if not rows:
        missing = "no rows are below the header" if header else f"no line has the headings {', '.join(headings)}"
        raise RiskError(f"{missing}; for a log of trials add --roll, --rolls or --battle, and for win chances --odds")
    _require_figures(texts, rows, others)
    remarks = [f"line {line} is not a row of the table, and was not checked" for line in others]
    if header:
        return ReportTable(rows, remarks)
    order, how = _order(heading_line, rows, chances)
    rows = [row._replace(shown=[row.shown[n] for n in order], values=[row.values[n] for n in order]) for row in rows]
    read_as = ", ".join(headings[order.index(place)] for place in range(len(order)))
    return ReportTable(rows, [f"the columns were read as {read_as}, {how}", *remarks])


def _texts(lines: Iterator[str]) -> dict[int, str]:
    """The lines that are neither blank nor rules, by their numbers."""
    texts = {}
    for number, line in enumerate(lines, 1):
        if (text := line.replace("\u00a0", " ").strip().strip(_SEPARATORS)).strip("-=+_" + _SEPARATORS):
            if number > _MOST_LINES:
                raise RiskError(f"line {number}: too long for a report's table; for a log add --roll or --battle")
            texts[number] = text
    if not texts:
        raise RiskError("the file is empty, so there is nothing to check")
    return texts


def _require_figures(texts: dict[int, str], rows: list[Row], others: list[int]) -> None:
    """Raise RiskError for a line that is labelled as a row but has no figures, and for figures that have no label."""
    sizes = {row.trials for row in rows} | {sum(row.trials or 0 for row in rows)}
    words = {match[0] for row in rows if row.trials and (match := re.search(r"[^\W\d]+", texts[row.line]))}
    labelled = re.compile(rf"{_TRIALS}\s*(?:{'|'.join(map(re.escape, words)) or '$^'})(?!\w)")
    for number in others:
        text = texts[number]
        label = _SIMULATED.match(text) or labelled.match(text)
        is_new_size = label and cells.large_number(label[1], "the trials", maybe_decimal=False) not in sizes
        is_new_size = is_new_size and not re.fullmatch(r"[^:]*(?: [a-z]+){3}[^:]*\.", text)  # which is a sentence
        if (figures := _last_figures(text, len(rows[0].values))) and not any(_restates(figures, row) for row in rows):
            raise RiskError(f"line {number}: {quoted(text)} has figures, but not chances such as 0.37166")
        gaps = len(_NO_FIGURE.findall(text))
        if is_new_size or gaps >= len(rows[0].values) or (gaps > 1 and (label or _EXACT.match(text))):
            raise RiskError(f"line {number}: {quoted(text)} should hold figures such as 0.37166, but does not")
    exact = [row for row in rows if not row.trials and "/" not in row.shown[0]]
    if len(exact) > 1 and (guessed := [row.line for row in exact if not _EXACT.search(texts[row.line])]):
        text = quoted(texts[guessed[0]])
        raise RiskError(f"line {guessed[0]}: {text} has no number of experiments, and another row is the exact one")


def _restates(figures: Sequence[Fraction], row: Row) -> bool:
    """Whether the figures are the row again, as counts or percentages."""
    shares = (figure / (sum(figures) or 1) for figure in sorted(figures))
    return all(abs(share - value) < Fraction(1, 1000) for share, value in zip(shares, sorted(row.values)))


def _order(heading_line: str, rows: list[Row], chances: Sequence[Fraction]) -> tuple[list[int], str]:
    """The place of each outcome among columns with unknown headings, and how that was told."""
    places = list(range(len(chances)))
    sides = re.findall("attack|defen", heading_line.lower())
    if sorted(sides) == ["attack", "defen"] and not _LOSING.search(heading_line):
        return (places if sides[0] == "attack" else places[::-1]), "by their headings"
    for values in (row.values for row in rows if not row.trials):
        order = [min(places, key=lambda place: abs(values[place] - chance)) for chance in chances]
        is_near = all(abs(values[place] - chance) < Fraction(1, 500) for place, chance in zip(order, chances))
        if is_near and sorted(order) == places != order:
            return order, "by the values of the exact row"
    if sorted(sides) == ["attack", "defen"]:  # "Attacker loses" is the defender's column
        return (places[::-1] if sides[0] == "attack" else places), "by their headings"
    return places, "by their place"


def _header(text: str, wanted: list[str]) -> list[str] | None:
    """The headings from the first of ours on. A heading over the labels is left out."""
    words = re.findall(r"\d+-\d+|[a-z]+", text.lower())
    places = [index for index, word in enumerate(words) if word in wanted]
    is_ours = sorted(words[index] for index in places) == sorted(wanted) and len(words) <= len(wanted) + 3
    if not is_ours or _LOSING.search(text):
        return None
    is_parted = places[-1] - places[0] >= len(wanted)  # by the labels' column
    return [words[index] for index in places] if is_parted else words[places[0] :]


def _row(text: str, line: int, header: list[str], wanted: list[str], is_below_header: bool) -> Row | None:
    """The row on this line, or None for prose. Raises RiskError for figures that form no row."""
    unremarked = re.sub(_REMARK, " ", text)  # in brackets, unless they hold the label: "Simulation (1000 trials)"
    has_label = _SIMULATED.search(unremarked) or _EXACT.search(unremarked)
    text = re.sub(
        _REMARK,
        lambda remark: remark[0][1:-1] if not has_label and _SIMULATED.fullmatch(remark[0][1:-1]) else " ",
        text,
    )
    if re.match(r"exact\b", text, re.I):  # as in "Exact over 7776 rolls"
        text = _SIMULATED.sub(" ", text)
    simulated = _SIMULATED.search(text)
    label, figures = simulated or _EXACT.search(text), _last_figures(text, len(wanted))
    if not is_below_header and not (figures and len(_CHANCE.findall(text)) >= len(wanted) - 1):
        return None
    if not label:
        is_row = len(_CHANCE.findall(text)) > 1 or (figures and max(figures) <= 1)
        return _row_in_other_words(text, line, header, wanted) if is_row else None
    before = re.sub(r"^\d+\b[^\w.]*$", "", text[: label.start()])  # a data frame's index
    rest = f"{before} {text[label.end() :]}"
    if re.search("[A-Za-z]{2}", rest) and len(_CHANCE.findall(rest)) < 2 and len(re.findall(r"\d+", rest)) < 3:
        return None
    numbers = _numbers(rest, len(wanted), len(header))
    row = _of_numbers(line, simulated[1] if simulated else None, [numbers[header.index(word)] for word in wanted])
    return None if not figures and max(row.values) > 1 else row  # a sentence about trials and seconds


def _endings(text: str, count: int) -> Iterator[tuple[str, list[str]]]:
    """The line as a label and so many numbers, with commas as separators, and then as decimal commas."""
    for points in (".", ".,"):
        found = list(re.finditer(f"({_NUMBER.replace('{p}', points)}) ?%?", text, re.ASCII))[-count:]
        if len(found) == count and found[-1].end() == len(text.rstrip(_SEPARATORS)):
            gaps = [text[before.end(1) : after.start()] for before, after in pairwise(found)]
            label = text[: found[0].start()]
            if label[-1:] in _SEPARATORS and all(gap != ":" and not gap.strip(_SEPARATORS + "%") for gap in gaps):
                yield label, [match[1] for match in found]


def _last_figures(text: str, count: int) -> list[Fraction]:
    """So many numbers that end the line, as in a row. There are none if it ends in any other way."""
    return min((list(map(_value, numbers)) for _, numbers in _endings(text, count)), key=max, default=[])


def _row_in_other_words(text: str, line: int, header: list[str], wanted: list[str]) -> Row:
    """A label in any language, and then the figures. A label with a number is that of a simulated row."""
    for label, numbers in _endings(text, len(wanted)):
        sizes = list(re.finditer(_TRIALS, label, re.ASCII))
        are_chances = len(header) == len(wanted) and "%" not in text and max(map(_value, numbers)) <= 1
        if are_chances and label and len(sizes) <= 1 and not _MULTIPLIER.search(label) and not _CHANCE.search(label):
            return _of_numbers(line, sizes[0][1] if sizes else None, [numbers[header.index(w)] for w in wanted])
    raise RiskError(
        f"{quoted(text)} is not a label, such as '1000 experiments' or 'Probability', and {len(wanted)} figures"
    )


def _of_numbers(line: int, written_trials: str | None, shown: list[str]) -> Row:
    trials = cells.large_number(written_trials, "the trials", maybe_decimal=False) if written_trials else None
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


class Marked(NamedTuple):
    """The verdict on a table, and its simulated rows if they all fit."""

    verdict: Verdict
    simulated: tuple[Row, ...] = ()


class _Fault(NamedTuple):
    """What is wrong with a row, and the known mistakes that explain it."""

    text: str
    causes: Sequence[str] = ()


@dataclass(frozen=True)
class TableCheck:
    """How tables are to be checked. `required` are the trials of the rows that each must have."""

    expected: Roll
    alpha: float = 1e-6
    required: Sequence[int] = ()

    @property
    def chances(self) -> list[Fraction]:
        """The exact chances, in the order of the columns."""
        exact = self.expected.unreduced
        return [to_fraction(ratio(exact.get(outcome, 0))) for outcome in headings(self.expected.pairs)]

    def __call__(self, lines: Iterator[str]) -> Marked:
        """Raises RiskError if the table cannot be read."""
        columns = headings(self.expected.pairs)
        table = read_table(lines, list(columns.values()), self.chances)
        simulated = [row for row in table.rows if row.trials]
        missing = [trials for trials in dict.fromkeys(self.required) if trials not in {row.trials for row in simulated}]
        faults = [f"the row '{trials} experiments' is missing" for trials in missing]
        if not simulated and not missing:
            faults.append("the layout lacks a row such as '1000 experiments'")
        if all(row.trials or "/" in row.shown[0] for row in table.rows):
            faults.append("the layout lacks the row 'Probability'")
        simulations_fit, mistakes = True, list[str]()
        for row in table.rows:
            if row.trials:
                fault = _simulated_fault(row, list(columns), self.expected, self.alpha / len(simulated))
                simulations_fit &= not fault
            else:
                fault = _exact_fault(row, list(columns), self.expected)
            if fault:
                faults.append(f"line {row.line}: {fault.text}")
            if fault and fault.causes:
                faults.append(f"line {row.line}: {causes.in_words(list(fault.causes))}")
                mistakes += fault.causes
        trials = sum(row.trials or 0 for row in simulated)
        summary, *rest = "\n".join(faults or ["the layout, the exact row and each simulated row fit"]).splitlines()
        details, named = (*rest, *table.remarks), tuple(dict.fromkeys(mistakes))
        verdict = Verdict("inconsistent" if faults else "consistent", summary, details, trials, causes=named)
        return Marked(verdict, tuple(simulated) if simulations_fit else ())


def _exact_fault(row: Row, outcomes: list[Any], expected: Distribution[Any]) -> _Fault | None:
    def printed(chances: significance.Chances) -> list[str]:
        return [numerals.written(numerals.plain(PLACES), chances.get(outcome, 0)) for outcome in outcomes]

    def is_right(chances: significance.Chances) -> bool:
        for outcome, shown, value in zip(outcomes, row.shown, row.values):
            chance = to_fraction(ratio(chances.get(outcome, 0)))
            near_an_end = numerals.written(numerals.guarded(PLACES), chance) == shown
            # A chance exactly halfway may be rounded either way.
            is_rounded = (value * 10**PLACES).denominator == 1 and abs(value - chance) <= HALF_UNIT
            if not (value == chance if "/" in shown else is_rounded or near_an_end):
                return False
        return True

    if is_right(expected.unreduced):
        return None
    found = list(dict.fromkeys(name for name, chances in causes.predictions(expected) if is_right(chances)))
    right = " ".join(printed(expected.unreduced))
    return _Fault(f"the exact row is {' '.join(row.shown)}, but to five places it should be {right}", found)


def _simulated_fault(row: Row, outcomes: list[Any], expected: Distribution[Any], alpha: float) -> _Fault | None:
    trials = row.trials or 1
    if any((value * 10**PLACES).denominator > 1 for value in row.values):
        return _Fault(f"the layout has five decimals, but the row shows {' '.join(row.shown)}")
    shares = [Share(shown, value - HALF_UNIT, value + HALF_UNIT) for shown, value in zip(row.shown, row.values)]
    try:
        finding = finding_on(dict(zip(outcomes, shares)), expected.unreduced, trials, alpha)
    except NoSuchCounts as error:
        return _Fault(str(error))
    return None if finding.consistent else _Fault(finding.reason, causes.likely_causes(finding.counts, expected))
