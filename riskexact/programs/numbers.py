"""The chances and shares that a program gives, as exact values."""

from collections.abc import Sequence
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from numbers import Rational
from typing import Any

from riskexact.core.ratios import to_fraction
from riskexact.evidence.shares import Share
from riskexact.programs.shapes import unreadable

_MOST_PLACES = 9  # that are trusted of a frequency, which may be a long sum of floats
_MOST_SINGLE_PLACES = 6  # the same in single precision


def value_of(given: Any) -> Fraction | None:
    """The exact value of a float, a fraction, a Decimal, or one of NumPy's or sympy's. None if it is not finite."""
    number = given.tolist() if hasattr(given, "tolist") else given
    if isinstance(number, Rational):
        return to_fraction(number)
    try:
        if isinstance(number, str | bytes):
            raise TypeError
        number = number if isinstance(number, Decimal) else float(number)
    except TypeError:
        raise unreadable(given, "the attacker's win chance as a number") from None
    try:
        return Fraction(number)
    except (ValueError, OverflowError):
        return None


def as_shares(given: Sequence[Any]) -> list[Share]:
    """Finite numbers as frequencies, rounded to the most places that any of them shows."""
    values = [value_of(each) or Fraction(0) for each in given]
    places = max((_places(each) for each, value in zip(given, values) if value % 1), default=_MOST_PLACES)
    half = Fraction(1, 2 * 10**places) + Fraction(1, 10**15)  # a float is not quite the decimal that it shows
    return [Share(str(each), value - half, value + half) for each, value in zip(given, values)]


def _places(number: Any) -> int:
    most = _MOST_SINGLE_PLACES if getattr(number, "itemsize", 8) < 8 else _MOST_PLACES
    try:
        return min(most, -int(Decimal(str(number)).as_tuple().exponent))
    except InvalidOperation:  # a fraction
        return most
