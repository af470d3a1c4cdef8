"""What to tell someone whose dice do not match: the figures side by side, and the likely cause."""

from collections.abc import Hashable, Iterator, Mapping
from math import exp, sqrt
from typing import Any

from riskexact.model.distribution import Distribution, label, origin_of, unreduced
from riskexact.model.values import Ratio, Value
from riskexact.output.document import Amount, Column, Style, Table
from riskexact.output.text import table_text
from riskexact.trials.significance import Expectation

Chances = Mapping[Hashable, Value]
_ROWS = 25
_FIT = 1e-4  # a mistake fits unless the counts reject it at this level
_RIVAL = 5  # and is named unless another is e^5 times as likely


def candidates(expected: Distribution[Any]) -> Iterator[tuple[str, Chances]]:
    """Each known mistake, and what it would give, in the shape of `expected`."""
    from riskexact.exact.mistakes import mistaken_losses  # networkx is not needed until a check fails

    if (origin := origin_of(expected)) is None:
        return
    for name, losses in mistaken_losses(origin.question):
        try:
            reshaped = Distribution(losses).map(origin.reshape)
        except Exception:  # the caller's own mapping may not know an impossible outcome
            continue
        yield name, unreduced(reshaped)


def likely_causes(counts: Mapping[Hashable, int], expected: Distribution[Any]) -> list[str]:
    """The mistakes that fit counts which the right rules do not, likeliest first."""
    right = Expectation(unreduced(expected)).log_likelihood(counts)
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
        [label(o), expected.get(o, Ratio(0, 1)), Amount(Ratio(counts.get(o, 0), trials)), counts.get(o, 0)]
        for o in outcomes
        if o in shown
    ]
    return _table(["outcome", "expected", "observed", "count"], rows, len(outcomes), "decimal")


def chances_table(found: Chances, expected: Chances, differing: list[Hashable]) -> str:
    outcomes = list(dict.fromkeys([*expected, *found]))
    shown = outcomes if len(outcomes) <= _ROWS else differing[:_ROWS]
    rows = [[label(o), expected.get(o, Ratio(0, 1)), found.get(o, Ratio(0, 1))] for o in shown]
    return _table(["outcome", "expected", "observed"], rows, len(outcomes), "both")


def _table(headings: list[str], rows: list[list[Any]], outcomes: int, numbers: str) -> str:
    title = f"{len(rows)} of the {outcomes:,} outcomes" if len(rows) < outcomes else ""
    return table_text(Table("", title, [Column(h, h) for h in headings], rows, numbers), Style())
