"""Where a chain ends, by carrying its probability forward in the integer weights of processes.py.

Falling level is a topological order, so no graph is needed. Only the few levels just ahead hold
numbers, and memory does not grow with the length of the chain.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from riskexact.core import budget
from riskexact.core.budget import Cost
from riskexact.core.progress import progress
from riskexact.core.values import Ratio, Unreduced, big
from riskexact.markov.processes import Process, S, Size

K = TypeVar("K", bound=Hashable)

Terms = Callable[[Any], Iterable[tuple[Any, int]]]  # the sums that an end belongs to, and its factor in each
Visit = tuple[S, int, int, bool]  # a state, its level, the weight of ever being in it, and whether it is an end


class Solution(Protocol):
    """Where a chain ends, as sums over its ends, which a fast path can supply without ever holding them."""

    def sums(self, terms: Terms, is_all: bool = False) -> Mapping[Any, Unreduced]:
        """For each key, the sum of chance(end) * factor over the pairs (key, factor) in `terms(end)`.

        `is_all` says that nothing else is likely to be asked, so that nothing need be kept for later.
        """

    def chances(self, kind: Callable[[Any], Hashable]) -> Mapping[Any, Unreduced]:
        """The chance of each value of `kind(end)`, of which there may be many."""

    @property
    def expected_steps(self) -> Unreduced:
        """The expected number of transitions."""


def carry_forward(chain: Process[S], inflow: Iterable[tuple[S, int]]) -> Iterator[Visit[S]]:
    """Every state that is reached from these states and weights, highest level first. They must come in that order."""
    layers: dict[int, dict[S, int]] = defaultdict(dict)
    steps_of = cache(lambda lottery: list(zip(lottery.costs, lottery.weights(chain.base))))

    def pass_on(above: float) -> Iterator[Visit[S]]:
        while layers and (level := max(layers)) > above:
            for state, weight in layers.pop(level).items():
                actions = chain.actions(state)
                yield state, level, weight, not actions
                for action in actions:
                    for after, (cost, factor) in zip(action.successors, steps_of(action.lottery)):
                        layer = layers[level - cost]
                        layer[after] = layer[after] + weight * factor if after in layer else weight * factor

    latest = None
    for state, weight in inflow:
        if (level := chain.level(state)) != latest:  # so nothing more can reach the levels above
            yield from pass_on(above=(latest := level))
        layer = layers[level]
        layer[state] = layer[state] + weight if state in layer else weight  # 0 + weight would copy it
    yield from pass_on(above=float("-inf"))


def forward_cost(size: Size) -> Cost:
    products = budget.steps(size.states * size.products, size.bits / 2, overhead=1.5)
    return products + budget.held(size.width, size.bits / 2)


@dataclass(slots=True)
class HornerSum:
    """A sum of weights that come with falling levels, kept over the latest one's denominator."""

    base: int
    level: int
    value: int

    def at(self, level: int) -> int:
        """The sum so far, over the denominator of this level."""
        if level != self.level:
            self.value *= self.base ** (self.level - level)
            self.level = level
        return self.value


class Denominator(NamedTuple):
    """The weights of one level are over `value`. Each level less multiplies that by `base`."""

    base: int
    level: int
    value: int


class Sums(Generic[K]):
    """Running sums of weights, which must come with the highest level first."""

    def __init__(self, denominator: Denominator) -> None:
        self._denominator, self._sums = denominator, dict[K, HornerSum]()

    def add(self, key: K, level: int, weight: int) -> None:
        if (running := self._sums.get(key)) is None:
            self._sums[key] = HornerSum(self._denominator.base, level, weight)
        else:
            running.value = running.at(level) + weight

    def totals(self) -> dict[K, Ratio]:
        denominator = HornerSum(*self._denominator)
        in_order = sorted(self._sums.items(), key=lambda item: -item[1].level)
        return {key: Ratio(running.value, denominator.at(running.level)) for key, running in in_order}


class ForwardPass(Generic[S]):
    """The solution of a chain with numbers for its chances. With `holds_ends` the chain need be run only once."""

    def __init__(self, chain: Process[S], holds_ends: bool = True) -> None:
        self.chain, self._holds_ends = chain, holds_ends
        self.denominator = Denominator(big(chain.base), chain.level(chain.start), big(1))
        self._held: list[Visit[S]] | None = None
        self._steps: Ratio | None = None
        self._skipped_steps = Ratio(0)

    def visits(self, counts_steps: bool) -> Iterable[Visit[S]]:
        """Each state that is reached, highest level first. A subclass that skips some may have to count their steps."""
        return carry_forward(self.chain, [(self.chain.start, big(1))])

    def sums(self, terms: Terms, is_all: bool = False) -> Mapping[Any, Unreduced]:
        return self._sums_over(self._ends(is_all), terms)

    def chances(self, kind: Callable[[Any], Hashable]) -> Mapping[Any, Unreduced]:
        return self._sums_over(self._ends(is_all=False), lambda end: [(kind(end), 1)])

    @property
    def expected_steps(self) -> Unreduced:
        if self._steps is None:
            self.sums(lambda end: ())
        return self._steps or Ratio(0)

    def _sums_over(self, ends: Iterable[Visit[S]], terms: Terms) -> dict[Any, Ratio]:
        sums = Sums[Hashable](self.denominator)
        for end, level, weight, _ in ends:
            for key, factor in terms(end):
                sums.add(key, level, weight if factor == 1 else weight * factor)
        return sums.totals()

    def _ends(self, is_all: bool) -> Iterator[Visit[S]]:
        if self._held is not None:
            yield from self._held
            return
        held: list[Visit[S]] | None = [] if self._holds_ends and not is_all else None
        steps = Sums[None](self.denominator) if self._steps is None and not is_all else None
        for visit in progress(self.visits(counts_steps=steps is not None), "states"):
            _, level, weight, is_end = visit
            if is_end:
                yield visit
                if held is not None:
                    held.append(visit)
            elif steps:
                steps.add(None, level, weight)  # a step is taken at each visit to a state that is no end
        self._held = held
        if steps:
            self._steps = steps.totals().get(None, Ratio(0)) + self._skipped_steps
