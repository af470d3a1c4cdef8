"""A verdict on a table in the report's layout."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

from riskexact.core import decimals
from riskexact.core.distribution import Distribution
from riskexact.core.ratios import to_fraction
from riskexact.core.values import ratio
from riskexact.evidence import causes, side_by_side
from riskexact.evidence.layout import HALF_UNIT, PLACES, headings
from riskexact.evidence.shares import NoSuchCounts, Share, finding_on
from riskexact.files.readers.tables import Row, read_table
from riskexact.files.verdicts.verdict import Verdict
from riskexact.rolls.roll import Roll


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
    def printed(chances: side_by_side.Chances) -> list[str]:
        return [decimals.written(decimals.plain(PLACES), chances.get(outcome, 0)) for outcome in outcomes]

    def is_right(chances: side_by_side.Chances) -> bool:
        for outcome, shown, value in zip(outcomes, row.shown, row.values):
            chance = to_fraction(ratio(chances.get(outcome, 0)))
            near_an_end = decimals.written(decimals.guarded(PLACES), chance) == shown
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
