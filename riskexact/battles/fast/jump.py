"""Fast path: the region where both sides roll full dice, crossed in one jump.

There each roll removes the same number k of armies. If P(x) = sum of p(t) x^t gives the attacker's
loss in one roll, the attacker has lost i after n rolls with the chance c(n, i) = [x^i] P(x)^n.
Losses only grow, so a state inside the region was reached without leaving it.

After n rolls the battle lies on one anti-diagonal, and only the k states nearest to each of the
region's two boundaries can leave on the next roll. Let g be the degree of P, and j = i + g.
Comparing coefficients in P (P^n)' = n P' P^n gives

    c(n, i)  =  sum over t < g of  p(t) (j - (n + 1) t) c(n, j - t)  /  (p(g) (n g - i)),

so each coefficient follows from the g above it. A window of k coefficients can therefore walk along
each boundary, at O(k^2) operations a roll however wide the region is. docs/mathematics.md derives it.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from itertools import count, repeat
from math import prod
from operator import add, mul
from typing import Any, NamedTuple

from riskexact.battles.process import BattleProcess, RollLottery
from riskexact.core import budget
from riskexact.core.budget import Cost
from riskexact.core.values import big
from riskexact.game.questions import BattleQuestion
from riskexact.game.rules import Losses, State
from riskexact.markov.forward import Denominator, ForwardPass, Sums, Visit, carry_forward
from riskexact.markov.processes import Process


class JumpPass(ForwardPass[Any]):
    """The solution of a chain that begins with this battle. `entering` maps the battle's states to its own."""

    def __init__(
        self,
        chain: Process[Any],
        battle: BattleProcess,
        holds_ends: bool = True,
        entering: Callable[[State], Any] = lambda state: state,
    ) -> None:
        super().__init__(chain, holds_ends)
        self.jump, self._entering = Jump(battle, chain.base), entering
        self._start, self._others = battle.start, chain.level(chain.start) - battle.start.armies
        self.denominator = self.jump.denominator._replace(level=self.jump.denominator.level + self._others)

    def visits(self, counts_steps: bool) -> Iterable[Visit[Any]]:
        skipped = Sums[None](self.denominator)

        def inflow() -> Iterator[tuple[Any, int]]:
            for state, weight in self.jump.landings():
                if counts_steps:
                    rolls = (self._start.armies - state.armies) // self.jump.pairs
                    skipped.add(None, state.armies + self._others, weight * rolls)
                yield self._entering(state), weight

        yield from carry_forward(self.chain, inflow())
        self._skipped_steps = skipped.totals().get(None, self._skipped_steps)


def jump_cost(question: BattleQuestion) -> Cost:
    """The jump walks along the longer edge, and the strips outside the region are carried forward."""
    room, pairs = question.start.losses_to(question.full_dice_corner), question.rules.most_pairs
    strips = question.state_count - (room.attacker + 1) * (room.defender + 1)
    edge = max(question.start.attackers - question.tactics.floor, question.start.defenders)
    return budget.steps(strips * (pairs + 1) / 2 + edge * (2 * pairs + 6), question.bits / 2, overhead=8)


class Edge(NamedTuple):
    """The boundary at which one side runs short, and the chances p(0), ..., p(k) of that side's loss in a full roll."""

    side: int  # its place in a state: 0 for the attacker, 1 for the defender
    boundary: int  # the most that it can lose inside the region
    degree: int  # the most that it can lose in one roll
    ways: list[int]  # over the roll's least common denominator, which is 7776 in classic Risk
    weights: list[int]  # over base^k, which is 432^2 there

    @classmethod
    def of(cls, side: int, boundary: int, roll: RollLottery, base: int) -> "Edge":
        ways, weights = ([0] * (sum(roll.losses[0]) + 1) for _ in range(2))
        for losses, cases, weight in zip(roll.losses, roll.ways, roll.weights(base)):
            ways[losses[side]], weights[losses[side]] = cases, weight
        return cls(side, boundary, max(losses[side] for losses in roll.losses), ways, weights)

    def next_window(self, window: list[int], n: int, next_roll: list[int], leading: int = 0) -> list[int]:
        """From the k coefficients c(n, boundary), c(n, boundary - 1), ..., the same for n + 1.

        The recurrence is homogeneous, so it holds on any scale, and its division is exact. `leading`
        is c(n, n degree), where it would divide by zero. `next_roll` is the `ways` or the `weights`.
        """
        p, degree, known = self.ways, self.degree, list(window)
        for i in self._below_window:
            if 0 <= i < n * degree:
                above = _dot(known[-degree:], [p[t] * (i + degree - (n + 1) * t) for t in range(degree)])
                known.append(above // (p[degree] * (n * degree - i)))
            else:
                known.append(leading if i == n * degree else 0)
        return [_dot(known[back:], next_roll[: degree + 1]) for back in range(len(window))]  # P^(n + 1) = P^n P

    def divisor(self, n: int) -> int:
        """The product of all that `next_window` divides by."""
        return prod(self.ways[self.degree] * (n * self.degree - i) for i in self._below_window)

    @property
    def _below_window(self) -> range:
        first = self.boundary - (len(self.ways) - 1)
        return range(first, first - self.degree, -1)


class Jump:
    """The jump from the start of a battle, which must lie in the region.

    Weights have the roll's own denominator to the power n during the first few rolls, which cannot
    leave the region. Each later roll adds a factor base^k, which has more digits.
    """

    def __init__(self, battle: BattleProcess, base: int) -> None:
        question = battle.question
        self.full_roll = roll = battle.lottery(question.full_dice_corner)
        self._start, self._corner, self.pairs = question.start, question.full_dice_corner, sum(roll.losses[0])
        self._room = self._start.losses_to(self._corner)  # what each side can lose inside the region
        self.edges = [Edge.of(side, boundary, roll, base) for side, boundary in enumerate(self._room)]
        self._safe_rolls = min(self._room) // self.pairs
        self.last_roll = sum(self._room) // self.pairs  # the most rolls after which the battle can be inside
        armies = self.armies_after(self._safe_rolls)
        self.denominator = Denominator(big(base), armies, big(roll.total) ** self._safe_rolls)

    def armies_after(self, rolls: int) -> int:
        """The armies of both sides together, after so many full rolls."""
        return self._start.armies - rolls * self.pairs

    def is_inside(self, state: State) -> bool:
        return state.attackers >= self._corner.attackers and state.defenders >= self._corner.defenders

    def landings(self) -> Iterator[tuple[State, int]]:
        """The first state outside the region, for each way to leave it, with its weight. Most armies come first."""
        k, room, weights = self.pairs, self._room, self.edges[0].weights
        rolls = range(self._safe_rolls, self.last_roll + 1)
        for n, attack_window, defence_window in zip(rolls, *map(self._windows, self.edges)):
            total_lost = k * (n + 1)  # by both sides, after one more roll
            # Entry b of a window is b armies short of the boundary, so to overshoot that it must lose b + overshoot.
            # The other side must be inside the region before the roll, which holds for b <= sum(room) - k n.
            inside = attack_window[: sum(room) - k * n + 1]
            for overshoot in range(1, k + 1):
                lost = room.attacker + overshoot
                if weight := _dot(inside, weights[overshoot:]):
                    yield self._start.after(Losses(lost, total_lost - lost)), weight
                # If both sides leave at once, the lines above have counted it. So here the attacker
                # must be inside after the roll, and then was before it too.
                defender_lost = room.defender + overshoot
                losses = Losses(total_lost - defender_lost, defender_lost)
                if losses.attacker <= room.attacker and (weight := _dot(defence_window, weights[k - overshoot :: -1])):
                    yield self._start.after(losses), weight

    def first_window(self, edge: Edge) -> tuple[int, list[int]]:
        """The fewest rolls after which the edge's window is not all zeros, and that window."""
        zeros, distance = [0] * self.pairs, edge.boundary - self.pairs + 1
        if distance <= 0:
            return 0, [big(int(back == edge.boundary)) for back in range(self.pairs)]
        if distance > edge.degree * self.last_roll:
            return self.last_roll + 1, zeros
        before = (distance - 1) // edge.degree
        safe = min(before, self._safe_rolls)
        leading = big(edge.ways[edge.degree]) ** safe * big(edge.weights[edge.degree]) ** (before - safe)
        next_roll = edge.ways if before < self._safe_rolls else edge.weights
        return before + 1, edge.next_window(zeros, before, next_roll, leading)

    def _windows(self, edge: Edge) -> Iterator[list[int]]:
        """The edge's window after each number of rolls, from the last safe one on."""
        first, window = self.first_window(edge)
        yield from repeat([0] * self.pairs, first - self._safe_rolls)
        for n in count(first):
            yield window
            window = edge.next_window(window, n, edge.weights)


def _dot(long: list[int], short: list[int]) -> int:
    """Like sum(map(mul, ...)), but without copying a long integer by adding it to 0."""
    result: int = reduce(add, map(mul, long, short))
    return result
