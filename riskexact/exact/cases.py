"""The cases of a formula in the number of sides.

The faces fall into runs on which every die has a constant weight: 1 to 6 and 7 to n, say.
Which runs there are depends on how the letters are ordered, among themselves and among the
numbered dice's faces. Each ordering is one case, and within it everything is a polynomial.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import prod

import sympy

from riskexact.exact.laws import Algebra, Weight
from riskexact.model import limits
from riskexact.model.dice import AnyDie, LetterDie
from riskexact.model.values import Expr, Value, exact

FEWER_CASES = "fewer letters, or plain dice such as 2d6 beside the letter, would work"


@dataclass(frozen=True)
class Run:
    """The faces above `low` up to `high`, and each die's weight on every one of them."""

    low: Expr
    high: Expr
    weights: dict[AnyDie, Weight]


@dataclass(frozen=True)
class Case:
    condition: Expr
    runs: tuple[Run, ...]  # lowest first


def cases_of(dice: Iterable[AnyDie], algebra: Algebra) -> list[Case]:
    kinds = list(dict.fromkeys(dice))
    letters = sorted({d.sides for d in kinds if isinstance(d, LetterDie)}, key=sympy.default_sort_key)
    cuts = {0} if letters else set()
    for die in kinds:
        weights = algebra.law(die).weights
        cuts |= {f for face in weights for f in (face - 1, face) if weights.get(f) != weights.get(f + 1)}
    below = [sympy.Integer(cut) for cut in sorted(cuts) if cut <= 1]  # no die has fewer than 1 side
    above = [sympy.Integer(cut) for cut in sorted(cuts) if cut > 1]
    limits.FORMULA_CASES.check(prod(len(above) + 1 + i for i in range(len(letters))), FEWER_CASES)
    return [
        Case(_condition(order), tuple(_runs([*below, *order], kinds, algebra)))
        for order in _orderings(above, letters[::-1])
    ]


def by_case(pieces: Sequence[tuple[Value, Expr]]) -> Value:
    """One value from the value under each condition."""
    if all(value == pieces[0][0] for value, _ in pieces):
        return pieces[0][0]
    return sympy.Piecewise(*((exact(value), condition) for value, condition in pieces))


def validity(dice: Iterable[AnyDie]) -> str:
    """Where formulas for these dice hold, in words. Empty for numeric dice."""
    kinds = set(dice)
    sides = sorted({str(die.sides) for die in kinds if isinstance(die, LetterDie)})
    ranges = [f"whole {', '.join(sides)} >= 1"] if sides else []
    if any(hasattr(die, "chances") for die in kinds):
        ranges.append("weights that are not negative and not all 0")
    return " and ".join(ranges)


def limit_of_many_sides(formula: Expr, dice: Iterable[AnyDie]) -> Expr | None:
    """The formula's limit as the number of sides grows, if one letter gives that number."""
    letters = {die.sides for die in dice if isinstance(die, LetterDie)}
    if len(letters) != 1:
        return None
    (n,) = letters
    if isinstance(formula, sympy.Piecewise):
        far = 2 * limits.FACE_VALUE.most
        formula = next(piece for piece, condition in formula.args if condition.subs(n, far))
    top, bottom = (sympy.Poly(part, n) for part in formula.as_numer_denom())
    return sympy.factor(top.nth(bottom.degree()) / bottom.LC())  # a chance cannot outgrow its denominator


def _orderings(order: list[Expr], letters: list[Expr]) -> Iterator[list[Expr]]:
    if not letters:
        yield order
        return
    for place in range(len(order) + 1):
        yield from _orderings([*order[:place], letters[0], *order[place:]], letters[1:])


def _condition(order: list[Expr]) -> Expr:
    return sympy.And(*(sympy.Le(low, high).canonical for low, high in pairwise(order)))


def _runs(cuts: list[Expr], kinds: list[AnyDie], algebra: Algebra) -> Iterator[Run]:
    for index, (low, high) in enumerate(pairwise(cuts), 1):
        face = next((int(cut) for cut in cuts[index:] if cut.is_Integer), None)
        weights = {
            die: int(cuts.index(0) < index <= cuts.index(die.sides))
            if isinstance(die, LetterDie)
            else algebra.law(die).weights.get(face, 0)
            if face is not None
            else 0
            for die in kinds
        }
        yield Run(low, high, weights)
