"""Exact values in the forms that the engine uses, and the way from each to a sympy expression."""

from __future__ import annotations

from collections.abc import Iterable
from math import lcm
from numbers import Rational
from typing import TYPE_CHECKING, TypeAlias

from riskexact.core.errors import RiskError, quoted
from riskexact.core.integers import HAS_GMPY2
from riskexact.core.ratios import Enclosure, Ratio

if TYPE_CHECKING:
    from sympy import Expr
    from sympy.polys.rings import PolyElement

    from riskexact.core.rational_functions import RationalFunction

Weight: TypeAlias = "int | PolyElement"  # a chance times some common denominator
Unreduced: TypeAlias = "Ratio | RationalFunction"  # the forms that the engine calculates with
Value: TypeAlias = "Unreduced | Enclosure | Expr | Rational | int"


def exact(value: Value) -> Expr:
    """The value as a sympy Rational, or as a factored formula."""
    import sympy

    if isinstance(value, sympy.Expr):
        return value
    if (fraction := as_ratio(value)) is not None:
        if HAS_GMPY2:  # sympy would divide by the gcd with Python's integers, in quadratic time
            fraction = fraction.reduced()
        return sympy.Rational(int(fraction.numerator), int(fraction.denominator))
    from riskexact.core.rational_functions import RationalFunction

    return value.as_expr() if isinstance(value, RationalFunction) else value  # type: ignore[return-value]


def as_ratio(value: object) -> Ratio | None:
    """The value as a fraction, or None if it is a formula or no exact number."""
    if isinstance(value, Ratio):
        return value
    if isinstance(value, Enclosure):
        return value.find(value.key)
    if isinstance(value, Rational):
        return Ratio(int(value.numerator), int(value.denominator))
    return None


def is_number(value: object) -> bool:
    """Whether the value is an exact fraction in any form."""
    return isinstance(value, Enclosure | Ratio | Rational)


def ratio(value: object) -> Ratio:
    """The value as a fraction. Raises RiskError if it is none."""
    if (fraction := as_ratio(value)) is None:
        raise RiskError(f"{quoted(value)} is not an exact number, such as a sympy Rational")
    return fraction


def unreduced(values: Iterable[object]) -> list[Unreduced]:
    """The values in forms that can be added and multiplied with one another. Raises RiskError for a float."""
    given = list(values)
    if all(map(is_number, given)):
        return list(map(ratio, given))
    from riskexact.core.rational_functions import RationalFunction, in_one_field

    if all(is_number(value) or isinstance(value, RationalFunction) for value in given):
        return [value if isinstance(value, RationalFunction) else ratio(value) for value in given]
    return list(in_one_field(list(map(exact_expression, given))))


def exact_expression(value: object) -> Expr:
    """A user's number or formula as a sympy expression. Raises RiskError for floats, text and the like."""
    import sympy

    expression = exact(value)  # type: ignore[arg-type]
    inexact = sympy.Float, sympy.nan, sympy.oo, -sympy.oo, sympy.zoo
    if not isinstance(expression, sympy.Expr) or expression.has(*inexact):
        raise RiskError(f"{quoted(value)} is not exact; use a Fraction, a sympy Rational or a formula without floats")
    return expression


def total(values: Iterable[Unreduced]) -> Unreduced:
    """The sum, unreduced."""
    return sum(values, Ratio(0))


def over_common_denominator(fractions: Iterable[Ratio]) -> tuple[list[int], int]:
    """The numerators of the fractions over the least common multiple of their denominators, and that multiple."""
    listed = list(fractions)
    common = lcm(*(fraction.denominator for fraction in listed))
    return [int(fraction.numerator * (common // fraction.denominator)) for fraction in listed], common
