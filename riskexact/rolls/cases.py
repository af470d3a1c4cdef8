"""The cases of a formula in the number of sides.

The faces fall into runs on which every die has a constant weight: 1 to 6 and 7 to n, say.
Which runs there are depends on how the symbols are ordered, among themselves and among the
numbered dice's faces. Each ordering is one case, and within it everything is a polynomial.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import sympy
from sympy import Expr
from sympy.logic.boolalg import Boolean

from riskexact.core import limits
from riskexact.core.rational_functions import pieces_of
from riskexact.core.values import Weight
from riskexact.game.dice import AnyDie, SymbolicDie, WeightedDie, breakpoints, symbolic_sides
from riskexact.game.questions import RollQuestion
from riskexact.rolls.polynomials import DiceRing


@dataclass(frozen=True)
class FaceRun:
    """The faces above `low` up to `high`, and each die's weight on every one of them."""

    low: Expr
    high: Expr
    weights: dict[AnyDie, Weight]


@dataclass(frozen=True)
class Case:
    """One ordering of the symbols, and the runs of faces under it, lowest first."""

    condition: Boolean
    runs: tuple[FaceRun, ...]


def cases_of(dice: Iterable[AnyDie], ring: DiceRing) -> list[Case]:
    """Every case of these dice. Dice without a symbol for their sides have one."""
    kinds = list(dict.fromkeys(dice))
    points = list(map(sympy.Integer, breakpoints(kinds)))
    below = [point for point in points if point <= 1]  # no symbol can lie among these: a die has at least 1 side
    return [
        Case(_condition(order), tuple(_runs([*below, *order], kinds, ring)))
        for order in _orderings(points[len(below) :], symbolic_sides(kinds)[::-1])
    ]


def validity(dice: Iterable[AnyDie], counts: Iterable[Expr] = (), fewest: int = 1) -> str:
    """Where formulas hold for these dice, and these letters for their numbers. Empty if there is no symbol."""
    kinds = set(dice)
    sides = ", ".join(map(str, symbolic_sides(kinds)))
    bounds = (", ".join(map(str, counts)), fewest), (sides, 1)
    ranges = [f"whole {letters} >= {least}" for letters, least in bounds if letters]
    if any(isinstance(die, WeightedDie) for die in kinds):
        ranges.append("weights that are not negative and not all 0")
    return " and ".join(ranges)


def validity_of(question: RollQuestion) -> str:
    return validity(question.matchup.dice, question.letters, question.matchup.pairs)


def limit_of_many_sides(chance: Expr, sides: Expr) -> Expr:
    """The limit of a chance as the number of sides grows."""
    far = 2 * limits.FACE_VALUE.most
    chance = next(piece for piece, condition in pieces_of(chance) if condition.subs(sides, far))
    top, bottom = (sympy.Poly(part, sides) for part in chance.as_numer_denom())
    return sympy.factor(top.nth(bottom.degree()) / bottom.LC())  # a chance cannot outgrow its denominator


def _orderings(order: list[Expr], symbols: list[sympy.Symbol]) -> Iterator[list[Expr]]:
    if not symbols:
        yield order
        return
    for place in range(len(order) + 1):
        yield from _orderings([*order[:place], symbols[0], *order[place:]], symbols[1:])


def _condition(order: list[Expr]) -> Boolean:
    return sympy.And(*(sympy.Le(low, high).canonical for low, high in pairwise(order)))


def _runs(cuts: list[Expr], kinds: list[AnyDie], ring: DiceRing) -> Iterator[FaceRun]:
    listed = {die: ring.weights(die) for die in kinds}

    def weight(die: AnyDie, end: int) -> Weight:
        """The die's weight on the run that ends at cuts[end]."""
        if isinstance(die, SymbolicDie):
            return int(cuts.index(sympy.S.Zero) < end <= cuts.index(die.sides))
        next_number = next((int(cut) for cut in cuts[end:] if cut.is_Integer), None)
        return 0 if next_number is None else listed[die].get(next_number, 0)

    for end, (low, high) in enumerate(pairwise(cuts), 1):
        yield FaceRun(low, high, {die: weight(die, end) for die in kinds})
