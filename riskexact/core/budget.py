"""The one budget of time and memory, and the units in which each method states what it would take.

A method's cost stands beside its code, and is found from the question alone, never from a clock.
The public function that would start the work holds that cost against the budget first.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from riskexact.core import limits

T = TypeVar("T")

_COUNTLESS = 10**100  # beyond any budget, and still a float


@dataclass(frozen=True)
class Cost:
    """Estimated time and peak memory. Works that are added come one after another, so their memory does not add up."""

    seconds: float = 0
    megabytes: float = 0

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(self.seconds + other.seconds, max(self.megabytes, other.megabytes))

    def __mul__(self, times: float) -> "Cost":
        return Cost(self.seconds * min(times, _COUNTLESS), self.megabytes)

    def require(self, advice: str) -> None:
        """Raise LimitError, with advice on how to ask for less, if this is over the budget."""
        limits.WORK.check(self.seconds, advice)
        limits.MEMORY.check(self.megabytes, advice)

    @property
    def affordable(self) -> int:
        """How many times the budget allows this, if the memory of each is kept."""
        shares = self.seconds / limits.WORK.in_force, self.megabytes / limits.MEMORY.in_force
        return round(1 / max(shares))


def steps(count: float, bits: float = 0, overhead: float = 1.0) -> Cost:
    """So many multiply-and-adds on integers of `bits` bits. The interpreter spends `overhead` microseconds on each."""
    return Cost(seconds=min(count, _COUNTLESS) * (overhead + bits / 10_000) / 1e6)


def held(count: float, bits: float = 0, overhead: float = 100) -> Cost:
    """So many integers of `bits` bits in memory at once, with `overhead` bytes around each."""
    return Cost(megabytes=min(count, _COUNTLESS) * (overhead + bits / 7.5) / 1e6)


def total(costs: Iterable[Cost]) -> Cost:
    return sum(costs, Cost())


def counted(items: Iterable[T], each: Cost, advice: str, share: float = 1) -> Iterator[T]:
    """The items of a work whose size cannot be foreseen, until they have taken this share of the budget."""
    most = each.affordable * share
    for count, item in enumerate(items, 1):
        if count > most:
            raise limits.WORK.refusal(f"this has grown to {count:,} steps with no end in sight; {advice}")
        yield item
