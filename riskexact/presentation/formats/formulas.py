"""Formulas laid out for reading: their cases in words, and their LaTeX."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import sympy
from sympy import Expr

from riskexact.core.numerals import in_full
from riskexact.core.symbolic import pieces_of
from riskexact.core.values import digits

GREEK = "alpha|beta|gamma|delta|epsilon|zeta|eta|theta|kappa|lambda|mu|nu|xi|pi|rho|sigma|tau|phi|chi|psi|omega"
GREEK += "|Gamma|Delta|Theta|Lambda|Xi|Pi|Sigma|Phi|Psi|Omega"
_INDEX = r"(?:[A-Za-z0-9*]+|\{[A-Za-z0-9,+* -]+\})"
_PLAIN_NAME = re.compile(rf"(?:[A-Za-z][A-Za-z0-9]*|\\(?:{GREEK}))'*(?:(?:__|[_^]){_INDEX})*")


class Verbatim(sympy.Symbol):
    """A formula of our own whose name is written as it is, since sympy would rearrange the formula itself."""


def cases(formula: Expr) -> list[tuple[Expr, str]]:
    """Each piece of a formula, and in words when it applies. The first that applies is meant."""
    if not isinstance(formula, sympy.Piecewise):
        return [(formula, "")]
    return [(piece, "otherwise" if when == sympy.true else f"if {_words(when)}") for piece, when in pieces_of(formula)]


def _words(condition: Any) -> str:
    if isinstance(condition, sympy.And | sympy.Or):
        parts = (
            f"({_words(part)})" if part.is_Boolean and not part.is_Relational else _words(part)
            for part in condition.args
        )
        return (" and " if isinstance(condition, sympy.And) else " or ").join(sorted(parts))
    if isinstance(condition, sympy.Eq) and isinstance(condition.lhs, sympy.Mod):
        count, period = condition.lhs.args
        parity = f"{count} is {'odd' if condition.rhs else 'even'}"
        return parity if period == 2 else f"{count} mod {period} = {condition.rhs}"
    if isinstance(condition, sympy.Eq):
        return f"{condition.lhs} = {condition.rhs}"
    return in_full(condition)


def as_text(code: str) -> str:
    """A sentence's own short LaTeX, as plain text."""
    signs = {"le": "<=", "leq": "<=", "ge": ">=", "geq": ">=", "dots": "...", "approx": "~", "bmod": "mod"}
    signs |= {"ne": "!="} | dict.fromkeys(("text", "left", "right", "operatorname"), "")
    spaced = re.sub(r"(?<=[a-z])(?=\\(?!left|right))", " ", code)
    return re.sub(r"[${}\\]", "", re.sub(r"\\([A-Za-z]+)", lambda name: signs.get(name[1], name[1]), spaced))


def latex(formula: Expr) -> str:
    return str(printer().doprint(formula))


@cache
def printer() -> Any:
    """sympy's LaTeX printer, for numbers of any length."""
    from sympy.printing.latex import LatexPrinter

    class Printer(LatexPrinter):
        def _print_Rational(self, number: sympy.Rational) -> str:
            top = digits(abs(number.p))
            return ("-" if number.p < 0 else "") + (top if number.q == 1 else rf"\frac{{{top}}}{{{digits(number.q)}}}")

        def _print_Verbatim(self, formula: Verbatim) -> str:
            return str(formula.name)

        def _deal_with_super_sub(self, name: str, style: str = "plain") -> str:
            # sympy writes the name of a symbol or a function as it is, so TeX would run it.
            spelled = re.sub("[\u0391-\u03c9]", _greek_in_words, name)
            is_plain = _PLAIN_NAME.fullmatch(spelled)
            return str(super()._deal_with_super_sub(spelled, style)) if is_plain else text_in_mathematics(name)

    return Printer()  # type: ignore[no-untyped-call]


def text_in_mathematics(text: str) -> str:
    """Return a user's text for use within a formula, with only the characters that TeX and MathJax set alike."""
    safe = re.sub(r"[^A-Za-z0-9 .,:;!?'=+/()_%-]", lambda found: f"[U+{ord(found[0]):04X}]", text)
    return r"\text{" + re.sub("[_%]", r"}\\\g<0>\\text{", safe) + "}"  # only outside \text do both read an escape


def _greek_in_words(letter: re.Match[str]) -> str:
    """Return the name of a Greek letter as sympy spells it, if it stands alone, and otherwise the letter."""
    name = unicodedata.name(letter[0], "?").split()[-1].lower().replace("lamda", "lambda")
    name = name.capitalize() if letter[0].isupper() else name
    is_alone = not letter.string[: letter.start()][-1:].isalpha() and not letter.string[letter.end() :][:1].isalpha()
    return name if is_alone and re.fullmatch(GREEK, name) else letter[0]


def width(formula: Expr) -> float:
    """A little more than the width of the formula's LaTeX, in digits."""
    if isinstance(formula, sympy.Piecewise):
        return 6 + max(width(piece) for piece, _ in cases(formula)) + max(len(w) for _, w in cases(formula))
    if isinstance(formula, sympy.Rational):
        longest = max(int(formula.p).bit_length(), int(formula.q).bit_length())
        return longest * 0.30103 + 1 + (0.5 if formula.q != 1 else 0) + (2 if formula.p < 0 else 0)
    if isinstance(formula, sympy.Add):
        return float(sum(width(-t if t.could_extract_minus_sign() else t) + 2.5 for t in formula.args)) - 1
    if formula.is_Mul:
        return 2 + max(sum(map(_bracketed_width, side)) for side in _sides(formula))
    if isinstance(formula, sympy.Pow):
        return _bracketed_width(formula.base) + (2 if formula.base.is_Rational else 0) + 0.8 * width(formula.exp)
    return 1.8 * len(str(formula)) if formula.is_Symbol and str(formula) in "mwMW" else 1.3 * len(str(formula))


def _bracketed_width(factor: Expr) -> float:
    return width(factor) + (2.5 if factor.is_Add else 0.4)


def _sides(product: Expr) -> tuple[list[Expr], list[Expr]]:
    """The factors above and below the line, without the sign."""
    number, factors = product.as_coeff_mul()
    top, bottom = abs(number).as_numer_denom()
    above, below = [top], [bottom]
    for factor in sorted(factors, key=sympy.default_sort_key):
        is_below = isinstance(factor, sympy.Pow) and factor.exp.is_Integer and factor.exp < 0
        (below if is_below else above).append(1 / factor if is_below else factor)
    return [f for f in above if f != 1], [f for f in below if f != 1]


def breakable_latex(formula: Expr) -> str:
    """Inline LaTeX without stacked fractions or sized brackets, so that TeX can break it anywhere."""
    if isinstance(formula, sympy.Integer):
        text = digits(formula.p)
        return text if len(text) <= 30 else "\\allowbreak\n".join(text[i : i + 20] for i in range(0, len(text), 20))
    if formula.is_Add:
        return "\n".join(_signed_terms(formula))
    if formula.is_Mul or formula.is_Rational or (isinstance(formula, sympy.Pow) and formula.exp.is_negative):
        above, below = _sides(formula)
        text = "-" * bool(formula.as_coeff_mul()[0] < 0) + (_product(above) or "1")
        if len(below) > 1:
            return rf"{text} \mathbin{{\big/}} \bigl({_product(below)}\bigr)"
        return rf"{text} \mathbin{{\big/}} {_product(below)}" if below else text
    if isinstance(formula, sympy.Pow):
        base = breakable_latex(formula.base)
        is_bare = formula.base.is_Symbol or (formula.base.is_Integer and formula.base > 0)
        exponent = in_full(formula.exp).replace("*", "")
        return f"{base if is_bare else f'({base})'}^{{{exponent}}}"
    if isinstance(formula, sympy.Sum):
        return rf"{summation_signs(formula, latex)} \bigl[{breakable_latex(formula.function)}\bigr]"
    return latex(formula)


def summation_signs(total: Any, code_of: Callable[[Expr], str]) -> str:
    """A sum's signs with their bounds, the outermost first."""
    bounds = (map(code_of, limit) for limit in total.limits[::-1])
    return " ".join(rf"\sum_{{{index}={first}}}^{{{last}}}" for index, first, last in bounds)


def _signed_terms(total: Expr) -> Iterator[str]:
    for index, term in enumerate(total.as_ordered_terms()):
        text = breakable_latex(term)
        yield text if index == 0 or text.startswith("-") else f"+ {text}"


def _product(factors: list[Expr]) -> str:
    """A line may break before a bracket or a number, but never between a coefficient and its letter."""
    first, *later = [f"({breakable_latex(f)})" if f.is_Add else breakable_latex(f) for f in factors] or [""]
    joints = (r" \cdot " if part[0].isdigit() else r"\allowbreak " if part[0] == "(" else " " for part in later)
    return first + "".join(joint + part for joint, part in zip(joints, later))
