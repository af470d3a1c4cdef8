"""The search over all spreads of armies along one front, in the integer weights of markov/processes.py.

To solve each spread's campaign afresh would repeat nearly all the work. So cut the path in two.
Each way to hold the first half gives the chance that a attackers come through it, and each way
to hold the second gives the chance that a attackers take it. A spread's chance of being taken is
the dot product of two such vectors. Nothing is rounded, and no spread is left out.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from functools import cache, partial
from heapq import nlargest
from math import comb, lcm
from operator import mul
from typing import NamedTuple

from riskexact.battles.campaigns import campaign_bits
from riskexact.battles.choosing_defender import chain_of
from riskexact.battles.process import BattleProcess
from riskexact.core import budget
from riskexact.core.budget import Cost
from riskexact.core.integers import big
from riskexact.core.progress import progress
from riskexact.core.ratios import Ratio
from riskexact.game.armies import State
from riskexact.game.paths import Path
from riskexact.markov.forward import carry_forward
from riskexact.markov.induction import backward_induction

Added = tuple[int, ...]  # the armies added to each territory
Vector = list[int]  # a weight for each number of attackers


class Candidate(NamedTuple):
    """A spread, and the weight of its holding. Of two with the same weight, that with more armies early is greater."""

    holds: int
    added: Added


class _Link(BattleProcess):
    """One territory's battle, in the whole path's base, and with a prize for each number of attackers who win it."""

    fewest_attackers = 0

    def __init__(self, chain: BattleProcess, defenders: int, base: int, prize: Callable[[int], Ratio]) -> None:
        super().__init__(chain.question.starting_at(chain.start.attackers, defenders))
        self.rolls, self.base, self._prize, self.denominator = chain.rolls, base, prize, prize(0).denominator

    def payoff(self, end: State) -> Ratio | int:
        return self._prize(end.attackers) if self.is_won(end) else 0


class SpreadSearch:
    """The spreads of up to `armies` along one front. A chance of holding is a weight over `denominator`.

    The weight with which a attackers come through some territories is over base^(all the armies less a), and that with
    which they take the rest is over base^(a + the defenders there).
    """

    def __init__(self, front: Path, armies: int) -> None:
        self._armies, self._attackers, self._held = armies, front.attackers, front.defenders
        self._garrison = front.tactics.garrison
        self._battles = list(map(chain_of, front.reinforced([armies] * len(self._held)).battles))
        self._base = lcm(*(battle.base for battle in self._battles))
        self._power = cache(partial(pow, big(self._base)))
        self.denominator = self._power(front.attackers + sum(self._held) + armies)

    def best(self, totals: Collection[int], count: int) -> dict[int, list[Candidate]]:
        """For each of these numbers of armies, the `count` best ways to add just so many, best first."""
        middle = len(self._held) // 2
        second_halves = defaultdict(list)
        for added, chances in progress(self._taking(middle), "spreads"):
            second_halves[sum(added)].append((added, chances))
        # Each army that is left over makes the weights shorter by one factor.
        factors = {total: self._power(self._armies - total) for total in totals}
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
        territory = territories - 1
        link = _Link(self._battles[territory], self._held[territory], self._base, lambda left: Ratio(1))
        for added, arriving in self._getting_past(territory):
            for more in range(self._armies - sum(added) + 1):
                yield (*added, more), self._moving_on(link, arriving, self._held[territory] + more)

    def _moving_on(self, link: _Link, arriving: Vector, defenders: int) -> Vector:
        inflow = [(State(attackers, defenders), weight) for attackers, weight in enumerate(arriving) if weight]
        moving = [0] * len(arriving)
        for (left, standing), _, weight, _ in carry_forward(link, reversed(inflow)):
            if not standing:
                staying = min(left, self._garrison)
                moving[left - staying] += weight * self._power(staying)
        return moving

    def _taking(self, first: int) -> Iterator[tuple[Added, Vector]]:
        """Each spread over the territories from this one on, and the weight with which each number takes them."""
        for added, prize in self._prizes(first):
            most = self._held[first] + self._armies - sum(added)
            columns: list[Vector] = [[] for _ in range(most + 1)]  # by the defenders, and then by the attackers
            for state, value, _ in backward_induction(_Link(self._battles[first], most, self._base, prize)):
                columns[state.defenders].append(value.numerator)
            for more, chances in enumerate(columns[self._held[first] :]):
                yield (more, *added), chances

    def _prizes(self, territory: int) -> Iterator[tuple[Added, Callable[[int], Ratio]]]:
        """Each spread over the later territories, and what it is worth to take this one with each number left."""
        if territory == len(self._held) - 1:
            yield (), lambda left: Ratio(1)
            return

        def prize(chances: Vector, defenders: int, left: int) -> Ratio:
            moving = max(0, left - self._garrison)
            return Ratio(chances[moving], self._power(moving + defenders))

        for added, chances in self._taking(territory + 1):
            yield added, partial(prize, chances, sum(self._held[territory + 1 :]) + sum(added))


def search_cost(front: Path, armies: int, every_total: bool) -> Cost:
    """The cost of a `SpreadSearch`, for all the armies or for each number up to them."""
    held, rows, bits = front.defenders, front.attackers + 1, campaign_bits(front.reinforced([armies])) / 2
    middle, pairs = len(held) // 2, max(battle.rules.most_pairs for battle in front.battles)

    def spreads(territories: int) -> int:
        """The ways to add up to all the armies to so many territories."""
        return min(comb(armies + territories, territories), 10**30)

    def states(battles: int, defenders: int, sharing: int) -> float:
        return battles * rows * (defenders + 1 + armies / sharing)

    forward = sum(states(spreads(t), held[t - 1], t + 1) for t in range(1, middle + 1))
    backward = sum(states(spreads(t), held[-1 - t], t + 1) for t in range(len(held) - middle))
    vectors = spreads(len(held) - middle) + sum(defenders + armies for defenders in held[middle:])
    joining = products_cost(spreads(len(held) if every_total else len(held) - 1) * (rows + 20), bits / 2)
    joining += budget.steps(spreads(middle) * armies if every_total else 0)
    return budget.steps((forward + backward) * (pairs + 1), bits) + budget.held(vectors * rows, bits) + joining


def products_cost(products: float, bits: float) -> Cost:
    """The cost of multiplying long integers by one another."""
    return budget.steps(products, overhead=0.2 + (bits / 1_000) ** 1.7)
