"""Results as LaTeX mathematics: in full for `sympy.latex`, and abbreviated for Jupyter."""

import re
from collections.abc import Sequence

import sympy

from riskexact.core import numerals
from riskexact.core.numerals import abridged
from riskexact.core.values import Value, digits, exact, exact_expression, is_number, label, ratio
from riskexact.presentation.formats.formulas import latex, text_in_mathematics, width

Equations = Sequence[tuple[str, Value]]
GRID_CORNER = 12  # the rows and columns of a grid that Jupyter shows
_ROWS = 24  # of a longer list, Jupyter shows both ends
_SHORT_FRACTION = 30  # digits above or below the line
_WIDEST_FORMULA = 400


def in_full(equations: Equations) -> str:
    """The equations, exactly and one below the other, without dollar signs."""
    return _aligned([f"{left} &= {latex(exact(value))}" for left, value in equations])


def abbreviated(equations: Equations) -> str:
    """The equations for Jupyter: each fraction with its decimal, and anything long cut short."""

    def lines(shown: Equations) -> list[str]:
        return [f"{left} &= {_right_side(value)}" for left, value in shown]

    if len(equations) <= _ROWS:
        return _displayed(_aligned(lines(equations), gap=r"\\[1ex]"))
    left_out = rf"&\;\;\vdots \quad \text{{{len(equations) - _ROWS:,} more}}"
    half = _ROWS // 2
    return _displayed(_aligned([*lines(equations[:half]), left_out, *lines(equations[-half:])], gap=r"\\[1ex]"))


def in_jupyters_markdown(text: str) -> str:
    """Our Markdown, which is GitHub's, with its mathematics between plain dollar signs."""
    return re.sub(r"^```(?:math)?$", "$$", text, flags=re.MULTILINE).replace("$`", "$").replace("`$", "$")


def grid_in_full(rows: Sequence[Sequence[Value]]) -> str:
    """A grid as an array of exact fractions, attackers down and defenders across."""
    return _array([[latex(exact(value)) for value in row] for row in rows])


def grid_abbreviated(corner: Sequence[Sequence[Value]], attackers: int, defenders: int) -> str:
    """The first rows and columns of a grid of this size, as decimals."""
    cells = [[_decimal(value, 3, distance=False) for value in row] for row in corner]
    return _displayed(_array(cells, more_rows=attackers > len(corner), more_columns=defenders > len(corner[0])))


def event(outcome: object) -> str:
    """An outcome as mathematics. Text stays text, with only the characters that TeX and MathJax set alike."""
    if isinstance(outcome, tuple):
        return ", ".join(f"({event(part)})" if isinstance(part, tuple) else event(part) for part in outcome)
    if isinstance(outcome, sympy.Expr) or (is_number(outcome) and not isinstance(outcome, bool)):
        return latex(exact(outcome))  # type: ignore[arg-type]
    return text_in_mathematics(outcome if isinstance(outcome, str) else label(outcome))


def _right_side(value: Value) -> str:
    number = exact(value) if is_number(value) else _formula(value)
    if not number.is_Rational:
        return latex(number) if width(number) <= _WIDEST_FORMULA else r"\text{a long formula; print it to see it}"
    fraction = ratio(number)
    sign, parts = "-" * (fraction < 0), [digits(abs(fraction.numerator)), digits(fraction.denominator)]
    if max(map(len, parts)) > _SHORT_FRACTION:
        parts = [abridged(part, r"\ldots ") for part in parts]
    if fraction.denominator == 1:
        return sign + parts[0]
    is_exact = 10**5 % fraction.denominator == 0
    relation = "=" if is_exact else r"\approx"
    return rf"{sign}\frac{{{parts[0]}}}{{{parts[1]}}} {relation} {_decimal(fraction, 5)}"


def _formula(value: Value) -> sympy.Expr:
    formula = exact(value)
    return formula if isinstance(formula, sympy.Expr) else exact_expression(formula)  # which says what is wrong


def _decimal(value: Value, places: int, distance: bool = True) -> str:
    formatter = numerals.guarded(places, distance=distance) if 0 <= ratio(value) <= 1 else numerals.plain(places)
    text = re.sub(r"e(-\d+)", r" \\times 10^{\1}", numerals.written(formatter, value))
    return text.replace("<", "{<}").replace(">", "{>}")


def _aligned(lines: list[str], gap: str = r"\\") -> str:
    if len(lines) == 1:
        return lines[0].replace(" &= ", " = ", 1)
    return rf"\begin{{aligned}} {f' {gap} '.join(lines)} \end{{aligned}}"


def _array(cells: list[list[str]], more_rows: bool = False, more_columns: bool = False) -> str:
    tail = [r"\cdots"] if more_columns else []
    heading = [r"a \backslash d", *map(str, range(1, len(cells[0]) + 1)), *tail]
    rows = [[str(attackers), *row, *tail] for attackers, row in enumerate(cells, 1)] + [[r"\vdots"]] * more_rows
    body = r" \\ ".join(map(" & ".join, rows))
    return rf"\begin{{array}}{{r|{'r' * (len(heading) - 1)}}} {' & '.join(heading)} \\ \hline {body} \end{{array}}"


def _displayed(code: str) -> str:
    return rf"$\displaystyle {code}$"
