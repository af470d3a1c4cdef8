"""Exact values as text, however long, without touching Python's limit of 4,300 digits."""

from functools import cache
from typing import TYPE_CHECKING, Any

from riskexact.core import budget
from riskexact.core.budget import Cost
from riskexact.core.integers import digits
from riskexact.core.values import Value, exact
from riskexact.core.words import printable

if TYPE_CHECKING:
    from sympy import Rational, Symbol

_SYMPY_NAMES = set("EINOQS")  # letters that sympy would read as something else


def in_full(value: Value, for_sympy: bool = False) -> str:
    """The reduced fraction or the formula in sympy's syntax."""
    return str(_printer(for_sympy).doprint(exact(value)))


def in_short(value: Value, width: int = 44) -> str:
    """Like `in_full`, but with the middle of a long fraction or formula left out.

    >>> from riskexact.core.ratios import Ratio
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
