"""The exercise: its columns, their right chances, and the chances that students' mistakes give.

What one run printed: the rows of its table, and where its layout departs from the exercise's.

Whether the row 'Probability' is right to the places that it shows.

Whether the simulated rows fit the rules, and vary from run to run as so many trials would.

A row that never changes is so unlikely that it can be judged only with most of alpha: up to three
quarters. The rest is shared equally among the rows, and among three tests of each.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import combinations, zip_longest
from math import ceil
from typing import Any, NamedTuple

from riskexact.core.errors import RiskError, quoted
from riskexact.core.values import Ratio, Value, ratio, to_fraction
from riskexact.evidence import causes, repeats
from riskexact.evidence.mistakes import NEGATED, SWAPPED
from riskexact.evidence.names import PLACES, headings
from riskexact.evidence.significance import Expectation, Share
from riskexact.files.sources import lines_of
from riskexact.files.student_tables import Row, read_table
from riskexact.rolls.roll import Roll


class Judgement(NamedTuple):
    """One criterion: whether it is met, or None if it could not be judged. No text gives a right figure away."""

    is_met: bool | None
    reason: str = ""
    cause: str = ""  # the mistake that would explain it


@dataclass(frozen=True)
class Exercise:
    roll: Roll

    @cached_property
    def columns(self) -> list[str]:
        return list(headings(self.roll.pairs).values())

    @cached_property
    def chances(self) -> dict[str, Fraction]:
        return self._by_column(self.roll.unreduced)

    @cached_property
    def mistakes(self) -> list[tuple[str, dict[str, Fraction]]]:
        """Each known mistake, and the table that it gives, if that is another one."""
        found = [*self._swaps()]
        for mistake, chances in causes.predictions(self.roll):
            if mistake not in (NEGATED, SWAPPED):
                hint = " (range(1, n) stops before n)" if mistake.endswith("one face too few") else ""
                found.append((mistake + hint, self._by_column(chances)))
        return [(mistake, chances) for mistake, chances in found if chances != self.chances and "" not in chances]

    def _swaps(self) -> Iterator[tuple[str, dict[str, Fraction]]]:
        right = self.chances
        for one, other in combinations(self.columns, 2):
            yield f"{one} and {other} are swapped", right | {one: right[other], other: right[one]}

    def _by_column(self, chances: Mapping[Any, Value]) -> dict[str, Fraction]:
        """A mistake may give losses that have no column. A student then counts them for the side that lost less."""
        named = headings(self.roll.pairs)
        found = defaultdict(Fraction, dict.fromkeys(self.columns, Fraction(0)))
        for losses, chance in chances.items():
            lost, won = losses
            side = "Attacker" if lost < won else "Defender" if lost > won else "Draw"
            found[named.get(losses) or (side if side in found else "")] += to_fraction(ratio(chance))
        return dict(found)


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


_MOST_PLACES = 12  # of a float that is printed in full


def judge_exact_row(printouts: Sequence[Printout], exercise: Exercise) -> Judgement:
    rows = [row for printout in printouts for row in printout.exact]
    if not rows:
        return Judgement(None, "no such row could be read")
    if not (wrong := [row for row in rows if _wrong_columns(row, exercise.chances)]):
        return Judgement(True)
    columns = ", ".join(_wrong_columns(wrong[0], exercise.chances))
    return Judgement(False, f"it is not right under {columns}", _cause(wrong[0], printouts, exercise))


def _cause(row: Row, printouts: Sequence[Printout], exercise: Exercise) -> str:
    tables = [each for each in printouts if each.exact]
    if all(any(other.values == each.exact[0].values for other in each.simulated) for each in tables):
        return "a simulated row is reused as the exact one, which should count every possible throw"
    if len({tuple(each.exact[0].values) for each in tables}) > 1:
        return "the exact row changes from run to run, so it is simulated; it should count every possible throw"
    cut_off = [
        chance - chance % unit if unit else chance for chance, unit in zip(exercise.chances.values(), _units(row))
    ]
    if row.values == cut_off:
        return "the digits are cut off, and not rounded"
    total = sum(row.values, Fraction(0))
    is_misdivided = abs(total - 1) > sum(_units(row), Fraction(0))
    scale, slack = (total, len(row.values) + 1) if is_misdivided else (1, 1)
    if is_misdivided and total and not _wrong_columns(row, exercise.chances, scale, slack):
        return "the counts are divided by the wrong total"
    found = [name for name, chances in exercise.mistakes if total and not _wrong_columns(row, chances, scale, slack)]
    return "; or ".join(dict.fromkeys(found))


def _wrong_columns(row: Row, chances: dict[str, Fraction], scale: Fraction | int = 1, slack: int = 1) -> list[str]:
    """Those whose figure is more than `slack` half units from its chance times `scale`."""
    figures = zip(chances.items(), row.values, _units(row))
    return [column for (column, chance), value, unit in figures if abs(value - scale * chance) > slack * unit / 2]


def _units(row: Row) -> list[Fraction]:
    """Of each figure's last place. Beside longer figures a short one has lost its zeros, as round() leaves it."""
    places = min(_MOST_PLACES, max(1, *(places_of(shown) or 0 for shown in row.shown)))
    return [Fraction(0) if "/" in shown else Fraction(1, 10**places) for shown in row.shown]


_FOR_REPEATS = 0.75
_PLACES_OF_SHARES = 9


def different_simulations(printouts: Sequence[Printout]) -> list[list[Row]]:
    """The simulated rows of each run that has any. A run that repeats another, as a fixed seed does, counts once."""
    runs = {tuple((row.trials, *row.values) for row in each.simulated): each.simulated for each in printouts}
    return list(filter(None, runs.values()))


def judge_simulated_rows(printouts: Sequence[Printout], exercise: Exercise, alpha: float) -> Judgement:
    by_label = defaultdict(list)
    for run in different_simulations(printouts):
        for place, row in enumerate(run):
            by_label[place, row.trials or 0].append(row)
    rows = [_RepeatedRow(runs, trials, exercise) for (_, trials), runs in by_label.items()]
    for place, each in enumerate(rows):
        if fault := each.impossible(earlier=sum(other.trials for other in rows[:place])):
            return fault
    judged_on_repeats = [each for each in rows if each.chance_of_repeating <= _FOR_REPEATS * alpha / len(rows)]
    if sum(each.chance_of_repeating for each in rows) <= _FOR_REPEATS * alpha:
        judged_on_repeats = rows
    for each in judged_on_repeats:
        if each.never_changes:
            return Judgement(
                False, f"{each.name} is the same in every run, while another changes", "it is not simulated"
            )
    level = (alpha - sum(each.chance_of_repeating for each in judged_on_repeats)) / (3 * len(rows) or 1)
    largest_first = sorted(rows, key=lambda each: -each.trials)  # which says most about the cause
    if fault := next((fault for each in largest_first for fault in each.faults(level)), None):
        return fault
    if len(rows) < len(LABELS) - 1:
        return Judgement(None, "one of them is missing" if rows else "no such rows could be read")
    return Judgement(True)


class _RepeatedRow:
    """One simulated row, as each run printed it."""

    def __init__(self, runs: list[Row], trials: int, exercise: Exercise) -> None:
        self._runs, self.trials, self._exercise = runs, trials, exercise
        self._chances = list(exercise.chances.values())
        self.name = f"the row '{trials} experiments'"
        places = (_PLACES_OF_SHARES if (n := places_of(shown)) is None else n for row in runs for shown in row.shown)
        self._unit = Fraction(1, 10 ** max(1, min(_PLACES_OF_SHARES, max(places))))

    @cached_property
    def _counts(self) -> list[list[range]]:
        """Those behind each figure, whether it was rounded or cut off."""
        shares = ([Share("", value - self._unit / 2, value + self._unit) for value in row.values] for row in self._runs)
        return [[share.counts(self.trials) for share in run] for run in shares]

    @property
    def never_changes(self) -> bool:
        return len(self._runs) > 1 and all(row.values == self._runs[0].values for row in self._runs)

    @cached_property
    def chance_of_repeating(self) -> float:
        per_figure = 1 if self._unit * self.trials <= 1 else ceil(self._unit * self.trials) + 1
        return repeats.chance_of_repeating(len(self._runs), per_figure, self.trials, self._chances)

    def impossible(self, earlier: int) -> Judgement | None:
        """A fault that no dice explain. `earlier` are the trials of the rows above."""
        for run in self._counts:
            if not all(run):
                return Judgement(False, f"{self.name} has a figure that no count of so many experiments gives")
            totals = range(sum(counts[0] for counts in run), sum(counts[-1] for counts in run) + 1)
            if self.trials not in totals:
                cause = "the counters are not reset between the rows" if self.trials + earlier in totals else ""
                return Judgement(False, f"the figures of {self.name} do not add up to 1", cause)
        return None

    def faults(self, level: float) -> Iterator[Judgement]:
        """Each of three tests fails a right row with a chance of at most `level`."""
        is_too_far = repeats.chance_of_as_far(self._counts, self.trials, self._chances) <= level
        if is_too_far or not self._fits_in_all(level):
            cause = self._cause()
            if not cause and (fewer := self._fewer_trials()):
                yield Judgement(
                    False, f"{self.name} varies too much", f"its figures come from only {fewer} experiments"
                )
            yield Judgement(False, f"{self.name} is further from the chances than luck explains", cause)
        if repeats.chance_of_as_near(self._counts, self.trials, self._chances) <= level:
            yield Judgement(False, f"{self.name} varies less than so many experiments would", "it is not simulated")

    @cached_property
    def _totals(self) -> dict[str, range]:
        """Each column's count over all the runs."""
        by_column = zip(self._exercise.columns, zip(*self._counts))
        return {name: range(sum(c[0] for c in counts), sum(c[-1] for c in counts) + 1) for name, counts in by_column}

    def _fits_in_all(self, level: float) -> bool:
        expectation = Expectation(_as_ratios(self._exercise.chances))
        shown = dict.fromkeys(self._totals, "")
        return expectation.test_ranges(self._totals, shown, self.trials * len(self._runs), level).consistent

    def _cause(self) -> str:
        by_column = zip(self._exercise.columns, zip(*(row.values for row in self._runs)))
        counts: dict[Any, int] = {name: round(sum(values) * self.trials) for name, values in by_column}
        suspects = [
            causes.Suspect(mistake, lambda _, chances=chances: _as_ratios(chances))  # type: ignore[misc]
            for mistake, chances in self._exercise.mistakes
        ]
        evidence = causes.Evidence(None, _as_ratios(self._exercise.chances), counts=counts)
        return "; or ".join(causes.fitting(suspects, [evidence]))

    def _fewer_trials(self) -> int | None:
        """A smaller power of ten, if every figure is a count of so many, and that many would explain them."""
        values = [value for row in self._runs for value in row.values]
        for trials in (10**power for power in range(1, len(str(self.trials)) - 1)):
            if Fraction(1, trials) > self._unit and all((value * trials).denominator == 1 for value in values):
                counts = [[range(n := round(value * trials), n + 1) for value in row.values] for row in self._runs]
                return trials if repeats.chance_of_as_far(counts, trials, self._chances) > 0.001 else None
        return None


def _as_ratios(chances: dict[str, Fraction]) -> dict[Any, Any]:
    return {column: Ratio(chance.numerator, chance.denominator) for column, chance in chances.items() if chance}
