"""Fast path: probability carried forward in integer weights, without building the graph.

Every roll removes an army, so falling a + d is a topological order. Only the few layers of states
just ahead hold numbers, so memory does not grow with the length of the battle.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from riskexact.battles.integer_weights import IntegerTransitions
from riskexact.core.ratios import Ratio
from riskexact.game.armies import State

K = TypeVar("K", bound=Hashable)
Reached = tuple[State, int]  # a state, and the weight of ever being in it
Terms = Callable[[State], Iterable[tuple[K, int]]]  # the sums that a state belongs to, and its factor in each


def carry_forward(transitions: IntegerTransitions, inflow: Iterable[Reached]) -> Iterator[Reached]:
    """Every state that is reached from the inflow, most armies first. The inflow must come in that order too."""
    layers: dict[int, dict[int, int]] = defaultdict(dict)  # by the armies in all, and then by the attackers

    def add(armies: int, attackers: int, weight: int) -> None:
        layer = layers[armies]
        layer[attackers] = layer[attackers] + weight if attackers in layer else weight  # 0 + weight would copy it

    def pass_on(down_to: int) -> Iterator[Reached]:
        while layers and (armies := max(layers)) >= down_to:
            for attackers, weight in layers.pop(armies).items():
                state = tuple.__new__(State, (attackers, armies - attackers))  # State(...), but twice as quick
                yield state, weight
                if roll := transitions.roll(state):
                    for (lost, won), factor in zip(roll.losses, roll.weights):
                        add(armies - lost - won, attackers - lost, weight * factor)

    latest = None
    for (attackers, defenders), weight in inflow:
        if (armies := attackers + defenders) != latest:  # so nothing more can reach the layers above
            yield from pass_on(down_to=armies + 1)
            latest = armies
        add(armies, attackers, weight)
    yield from pass_on(down_to=0)


@dataclass
class HornerSum:
    """A sum of weights that come with falling numbers of armies, kept over the latest one's denominator."""

    base: int
    armies: int
    value: int

    def at(self, armies: int) -> int:
        """The sum so far, over the denominator of the states with so many armies."""
        if armies != self.armies:
            self.value *= self.base ** (self.armies - armies)
            self.armies = armies
        return self.value


class Denominator(NamedTuple):
    """The weights of states with `armies` armies are over `value`. Each army less multiplies that by `base`."""

    base: int
    armies: int
    value: int

    def chances(self, reached: Iterable[Reached]) -> dict[State, Ratio]:
        """Each state's weight as a chance. The states must come with the most armies first."""
        denominator = HornerSum(*self)
        return {state: Ratio(weight, denominator.at(state.armies)) for state, weight in reached}

    def sums(self, reached: Iterable[Reached], terms: Terms[K]) -> dict[K, Ratio]:
        """For each key, the sum of chance(state) * factor over the pairs (key, factor) in `terms(state)`."""
        sums: dict[K, HornerSum] = {}
        for state, weight in reached:
            for key, factor in terms(state):
                term = weight if factor == 1 else weight * factor
                if key in sums:
                    sums[key].value = sums[key].at(state.armies) + term
                else:
                    sums[key] = HornerSum(self.base, state.armies, term)
        denominator = HornerSum(*self)
        in_order = sorted(sums.items(), key=lambda item: -item[1].armies)
        return {key: Ratio(found.value, denominator.at(found.armies)) for key, found in in_order}
