"""Expected and observed figures side by side, for someone whose dice do not match."""

from collections.abc import Hashable, Mapping
from math import exp, sqrt

from riskexact.core import decimals
from riskexact.core.columns import aligned
from riskexact.core.outcomes import label
from riskexact.core.ratios import Ratio
from riskexact.core.values import Value, ratio
from riskexact.core.writing import in_short
from riskexact.evidence.significance import Expectation

Chances = Mapping[Hashable, Value]
_ROWS = 25


def counts_table(counts: Mapping[Hashable, int], expected: Chances) -> str:
    """Expected against observed. Of many outcomes, those that are furthest off."""
    trials, logs = sum(counts.values()), Expectation(expected).logs

    def surprise(outcome: Hashable) -> float:
        mean = trials * exp(logs[outcome]) if outcome in logs else 0
        return abs(counts.get(outcome, 0) - mean) / sqrt(mean + 1) + (outcome not in logs) * trials

    outcomes = list(dict.fromkeys([*expected, *counts]))
    shown = set(sorted(outcomes, key=surprise)[-_ROWS:])
    rows = [
        [label(o), _decimal(expected.get(o, 0)), _frequency(counts.get(o, 0), trials), str(counts.get(o, 0))]
        for o in outcomes
        if o in shown
    ]
    return _table(["outcome", "expected", "observed", "count"], rows, len(outcomes))


def chances_table(found: Chances, expected: Chances, differing: list[Hashable]) -> str:
    """Two exact distributions side by side. Of many outcomes, the first that differ."""
    outcomes = list(dict.fromkeys([*expected, *found]))
    rows = [
        [label(o), *(write(chances.get(o, 0)) for chances in (expected, found) for write in (in_short, _decimal))]
        for o in (outcomes if len(outcomes) <= _ROWS else differing[:_ROWS])
    ]
    return _table(["outcome", "expected", "decimal", "observed", "decimal"], rows, len(outcomes))


def _decimal(chance: Value) -> str:
    return decimals.written(decimals.guarded(5), chance)


def _frequency(count: int, trials: int) -> str:
    return decimals.written(decimals.plain(5), Ratio(count, trials))


def _table(headings: list[str], rows: list[list[str]], outcomes: int) -> str:
    title = [f"{len(rows)} of the {outcomes:,} outcomes"] if len(rows) < outcomes else []
    return "\n".join([*title, *aligned(headings, rows, is_words=[heading == "outcome" for heading in headings])])


def differing(found: Chances, expected: Chances) -> list[Hashable]:
    """The outcomes whose exact chances are not the same in both."""
    outcomes = dict.fromkeys([*expected, *found])
    return [outcome for outcome in outcomes if ratio(found.get(outcome, 0)) != ratio(expected.get(outcome, 0))]
