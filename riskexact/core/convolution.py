"""The distribution of a sum of independent outcomes that are all alike."""

from collections import defaultdict
from math import log2
from operator import add
from typing import Any

from riskexact.core import budget
from riskexact.core.progress import progress
from riskexact.core.ratios import Ratio
from riskexact.core.values import Unreduced, is_number, over_common_denominator, ratio

Vector = tuple[Any, ...]


def convolution_power(outcomes: list[Vector], chances: list[Unreduced], times: int) -> dict[Vector, Unreduced]:
    """The chance of each sum of `times` independent outcomes."""
    weights: list[Any] = chances
    denominator = 1
    if is_numeric := all(map(is_number, chances)):  # integers add faster than fractions
        weights, denominator = over_common_denominator(map(ratio, chances))
    sums: dict[Vector, Any] = {(0,) * len(outcomes[0]): 1}
    for done in progress(range(times), "repeats"):
        _check_work_left(len(sums) * len(outcomes), done, times, denominator if is_numeric else None)
        longer: dict[Vector, Any] = defaultdict(int)
        for so_far, weight in sums.items():
            for outcome, more in zip(outcomes, weights):
                longer[tuple(map(add, so_far, outcome))] += weight * more
        sums = longer
    scale = Ratio(1, denominator**times)
    return {vector: scale * weight for vector, weight in sums.items()}


def _check_work_left(products: int, done: int, times: int, denominator: int | None) -> None:
    """Refuse as soon as the repeats that are left would take too long, even if there were no new sums.

    How fast the sums multiply depends on the outcomes, so this cannot be estimated beforehand.
    """
    steps = products * min(times - done, 10**18)
    if denominator is None:
        cost = budget.steps(steps, overhead=200 + 40 * min(times, 10**6))
    else:
        cost = budget.steps(steps, min(times, 10**18) * log2(denominator))
    (cost + budget.held(products, overhead=200)).require("use fewer repeats")
