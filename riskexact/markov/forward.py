"""Where a chain ends, found by carrying its probability forward, level by level.

Start with the chance 1 in the first state. Take the states from the highest level down, and pass each
state's chance on to its successors. Every step lowers the level, so a state has received all its chance
before its turn comes. This gives the same chances as `expected_visits` in absorbing.py, but it needs no
graph, and only the few levels just below the current one are in memory. Chances are kept as the integer
weights of processes.py, which also defines levels and ends. The weight of a state is the numerator of the
chance of reaching it, over a denominator that depends only on the state's level.

A long chain can have too many ends, with too long weights, to hold them all. So a `Solution` does not
hand out its ends. It is asked for *sums* over them, such as the chance of a win or a mean loss, and adds
each end to the sums as the end goes by.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from math import inf
from typing import Any, Generic, NamedTuple, Protocol

from riskexact.core.progress import progress
from riskexact.core.values import Ratio, Unreduced, big, total
from riskexact.markov.processes import Process, S

# Says which sums are wanted. It takes an end, and returns a pair (key, factor) for each sum to which the end adds.
Terms = Callable[[Any], Iterable[tuple[Any, int]]]

# A state that the chain reaches: the state, its level, its weight, and whether it is an end.
Visit = tuple[S, int, int, bool]


class Solution(Protocol):
    """The questions that every solver of a chain can answer."""

    def sums(self, terms: Terms, remember: bool = True) -> Mapping[Any, Unreduced]:
        """Return, for each key, the sum of chance(end) * factor over all pairs (key, factor) in `terms(end)`.

        A key that `terms` gives for no end is left out. This is meant for a few keys; for many, use `chances`.
        By default a solver may spend time and memory on saving results for later calls, as `ForwardPass` does.
        Pass `remember=False` if no later call is likely.
        """

    def chances(self, kind: Callable[[Any], Hashable]) -> Mapping[Any, Unreduced]:
        """Return the chance of each value of `kind(end)`."""

    @property
    def expected_steps(self) -> Unreduced:
        """The expected number of steps from the start to an end."""


def carry_forward(chain: Process[S], inflow: Iterable[tuple[S, int]]) -> Iterator[Visit[S]]:
    """Yield a visit to each state that the chain reaches, highest level first.

    `inflow` gives the states in which the chain may start, each with its weight. It too must have the
    highest level first. It is read only as far as needed, so it need not fit in memory.
    """
    layers: dict[int, dict[S, int]] = defaultdict(dict)  # for each level ahead, the weight of each state so far
    outcomes_of = cache(lambda lottery: list(zip(lottery.drops, lottery.weights(chain.base))))

    def finish_levels_above(limit: float) -> Iterator[Visit[S]]:
        """Yield a visit to each waiting state above this level, and pass that state's weight on to its successors."""
        while layers and (level := max(layers)) > limit:
            for state, weight in layers.pop(level).items():
                actions = chain.actions(state)
                yield state, level, weight, not actions
                for action in actions:
                    for after, (drop, factor) in zip(action.successors, outcomes_of(action.lottery)):
                        layer = layers[level - drop]
                        layer[after] = layer[after] + weight * factor if after in layer else weight * factor

    previous_level = None
    for state, weight in inflow:
        level = chain.level(state)
        if level != previous_level:  # Nothing more can flow into the higher levels.
            yield from finish_levels_above(level)
            previous_level = level
        layer = layers[level]
        layer[state] = layer[state] + weight if state in layer else weight  # 0 + weight would copy a long integer.
    yield from finish_levels_above(-inf)


class ForwardPass(Generic[S]):
    """The `Solution` of a chain whose chances are numbers.

    A call of `sums` or `chances` takes one *run*, in which the probability is carried through the whole chain.
    A long chain is slow to run, so a run also saves two things for later calls, unless `remember` is False:

    - The ends with their weights, if the caller has passed `keeps_ends` to say that they fit in memory. Later
      calls then read the saved ends, and need no run.
    - The expected number of steps, which is the sum of the chances of reaching the states that are not ends.
      These states are never saved, so the sum has to be added up during the run.
    """

    def __init__(self, chain: Process[S], keeps_ends: bool = True) -> None:
        self.chain, self._keeps_ends = chain, keeps_ends
        self.denominator = Denominator(big(chain.base), chain.level(chain.start), big(1))
        self._kept_ends: list[Visit[S]] | None = None  # None until a run has kept them
        self._expected_steps: Unreduced | None = None  # None until a run has added them up

    def sums(self, terms: Terms, remember: bool = True) -> Mapping[Any, Unreduced]:
        return self._sums_over(self._ends(remember), terms)

    def chances(self, kind: Callable[[Any], Hashable]) -> Mapping[Any, Unreduced]:
        return self._sums_over(self._ends(remember=True), lambda end: [(kind(end), 1)])

    @property
    def expected_steps(self) -> Unreduced:
        if self._expected_steps is None:
            self.sums(lambda end: ())  # Ask for no sum, only to make a run.
        assert self._expected_steps is not None
        return self._expected_steps

    def visits(self, steps: "Sums | None") -> Iterable[Visit[S]]:
        """Run the chain, and return the visits with the highest level first. Subclasses do this in other ways.

        `steps` is given if the run is adding up the expected number of steps. The caller adds a step for each visit
        that is not to an end. A subclass that skips some states must itself add to `steps` the expected number of
        steps taken from the skipped states, under a key of its own.
        """
        return carry_forward(self.chain, [(self.chain.start, big(1))])

    def _sums_over(self, ends: Iterable[Visit[S]], terms: Terms) -> dict[Any, Ratio]:
        """Return the sums that `terms` asks for, given the visits to the ends with the highest level first."""
        sums = Sums(self.denominator)
        for end, level, weight, _ in ends:
            for key, factor in terms(end):
                sums.add(key, level, weight if factor == 1 else weight * factor)
        return sums.totals()

    def _ends(self, remember: bool) -> Iterable[Visit[S]]:
        """Return the visits to the ends: from memory if they were kept, and otherwise from a new run."""
        if self._kept_ends is not None:
            return self._kept_ends
        ends = self._run(counts_steps=remember and self._expected_steps is None)
        if remember and self._keeps_ends:
            self._kept_ends = list(ends)
            return self._kept_ends
        return ends

    def _run(self, counts_steps: bool) -> Iterator[Visit[S]]:
        """Run the chain, and yield the visits to its ends.

        With `counts_steps`, also store the expected number of steps, once the last visit has been yielded.
        """
        steps = Sums(self.denominator) if counts_steps else None
        for visit in progress(self.visits(steps), "states"):
            _, level, weight, is_end = visit
            if is_end:
                yield visit
            elif steps is not None:
                steps.add("visited", level, weight)  # One step is taken from each state that is reached.
        if steps is not None:
            self._expected_steps = total(steps.totals().values())


class Denominator(NamedTuple):
    """The denominators of a chain's weights: `value` at `level`, and `base` times more for each level further down."""

    base: int
    level: int
    value: int


class Sums:
    """Several running sums of chances, each under a key. Each sum must get its terms with the highest level first."""

    def __init__(self, denominator: Denominator) -> None:
        self._denominator = denominator
        self._sums: dict[Hashable, HornerSum] = {}

    def add(self, key: Hashable, level: int, weight: int) -> None:
        """Add to the key's sum the chance that has this weight at this level."""
        if (running := self._sums.get(key)) is None:
            self._sums[key] = HornerSum(self._denominator.base, level, weight)
        else:
            running.value = running.at(level) + weight

    def totals(self) -> dict[Any, Ratio]:
        """Return each sum as a fraction, over the denominator of the level of its last term."""
        denominator = HornerSum(*self._denominator)  # Going down the levels, each denominator gives the next.
        in_order = sorted(self._sums.items(), key=lambda item: -item[1].level)
        return {key: Ratio(running.value, denominator.at(running.level)) for key, running in in_order}


@dataclass(slots=True)
class HornerSum:
    """A sum of chances, held as a weight at the level of its latest term.

    To add a weight of a lower level, the sum is first multiplied by a power of the base, as in Horner's rule.
    """

    base: int
    level: int
    value: int

    def at(self, level: int) -> int:
        """Move the sum down to this level, and return its weight there."""
        if level != self.level:
            self.value *= self.base ** (self.level - level)
            self.level = level
        return self.value
