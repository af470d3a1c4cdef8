"""Fast path for large battles: the jump across the states in which both sides roll all their dice.

A battle of A against D has about A * D states, but nearly all of them lie in the *region* where both sides
have armies for all their dice. This module finds the chance of each way of leaving the region in O(A + D)
steps, without visiting the states inside. The plain forward pass then does the two thin strips outside.

In the region every roll is the same, and removes the same number k of armies. Let P(x) = sum of p(t) x^t give one
side's loss in one such roll. That side has lost i after n rolls with the chance c(n, i), the coefficient of x^i in
P(x)^n. Losses only grow, so a path that ends inside the region has never left it, and c(n, i) is that state's chance.

The region has two *edges*, one where the attacker runs short of dice or must stop, and one where the defender runs
short of dice or is beaten. After n rolls in the region, the two sides have A + D - k n armies together. The states
with that total form a *diagonal*, and only its k states nearest to an edge can cross that edge with the next roll.
Their k coefficients are the edge's *window*. The window for n + 1 can be found from the window for n alone.
Let g be the degree of P, and j = i + g. Comparing coefficients in P (P^n)' = n P' P^n gives

    c(n, i)  =  sum over t < g of  p(t) (j - (n + 1) t) c(n, j - t)  /  (p(g) (n g - i)),

so each coefficient follows from the g above it. Extend the window downwards by g coefficients in this way, and
multiply by P: the result is the window for n + 1. That takes O(k^2) operations, however wide the region is.
docs/mathematics.md has the derivation.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from itertools import count, repeat
from math import prod
from operator import add, mul
from typing import Any, NamedTuple

from riskexact.battles.process import BattleProcess, RollLottery
from riskexact.core.values import big
from riskexact.game.rules import Losses, State
from riskexact.markov.forward import Denominator, ForwardPass, Sums, Visit, carry_forward
from riskexact.markov.processes import Process


class JumpPass(ForwardPass[Any]):
    """A forward pass that jumps over the region of the battle with which its chain begins.

    The chain is the battle itself, or a campaign. `as_state` turns a state of the battle into one of the chain.
    """

    def __init__(
        self,
        chain: Process[Any],
        battle: BattleProcess,
        keeps_ends: bool = True,
        as_state: Callable[[State], Any] = lambda state: state,
    ) -> None:
        super().__init__(chain, keeps_ends)
        self.jump, self._as_state, self._start = Jump(battle, chain.base), as_state, battle.start
        self._other_armies = chain.level(chain.start) - battle.start.armies  # in a campaign's later territories
        self.denominator = self.jump.denominator._replace(level=self.jump.denominator.level + self._other_armies)

    def visits(self, steps: Sums | None) -> Iterable[Visit[Any]]:
        def inflow() -> Iterator[tuple[Any, int]]:
            for state, weight in self.jump.landings():
                if steps is not None:
                    rolls_in_region = (self._start.armies - state.armies) // self.jump.pairs
                    steps.add("jumped", state.armies + self._other_armies, weight * rolls_in_region)
                yield self._as_state(state), weight

        return carry_forward(self.chain, inflow())


class Jump:
    """The ways out of the region, for a battle that starts inside it.

    Chances are integer weights over `denominator`, and `base` is the base of the chain: see markov/processes.py.
    The first rolls are *safe*: they cannot leave the region. Each safe roll multiplies the denominator only by the
    denominator of that roll's own chances, which is 7776 in classic Risk. Each later roll multiplies it by base^k,
    as the states outside the region need. That factor is larger: 432^2 in classic Risk.
    """

    def __init__(self, battle: BattleProcess, base: int) -> None:
        question = battle.question
        self.full_roll = roll = battle.lottery(question.full_dice_corner)
        self._start, self._corner, self.pairs = question.start, question.full_dice_corner, sum(roll.losses[0])
        self._room = self._start.losses_to(self._corner)  # the most that each side can lose inside the region
        self.edges = [Edge.of(side, room, roll, base) for side, room in enumerate(self._room)]
        self._safe_rolls = min(self._room) // self.pairs
        self.last_roll = sum(self._room) // self.pairs  # the most rolls after which the battle can still be inside
        armies = self.armies_after(self._safe_rolls)
        self.denominator = Denominator(big(base), armies, big(roll.total) ** self._safe_rolls)

    def armies_after(self, rolls: int) -> int:
        """Return the armies of both sides together, after this number of rolls with all the dice."""
        return self._start.armies - rolls * self.pairs

    def is_inside(self, state: State) -> bool:
        """Return whether the state lies in the region."""
        return state.attackers >= self._corner.attackers and state.defenders >= self._corner.defenders

    def landings(self) -> Iterator[tuple[State, int]]:
        """Yield each state in which the battle can land on leaving the region, with its weight, most armies first."""
        k, room, weights = self.pairs, self._room, self.edges[0].weights
        rolls = range(self._safe_rolls, self.last_roll + 1)
        for n, attack_window, defence_window in zip(rolls, *map(self._windows, self.edges)):
            total_lost = k * (n + 1)  # by both sides, after one more roll
            # At entry b of a window, its side can lose b more armies and stay inside. To cross the edge by
            # `overshoot`, it must lose b + overshoot. An entry counts only if the other side is still inside too,
            # which holds for b <= sum(room) - k n.
            inside = attack_window[: sum(room) - k * n + 1]
            for overshoot in range(1, k + 1):
                lost = room.attacker + overshoot
                if weight := _dot(inside, weights[overshoot:]):
                    yield self._start.after(Losses(lost, total_lost - lost)), weight
                # A roll that takes both sides out at once has just been counted. So at the defender's edge the
                # attacker must be inside after the roll, and then was inside before it too.
                defender_lost = room.defender + overshoot
                losses = Losses(total_lost - defender_lost, defender_lost)
                if losses.attacker <= room.attacker and (weight := _dot(defence_window, weights[k - overshoot :: -1])):
                    yield self._start.after(losses), weight

    def first_window(self, edge: "Edge") -> tuple[int, list[int]]:
        """Return the fewest rolls after which the edge's window is not all zeros, and the window then.

        If the edge is out of reach, return a number past the last roll, and a window of zeros.
        """
        zeros = [0] * self.pairs
        distance = edge.room - self.pairs + 1  # the least loss that lies in the window
        if distance <= 0:  # The start itself lies in the window.
            return 0, [big(int(back == edge.room)) for back in range(self.pairs)]
        if distance > edge.degree * self.last_roll:
            return self.last_roll + 1, zeros
        # After `before` rolls, even the greatest loss in every roll falls just short of the window. The weight of
        # that path is a plain power, and the recurrence needs nothing else to get started.
        before = (distance - 1) // edge.degree
        safe = min(before, self._safe_rolls)
        leading = big(edge.ways[edge.degree]) ** safe * big(edge.weights[edge.degree]) ** (before - safe)
        next_roll = edge.ways if before < self._safe_rolls else edge.weights
        return before + 1, edge.next_window(zeros, before, next_roll, leading)

    def _windows(self, edge: "Edge") -> Iterator[list[int]]:
        """Yield the edge's window after the last safe roll, and after each roll that follows."""
        first, window = self.first_window(edge)
        yield from repeat([0] * self.pairs, first - self._safe_rolls)
        for n in count(first):
            yield window
            window = edge.next_window(window, n, edge.weights)


class Edge(NamedTuple):
    """The edge of the region at which one side runs short, and the distribution of that side's loss in one roll."""

    side: int  # 0 for the attacker, 1 for the defender
    room: int  # the most that the side can lose inside the region
    degree: int  # the most that the side can lose in one roll, which is g
    ways: list[int]  # p(0), ..., p(k), as numerators over the roll's own denominator
    weights: list[int]  # the same chances, as numerators over base^k

    @classmethod
    def of(cls, side: int, room: int, roll: RollLottery, base: int) -> "Edge":
        """Return this side's edge, given the roll with all the dice."""
        pairs = sum(roll.losses[0])
        ways, weights = [0] * (pairs + 1), [0] * (pairs + 1)
        for losses, cases, weight in zip(roll.losses, roll.ways, roll.weights(base)):
            ways[losses[side]], weights[losses[side]] = cases, weight
        return cls(side, room, max(losses[side] for losses in roll.losses), ways, weights)

    def next_window(self, window: list[int], n: int, next_roll: list[int], leading: int = 0) -> list[int]:
        """Return the window after n + 1 rolls, given the window c(n, room), c(n, room - 1), ... after n rolls.

        The recurrence is homogeneous, so it holds for weights over any denominator. Its division is exact, because
        the result is such a weight too. It would divide by zero at the top coefficient c(n, n g), so if that lies
        just below the window it must be given as `leading`. `next_roll` is the `ways` or the `weights`, according
        to the denominator that the result is to have.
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
        """Return the product of the numbers by which `next_window` may divide after n rolls."""
        return prod(self.ways[self.degree] * (n * self.degree - i) for i in self._below_window)

    @property
    def _below_window(self) -> range:
        """The g losses just below those in the window, greatest first."""
        first = self.room - (len(self.ways) - 1)
        return range(first, first - self.degree, -1)


def _dot(long: list[int], short: list[int]) -> int:
    """Return the dot product of long and short integers. `sum` would copy the long first term by adding it to 0."""
    result: int = reduce(add, map(mul, long, short))
    return result
