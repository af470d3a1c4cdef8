"""The law of each die, read from its `sympy.stats` variable, as weights over a total.

Weights are integers for numeric dice. Where a die has a letter in it they are polynomials
with integer coefficients, and the rest of the engine adds and multiplies them just the same.
"""

from collections.abc import Iterable
from functools import lru_cache
from math import lcm
from typing import Any, NamedTuple, TypeAlias

import sympy
from sympy.polys.rings import PolyRing

from riskexact.model.dice import AnyDie, Die, LetterDie, WeightedDie
from riskexact.model.errors import RiskError
from riskexact.model.values import Expr, Ratio, Value
from riskexact.model.variables import density_of, variable_of

Weight: TypeAlias = Any  # an integer or a polynomial


class Law(NamedTuple):
    weights: dict[int, Weight]
    total: Weight


@lru_cache(maxsize=256)
def numeric_law(die: AnyDie) -> Law:
    density = density_of(variable_of(die))
    total = lcm(*(int(chance.q) for chance in density.values()))
    return Law({int(face): int(p.p) * (total // int(p.q)) for face, p in density.items()}, total)


def letters_in(dice: Iterable[AnyDie]) -> set[Expr]:
    found: set[Expr] = set()
    for die in set(dice):
        if isinstance(die, LetterDie):
            found.add(die.sides)
        elif isinstance(die, WeightedDie):
            found.update(*(chance.free_symbols for _, chance in die.chances))
    return found


def degree_of(die: WeightedDie) -> int:
    """The degree of the die's weights in its letters."""
    return int(max(sum(powers) for weight in Algebra([die]).law(die).weights.values() for powers in weight))


class Algebra:
    """The polynomials in the letters of some dice, and in `marker`, which counts pairs won."""

    def __init__(self, dice: Iterable[AnyDie], variables: Iterable[Expr] = ()) -> None:
        letters = sorted(letters_in(dice) | set(variables), key=sympy.default_sort_key)
        if len(set(map(str, letters))) < len(letters):
            raise RiskError(f"two different symbols share a name among {letters}; pass the same symbol for both")
        self.ring = PolyRing([sympy.Dummy("z"), *letters], sympy.ZZ)
        self.marker = self.ring.gens[0]
        self._laws: dict[AnyDie, Law] = {}

    def law(self, die: AnyDie) -> Law:
        """The die's law. A die with a letter for its sides has weight 1 on each, which cannot be listed."""
        if isinstance(die, Die):
            return numeric_law(die)
        if isinstance(die, LetterDie):
            return Law({}, self.ring(variable_of(die).pspace.distribution.sides))
        if die not in self._laws:
            self._laws[die] = self._weighted_law(die)
        return self._laws[die]

    def _weighted_law(self, die: WeightedDie) -> Law:
        try:
            chances = {int(f): self.ring.to_field()(p) for f, p in density_of(variable_of(die)).items()}
        except ValueError:
            raise RiskError(f"no formula here for {die}; chances that are ratios of polynomials would work") from None
        common = self.ring.one
        for chance in chances.values():
            common = common.lcm(chance.denom)
        weights = {face: chance.numer * (common // chance.denom) for face, chance in chances.items()}
        # Dividing by the sum is right whether or not the letters are meant to add up to 1.
        return Law(weights, sum(weights.values()))

    def quotient(self, numerator: Weight, denominator: Weight) -> Value:
        """One weight over another, factored."""
        (top, above), (bottom, below) = (self.ring(part).factor_list() for part in (numerator, denominator))
        if not above and not below:
            return Ratio(int(top), int(bottom)) if bottom > 0 else Ratio(-int(top), -int(bottom))
        factors = [f.as_expr() ** power for f, power in above] + [f.as_expr() ** -power for f, power in below]
        return scaled(sympy.Rational(int(top), int(bottom)), sympy.Mul(*factors))


def scaled(number: Expr, formula: Expr) -> Expr:
    """Their product, without sympy spreading the number over a sum."""
    if formula.is_Add and number not in (0, 1):
        return sympy.Mul(number, formula, evaluate=False)
    return number * formula
