"""The derivation for dice whose distribution function is a table and no polynomial, as with re-rolls or odd faces.

The inner sums then telescope to a closed form in the defender's distribution function, and the
outer sums are added up term by term.
"""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import sympy
from sympy import Expr

from riskexact.core.sums import FiniteSum
from riskexact.game.armies import Losses
from riskexact.game.dice import AnyDie, faces_of
from riskexact.rolls.derivation_steps import Derivation, Equality, F, G
from riskexact.rolls.order_statistics import die_cdf


class TabulatedDerivation(Derivation):
    """Both sides' sums run over all the faces of either."""

    @cached_property
    def sides(self) -> tuple[Expr, Expr]:
        highest = sympy.Integer(max(faces_of(self.question.matchup.dice)))
        return highest, highest

    @property
    def lowest(self) -> int:
        return min(faces_of(self.question.matchup.dice))

    @cached_property
    def cdfs(self) -> list[Equality]:
        """Each distribution function at each face of its die."""
        values = (
            (name(face), die_cdf(die, face)) for name, die in self._dice.items() for face in sorted(faces_of([die]))
        )
        return [Equality(left, value, value) for left, value in values]

    @cached_property
    def inner_sums(self) -> Mapping[Losses, Equality]:
        cdf, dice, pairs = self._cdf_names[1], len(self._hands[1].dice), self.question.matchup.pairs
        throw = self.variables[:pairs]
        first, second = cdf(throw[0] - self._margin), cdf(throw[-1] - self._margin)  # a die's chance to be beaten
        wins_first = first**dice
        if pairs == 1:
            values = [wins_first, 1 - wins_first]
        else:
            # The second pair is won if at most one die is unbeaten by y, and both if x then beats that one.
            wins_second, wins_both = (second**dice + dice * (top - second) * second ** (dice - 1) for top in (1, first))
            values = [wins_both, wins_first + wins_second - 2 * wins_both, 1 - wins_first - wins_second + wins_both]
        return {
            losses: Equality(self._inner_name(losses)(*throw), self._given(losses, *throw), sympy.expand(value))
            for losses, value in zip(self._outcomes, values)
        }

    @cached_property
    def sums(self) -> Mapping[Losses, Expr]:
        def in_steps(die: AnyDie, x: Expr) -> Expr:
            jumps = ((face, die_cdf(die, face) - die_cdf(die, face - 1)) for face in faces_of([die]))
            return sympy.Add(*(jump * sympy.Heaviside(x - face, 1) for face, jump in jumps))

        return {losses: self._term_by_term(self._in_pmfs(losses), in_steps) for losses in self._outcomes}

    def _evaluated(self, expression: Expr) -> Expr:
        terms = expression.replace(sympy.Sum, FiniteSum).doit()
        return sympy.factor(self._term_by_term(terms, lambda die, face: die_cdf(die, int(face))))

    def _term_by_term(self, expression: Any, cdf: Any) -> Expr:
        """The expression with each die's `cdf` put in, and with sums that `doit` adds up."""
        for name, die in self._dice.items():
            expression = expression.replace(name, lambda face, die=die: cdf(die, face))
        return expression.replace(sympy.Sum, FiniteSum)

    def _in_closed_form(self, form: Any, cdf: Any) -> Expr:
        return form

    @property
    def _cdf_names(self) -> tuple[Any, Any]:
        return (F, F) if len(set(self.question.matchup.dice)) == 1 else (F, G)
