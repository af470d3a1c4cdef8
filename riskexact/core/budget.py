"""Estimates of time and memory, and the check of an estimate against the budget.

An exact answer can take hours or fill the memory, and a user should hear of that at once. So before any work starts,
its `Cost` is estimated from the question alone, and `Cost.require` refuses the question if the cost is over
`limits.WORK` or `limits.MEMORY`. No clock is read, so the speed of the machine never decides what is accepted.

Build an estimate from `steps` for time and `held` for memory. Where the size of the work cannot be known beforehand,
pass its items through `counted`.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from riskexact.core import limits

T = TypeVar("T")

_LARGEST_COUNT = 10**100  # counts are capped at this, which is beyond any budget but does not overflow a float


@dataclass(frozen=True)
class Cost:
    """An estimate of running time and peak memory.

    The sum of two costs is that of one task after the other: the times add up, and the memory is the larger of the two.
    Likewise, a cost times a number is that of repeating the task, and has the same memory.
    """

    seconds: float = 0
    megabytes: float = 0

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(self.seconds + other.seconds, max(self.megabytes, other.megabytes))

    def __mul__(self, times: float) -> "Cost":
        return Cost(self.seconds * min(times, _LARGEST_COUNT), self.megabytes)

    def require(self, advice: str) -> None:
        """Raise LimitError if this cost is over the budget. `advice` tells the user how to ask for less."""
        limits.WORK.check(self.seconds, advice)
        limits.MEMORY.check(self.megabytes, advice)

    @property
    def affordable(self) -> int:
        """Roughly how many times this cost fits in the budget, if the memory adds up as the time does."""
        shares = self.seconds / limits.WORK.in_force, self.megabytes / limits.MEMORY.in_force
        return round(1 / max(shares))


def steps(count: float, bits: float = 0, overhead: float = 1.0) -> Cost:
    """Return the cost of `count` multiply-and-add steps on integers of `bits` bits.

    `overhead` is the time in microseconds that the interpreter spends on each step, besides the arithmetic.
    """
    return Cost(seconds=min(count, _LARGEST_COUNT) * (overhead + bits / 10_000) / 1e6)


def held(count: float, bits: float = 0, overhead: float = 100) -> Cost:
    """Return the cost of holding `count` integers of `bits` bits in memory, with `overhead` further bytes for each."""
    return Cost(megabytes=min(count, _LARGEST_COUNT) * (overhead + bits / 7.5) / 1e6)


def total(costs: Iterable[Cost]) -> Cost:
    """Return the cost of doing the tasks one after another."""
    return sum(costs, Cost())


def counted(items: Iterable[T], each: Cost, advice: str, share: float = 1) -> Iterator[T]:
    """Yield the items, and raise LimitError once they have used up the fraction `share` of the budget.

    This is for work whose size cannot be known beforehand. `each` is the cost of one item.
    """
    most = each.affordable * share
    for count, item in enumerate(items, 1):
        if count > most:
            raise limits.WORK.refusal(f"this has grown to {count:,} steps with no end in sight; {advice}")
        yield item
