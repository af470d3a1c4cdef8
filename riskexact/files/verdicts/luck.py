"""Armies lost against armies expected, over all the rolls of a game."""

from collections import Counter
from collections.abc import Hashable, Iterable
from math import exp, sqrt
from typing import Any, NamedTuple

from riskexact.core.distribution import Distribution


class Luck(NamedTuple):
    """The attacker's losses. The defender's are the rest of the pairs."""

    pairs: int
    lost: int
    expected: float
    variance: float
    squared_ranges: int  # the sum over the rolls of the squared number of pairs

    @classmethod
    def of(cls, rolls: Iterable[tuple[Distribution[Any], Counter[Hashable]]]) -> "Luck":
        """From each match-up's exact losses, and the counts of those that happened."""
        parts = []
        for exact, counts in rolls:
            possible: dict[Any, int] = {losses: n for losses, n in counts.items() if losses in exact}
            times, pairs = sum(possible.values()), sum(next(iter(exact)))
            lost = sum(losses.attacker * n for losses, n in possible.items())
            mean, variance = float(exact.mean[0]), float(exact.variance[0])
            parts.append((pairs * times, lost, mean * times, variance * times, pairs**2 * times))
        return cls(*map(sum, zip(*parts))) if parts else cls(0, 0, 0, 0, 0)

    @property
    def p_value(self) -> float:
        """Fair dice stray this far with at most this chance, by the Azuma-Hoeffding inequality."""
        return 2 * exp(-2 * (self.lost - self.expected) ** 2 / self.squared_ranges) if self.pairs else 1.0

    def __str__(self) -> str:
        distance = abs(self.lost - self.expected) / sqrt(self.variance) if self.variance else 0
        lucky = "attacker" if self.lost < self.expected else "defender"
        return (
            f"the attacker lost {self.lost:,} armies where {self.expected:,.1f} were expected, and the defender "
            f"{self.pairs - self.lost:,} where {self.pairs - self.expected:,.1f} were: "
            f"{distance:.1f} standard deviations in the {lucky}'s favour"
        )
