"""An inequality or an equation between rational functions of one symbol, taken apart into cases and factors."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from math import prod
from typing import Any

import sympy
from sympy import Expr, Poly, Rational
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean

from riskexact.core.budget import Cost
from riskexact.core.errors import RiskError, quoted
from riskexact.core.factoring import scaled
from riskexact.core.rational_functions import case_by_case

_UNDEFINED = sympy.nan, sympy.zoo


@dataclass(frozen=True)
class Factored:
    """A rational function, as a number times powers of irreducible polynomials.

    `poles` are the factors at whose roots the formula divides by 0 as it was written, even if they cancel.
    """

    number: Rational
    powers: Mapping[Poly, int]
    poles: frozenset[Poly] = frozenset()

    @classmethod
    def of(cls, symbol: sympy.Symbol, left: Expr, right: Expr) -> "Factored":
        """The difference of two formulas. Raises RiskError unless both are rational, with rational coefficients."""
        field, _ = sympy.field([symbol], sympy.QQ)

        def parts(formula: Expr) -> tuple[Poly, Poly]:
            _require_rational(formula, symbol)
            fraction = field(formula)
            return Poly(fraction.numer.as_expr(), symbol), Poly(fraction.denom.as_expr(), symbol)

        (a, b), (c, d) = parts(left), parts(right)
        above, below = _factors(a * d - c * b), _factors(b * d)
        divisors = {power.base for side in (left, right) for power in side.atoms(sympy.Pow) if power.exp.is_negative}
        poles = frozenset(factor for divisor in divisors for factor in _factors(parts(divisor)[0]).powers)
        factors = sorted({*above.powers, *below.powers, *poles}, key=Poly.sort_key)
        powers = {factor: above.powers.get(factor, 0) - below.powers.get(factor, 0) for factor in factors}
        return cls(above.number / below.number, powers, poles)

    def at(self, point: Rational) -> Rational | None:
        """The value, or None where it is undefined."""
        if any(pole(point) == 0 for pole in self.poles):
            return None
        return Rational(prod((factor(point) ** power for factor, power in self.powers.items()), start=self.number))

    def as_expr(self) -> Expr:
        return scaled(self.number, sympy.Mul(*(factor.as_expr() ** power for factor, power in self.powers.items())))


@dataclass(frozen=True)
class Case:
    """Where the condition holds, and no earlier one, this is the left side minus the right. None is undefined."""

    condition: Boolean
    difference: Factored | None


class Inequality:
    """A user's relation, checked. An equation counts as one."""

    relation: Any
    symbol: Any

    def __init__(self, relation: Any) -> None:
        if getattr(relation, "is_Relational", None) is not True:
            raise RiskError(
                f"where takes an inequality such as ratio < 1, not {quoted(relation)}; write an equation as "
                "sympy.Eq(left, right), and add evaluate=False if sympy settles it at once"
            )
        if len(symbols := set(relation.free_symbols)) != 1:
            names = ", ".join(sorted(map(str, symbols))) or "none"
            raise RiskError(f"where needs formulas in one symbol, and these have {names}; .subs(...) fixes the others")
        self.relation, self.symbol = relation, symbols.pop()
        with sympy.evaluate(False):  # or a factor of one case would cancel, and its pole be lost
            cases = list(case_by_case(list(self.relation.args)))
        self.cases = [Case(when.doit(), self._difference(*sides)) for when, sides in cases]
        tests = {test for case in self.cases for test in case.condition.atoms(Relational)}
        self._tests = {test: Factored.of(self.symbol, test.lhs, test.rhs) for test in tests}
        if any(test.poles for test in self._tests.values()):
            raise RiskError("where cannot decide this: the condition of a case divides by the symbol")

    @property
    def boundaries(self) -> set[Poly]:
        """The polynomials at whose roots one case can give way to another."""
        return {factor for test in self._tests.values() for factor in test.powers}

    @property
    def factors(self) -> set[Poly]:
        """Those of every case and condition. Only at their roots can the relation start or cease to hold."""
        differences = (case.difference for case in self.cases if case.difference)
        return self.boundaries.union(*(difference.powers for difference in differences))

    def difference_at(self, point: Rational) -> Factored | None:
        """The formula of the case that applies there. None if there is none, or if it is undefined."""
        truths = {test: test.func(difference.at(point), 0) for test, difference in self._tests.items()}
        return next((case.difference for case in self.cases if _is_true(case.condition.xreplace(truths))), None)

    def holds(self, difference: object) -> bool:
        """Whether it holds where the left side minus the right has this value or sign. None is undefined."""
        return difference is not None and bool(self.relation.func(difference, 0))

    def _difference(self, left: Expr, right: Expr) -> Factored | None:
        if left.has(*_UNDEFINED) or right.has(*_UNDEFINED):
            return None
        try:
            return Factored.of(self.symbol, left, right)
        except ZeroDivisionError:
            return None


def _is_true(condition: Any) -> bool:
    if not isinstance(condition, bool) and condition not in (sympy.true, sympy.false):
        raise RiskError(f"where cannot decide this: the condition {quoted(condition)} is no inequality")
    return bool(condition)


def _require_rational(formula: Expr, symbol: sympy.Symbol) -> None:
    for part in sympy.preorder_traversal(formula):
        if part.is_Float:
            raise RiskError(f"the float {part} is not exact; use sympy.Rational(1, 2) or such")
        is_whole_power = isinstance(part, sympy.Pow) and part.exp.is_Integer
        if not (part.is_Rational or part == symbol or part.is_Add or part.is_Mul or is_whole_power):
            raise RiskError(
                f"where decides only rational functions of {symbol} with rational coefficients, and {quoted(part)} "
                "is none; rx.sweep tabulates any formula"
            )
    _cost(_degree(formula)).require("use a formula of lower degree")


def _degree(formula: Any) -> int:
    """A bound on the degrees above and below the line, before anything is multiplied out."""
    if formula.is_Pow:
        return _degree(formula.base) * abs(int(formula.exp))
    degrees: Iterable[int] = map(_degree, formula.args)
    if formula.is_Add and formula.is_polynomial():
        return max(degrees)
    return int(formula.is_Symbol) + sum(degrees)


def _cost(degree: int) -> Cost:
    """To factor a polynomial, and to isolate its roots."""
    return Cost(seconds=min(degree, 10**9) ** 3 / 1e6)


def _factors(polynomial: Poly) -> Factored:
    denominator, whole = polynomial.clear_denoms(convert=True)
    content, factors = whole.factor_list()
    return Factored(Rational(content, denominator), dict(factors))
