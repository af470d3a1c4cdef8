"""The search over all spreads of armies along one front, in the integer weights of battles/backward.py.

To solve each spread's campaign afresh would repeat nearly all the work. So cut the path in two.
Each way to hold the first half gives the chance that a attackers come through it, and each way
to hold the second gives the chance that a attackers take it. A spread's chance of being taken is
the dot product of two such vectors. Nothing is rounded, and no spread is left out.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from heapq import nlargest
from operator import mul
from typing import NamedTuple

from riskexact.battles.backward import expected_payoffs
from riskexact.battles.forward import carry_forward
from riskexact.battles.integer_weights import IntegerTransitions
from riskexact.battles.long_campaigns import with_one_base
from riskexact.core.integers import big
from riskexact.core.progress import progress
from riskexact.game.armies import State
from riskexact.game.paths import Front

Added = tuple[int, ...]  # the armies added to each territory
Vector = list[int]  # a weight for each number of attackers


class Candidate(NamedTuple):
    """A spread, and the weight of its holding. Of two with the same weight, that with more armies early is greater."""

    holds: int
    added: Added


class SpreadSearch:
    """The spreads of up to `armies` along one front. A chance of holding is a weight over `denominator`."""

    def __init__(self, front: Front, armies: int) -> None:
        self._armies, self._attackers = armies, front.attackers
        self._held = [territory.defenders for territory in front.path.territories]
        self._battles = with_one_base(front.reinforced([armies] * len(self._held)).battles())
        self._base = big(self._battles[0].base)
        self.denominator = self._base ** (front.attackers + sum(self._held) + armies - len(self._held) + 1)

    def best(self, totals: Collection[int], count: int) -> dict[int, list[Candidate]]:
        """For each of these numbers of armies, the `count` best ways to add just so many, best first."""
        middle = len(self._held) // 2
        second_halves = defaultdict(list)
        for added, chances in progress(self._taking(middle), "spreads"):
            second_halves[sum(added)].append((added, chances))
        # Each army that is left over makes the weights shorter by one factor.
        factors = {total: self._base ** (self._armies - total) for total in totals}
        found: dict[int, list[Candidate]] = {total: [] for total in totals}
        for first, arriving in progress(self._getting_past(middle), "spreads"):
            for total, factor in factors.items():
                candidates = [
                    Candidate(self.denominator - factor * sum(map(mul, arriving, chances)), first + second)
                    for second, chances in second_halves.get(total - sum(first), ())
                ]
                found[total] = nlargest(count, found[total] + candidates) if candidates else found[total]
        return found

    def _getting_past(self, territories: int) -> Iterator[tuple[Added, Vector]]:
        """Each spread over the first so many territories, and the weight of each number that attacks the next."""
        if not territories:
            yield (), [0] * self._attackers + [1]
            return
        battle, held = self._battles[territories - 1], self._held[territories - 1]
        for added, arriving in self._getting_past(territories - 1):
            for more in range(self._armies - sum(added) + 1):
                yield (*added, more), _moving_on(battle, arriving, held + more)

    def _taking(self, first: int) -> Iterator[tuple[Added, Vector]]:
        """Each spread over the territories from this one on, and the weight with which each number takes them."""
        for added, prizes in self._prizes(first):
            most = self._held[first] + self._armies - sum(added)
            columns = _chances_against(self._battles[first], prizes, most)
            for more, chances in enumerate(columns[self._held[first] :]):
                yield (more, *added), chances

    def _prizes(self, territory: int) -> Iterator[tuple[Added, Vector]]:
        """Each spread over the later territories, and what it is worth to take this one with each number left."""
        if territory == len(self._held) - 1:
            yield (), [self._base**left for left in range(self._attackers + 1)]
        else:  # one attacker stays behind
            yield from ((added, [0, *chances]) for added, chances in self._taking(territory + 1))


def _moving_on(battle: IntegerTransitions, arriving: Vector, defenders: int) -> Vector:
    inflow = [(State(attackers, defenders), weight) for attackers, weight in enumerate(arriving) if weight]
    moving = [0] * len(arriving)
    for state, weight in carry_forward(battle, reversed(inflow)):
        if not state.defenders:
            moving[state.attackers - 1] = weight
    return moving


def _chances_against(battle: IntegerTransitions, prizes: Vector, most: int) -> list[Vector]:
    """For each number of defenders up to the most, what the battle is worth to each number of attackers."""
    columns: list[Vector] = [[] for _ in range(most + 1)]
    for state, value in expected_payoffs(battle, lambda end: 0 if end.defenders else prizes[end.attackers], most):
        columns[state.defenders].append(value)
    return columns
