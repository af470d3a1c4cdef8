"""Numbers as text, correctly rounded in integers. A tie goes to the even digit."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from riskexact.core import inputs, integers, limits, writing
from riskexact.core.errors import RiskError, quoted
from riskexact.core.ratios import Enclosure, Ratio
from riskexact.core.values import Value, ratio

# Writes a fraction, given its numerator, its denominator, and the slack: how much larger the numerator may be.
Formatter = Callable[[int, int, int], str]


class _Undecided(Exception):
    """The slack in the numerator could change the rounding."""


def as_fraction(value: Value) -> str:
    """An exact number or formula in full, however many digits it has.

    Parameters
    ----------
    value : sympy Rational or expression, Fraction or int

    Returns
    -------
    str
        The reduced fraction, or the formula in sympy's syntax. `str` refuses more than 4,300 digits.

    Raises
    ------
    RiskError
        If the value is a float or no number.

    Examples
    --------
    >>> from sympy import Rational
    >>> len(as_fraction(Rational(1, 10**5000)))
    5003
    """
    is_formula = getattr(value, "free_symbols", None) and not isinstance(value, type)
    return writing.in_full(value if is_formula else _number(value))


def as_decimal(value: Value, digits: int = 5) -> str:
    """An exact number, correctly rounded. A tie goes to the even digit.

    Parameters
    ----------
    value : sympy number, Fraction or int
        It may be irrational, as the end of a threshold or the normal approximation is.
    digits : int
        The number of decimal places.

    Returns
    -------
    str

    Raises
    ------
    RiskError
        If the value is a float, a formula or no number.

    Examples
    --------
    >>> from sympy import Rational
    >>> as_decimal(Rational(2, 3), digits=3)
    '0.667'
    """
    number = value if is_irrational(value) else _number(value)
    return written(plain(inputs.whole(digits, "digits", 0, limits.DIGITS)), number)


def _number(value: Value) -> Ratio:
    if isinstance(value, bool):
        raise RiskError(f"{value} is not an exact number, such as a sympy Rational")
    return ratio(value)


def written(formatter: Formatter, value: Value) -> str:
    """The value as text. An enclosure is settled exactly only if its two ends round differently."""
    if isinstance(value, Enclosure):
        try:
            return formatter(value.low, value.denominator, value.slack)
        except _Undecided:
            pass
    if not isinstance(value, Ratio) and is_irrational(value):
        return _narrowed(formatter, value)
    fraction = ratio(value)
    return formatter(fraction.numerator, fraction.denominator, 0)


def is_irrational(value: Any) -> bool:
    """Whether it is an exact real number that sympy does not hold as a fraction."""
    if getattr(value, "is_number", None) is not True or value.is_Rational:
        return False
    import sympy

    return not value.has(sympy.Float) and bool(value.evalf().is_Float)


def _narrowed(formatter: Formatter, number: Any) -> str:
    """Evaluate it ever more closely, until both ends of a generous margin round alike."""
    import sympy

    for precision in (30, 120, 500, 1_500, 4_000):
        rough, close = (sympy.Rational(number.evalf(n, maxn=4 * n)) for n in (precision, 2 * precision))
        margin = abs(rough - close) + (1 + abs(close)) / 10**precision
        low, high = (formatter(end.p, end.q, 0) for end in (close - margin, close + margin))
        if low == high:
            return low
    if (plain_form := sympy.simplify(number)).is_Rational:  # a tie in disguise
        return formatter(plain_form.p, plain_form.q, 0)
    raise RiskError(f"{quoted(number)} is too near to halfway between two decimals; ask for another number of digits")


def plain(digits: int, percent: bool = False) -> Formatter:
    """Plain decimals. A percentage has two places fewer, and so says just as much."""
    scale, show = _units(digits, percent)
    return lambda top, bottom, slack: show(_rounded(top * scale, bottom, slack * scale))


def guarded(digits: int, percent: bool = False, distance: bool = True) -> Formatter:
    """Like `plain`, but a chance that is not exactly 0 or 1 never looks like it.

    >>> tiny, huge = Ratio(1, 10**9), Ratio(10**9 - 1, 10**9)
    >>> written(guarded(5), tiny), written(guarded(5), huge)
    ('1.00e-9', '1 - 1.00e-9')
    >>> written(guarded(5, percent=True), tiny), written(guarded(5, distance=False), huge)
    ('<0.001% (1.00e-9)', '>0.99999')
    """
    scale, show = _units(digits, percent)
    below, above = "<" + show(1), ">" + show(scale - 1)

    def formatter(top: int, bottom: int, slack: int) -> str:
        units = _rounded(top * scale, bottom, slack * scale)
        if units == 0 and top:
            bound, gap = below, _scientific(top, bottom, slack)
        elif units == scale and top != bottom:
            bound, gap = above, "1 - " + _scientific(bottom - top - slack, bottom, slack)
        else:
            return show(units)
        return bound if not distance else f"{bound} ({gap})" if percent else gap

    return formatter


def _units(digits: int, percent: bool) -> tuple[int, Callable[[int], str]]:
    """How many units of the last place make 1, and how so many units are written."""
    places, sign = (max(0, digits - 2), "%") if percent else (digits, "")

    @lru_cache(maxsize=200_000)  # a large grid repeats its figures, which then share their memory too
    def show(units: int) -> str:
        text = (str(abs(units)) if units.bit_length() < 2_000 else integers.digits(abs(units))).zfill(places + 1)
        return "-" * (units < 0) + (f"{text[:-places]}.{text[-places:]}" if places else text) + sign

    return _ten(places + 2 * percent), show


@lru_cache(maxsize=2_000)
def _ten(exponent: int) -> int:
    return int(10**exponent)


def _rounded(top: int, bottom: int, slack: int) -> int:
    whole, rest = divmod(top, bottom)
    past_half = 2 * rest - bottom
    if slack and (-2 * slack <= past_half <= 0 or 2 * slack >= bottom):
        raise _Undecided
    return int(whole + (past_half > 0 or (past_half == 0 and whole % 2 == 1)))


def _scientific(top: int, bottom: int, slack: int) -> str:
    """A number between 0 and 1, to three significant digits."""
    exponent = max(0, (bottom.bit_length() - top.bit_length() - 1) * 301029995 // 10**9)  # never too large
    scaled, least = top * _ten(exponent + 2), 100 * bottom
    while scaled < least:
        scaled, exponent = 10 * scaled, exponent + 1
    units = _rounded(scaled, bottom, slack * _ten(exponent + 2))
    if units == 1000:
        units, exponent = 100, exponent - 1
    return f"{units // 100}.{units % 100:02}e-{exponent}"
