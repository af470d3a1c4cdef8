"""Displayed equations in LaTeX's mathematics, broken into lines that fit a page.

A sum is broken between its terms, and starts with its constant. A coefficient that is too long to
read in place gets a name, and an equation of its own below.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from string import ascii_letters
from typing import Any, NamedTuple

import sympy
from sympy import Expr

from riskexact.core.symbolic import pieces_of, scaled
from riskexact.presentation.document import Equation
from riskexact.presentation.formats import formulas
from riskexact.presentation.formats.display_printer import code_of, positive_first
from riskexact.presentation.formats.tex_width import tex_width

_ROOM = 63  # digits in a line of the article class
_LONG_COEFFICIENT = 15  # digits
_MOST_LINES = 12  # of a display, since a page cannot break inside one
_END = "\0"  # where an equation's comma or full stop goes


class Display(NamedTuple):
    """The mathematics of one display. If it cannot be made to fit, `flowing` is the same for a paragraph."""

    code: str
    flowing: str | None = None


class _Chunk(NamedTuple):
    """What no line break may divide."""

    code: str
    width: float


class _Rows(NamedTuple):
    """One equation as rows of an alignment."""

    rows: list[str]
    width: float
    height: int
    flowing: str | None = None


class Names:
    """The names for long coefficients in these equations. No name means two things, or has a letter that they use."""

    def __init__(self, equations: Sequence[Equation]) -> None:
        self._taken = {str(symbol) for each in equations for side in each.sides for symbol in side.free_symbols}
        self._taken |= {each.left[0] for each in equations if each.left}
        self._counts = Counter[str]()
        self._definitions: list[Equation] = []

    def of(self, value: Expr, letters: str = "") -> _Chunk:
        """A new name for a number, or for a function of the value's symbols."""
        symbols = sorted(value.free_symbols, key=str)
        preferred = letters + ("qrh" if symbols else "bkg")
        letter = next(each for each in preferred + ascii_letters if each not in self._taken)
        self._counts[letter] += 1
        name = f"{letter}_{{{self._counts[letter]}}}"
        name += f"({', '.join(map(code_of, symbols))})" * bool(symbols)
        self._definitions.append(Equation(name, (value,)))
        return _Chunk(name, tex_width(name))

    def new_definitions(self) -> list[Equation]:
        """Those of the names that were given since this was last asked."""
        definitions, self._definitions = self._definitions, []
        return definitions


def displays(equations: Sequence[Equation], names: Names) -> tuple[list[Display], list[Display]]:
    """The equations, and the definitions of any names that they were given."""
    main = [rows for equation in equations for rows in _set(equation, names)]
    definitions = [rows for equation in names.new_definitions() for rows in _set(equation, None)]
    return list(_grouped(main, "," if definitions else ".")), list(_grouped(definitions, "."))


def displayed(equations: Sequence[Equation], names: Names, label: str = "") -> Iterator[str]:
    """The same as the environments of a LaTeX document. The label goes to the first."""
    main, definitions = displays(equations, names)
    yield from (_environment(display, label if display is main[0] else "") for display in main)
    if definitions:
        yield "where"
    yield from (_environment(display, "") for display in definitions)


def _environment(display: Display, label: str) -> str:
    if display.flowing:
        number = rf"\refstepcounter{{equation}}{label}(\theequation)\quad " * bool(label)
        start = r"\par\smallskip{\raggedright\leftskip=2em\lineskip=4pt\noindent "
        return rf"{start}{number}${display.flowing}$\par}}\smallskip"
    kind = "equation" if label else "equation*"
    return f"\\begin{{{kind}}}{label}\n{display.code}\n\\end{{{kind}}}"


@lru_cache(maxsize=1024)
def _width(formula: Expr) -> float:
    return tex_width(code_of(formula))


def _set(equation: Equation, names: Names | None) -> Iterator[_Rows]:
    left, (first, *later) = equation.left, equation.sides
    if isinstance(first, sympy.Piecewise) and not later:
        yield from _cases(equation, first, names)
        return
    room = _ROOM - tex_width(left) - 3
    chunks: list[_Chunk] = []
    is_long = sum(_width(side) + 3 for side in equation.sides) + tex_width(equation.condition) > room
    lines: list[list[_Chunk]] = []
    for place, side in enumerate(equation.sides):
        relation = equation.relation if place == 0 else "="
        head, *rest = _chunks(side, room - 2, names, _has_long_coefficients([side], room))
        chunks += [_Chunk(f"{relation} {head.code}", head.width + 3), *rest]
        if place == len(later):
            if equation.decimal:
                chunks.append(_Chunk(rf"\approx {equation.decimal}", len(equation.decimal) + 3))
            condition = _Chunk(rf"\qquad ({equation.condition})", tex_width(equation.condition) + 7)
            if equation.condition:
                chunks.append(condition)
        if is_long or place == len(later):
            lines, chunks = lines + _wrapped(chunks, room + 3), []
    rows = [" ".join(chunk.code for chunk in line) for line in lines]
    rows[1:] = [row if row.startswith(("=", r"\approx", r"\qquad")) else _continued(row) for row in rows[1:]]
    width = tex_width(left) + max(sum(chunk.width for chunk in line) for line in lines)
    fits = width <= _ROOM + 2 and len(rows) <= 2 * _MOST_LINES
    flowing = None if fits else f"{left} {equation.relation} {formulas.breakable_latex(equation.sides[-1])}"
    if flowing and equation.condition:
        flowing += rf" \quad ({equation.condition})"
    rows = [f"{left * (place == 0)} &{row}" for place, row in enumerate(rows)]
    yield _Rows([*rows[:-1], rows[-1] + _END], width, len(rows), flowing)


def _continued(row: str) -> str:
    """A line that goes on with a sum has its sign, and one that goes on with a product gets one."""
    return rf"\quad {{}}{row}" if row.startswith(("+", "-")) else rf"\quad {{}}\times {row}"


def _cases(equation: Equation, formula: Expr, names: Names | None) -> Iterator[_Rows]:
    pieces = [(piece, _condition(when)) for piece, when in pieces_of(formula)]
    room = _ROOM - tex_width(equation.left) - 9 - max(tex_width(when) for _, when in pieces)
    is_too_wide = any(_width(piece) > room for piece, _ in pieces)
    can_be_broken = room >= 25 and all(_is_a_sum_of_powers(piece) for piece, _ in pieces)
    if (is_too_wide and not can_be_broken) or len(pieces) > _MOST_LINES:  # each case is then an equation of its own
        for piece, when in pieces:
            yield from _set(equation._replace(sides=(piece,), condition=when), names)
        return
    are_named, rows, height = _has_long_coefficients([piece for piece, _ in pieces], room), [], 0
    for piece, when in pieces:
        lines = [
            " ".join(chunk.code for chunk in line) for line in _wrapped(_chunks(piece, room, names, are_named), room)
        ]
        joined = r" \\ &\quad {}".join(lines)
        value = rf"\begin{{aligned}}[b] &{joined} \end{{aligned}}" if len(lines) > 1 else rf"\displaystyle {joined}"
        rows.append(f"{value} & " + r"\text{if } " * ("otherwise" not in when) + when)
        height += len(lines)
    body = ", \\\\[2ex]\n".join(rows)
    yield _Rows([f"{equation.left} &{equation.relation} \\begin{{cases}}\n{body}{_END}\n\\end{{cases}}"], _ROOM, height)


def _condition(when: Any) -> str:
    if when == sympy.true:
        return r"\text{otherwise}"
    if isinstance(when, sympy.Eq) and isinstance(when.lhs, sympy.Mod):
        count, period = map(code_of, when.lhs.args)
        parity = rf"{count} \text{{ is {'odd' if when.rhs else 'even'}}}"
        return parity if period == "2" else rf"{count} \bmod {period} = {when.rhs}"
    return code_of(when)


def _split(term: Expr) -> tuple[Expr, list[Expr]]:
    """A term's coefficient, and its powers with a variable exponent."""
    number, factors = term.as_coeff_mul()
    powers = [factor for factor in factors if factor.is_Pow and factor.args[1].free_symbols]
    return scaled(number, sympy.Mul(*(factor for factor in factors if factor not in powers))), powers


def _is_a_sum_of_powers(formula: Expr) -> bool:
    return all(_split(term)[1] or term.is_polynomial() for term in sympy.Add.make_args(formula))


def _has_long_coefficients(sides: Sequence[Expr], room: float) -> bool:
    """Whether to name the coefficients of powers. If one is named all are, so that the formula shows its form."""
    terms = [term for side in sides for term in sympy.Add.make_args(side) if _split(term)[1]]
    numbers = (number for term in terms for number in _split(term)[0].atoms(sympy.Rational))
    return any(_width(term) > room - 3 for term in terms) or any(
        _width(number) > _LONG_COEFFICIENT for number in numbers
    )


def _chunks(formula: Expr, room: float, names: Names | None, names_coefficients: bool) -> list[_Chunk]:
    """The formula's terms, each but the first with its sign."""
    found: list[_Chunk] = []
    for term in _in_order(formula):
        is_negative = bool(term.as_coeff_mul()[0] < 0)
        head, *rest = _term(_without_sign(term), room - 3, names, names_coefficients)
        sign = "- " if is_negative else "+ " if found else ""
        found += [_Chunk(sign + head.code, head.width + 2.5 * bool(sign)), *rest]
    return found


def _in_order(formula: Expr) -> list[Expr]:
    """With powers: the constant, the rest of the polynomial, and the powers from the slowest to die away."""
    terms: list[Expr] = positive_first(formula.as_ordered_terms()) if formula.is_Add else [formula]
    if not any(_split(term)[1] for term in terms):
        return terms

    def rank(term: Expr) -> tuple[int, float]:
        if not (powers := _split(term)[1]):
            return 0, len(term.free_symbols)
        base, exponent = powers[0].as_base_exp()
        rate = exponent.diff(*exponent.free_symbols) if base.is_number and len(exponent.free_symbols) == 1 else None
        return 1, -float(abs(base).evalf() ** rate) if rate is not None and rate.is_number else 0

    return sorted(terms, key=rank)


def _without_sign(term: Expr) -> Expr:
    number, factors = term.as_coeff_mul()
    return scaled(-number, sympy.Mul(*factors)) if number < 0 else term


def _term(term: Expr, room: float, names: Names | None, names_coefficients: bool) -> list[_Chunk]:
    coefficient, powers = _split(term)
    if powers and not coefficient.has(sympy.binomial):
        if names and names_coefficients and coefficient != 1:
            parts = [names.of(coefficient)]
        else:
            parts = [*_factors(coefficient, _ROOM)] * (coefficient != 1)
        for power in powers:  # two numbers side by side would read as one
            code, width = _whole(power)
            is_after_a_number = bool(parts) and code[0].isdigit() and parts[-1].code[-1] != ")"
            parts.append(_Chunk(rf"\cdot {code}", width + 1.5) if is_after_a_number else _Chunk(code, width))
        return [_Chunk(" ".join(part.code for part in parts), sum(part.width for part in parts))]
    if _width(term) <= room and not (names and names_coefficients and _width(term) > 2 * _LONG_COEFFICIENT):
        return [_whole(term)] if not term.is_Add else list(_factors(term, room))
    above, below = sympy.fraction(term)
    if names and below.free_symbols:
        top, bottom = (
            names.of(above, "NU"),
            names.of(below, "DV") if _width(below) > _LONG_COEFFICIENT else _whole(below),
        )
        return [_Chunk(rf"\frac{{{top.code}}}{{{bottom.code}}}", max(top.width, bottom.width) + 1)]
    return [names.of(term)] if names and term.is_Rational else list(_factors(term, room))


def _factors(product: Expr, room: float) -> Iterator[_Chunk]:
    """The number and then each factor. A sum that is too long for a line can be broken inside its brackets."""
    number, factors = product.as_coeff_mul()
    if number != 1 or not factors:
        yield _whole(number)
    for factor in sorted(factors, key=sympy.default_sort_key):
        base, exponent = factor.as_base_exp()
        if not base.is_Add:
            yield _whole(factor)
            continue
        power = f"^{{{code_of(exponent)}}}" * (exponent != 1)
        terms = _chunks(base, room, None, False)
        if (width := sum(term.width for term in terms) + 3) <= room:
            terms = [_Chunk(" ".join(term.code for term in terms), width - 3)]
        terms[0] = _Chunk(rf"\bigl({terms[0].code}", terms[0].width + 1.5)
        terms[-1] = _Chunk(rf"{terms[-1].code}\bigr){power}", terms[-1].width + 1.5)
        yield from terms


def _whole(formula: Expr) -> _Chunk:
    return _Chunk(code_of(formula), _width(formula))


def _wrapped(chunks: Sequence[_Chunk], room: float) -> list[list[_Chunk]]:
    lines: list[list[_Chunk]] = [[]]
    for chunk in chunks:
        if lines[-1] and sum(each.width for each in lines[-1]) + chunk.width + 3 * (len(lines) > 1) > room:
            lines.append([])
        lines[-1].append(chunk)
    return lines


def _grouped(equations: list[_Rows], last_mark: str) -> Iterator[Display]:
    """Short equations share a line, and others an alignment, for as long as that fits."""
    marked = [
        each._replace(rows=[row.replace(_END, last_mark if each is equations[-1] else ",") for row in each.rows])
        for each in equations
    ]
    if marked and all(each.height == 1 and not each.flowing for each in marked):
        lines = _wrapped([_Chunk(each.rows[0].replace(" &", " ", 1), each.width + 5) for each in marked], _ROOM + 5)
        if len(lines) == 1 or len(marked) >= 3 * len(lines):
            yield from (Display(r" \qquad ".join(chunk.code for chunk in line)) for line in lines)
            return
    groups: list[list[_Rows]] = []
    for each in marked:
        together = [*groups[-1], each] if groups else []
        lefts = [tex_width(other.rows[0].partition(" &")[0]) for other in together]
        is_narrow = together and max(lefts) + max(o.width - left for o, left in zip(together, lefts)) <= _ROOM
        if (
            is_narrow
            and sum(other.height for other in together) <= _MOST_LINES
            and not any(o.flowing for o in together)
        ):
            groups[-1] = together
        else:
            groups.append([each])
    for group in groups:
        rows = [row for each in group for row in each.rows]
        gap = " \\\\[1ex]\n" if any(r"\frac" in row for row in rows) else " \\\\\n"
        code = (
            f"\\begin{{aligned}}\n{gap.join(rows)}\n\\end{{aligned}}"
            if len(rows) > 1
            else rows[0].replace(" &", " ", 1)
        )
        yield Display(code, group[0].flowing and group[0].flowing + (last_mark if group is groups[-1] else ","))
