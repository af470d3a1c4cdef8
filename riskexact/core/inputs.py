"""Checks of the plain values that users pass: counts, chances, seeds and symbols."""

import operator
import os
import re
from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction
from numbers import Rational
from typing import Any

from riskexact.core import limits
from riskexact.core.errors import RiskError, quoted
from riskexact.core.values import to_fraction

LONGEST_WRITTEN = 10**100
_DECIMAL = r"(?:\d{1,1000}(?:\.\d{0,1000})?|\.\d{1,1000})(?:[eE][-+]?\d{1,3})?"
_NUMBER = re.compile(rf"(-?)(?:({_DECIMAL})\s*(%?)|(\d{{1,1000}})\s*/\s*(0*[1-9]\d{{0,1000}}))", re.ASCII)


def is_whole(value: object) -> bool:
    """Whether this is an integer of Python, NumPy or sympy. A bool is not."""
    return hasattr(type(value), "__index__") and not type(value).__name__.startswith("bool")


def whole(value: Any, name: str, least: int | None = 0, limit: limits.Limit | None = None) -> int:
    """`value` as an int, or an error that calls it `name`."""
    try:
        number = operator.index(value) if is_whole(value) else None
    except TypeError:  # a NumPy array
        number = None
    if number is None or (least is not None and number < least):
        bound = "" if least is None else f" of at least {least}"
        raise RiskError(f"{name} must be a whole number{bound}, such as 3, not {quoted(value)}")
    if limit:
        limit.check(abs(number))
    return number


def written_whole(value: object, name: str, least: int | None = 0) -> int:
    """Like `whole`, for a number that an answer repeats, and that must therefore be short enough to write."""
    number = whole(value, name, least)
    if abs(number) >= LONGEST_WRITTEN:
        raise RiskError(f"{name} must have at most 100 digits")
    return number


def one_or_many(given: object) -> list[object]:
    """The items of a list or the like, or a single value as a list of one."""
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str | type) else [given]


def armies(value: object, name: str, least: int = 0) -> int:
    """`value` as a number of armies, or an error that calls it `name`."""
    return whole(value, name, least, limits.ARMIES)


def seed(value: object) -> int:
    """The given seed, or a fresh one that is short enough to note down."""
    return int.from_bytes(os.urandom(4)) if value is None else whole(value, "the seed", None)


def switch(value: object, name: str) -> bool:
    """`value` if it is a bool, or an error that calls it `name`."""
    if not isinstance(value, bool):
        raise RiskError(f"{name} must be True or False, not {quoted(value)}")
    return value


def chance(value: object, name: str = "the chance") -> Fraction:
    """A chance above 0 and at most 1. A float means the decimal that was typed for it.

    >>> chance("0.8") == chance("80%") == chance("4/5") == chance(0.8) == Fraction(4, 5)
    True
    """
    number = _fraction(value)
    if number is None or not 0 < number <= 1:
        raise RiskError(f"{name} must be above 0 and at most 1, such as 0.8, 80% or 4/5, not {quoted(value)}")
    return number


def amount(value: object, name: str) -> Fraction:
    """An exact number of any sign. A float means the decimal that was typed for it.

    >>> amount("-2.5", "worth") == amount("-5/2", "worth") == amount(-2.5, "worth") == Fraction(-5, 2)
    True
    """
    if (number := _fraction(value)) is None or (isinstance(value, str) and "%" in value):
        raise RiskError(f"{name} must be a number, such as 3, 2.5 or 5/2, not {quoted(value)}")
    if max(abs(number.numerator), number.denominator) >= LONGEST_WRITTEN:
        raise RiskError(f"{name} must have at most 100 digits")
    return number


def _fraction(value: object) -> Fraction | None:
    if isinstance(value, Rational) and not isinstance(value, bool):
        return to_fraction(value)
    if isinstance(value, str | float | Decimal) and (match := _NUMBER.fullmatch(str(value).strip())):
        minus, decimal, percent, numerator, denominator = match.groups()
        return Fraction(minus + (decimal or numerator)) / (100 if percent else int(denominator or 1))
    return None


def symbol(value: object) -> Any:
    """The sympy Symbol that a one-letter string or a Symbol stands for, else None."""
    if isinstance(value, str) and re.fullmatch("[A-Za-z]", value.strip()):
        from sympy import Symbol

        return Symbol(value.strip())
    return value if getattr(value, "is_Symbol", False) and not isinstance(value, type) else None
