"""An author's own names and values, as the cells of a table."""

import re
from collections.abc import Sequence
from typing import Any

from sympy import Expr

from riskexact.core import inputs
from riskexact.core.errors import RiskError, quoted
from riskexact.core.numerals import in_full
from riskexact.core.values import exact_expression
from riskexact.presentation.document import Amount, Cell, Mathematics
from riskexact.presentation.formats.display_printer import code_of
from riskexact.presentation.formats.formulas import GREEK

_INDEX = r"[A-Za-z0-9]|\d+|\{[A-Za-z0-9,+*-]+\}"
_ARGUMENT = r"(?:[A-Za-z]|\d+(?:/\d+)?)"
_PLAIN = re.compile(
    rf"(?:\\?(?P<greek>{GREEK})|(?P<letter>[A-Za-z]))(?:_(?P<below>{_INDEX}))?(?:\^(?P<above>\*|{_INDEX}))?"
    rf"(?P<rest>'*(?:\({_ARGUMENT}(?:, ?{_ARGUMENT})*\))?)",
    re.ASCII,
)


def name_of(given: object) -> str:
    r"""A name as text, or as mathematics if it is no more than a letter with its indices and arguments.

    >>> name_of("P_10").code, name_of("rho(n)").code, type(name_of("win_chance"))
    ('P_{10}', '\\rho(n)', <class 'str'>)
    """
    if isinstance(given, tuple):
        return ", ".join(map(name_of, given))
    if isinstance(given, Expr) and not given.is_Atom:
        return Mathematics(in_full(given), code_of(given))
    text = "" if given is None else in_full(given) if isinstance(given, Expr) else str(given)
    if not (match := _PLAIN.fullmatch(text)):
        return text
    indices = (f"{sign}{{{match[part].strip('{}')}}}" for sign, part in (("_", "below"), ("^", "above")) if match[part])
    return Mathematics(text, "".join([match["letter"] or "\\" + match["greek"], *indices, match["rest"]]))


def read_name(given: object) -> str:
    """The `name` that a user gave for a column, an axis or the left side of an equation."""
    if not isinstance(given, str | Expr):
        raise RiskError(f"a name is text, not {quoted(given)}")
    return name_of(given)


def label_of(given: Any) -> Cell:
    return int(given) if _is_short_and_whole(given) else name_of(given)


def column_of(values: Sequence[Any]) -> list[Cell]:
    """Text stays text, and a float is refused. Whole numbers get no decimals if the column has no others."""
    if all(_is_short_and_whole(value) or value is None for value in values):
        return [None if value is None else int(value) for value in values]
    numbers = {place: exact_expression(value) for place, value in enumerate(values) if not _is_text(value)}
    # They may be chances, and then must not be rounded to 0 or 1.
    are_chances = all(0 <= number <= 1 for number in numbers.values() if number.is_Rational)
    cells: dict[int, Cell] = {
        place: number if are_chances and not (number.is_number and not number.is_Rational) else Amount(number)
        for place, number in numbers.items()
    }
    return [
        cells[place] if place in cells else None if value is None else str(value) for place, value in enumerate(values)
    ]


def _is_text(value: object) -> bool:
    return value is None or isinstance(value, str) or type(value).__name__.lower().startswith("bool")


def _is_short_and_whole(value: Any) -> bool:
    return inputs.is_whole(value) and not getattr(value, "ndim", 0) and abs(value) < inputs.LONGEST_WRITTEN
