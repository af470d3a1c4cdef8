"""Fractions that are not reduced.

Reducing a fraction of 40,000 digits costs more than finding it. So the engine works with
numerators and denominators, and only what a user asks for becomes a sympy Rational.
"""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import total_ordering
from numbers import Rational
from typing import Any, Protocol, TypeGuard

from riskexact.core.integers import gcd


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

    def reduced(self) -> "Ratio":
        """The same number in lowest terms."""
        shared = gcd(self.numerator, self.denominator)
        return Ratio(self.numerator // shared, self.denominator // shared)

    def __add__(self, other: Fractional) -> "Ratio":
        if not _is_fractional(other):
            return NotImplemented
        # A battle's denominators mostly divide one another, which makes this gcd one short division.
        shared = gcd(self.denominator, other.denominator)
        ours, theirs = self.denominator // shared, other.denominator // shared
        return Ratio(self.numerator * theirs + other.numerator * ours, self.denominator * theirs)

    def __mul__(self, other: Fractional) -> "Ratio":
        if not _is_fractional(other):
            return NotImplemented
        return Ratio(self.numerator * other.numerator, self.denominator * other.denominator)

    __radd__, __rmul__ = __add__, __mul__

    def __sub__(self, other: Fractional) -> "Ratio":
        return (self * -1 + other) * -1

    def __rsub__(self, other: Fractional) -> "Ratio":
        return self * -1 + other

    def __truediv__(self, other: Fractional) -> "Ratio":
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
