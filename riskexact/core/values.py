"""The one type of big integer: gmpy2's where the extra `fast` is installed, else Python's.

Fractions that are not reduced.

Reducing a fraction of 40,000 digits costs more than finding it. So the engine works with
numerators and denominators, and only what a user asks for becomes a sympy Rational.

Exact values in the forms that the engine uses, and the way from each to a sympy expression.

Outcomes of any shape: as keys, as text, and as numbers to add up.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import total_ordering
from importlib import import_module
from math import lcm
from numbers import Rational
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, TypeGuard

from riskexact.core.errors import RiskError, quoted

if TYPE_CHECKING:
    from sympy import Expr
    from sympy.polys.rings import PolyElement

    from riskexact.core.symbolic import RationalFunction


def _gmpy2() -> Any:
    try:
        return import_module("gmpy2")
    except ImportError:
        return None


_GMPY2 = _gmpy2()
HAS_GMPY2 = _GMPY2 is not None
big: Callable[[int], int] = _GMPY2.mpz if HAS_GMPY2 else int


def gcd(first: int, second: int) -> int:
    """The greatest common divisor. Python's own takes quadratic time."""
    return int(_GMPY2.gcd(first, second)) if HAS_GMPY2 else math.gcd(first, second)


def digits(number: int) -> str:
    """The integer in decimal digits, however many. `str` refuses over 4,300 for Python's own integers."""
    return str(big(int(number)) if HAS_GMPY2 else Decimal(int(number)))


class Fractional(Protocol):
    """A Ratio, an int, a Fraction or a sympy Rational."""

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
        """The same number in lowest terms."""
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
        sign, shared = -1 if other.numerator < 0 else 1, gcd(self.denominator, other.denominator)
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


def to_fraction(number: Fractional | Rational) -> Fraction:
    """The same number as a Fraction of Python's own integers, and not those of gmpy2, sympy or NumPy."""
    return Fraction(int(number.numerator), int(number.denominator))


def _is_fractional(value: object) -> TypeGuard[Fractional]:
    return isinstance(value, (Ratio, int, Rational))


@dataclass(slots=True)
class Enclosure:
    """A number from low/denominator to (low + slack)/denominator. The slow `find(key)` gives it exactly."""

    low: int
    slack: int
    denominator: int
    find: Callable[[Any], Ratio]
    key: object

    def __float__(self) -> float:
        """The nearest float. Python rounds a quotient of integers correctly."""
        nearest = self.low / self.denominator
        return nearest if nearest == (self.low + self.slack) / self.denominator else float(self.find(self.key))

    def __ge__(self, other: Fractional) -> bool:
        if (self.low + self.slack) * other.denominator < other.numerator * self.denominator:
            return False
        return self.low * other.denominator >= other.numerator * self.denominator or self.find(self.key) >= other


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
    from riskexact.core.symbolic import RationalFunction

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
    from riskexact.core.symbolic import RationalFunction, in_one_field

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


def as_key(outcome: Any) -> Hashable:
    """An outcome that can be counted: lists and arrays become tuples, and NumPy's numbers Python's."""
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
    """An outcome as short text."""
    return quoted(tuple(outcome) if isinstance(outcome, tuple) else outcome)


def shaped_like(example: object, parts: Iterable[Any]) -> Any:
    """The parts as a named tuple, a tuple or a single value, whichever the example is."""
    if hasattr(example, "_make"):
        return example._make(parts)
    return tuple(parts) if isinstance(example, list | tuple) else next(iter(parts))


def as_vectors(outcomes: Sequence[object], task: str) -> list[tuple[Any, ...]]:
    """Each outcome as a tuple of exact numbers or formulas. Raises RiskError unless all have the same shape."""
    vectors = [tuple(outcome) if isinstance(outcome, tuple) else (outcome,) for outcome in outcomes]
    if not vectors:
        raise RiskError(f"{task} needs at least one outcome")
    for outcome, vector in zip(outcomes, vectors):
        is_alike = len(vector) == len(vectors[0]) and isinstance(outcome, tuple) == isinstance(outcomes[0], tuple)
        if not is_alike or not all(map(_is_exact, vector)):
            raise RiskError(
                f"{task} needs outcomes that are all exact numbers, or all tuples of as many, "
                f"not {label(outcome)}; use .map(...) to make them so"
            )
    return vectors


def _is_exact(part: object) -> bool:
    try:
        return hasattr(part, "denominator") or exact_expression(part) is not None
    except RiskError:
        return False
