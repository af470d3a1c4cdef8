"""The derivation for dice whose distribution function is a table and no polynomial, as with re-rolls or odd faces.

The inner sums then telescope to a closed form in the defender's distribution function, and the
outer sums are added up term by term.
"""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import sympy
from sympy import Expr

from riskexact.core.powers import sum_of_powers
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

    @property
    def has_telescoping_sums(self) -> bool:
        return True

    @cached_property
    def sums(self) -> Mapping[Losses, Expr]:
        def in_steps(die: AnyDie, x: Expr) -> Expr:
            jumps = ((face, die_cdf(die, face) - die_cdf(die, face - 1)) for face in faces_of([die]))
            return sympy.Add(*(jump * sympy.Heaviside(x - face, 1) for face, jump in jumps))

        return {losses: self._term_by_term(self._in_pmfs(losses), in_steps) for losses in self._outcomes}

    def _evaluated(self, expression: Expr) -> Expr:
        terms = expression.replace(sympy.Sum, FiniteSum).doit()
        return sum_of_powers(self._term_by_term(terms, lambda die, face: die_cdf(die, int(face))))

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
