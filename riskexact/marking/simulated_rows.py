"""Whether the simulated rows fit the rules, and vary from run to run as so many trials would.

A row that never changes is so unlikely that it can be judged only with most of alpha: up to three
quarters. The rest is shared equally among the rows, and among three tests of each.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from math import ceil
from typing import Any

from riskexact.core.ratios import Ratio
from riskexact.evidence import causes, repeats
from riskexact.evidence.shares import Share
from riskexact.evidence.significance import Expectation
from riskexact.files.readers.tables import Row
from riskexact.marking.exercise import Exercise, Judgement
from riskexact.marking.printouts import LABELS, Printout, places_of

_FOR_REPEATS = 0.75
_MOST_PLACES = 9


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
        places = (_MOST_PLACES if (n := places_of(shown)) is None else n for row in runs for shown in row.shown)
        self._unit = Fraction(1, 10 ** max(1, min(_MOST_PLACES, max(places))))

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
