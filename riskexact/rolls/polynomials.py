"""The weights of dice with symbols, as polynomials with whole coefficients.

The cases of a formula in the number of sides.

The faces fall into runs on which every die has a constant weight: 1 to 6 and 7 to n, say.
Which runs there are depends on how the symbols are ordered, among themselves and among the
numbered dice's faces. Each ordering is one case, and within it everything is a polynomial.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise

import sympy
from sympy import Expr
from sympy.logic.boolalg import Boolean
from sympy.polys.rings import PolyRing

from riskexact.core import limits
from riskexact.core.errors import RiskError
from riskexact.core.symbolic import pieces_of
from riskexact.core.values import Weight
from riskexact.game.dice import AnyDie, Die, SymbolicDie, WeightedDie, breakpoints, symbolic_sides, symbols_in
from riskexact.game.notation import polynomial_weights
from riskexact.game.questions import RollQuestion


def sorted_symbols(dice: Iterable[AnyDie], others: Iterable[sympy.Basic] = ()) -> list[sympy.Basic]:
    """The symbols of the dice and some others. Raises RiskError if two would be written alike."""
    symbols = sorted(symbols_in(dice) | set(others), key=sympy.default_sort_key)
    if len(set(map(str, symbols))) < len(symbols):
        raise RiskError(f"two different symbols share a name among {symbols}; pass the same symbol for both")
    return symbols


class DiceRing:
    """The ring of polynomials in the symbols of some dice, in any others, and in `z`, which counts pairs won."""

    def __init__(self, dice: Iterable[AnyDie], others: Iterable[sympy.Basic] = ()) -> None:
        self.ring = PolyRing([sympy.Dummy("z"), *sorted_symbols(dice, others)], sympy.ZZ)
        self.z = self.ring.gens[0]

    def weights(self, die: AnyDie) -> Mapping[int, Weight]:
        """The weight of each face. A die with a symbol for its sides has 1 on each, which cannot be listed."""
        if isinstance(die, Die):
            return die.reduced_weights
        if isinstance(die, SymbolicDie):
            return {}
        return {face: weight.set_ring(self.ring) for face, weight in polynomial_weights(die).items()}

    def total(self, die: AnyDie) -> Weight:
        """The weight of all faces. To divide by it is right whether or not symbolic chances add up to 1."""
        return self.ring(die.sides) if isinstance(die, SymbolicDie) else sum(self.weights(die).values())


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
