"""The tails of the binomial distribution, as logarithms so that nothing underflows.

They are the distribution's own tails, not a normal approximation: P(X >= k) is the incomplete
beta function I_p(k, n - k + 1), evaluated by its continued fraction.
"""

from collections.abc import Iterable
from itertools import count
from math import exp, inf, lgamma, log, log1p
from typing import NamedTuple


class Event(NamedTuple):
    """The logarithms of a chance and of its complement, each accurate however small."""

    log_p: float
    log_q: float

    @property
    def complement(self) -> "Event":
        return Event(self.log_q, self.log_p)


def log_sum(logs: Iterable[float]) -> float:
    terms = list(logs)
    top = max(terms, default=-inf)
    return top if top == -inf else top + log(sum(exp(term - top) for term in terms))


def log_at_least(k: int, n: int, event: Event) -> float:
    """log P(X >= k), where X counts the event in n trials."""
    if k <= 0:
        return 0.0
    if k > n:
        return -inf
    if exp(event.log_p) * (n + 3) <= k + 1:  # where the continued fraction converges quickly
        return _far_tail(k, n, event)
    return log1p(-exp(_far_tail(n - k + 1, n, event.complement)))


def log_at_most(k: int, n: int, event: Event) -> float:
    return log_at_least(n - k, n, event.complement)


def _far_tail(k: int, n: int, event: Event) -> float:
    log_ways = lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)
    fraction = _continued_fraction(k, n - k + 1, exp(event.log_p))
    return log_ways + k * event.log_p + (n - k + 1) * event.log_q - log(fraction)


def _continued_fraction(a: int, b: int, x: float) -> float:
    """1 + d1/(1 + d2/(1 + ...)), from the top down by Lentz's method."""
    value, above, below = 1.0, 1.0, 0.0
    for m in count():
        odd = -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
        even = (m + 1) * (b - m - 1) * x / ((a + 2 * m + 1) * (a + 2 * m + 2))
        before = value
        for d in (odd, even):
            above, below = (1 + d / above) or 1e-300, 1 / ((1 + d * below) or 1e-300)
            value *= above * below
        if abs(value / before - 1) < 1e-14:
            break
    return value
