"""Numbers as text, correctly rounded in integers. A tie goes to the even digit."""

from collections.abc import Callable
from functools import cache

from riskexact.model import inputs, limits, writing
from riskexact.model.errors import RiskError, quoted
from riskexact.model.values import Bounds, Ratio, Value, ratio

Formatter = Callable[[int, int], str]


def as_fraction(value: Value) -> str:
    """An exact number or formula in full, however many digits it has.

    >>> from sympy import Rational
    >>> len(as_fraction(Rational(1, 10**5000)))
    5003
    """
    return writing.in_full(value if hasattr(value, "free_symbols") else _number(value))


def as_decimal(value: Value, digits: int = 5) -> str:
    """An exact number, correctly rounded to so many places.

    >>> from sympy import Rational
    >>> as_decimal(Rational(2, 3), digits=3)
    '0.667'
    """
    return written(plain(inputs.whole(digits, "digits", 0, limits.DIGITS)), _number(value))


def _number(value: Value) -> Ratio:
    if (fraction := ratio(value)) is None:
        raise RiskError(f"{quoted(value)} is not an exact number, such as a sympy Rational")
    return fraction


def is_number(value: Value) -> bool:
    return isinstance(value, Bounds | Ratio) or hasattr(value, "denominator")


def written(formatter: Formatter, value: Value) -> str:
    """The value as text. Bounds serve if both ends give the same, since formatters are monotone."""
    if isinstance(value, Bounds):
        text = formatter(value.low, value.denominator)
        if not value.slack or text == formatter(value.low + value.slack, value.denominator):
            return text
    return formatter(*_number(value))


def plain(digits: int, percent: bool = False) -> Formatter:
    """Plain decimals. A percentage has two places fewer, and so says just as much."""
    places, unit = (max(0, digits - 2), "%") if percent else (digits, "")
    scale = _ten(places + 2 * percent)
    return lambda top, bottom: _pointed(_rounded(top * scale, bottom), places) + unit


def guarded(digits: int, percent: bool = False, distance: bool = True) -> Formatter:
    """Like `plain`, but a chance that is not exactly 0 or 1 never looks like it.

    >>> tiny, huge = (1, 10**9), (10**9 - 1, 10**9)
    >>> guarded(5)(*tiny), guarded(5)(*huge), guarded(5, distance=False)(*huge), guarded(5, True)(*tiny)
    ('1.00e-9', '1 - 1.00e-9', '>0.99999', '<0.001% (1.00e-9)')
    """
    show = plain(digits, percent)
    scale = _ten(max(2, digits) if percent else digits)
    below, above = "<" + show(1, scale), ">" + show(scale - 1, scale)

    def formatter(top: int, bottom: int) -> str:
        if 0 < top < bottom:
            if 2 * scale * top <= bottom:
                return near(below, _scientific(top, bottom))
            if 2 * scale * (bottom - top) <= bottom:
                return near(above, "1 - " + _scientific(bottom - top, bottom))
        return show(top, bottom)

    def near(bound: str, gap: str) -> str:
        return bound if not distance else f"{bound} ({gap})" if percent else gap

    return formatter


@cache
def _ten(exponent: int) -> int:
    return int(10**exponent)


def _rounded(top: int, bottom: int) -> int:
    whole, rest = divmod(2 * top + bottom, 2 * bottom)
    return whole - 1 if rest == 0 and whole % 2 else whole


def _pointed(units: int, places: int) -> str:
    text = (str(abs(units)) if units.bit_length() < 2_000 else writing.digits(abs(units))).zfill(places + 1)
    return "-" * (units < 0) + (f"{text[:-places]}.{text[-places:]}" if places else text)


def _scientific(top: int, bottom: int) -> str:
    """A number between 0 and 1, to three significant digits."""
    exponent = max(0, (bottom.bit_length() - top.bit_length() - 1) * 301029995 // 10**9)  # never too large
    scaled = top * (_ten(exponent + 2) if exponent < 5_000 else 10 ** (exponent + 2))
    while scaled < 100 * bottom:
        scaled, exponent = 10 * scaled, exponent + 1
    units = _rounded(scaled, bottom)
    if units == 1000:
        units, exponent = 100, exponent - 1
    return f"{units // 100}.{units % 100:02}e-{exponent}"
