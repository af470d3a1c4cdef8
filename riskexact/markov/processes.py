"""A finite decision process: states, actions, transitions and payoffs, as in Puterman's Markov Decision Processes.

A process says only what can happen. The solvers beside this file order its states, and calculate
with integers, as follows. Each state has a level, such as the armies that are left, and each
transition lowers it by its cost. Choose a `base` such that the denominator of every chance with the
cost c divides base^c. The chance of going from one state to another is then an integer, its
*weight*, over base^(the levels between them). So each step multiplies a long integer by a short
one, and no fraction is ever reduced.
"""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, reduce
from math import lcm, prod
from operator import mul
from typing import Any, Generic, NamedTuple, TypeVar

from riskexact.core import budget
from riskexact.core.budget import Cost
from riskexact.core.values import Fractional, Ratio, Unreduced, over_common_denominator, ratio, total

S = TypeVar("S", bound=Hashable)

Choices = tuple[int, ...]  # the index of an action, and then that of the opponent's reply to each observation

_LARGEST_PRIME = 10_000  # that is looked for in a denominator; any larger one only makes the base longer


class Lottery:
    """The chance and the cost of each outcome of an action. Many states share one."""

    def __init__(self, chances: Sequence[Unreduced], costs: Sequence[int]) -> None:
        self.chances, self.costs = chances, costs
        self._weights: dict[int, list[int]] = {}

    @cached_property
    def _in_lowest_terms(self) -> tuple[list[int], int]:
        return over_common_denominator(ratio(chance).reduced() for chance in self.chances)

    @property
    def ways(self) -> list[int]:
        """The chances' numerators over `total`."""
        return self._in_lowest_terms[0]

    @property
    def total(self) -> int:
        """The chances' least common denominator."""
        return self._in_lowest_terms[1]

    @cached_property
    def base(self) -> int:
        """A small base that serves this lottery."""
        denominators = (ratio(chance).reduced().denominator for chance in self.chances)
        return lcm(*map(_root, denominators, self.costs))

    def mean(self, values: Iterable[Ratio]) -> Ratio:
        """The sum of each outcome's chance times its value."""
        return ratio(total(map(mul, self.chances, values)))

    def weights(self, base: int) -> list[int]:
        """Each chance times base^(its cost)."""
        if base not in self._weights:
            self._weights[base] = [ways * base**cost // self.total for ways, cost in zip(self.ways, self.costs)]
        return self._weights[base]


class AllOf(Lottery):
    """No chance at all: the process falls into independent parts, and its value is the product of theirs.

    Their levels and the cost add up to the state's, so their weights multiply too. That needs levels that begin at 0.
    """

    def __init__(self, cost: int) -> None:
        super().__init__([Ratio(1)], [cost])

    def mean(self, values: Iterable[Ratio]) -> Ratio:
        return reduce(mul, values, Ratio(1))


class Decision:
    """An action whose outcome an opponent can bend, by replying to what he observes so as to leave the least value.

    `replies[observation][reply]` gives each outcome the chance of both that observation and that
    outcome. Of equally good replies he takes the first.
    """

    def __init__(self, replies: Sequence[Sequence[Lottery]]) -> None:
        self.replies, self.costs = replies, replies[0][0].costs

    @cached_property
    def base(self) -> int:
        return lcm(*{reply.base for replies in self.replies for reply in replies})

    def chances(self, chosen: Sequence[int]) -> list[Unreduced]:
        """The chance of each outcome, if he makes these replies."""
        made = (replies[index].chances for replies, index in zip(self.replies, chosen))
        return list(map(total, zip(*made)))


@dataclass(slots=True)
class Action(Generic[S]):
    """What a player can do in a state: the state after each outcome, their chances, and a reward for doing it."""

    successors: Sequence[S]
    lottery: Lottery | Decision
    reward: Fractional = 0


class Size(NamedTuple):
    """What the solvers estimate their work from."""

    states: float
    products: float  # of a weight and a value, in one state
    bits: float  # of the longest weight
    width: float  # the states within one transition of a level


class Process(ABC, Generic[S]):
    """What the solvers need to know. A process with at most one action in each state, and no opponent, is a chain."""

    start: S
    denominator = 1  # times base^(a state's level above the lowest), this makes its payoff and its rewards whole
    share_of_budget: float = 1  # that its reachable states may take
    actions_found = 0  # among those, so far

    @abstractmethod
    def level(self, state: S) -> int:
        """A number that each transition lowers by its cost."""

    @abstractmethod
    def actions(self, state: S) -> Sequence[Action[S]]:
        """What can be done in the state. Nothing, if the process ends there."""

    @abstractmethod
    def payoff(self, end: S) -> Fractional:
        """What it is worth to end in this state."""

    @abstractmethod
    def lotteries(self) -> Iterable[Lottery | Decision]:
        """Every lottery that an action can have."""

    @cached_property
    def base(self) -> int:
        return lcm(*(lottery.base for lottery in self.lotteries()))

    @property
    def levels(self) -> range:
        """Those of the states that backward induction is to solve, which are the reachable ones unless overridden."""
        return range(min(self._reachable), self.level(self.start) + 1)

    def states(self, level: int) -> Iterable[S]:
        """The states of one of those levels."""
        return self._reachable.get(level, ())

    def cost_of_an_action(self) -> Cost:
        return budget.steps(1, overhead=20) + budget.held(1, overhead=250)

    @cached_property
    def _reachable(self) -> Mapping[int, list[S]]:
        by_level: dict[int, list[S]] = defaultdict(list)
        found, waiting = {self.start}, [self.start]

        def explored() -> Iterator[Action[S]]:
            while waiting:
                by_level[self.level(state := waiting.pop())].append(state)
                yield from self.actions(state)

        for action in budget.counted(explored(), self.cost_of_an_action(), "use fewer armies", self.share_of_budget):
            self.actions_found += 1
            for after in action.successors:
                if after not in found:
                    found.add(after)
                    waiting.append(after)
        return by_level


class Played(Process[S]):
    """The chain that a process becomes once both sides' choices are fixed."""

    def __init__(self, process: Process[S], choices: Mapping[S, Choices]) -> None:
        self._process, self._choices, self.start = process, choices, process.start
        self._replied: dict[tuple[Decision, Choices], tuple[list[bool], Lottery]] = {}

    def level(self, state: S) -> int:
        return self._process.level(state)

    def payoff(self, end: S) -> Fractional:
        return self._process.payoff(end)

    def lotteries(self) -> Iterable[Lottery | Decision]:
        return self._process.lotteries()

    def actions(self, state: S) -> Sequence[Action[S]]:
        if not (choices := self._choices.get(state)):
            return ()
        action = self._process.actions(state)[choices[0]]
        if isinstance(action.lottery, Decision):
            is_possible, lottery = self._lottery(action.lottery, choices[1:])
            action = Action([after for after, p in zip(action.successors, is_possible) if p], lottery, action.reward)
        return [action]

    def lottery_in(self, state: S) -> tuple[list[bool], Lottery]:
        """Which outcomes of the chosen action can happen, and their lottery."""
        action, *replies = self._choices[state]
        lottery = self._process.actions(state)[action].lottery
        if isinstance(lottery, Decision):
            return self._lottery(lottery, tuple(replies))
        return [True] * len(lottery.costs), lottery

    def _lottery(self, decision: Decision, replies: Choices) -> tuple[list[bool], Lottery]:
        if (decision, replies) not in self._replied:
            chances = decision.chances(replies)
            costs = [cost for cost, chance in zip(decision.costs, chances) if chance]
            self._replied[decision, replies] = list(map(bool, chances)), Lottery(list(filter(None, chances)), costs)
        return self._replied[decision, replies]


class Moment(NamedTuple, Generic[S]):
    """A state, and the number of steps that led to it."""

    state: S
    steps: int


class Timed(Process[Moment[S]]):
    """The same process with a clock."""

    def __init__(self, process: Process[S]) -> None:
        self._process, self.start = process, Moment(process.start, 0)

    def level(self, moment: Moment[S]) -> int:
        return self._process.level(moment.state)

    def payoff(self, end: Moment[S]) -> Fractional:
        return self._process.payoff(end.state)

    def lotteries(self) -> Iterable[Lottery | Decision]:
        return self._process.lotteries()

    def actions(self, moment: Moment[S]) -> Sequence[Action[Moment[S]]]:
        return [
            Action([Moment(after, moment.steps + 1) for after in action.successors], action.lottery, action.reward)
            for action in self._process.actions(moment.state)
        ]


@lru_cache(maxsize=4096)
def _root(denominator: int, power: int) -> int:
    """A small number whose `power`-th power is a multiple of the denominator."""
    from sympy import factorint

    factors: dict[Any, Any] = factorint(denominator, limit=_LARGEST_PRIME, use_rho=False, use_pm1=False)
    return prod(int(prime) ** -(-int(exponent) // power) for prime, exponent in factors.items())
