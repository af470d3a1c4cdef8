"""How many dice of a pool exceed some thresholds.

The die of rank r is at most x exactly when fewer than r dice exceed x. So every event about
order statistics is a set of bounds on such counts, and its chance is a polynomial in the dice's
distribution functions at the thresholds.
"""

from collections import defaultdict
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from riskexact.exact.cases import Case
from riskexact.exact.laws import Algebra, Weight
from riskexact.model.dice import AnyDie, Pool
from riskexact.model.values import Expr

AtMost = Callable[[AnyDie], Weight]  # each die's weight up to one threshold


class Bound(NamedTuple):
    """From `least` to `most` dice exceed a threshold."""

    threshold: AtMost
    least: int
    most: int


def weight_keeping(pool: Pool, bounds: list[Bound], algebra: Algebra) -> Weight:
    """The weight of the throws that keep all bounds, whose thresholds must fall. Dice are added in turn."""
    enough = [bound.least if bound.most == len(pool) else bound.most + 1 for bound in bounds]
    weights: dict[tuple[int, ...], Weight] = {(0,) * len(bounds): 1}
    for die in pool.dice:
        levels = [algebra.law(die).total, *(bound.threshold(die) for bound in bounds), 0]
        grown: dict[tuple[int, ...], Weight] = defaultdict(int)
        for band, (high, low) in enumerate(pairwise(levels)):  # a die here exceeds thresholds band, band+1, ...
            for counts, weight in weights.items():
                more = counts[:band] + tuple(min(c + 1, cap) for c, cap in zip(counts[band:], enough[band:]))
                if all(count <= bound.most for count, bound in zip(more, bounds)):
                    grown[more] += weight * (high - low)
        weights = grown
    return sum(w for counts, w in weights.items() if all(c >= b.least for c, b in zip(counts, bounds)))


def at_most_within(case: Case, index: int, point: Expr, algebra: Algebra) -> AtMost:
    """The dice's weights up to a point in one run."""
    spans = [(run, run.high) for run in case.runs[:index]] + [(case.runs[index], point)]
    return lambda die: sum(algebra.ring(end - run.low) * run.weights[die] for run, end in spans)
