"""What to tell someone whose dice do not match: the figures side by side, and the likely cause."""

from collections.abc import Hashable, Iterator, Mapping
from math import exp, sqrt
from typing import Any

from riskexact.core import decimals
from riskexact.core.columns import aligned
from riskexact.core.distribution import Distribution
from riskexact.core.outcomes import label
from riskexact.core.ratios import Ratio
from riskexact.core.values import Value
from riskexact.core.writing import in_short
from riskexact.verification.significance import Expectation

Chances = Mapping[Hashable, Value]
_ROWS = 25
_FIT = 1e-4  # a mistake fits unless the counts reject it at this level
_RIVAL = 5  # and is named unless another is e^5 times as likely


def candidates(expected: Distribution[Any]) -> Iterator[tuple[str, Chances]]:
    """Each known mistake, and what it would give, in the shape of `expected`."""
    from riskexact.verification.mistakes import mistaken_losses  # networkx is not needed until a check fails

    if (origin := expected.origin) is None or origin.reshape is None:
        return
    for name, losses in mistaken_losses(origin.question):
        try:
            reshaped = Distribution(losses).map(origin.reshape)
        except Exception:  # the caller's own mapping may not know an impossible outcome
            continue
        yield name, reshaped.unreduced


def likely_causes(counts: Mapping[Hashable, int], expected: Distribution[Any]) -> list[str]:
    """The mistakes that fit counts which the right rules do not, likeliest first."""
    right = Expectation(expected.unreduced).log_likelihood(counts)
    fitting: dict[str, float] = {}
    for name, chances in candidates(expected):
        rival = Expectation(chances)
        likelihood = rival.log_likelihood(counts)
        if likelihood > right + _RIVAL and rival.test(counts, _FIT).consistent:
            fitting[name] = max(likelihood, fitting.get(name, right))
    best = max(fitting.values(), default=0)
    return sorted((name for name in fitting if fitting[name] > best - _RIVAL), key=lambda name: -fitting[name])


def causes_in_words(causes: list[str]) -> str:
    if not causes:
        return "No known mistake fits these figures."
    return f"Likely cause: {causes[0]}." + "".join(f"\nThis fits too: {cause}." for cause in causes[1:])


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
