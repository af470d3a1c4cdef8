"""Exact values: the forms in which the package calculates with them, and their conversion to sympy.

Users get sympy values. But to reduce a fraction of 40,000 digits, or to factor a formula, can cost more than to find
it. So results are held in cheaper forms, and `exact` converts only the values that a user asks for. The forms are:

- `Ratio`, a fraction that need not be in lowest terms;
- `RationalFunction` from symbolic.py, a formula that is not yet factored;
- `Enclosure`, two close bounds on a number, together with a slow way to find the number exactly.

This is the one module that imports gmpy2, whose long integers are much faster than Python's. It is optional: the
extra `fast` installs it. sympy is imported only inside functions, since `--help` and the simulator do without it.

The last three functions, `as_key`, `label` and `shaped_like`, are for the outcomes of which these values are chances.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import total_ordering
from importlib import import_module
from numbers import Rational
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, TypeGuard

from riskexact.core.errors import RiskError, quoted

if TYPE_CHECKING:
    from sympy import Expr
    from sympy.polys.rings import PolyElement

    from riskexact.core.symbolic import RationalFunction


Weight: TypeAlias = "int | PolyElement"  # a chance times a common denominator that is kept elsewhere
Unreduced: TypeAlias = "Ratio | RationalFunction"  # the forms that can be added and multiplied
Value: TypeAlias = "Unreduced | Enclosure | Expr | Rational | int"  # an exact value in any form


def _gmpy2() -> Any:
    """Return the gmpy2 module, or None if it is not installed."""
    try:
        return import_module("gmpy2")
    except ImportError:
        return None


_GMPY2 = _gmpy2()
HAS_GMPY2 = _GMPY2 is not None
big: Callable[[int], int] = _GMPY2.mpz if HAS_GMPY2 else int  # converts to the fastest type of long integer


class Fractional(Protocol):
    """Anything with a whole numerator and denominator: a Ratio, an int, a Fraction or a sympy Rational."""

    @property
    def numerator(self) -> int: ...

    @property
    def denominator(self) -> int: ...


@total_ordering
class Ratio:
    """A fraction with a positive denominator, not necessarily in lowest terms. It compares by its value.

    >>> Ratio(1, 2) + Ratio(2, 4), Ratio(1, 2) < Ratio(1, 3), Ratio(2, 4) == Fraction(1, 2)
    (Ratio(4, 4), False, True)
    """

    __slots__ = ("denominator", "numerator")

    def __init__(self, numerator: int, denominator: int = 1) -> None:
        self.numerator, self.denominator = numerator, denominator

    def reduced(self) -> Ratio:
        """Return the same number in lowest terms."""
        shared = gcd(self.numerator, self.denominator)
        return Ratio(self.numerator // shared, self.denominator // shared)

    def __add__(self, other: Fractional) -> Ratio:
        if not _is_fractional(other):
            return NotImplemented
        # A battle's denominators mostly divide one another, which makes this gcd one short division.
        shared = gcd(self.denominator, other.denominator)
        ours, theirs = self.denominator // shared, other.denominator // shared
        return Ratio(self.numerator * theirs + other.numerator * ours, self.denominator * theirs)

    def __mul__(self, other: Fractional) -> Ratio:
        if not _is_fractional(other):
            return NotImplemented
        return Ratio(self.numerator * other.numerator, self.denominator * other.denominator)

    __radd__, __rmul__ = __add__, __mul__

    def __sub__(self, other: Fractional) -> Ratio:
        return (self * -1 + other) * -1

    def __rsub__(self, other: Fractional) -> Ratio:
        return self * -1 + other

    def __truediv__(self, other: Fractional) -> Ratio:
        if not _is_fractional(other):
            return NotImplemented
        if not other:
            raise ZeroDivisionError("division by zero")
        sign = -1 if other.numerator < 0 else 1
        shared = gcd(self.denominator, other.denominator)
        ours, theirs = self.denominator // shared, other.denominator // shared
        return Ratio(sign * self.numerator * theirs, sign * other.numerator * ours)

    def __eq__(self, other: object) -> bool:
        if not _is_fractional(other):
            return NotImplemented
        return not self - other

    def __lt__(self, other: Fractional) -> bool:
        if not _is_fractional(other):
            return NotImplemented
        return (self - other).numerator < 0

    def __bool__(self) -> bool:
        return bool(self.numerator)

    def __hash__(self) -> int:
        return hash(to_fraction(self))

    def __float__(self) -> float:
        return int(self.numerator) / int(self.denominator)

    def __reduce__(self) -> tuple[type, tuple[int, int]]:
        return Ratio, (int(self.numerator), int(self.denominator))

    def __repr__(self) -> str:
        return f"Ratio({self.numerator}, {self.denominator})"


def _is_fractional(value: object) -> TypeGuard[Fractional]:
    return isinstance(value, (Ratio, int, Rational))


@dataclass(slots=True)
class Enclosure:
    """A number that is known to lie between low/denominator and (low + slack)/denominator.

    The two bounds nearly always settle a rounding or a comparison. When they do not, the slow call `find(key)` gives
    the number exactly. The cells of a large grid of battles are held in this form.
    """

    low: int
    slack: int
    denominator: int
    find: Callable[[Any], Ratio]
    key: object

    def __float__(self) -> float:
        """Return the nearest float. Python rounds the quotient of two integers correctly."""
        nearest = self.low / self.denominator
        return nearest if nearest == (self.low + self.slack) / self.denominator else float(self.find(self.key))

    def __ge__(self, other: Fractional) -> bool:
        if (self.low + self.slack) * other.denominator < other.numerator * self.denominator:
            return False
        return self.low * other.denominator >= other.numerator * self.denominator or self.find(self.key) >= other


def exact(value: Value) -> Expr:
    """Return the value as a sympy Rational or a factored formula. A value in none of our forms is returned as it is."""
    import sympy

    if isinstance(value, sympy.Expr):
        return value
    if (fraction := as_ratio(value)) is not None:
        if HAS_GMPY2:  # sympy would divide by the gcd with Python's integers, in quadratic time
            fraction = fraction.reduced()
        return sympy.Rational(int(fraction.numerator), int(fraction.denominator))
    from riskexact.core.symbolic import RationalFunction

    return value.as_expr() if isinstance(value, RationalFunction) else value  # type: ignore[return-value]


def exact_expression(value: object) -> Expr:
    """Return a user's number or formula as a sympy expression. Raises RiskError for a float, an infinity or text."""
    import sympy

    expression = exact(value)  # type: ignore[arg-type]
    inexact = sympy.Float, sympy.nan, sympy.oo, -sympy.oo, sympy.zoo
    if not isinstance(expression, sympy.Expr) or expression.has(*inexact):
        raise RiskError(f"{quoted(value)} is not exact; use a Fraction, a sympy Rational or a formula without floats")
    return expression


def is_number(value: object) -> bool:
    """Return whether the value is an exact rational number, in any of its forms."""
    return isinstance(value, Enclosure | Ratio | Rational)


def as_ratio(value: object) -> Ratio | None:
    """Return the value as a Ratio, or None if it is not an exact rational number."""
    if isinstance(value, Ratio):
        return value
    if isinstance(value, Enclosure):
        return value.find(value.key)
    if isinstance(value, Rational):
        return Ratio(int(value.numerator), int(value.denominator))
    return None


def ratio(value: object) -> Ratio:
    """Return the value as a Ratio. Raises RiskError if it is not an exact rational number."""
    if (fraction := as_ratio(value)) is None:
        raise RiskError(f"{quoted(value)} is not an exact number, such as a sympy Rational")
    return fraction


def to_fraction(number: Fractional | Rational) -> Fraction:
    """Return the number as a Fraction made of Python's own integers, and not of gmpy2's, sympy's or NumPy's."""
    return Fraction(int(number.numerator), int(number.denominator))


def unreduced(values: Iterable[object]) -> list[Unreduced]:
    """Return the values in forms that can be added to and multiplied by one another. Raises RiskError for a float."""
    given = list(values)
    if all(map(is_number, given)):
        return list(map(ratio, given))
    from riskexact.core.symbolic import RationalFunction, in_one_field

    if all(is_number(value) or isinstance(value, RationalFunction) for value in given):
        return [value if isinstance(value, RationalFunction) else ratio(value) for value in given]
    return list(in_one_field(list(map(exact_expression, given))))


def total(values: Iterable[Unreduced]) -> Unreduced:
    """Return the sum of the values, without reducing it."""
    return sum(values, Ratio(0))


def over_common_denominator(fractions: Iterable[Ratio]) -> tuple[list[int], int]:
    """Return the fractions' numerators over the least common multiple of their denominators, and that multiple."""
    listed = list(fractions)
    common = math.lcm(*(fraction.denominator for fraction in listed))
    return [int(fraction.numerator * (common // fraction.denominator)) for fraction in listed], common


def gcd(first: int, second: int) -> int:
    """Return the greatest common divisor, by gmpy2 if that is installed. Python's own gcd takes quadratic time."""
    return int(_GMPY2.gcd(first, second)) if HAS_GMPY2 else math.gcd(first, second)


def digits(number: int) -> str:
    """Return the integer in decimal digits, however many. `str` refuses a Python int of over 4,300 digits."""
    return str(big(int(number)) if HAS_GMPY2 else Decimal(int(number)))


def as_key(outcome: Any) -> Hashable:
    """Return the outcome in a hashable form, so that equal outcomes can be counted together.

    Lists and arrays become tuples, a mapping becomes the sorted tuple of its items, and NumPy's numbers become
    Python's.
    """
    if type(outcome) is int or type(outcome) is bool:
        return outcome
    if hasattr(outcome, "tolist") and not isinstance(outcome, type):
        outcome = outcome.tolist()
    if isinstance(outcome, list | tuple):
        key: Hashable = shaped_like(outcome, map(as_key, outcome))
        return key
    if isinstance(outcome, Mapping):
        return tuple(sorted(((name, as_key(item)) for name, item in outcome.items()), key=repr))
    if not isinstance(outcome, Hashable):
        raise RiskError(f"cannot count {quoted(outcome)} as an outcome; return a number, a bool or a tuple")
    return outcome


def label(outcome: object) -> str:
    """Return an outcome as short text. A named tuple is written as a plain one."""
    return quoted(tuple(outcome) if isinstance(outcome, tuple) else outcome)


def shaped_like(example: object, parts: Iterable[Any]) -> Any:
    """Return the parts in the example's shape: its kind of named tuple, a plain tuple, or a single value."""
    if hasattr(example, "_make"):
        return example._make(parts)
    return tuple(parts) if isinstance(example, list | tuple) else next(iter(parts))
