"""Fast path: the region where both sides roll full dice, crossed in one jump.

There each roll removes the same number k of armies. If P(x) = sum of p(t) x^t gives the attacker's
loss in one roll, the attacker has lost i after n rolls with the chance c(n, i) = [x^i] P(x)^n.
Losses only grow, so a state inside the region was reached without leaving it.

After n rolls the battle lies on one anti-diagonal, and only the k states nearest to each of the
region's two boundaries can leave on the next roll. Let g be the degree of P, and j = i + g.
Comparing coefficients in P (P^n)' = n P' P^n gives

    c(n, i)  =  sum over t < g of  p(t) (j - (n + 1) t) c(n, j - t)  /  (p(g) (n g - i)),

so each coefficient follows from the g above it. A window of k coefficients can therefore walk along
each boundary, at O(k^2) operations a roll however wide the region is. docs/mathematics.md works an example.
"""

from collections.abc import Iterator
from functools import reduce
from operator import add, mul
from typing import NamedTuple

from riskexact.battles.forward import Denominator, Reached
from riskexact.battles.integer_weights import IntegerTransitions
from riskexact.core.integers import big
from riskexact.game.armies import Losses


class RollPolynomial(NamedTuple):
    """The numerators of p(0), ..., p(k) for one side's loss in a full roll, over two denominators."""

    ways: list[int]  # over the roll's least common denominator, which is 7776 in classic Risk
    weights: list[int]  # over base^k, which is 432^2 there

    def of_other_side(self) -> "RollPolynomial":
        return RollPolynomial(self.ways[::-1], self.weights[::-1])


class Jump:
    """The jump from the start of a battle, which must lie in the region."""

    def __init__(self, transitions: IntegerTransitions) -> None:
        question = transitions.question
        self._room = question.start.losses_to(question.full_dice_corner)  # what each side can lose inside the region
        roll = transitions.rolls[question.rules.most_dice]
        self._start, self.pairs = question.start, sum(roll.losses[0])
        self._roll = RollPolynomial([0] * (self.pairs + 1), [0] * (self.pairs + 1))
        for losses, ways, weight in zip(roll.losses, roll.ways, roll.weights):
            self._roll.ways[losses.attacker], self._roll.weights[losses.attacker] = ways, weight
        # The first few rolls cannot leave the region, so they can use `ways`, which has fewer digits.
        self._safe_rolls = min(self._room) // self.pairs
        armies_after_them = self._start.armies - self._safe_rolls * self.pairs
        self.denominator = Denominator(big(transitions.base), armies_after_them, big(roll.total) ** self._safe_rolls)

    def landings(self) -> Iterator[Reached]:
        """The first state outside the region, for each way to leave it, with its weight. Most armies come first."""
        k, room, weights = self.pairs, self._room, self._roll.weights
        rolls = range(max(0, self._safe_rolls - 1), sum(room) // k + 1)  # earlier windows hold only zeros
        attack_windows = self._windows(self._roll, room.attacker, rolls)
        defence_windows = self._windows(self._roll.of_other_side(), room.defender, rolls)
        for n, attack_window, defence_window in zip(rolls, attack_windows, defence_windows):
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

    def _windows(self, roll: RollPolynomial, boundary: int, rolls: range) -> Iterator[list[int]]:
        """For each n of `rolls`, the numerators of the k coefficients c(n, boundary), c(n, boundary - 1), ...

        Their denominator is the roll's own to the power n during the safe rolls, and gains a factor
        base^k with each later one. The recurrence is homogeneous, so it holds on any scale, and its
        division is exact.
        """
        k, p = self.pairs, roll.ways
        degree = max(t for t, ways in enumerate(p) if ways)
        leading = big(p[degree]) ** rolls.start  # c(n, n degree), where the recurrence would divide by zero
        window = [leading if boundary - back == rolls.start * degree else 0 for back in range(k)]
        for n in rolls:
            yield window
            known = list(window)
            for i in range(boundary - k, boundary - k - degree, -1):  # extend the window downwards by the recurrence
                if 0 <= i < n * degree:
                    j = i + degree
                    above = _dot(known[-degree:], [p[t] * (j - (n + 1) * t) for t in range(degree)])
                    known.append(above // (p[degree] * (n * degree - i)))
                else:
                    known.append(leading if i == n * degree else 0)
            next_roll = (roll.ways if n < self._safe_rolls else roll.weights)[: degree + 1]
            window = [_dot(known[back:], next_roll) for back in range(k)]  # P^(n + 1) = P^n P
            if (n + 1) * degree <= boundary:  # beyond that it is never needed again
                leading *= next_roll[degree]


def _dot(long: list[int], short: list[int]) -> int:
    """Like sum(map(mul, ...)), but without copying a long integer by adding it to 0."""
    result: int = reduce(add, map(mul, long, short))
    return result
