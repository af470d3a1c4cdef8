"""Exact numbers before they are reduced.

Reducing a fraction of 40,000 digits costs more than finding it, so the engine hands out
numerators and denominators, and only what is asked for becomes a sympy Rational.
"""

from collections.abc import Callable, Iterable
from fractions import Fraction
from math import gcd
from typing import Any, NamedTuple, TypeAlias

Expr: TypeAlias = Any  # a sympy expression; sympy ships no types


class Ratio(NamedTuple):
    """A fraction that need not be in lowest terms."""

    numerator: int
    denominator: int


class Bounds(NamedTuple):
    """A numerator from `low` to `low + slack`, its denominator, and the slow way to the exact fraction."""

    low: int
    slack: int
    denominator: int
    settle: Callable[[], Ratio]


Value: TypeAlias = Ratio | Bounds | Expr


def exact(value: Value) -> Expr:
    """The value as a sympy Rational or expression."""
    from sympy import Rational

    if isinstance(value, Bounds):
        value = value.settle()
    if isinstance(value, Ratio | Fraction | int):
        return Rational(int(value.numerator), int(value.denominator))
    return value


def ratio(value: Value) -> Ratio | None:
    """The value as a fraction, or None if it is a formula."""
    if isinstance(value, Ratio):
        return value
    if isinstance(value, Bounds):
        return value.settle()
    if hasattr(value, "denominator"):
        return Ratio(int(value.numerator), int(value.denominator))
    return None


def total(values: Iterable[Value]) -> Value:
    """The sum: unreduced if it is a number, factored if it is a formula."""
    terms = list(values)
    ratios = [fraction for fraction in map(ratio, terms) if fraction is not None]
    if len(ratios) < len(terms):
        return terms[0] if len(terms) == 1 else factored(sum(map(exact, terms)))
    numerator, denominator = 0, 1
    # A battle's denominators divide one another, so in this order each gcd is one short division.
    for top, bottom in sorted(ratios, key=lambda fraction: fraction.denominator):
        shared = gcd(bottom, denominator)
        growth = bottom // shared
        numerator, denominator = numerator * growth + top * (denominator // shared), denominator * growth
    return Ratio(numerator, denominator)


def factored(formula: Expr) -> Expr:
    """The formula factored, case by case if it has cases."""
    from sympy import Piecewise, factor, piecewise_fold

    formula = piecewise_fold(formula)
    if isinstance(formula, Piecewise):
        return Piecewise(*((factor(piece), condition) for piece, condition in formula.args))
    return factor(formula)
