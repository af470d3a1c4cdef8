"""The course of one battle: its chain run from the start, and sums over where it ends."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from riskexact.exact.arena import Arena, Ground, State
from riskexact.exact.chains import Graph, Visit, along, ends_among, explore, push, successors_in
from riskexact.exact.laws import Weight
from riskexact.exact.shortcut import Jump
from riskexact.model import limits
from riskexact.model.collector import without_collection
from riskexact.model.integers import big
from riskexact.model.progress import progress
from riskexact.model.values import Ratio, Value

_KEPT_MEGABYTES = 100  # a course up to this size is run once and kept; a longer one is run for each question


@dataclass
class Sum:
    """A sum of weights that come in topological order, each over its own power of the base (Horner's rule)."""

    base: Weight
    size: int | None = None
    value: Weight = 0

    def at(self, size: int) -> Weight:
        """The sum, over the denominator of the states with `size` armies in all."""
        if self.size is not None and size != self.size:
            self.value *= self.base ** (self.size - size)
        self.size = size
        return self.value

    def add(self, state: State, weight: Weight) -> None:
        self.value = self.at(sum(state)) + weight


class Scale(NamedTuple):
    """The denominator of the weights of the states with `size` armies. Each army less multiplies it by `base`."""

    base: Weight
    size: int
    denominator: Weight

    def running(self) -> Sum:
        """The denominator at any size, for sizes that are asked in falling order."""
        return Sum(self.base, self.size, self.denominator)

    def ratio(self, ends: Iterable[tuple[State, Weight]]) -> Ratio:
        """The chance of these ends together. They must come in topological order."""
        found = Sum(self.base)
        for state, weight in ends:
            found.add(state, weight)
        return Ratio(0, 1) if found.size is None else Ratio(found.value, self.running().at(found.size))


class Moments(NamedTuple):
    """Weights over one `total`. Each triple sums the 0th, 1st and 2nd power of the armies left."""

    total: Weight
    won: list[Weight]  # of the attacker's armies, in wins
    stopped: dict[int, list[Weight]]  # of the defender's armies, by the attacker's
    rolls: Weight


def course_seconds(ground: Ground) -> float:
    """The estimated work of running a battle of numeric dice once, found without starting it."""
    (a, d), (least_a, least_d), k = ground.start, ground.corner, ground.most_pairs
    states, walk = ground.states(), 0
    if a >= least_a and d >= least_d and not ground.question.rules.defender_chooses:
        states -= (a - least_a + 1) * (d - least_d + 1)
        walk = max(a - ground.floor, d) * (2 * k + 6)
    limits.CHAIN_STATES.check(states, "use fewer armies or dice")
    return limits.seconds(states * (k + 1) / 2 + walk, ground.bits() / 2, overhead=8)


class Course:
    """With `jump` the chain is only the strip that the jump lands in; without, it is the whole chain."""

    def __init__(self, arena: Arena, jump: Jump | None) -> None:
        self.arena, self._jump = arena, jump
        self._size = sum(arena.ground.start)
        self._is_numeric = isinstance(arena.base, int)
        one = big(1) if self._is_numeric else arena.base.ring.one
        self.scale = Scale(arena.base * one, self._size, one)
        if jump:
            total = one * arena.odds(arena.ground.start).total ** jump.safe_rolls
            self.scale = Scale(self.scale.base, self._size - jump.safe_rolls * jump.pairs, total)

    @classmethod
    def shortest(cls, arena: Arena) -> "Course":
        fixed = isinstance(arena.base, int) and not arena.ground.question.rules.defender_chooses
        return cls(arena, Jump.of(arena) if fixed else None)

    @cached_property
    @without_collection()
    def _graph(self) -> Graph:
        sources = self._jump.landings() if self._jump else [self.arena.ground.start]
        return explore(sources, successors_in(self.arena), "weight")

    def _run(self) -> Iterable[Visit]:
        inflow = self._jump.flows() if self._jump else [(self.arena.ground.start, self.scale.denominator)]
        return progress(push(along(self._graph), inflow), "battle", len(self._graph))

    @cached_property
    @without_collection()
    def _kept(self) -> list[Visit] | None:
        if self._is_numeric and limits.megabytes(len(self._graph), self.arena.ground.bits()) > _KEPT_MEGABYTES:
            return None
        return list(self._run())

    def visits(self) -> Iterable[Visit]:
        return self._kept or self._run()

    def ends(self) -> Iterator[tuple[State, Weight]]:
        return ends_among(self.visits(), self.arena.ground)

    def end_chances(self) -> Iterator[tuple[State, Value]]:
        denominator = self.scale.running()
        return ((state, self.arena.quotient(weight, denominator.at(sum(state)))) for state, weight in self.ends())

    def win_ratio(self) -> Ratio:
        return self.ratio(lambda state: state[1] == 0)

    def ratio(self, event: Callable[[State], bool]) -> Ratio:
        """The chance of ending in a state for which `event` is true, as two weights."""
        return self.scale.ratio((state, weight) for state, weight in self.ends() if event(state))

    @cached_property
    def moments(self) -> Moments:
        base, ground = self.scale.base, self.arena.ground
        sums: dict[int | None, list[Sum]] = defaultdict(lambda: [Sum(base) for _ in range(3)])
        rolls, size = Sum(base), self._size
        for state, weight, inflow in self.visits():
            (a, d), size = state, sum(state)
            if inflow and self._jump:
                rolls.add(state, inflow * ((self._size - size) // self._jump.pairs))
            if not ground.is_over(state):
                rolls.add(state, weight)
                continue
            for power, moment in enumerate(sums[a if d else None]):
                moment.add(state, weight * (d or a) ** power if power else weight)
        won = [moment.at(size) for moment in sums[None]]
        stopped = {a: [moment.at(size) for moment in triple] for a, triple in sums.items() if a is not None}
        return Moments(self.scale.running().at(size), won, stopped, rolls.at(size))
