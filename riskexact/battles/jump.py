"""Fast path: the region where both sides roll full dice, crossed in one jump.

There each roll removes the same number k of armies. If P(x) = sum of p(t) x^t gives the attacker's
loss in one roll, the attacker has lost i after n rolls with the chance c(n, i) = [x^i] P(x)^n.
Losses only grow, so a state inside the region was reached without leaving it, and the battle can
leave only from the k states next to each edge. From P (P^n)' = n P' P^n,

    sum over t of  p(t) (j - (n + 1) t) c(n, j - t)  =  0,

which gives each coefficient from those just above it. So a window of k coefficients can walk
along each edge, at a cost that does not grow with the region's width. docs/mathematics.md works
an example.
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
    """The coefficients p(0), ..., p(k) of one side's loss in a full roll, as integers in two forms."""

    ways: list[int]  # over the roll's own denominator
    weights: list[int]  # over base^k, which may be longer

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
        # So many rolls cannot leave the region. They keep the roll's own, shorter denominator.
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
            gone = k * (n + 1)  # the armies that both sides have lost after one more roll
            # A place in a window counts only while the other side is inside the region too.
            inside = attack_window[: sum(room) - k * n + 1]
            for beyond in range(1, k + 1):
                lost = room.attacker + beyond
                if weight := _dot(inside, weights[beyond:]):
                    yield self._start.after(Losses(lost, gone - lost)), weight
                won = room.defender + beyond
                # Where both sides leave at once, the attacker's edge has counted it.
                if gone - won <= room.attacker and (weight := _dot(defence_window, weights[k - beyond :: -1])):
                    yield self._start.after(Losses(gone - won, won)), weight

    def _windows(self, roll: RollPolynomial, edge: int, rolls: range) -> Iterator[list[int]]:
        """For each n of `rolls`, the k coefficients c(n, edge), c(n, edge - 1), ... of one side's losses."""
        k, p = self.pairs, roll.ways
        degree = max(t for t, ways in enumerate(p) if ways)
        leading = big(p[degree]) ** rolls.start  # c(n, n degree), where the recurrence would divide by zero
        window = [leading if edge - back == rolls.start * degree else 0 for back in range(k)]
        for n in rolls:
            yield window
            known = list(window)
            for i in range(edge - k, edge - k - degree, -1):  # extend the window downwards by the recurrence
                if 0 <= i < n * degree:
                    j = i + degree
                    above = _dot(known[-degree:], [p[t] * (j - (n + 1) * t) for t in range(degree)])
                    known.append(above // (p[degree] * (n * degree - i)))
                else:
                    known.append(leading if i == n * degree else 0)
            next_roll = (roll.ways if n < self._safe_rolls else roll.weights)[: degree + 1]
            window = [_dot(known[back:], next_roll) for back in range(k)]  # P^(n + 1) = P^n P
            if (n + 1) * degree <= edge:
                leading *= next_roll[degree]


def _dot(long: list[int], short: list[int]) -> int:
    """Like sum(map(mul, ...)), but without copying a long integer by adding it to 0."""
    result: int = reduce(add, map(mul, long, short))
    return result
