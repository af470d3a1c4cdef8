"""Exact values as text, however long, without touching Python's limit of 4,300 digits."""

from decimal import Decimal
from functools import cache
from typing import Any

from riskexact.model.values import Expr, Value, exact

_SYMPY_NAMES = set("EINOQS")  # letters that sympy would read as something else


def digits(number: int) -> str:
    return str(Decimal(int(number)))


def in_full(value: Value, for_sympy: bool = False) -> str:
    """The reduced fraction or the formula in sympy's syntax."""
    return str(_printer(for_sympy).doprint(exact(value)))


def in_short(value: Value, width: int = 44) -> str:
    """Like `in_full`, but with the middle of a long fraction or formula left out.

    >>> from riskexact.model.values import Ratio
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
    shortened = "/".join(part if len(part) <= 15 else f"{part[:6]}...{part[-6:]}" for part in parts)
    return f"{shortened} ({'/'.join(f'{len(part):,}' for part in parts)} digits)"


def as_mathematics(rows: list[tuple[str, Value]]) -> str:
    """Labelled values as a LaTeX array for Jupyter. Those too long to read become decimals."""
    from sympy import Symbol, latex

    def shown(value: Expr) -> str:
        if value.is_Rational and int(value.q).bit_length() > 200:
            is_nearly_one = 0 < (1 - value) * 10**6 < 1
            return rf"\approx {'1 - ' * bool(is_nearly_one)}{latex((1 - value if is_nearly_one else value).evalf(10))}"
        return f"= {latex(value)}" if len(in_full(value)) < 4_000 else rf"= {latex(Symbol('...'))}"

    lines = r" \\ ".join(f"{label} & {shown(exact(value))}" for label, value in rows)
    return rf"$\displaystyle \begin{{aligned}} {lines} \end{{aligned}}$"


@cache
def _printer(for_sympy: bool) -> Any:
    from sympy.printing.str import StrPrinter

    class Printer(StrPrinter):  # type: ignore[misc]
        def _print_Rational(self, number: Expr) -> str:
            return digits(number.p) + (f"/{digits(number.q)}" if number.q != 1 else "")

        _print_Integer = _print_Rational

        def _print_Symbol(self, symbol: Expr) -> str:
            return f"Symbol('{symbol.name}')" if for_sympy and symbol.name in _SYMPY_NAMES else symbol.name

    return Printer()
