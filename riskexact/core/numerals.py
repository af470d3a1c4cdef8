"""Exact values as text, however long, without touching Python's limit of 4,300 digits.

Numbers as text, correctly rounded in integers. A tie goes to the even digit.

Text set in columns.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from riskexact.core import budget, inputs, limits
from riskexact.core.budget import Cost
from riskexact.core.errors import RiskError, printable, quoted
from riskexact.core.values import Enclosure, Ratio, Value, digits, exact, ratio

if TYPE_CHECKING:
    from sympy import Rational, Symbol


_SYMPY_NAMES = set("EINOQS")  # letters that sympy would read as something else


def in_full(value: Value, for_sympy: bool = False) -> str:
    """The reduced fraction or the formula in sympy's syntax."""
    return str(_printer(for_sympy).doprint(exact(value)))


def in_short(value: Value, width: int = 44) -> str:
    """Like `in_full`, but with the middle of a long fraction or formula left out.

    >>> from riskexact.core.values import Ratio
    >>> in_short(Ratio(3**100, 4**100))
    '515377...522001/160693...301376 (48/61 digits)'
    """
    number = exact(value)
    text = in_full(number)
    if not getattr(number, "is_Rational", False):
        return text if len(text) <= 3 * width else f"{text[: 2 * width]} ... ({len(text):,} characters)"
    if len(text) <= width:
        return text
    parts = text.split("/")
    return f"{'/'.join(map(abridged, parts))} ({'/'.join(f'{len(part):,}' for part in parts)} digits)"


def abridged(number: str, gap: str = "...") -> str:
    """The first and last digits of a long integer."""
    return number if len(number) <= 15 else f"{number[:6]}{gap}{number[-6:]}"


@cache
def _printer(for_sympy: bool) -> Any:
    from sympy.printing.str import StrPrinter

    class Printer(StrPrinter):
        def _print_Rational(self, number: "Rational") -> str:
            return digits(number.p) + (f"/{digits(number.q)}" if number.q != 1 else "")

        _print_Integer = _print_Rational

        def _print_Symbol(self, symbol: "Symbol") -> str:
            if for_sympy and (symbol.name in _SYMPY_NAMES or not symbol.name.isidentifier()):
                return f"Symbol({symbol.name!r})"
            return printable(symbol.name)

    return Printer()  # type: ignore[no-untyped-call]


def require_fractions(count: int, bits: float) -> None:
    """Refuse to reduce and print more or longer fractions than anyone could wait for."""
    cost = Cost(seconds=count * bits**2 * 6e-12)  # both the gcd and the writing are quadratic
    cost += budget.held(count * bits * 0.6, overhead=10)  # each digit is copied several times on its way out
    cost.require("ask for decimals, in a format other than JSON, or for fewer armies")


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
    return in_full(value if is_formula else _number(value))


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


def _units(decimals: int, percent: bool) -> tuple[int, Callable[[int], str]]:
    """How many units of the last place make 1, and how so many units are written."""
    places, sign = (max(0, decimals - 2), "%") if percent else (decimals, "")

    @lru_cache(maxsize=200_000)  # a large grid repeats its figures, which then share their memory too
    def show(units: int) -> str:
        text = (str(abs(units)) if units.bit_length() < 2_000 else digits(abs(units))).zfill(places + 1)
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


def aligned(headings: Sequence[str], rows: Sequence[Sequence[str]], is_words: Sequence[bool]) -> Iterator[str]:
    """The lines of a table with a rule under its headings. Words stand to the left, and figures to the right."""
    widths = [max(map(len, cells)) for cells in zip(headings, *rows)]
    layout = "  ".join(f"{{:{'<' if words else '>'}{width}}}" for width, words in zip(widths, is_words))
    return (layout.format(*row).rstrip() for row in [headings, ["-" * width for width in widths], *rows])
