import re

import pytest
import sympy
from helpers import compile_latex
from sympy import Sum, binomial, floor
from sympy.abc import k, n

import riskexact as rx
from riskexact.presentation.formats import formulas


def test_breakable_latex_is_the_same_formula():
    """Read back as Python, with the juxtapositions filled in."""
    pieces = [piece for piece, _ in formulas.cases(rx.win_formula("a", 3))]
    pieces += [rx.generating_function(), *(piece for piece, _ in formulas.cases(rx.roll("3dx", "2dy")[1, 1]))]
    for piece in pieces:
        code = formulas.breakable_latex(piece).replace("\\allowbreak\n", "").replace(r"\mathbin{\big/}", "/")
        code = re.sub(r"\\big[lr]|\\allowbreak", "", code).replace(r"\cdot", "*").replace("\n", " ")
        code = code.replace("^{", "**(").replace("}", ")")
        code = re.sub(r"(?<=[\d)axy])\s*(?=[(axy])", "*", code)
        values = {
            "a": sympy.Integer(4 if piece is pieces[0] else 5),
            "x": sympy.Rational(1, 3),
            "y": sympy.Rational(2, 7),
        }
        assert sympy.sympify(code).subs(values) == piece.subs(values)


@pytest.mark.parametrize(
    ("formula", "code"),
    [
        (floor(n / 2) ** 2, r"\lfloor n/2 \rfloor^{2}"),
        (floor(k / (n + 1)), r"\lfloor k/(n + 1) \rfloor"),
        (2 ** (k / (2 * n)), "2^{k/(2 n)}"),
        (binomial(n, k) * (n + 1), r"{\binom{n}{k}} \left(n + 1\right)"),
        (-n * binomial(n, k), r"- {\binom{n}{k}} n"),
        ((n + 1) * Sum(k, (k, 1, n)), r"\left(n + 1\right) \sum_{k=1}^{n} k"),
    ],
)
def test_a_display_keeps_the_brackets_and_exponents_that_its_meaning_needs(formula, code):
    assert formulas.code_of(formula) == code


def test_an_exponent_in_running_text_is_latex_too():
    assert formulas.breakable_latex(2 ** (n**2)) == "2^{n^{2}}"
    assert r"\input" not in formulas.breakable_latex(2 ** sympy.Symbol(r"\input{x}"))


def test_the_estimate_of_a_width_is_close_to_what_tex_sets(cli):
    values = [rx.battle(5, 5).win_probability, rx.roll("kd6", "2d6")[0, 2], rx.roll("3dm", "2dn")[1, 1]]
    codes = ["0", *map(formulas.latex, [*values, *rx.roll("4dn", "3dn").values()])]
    boxes = "\n".join(rf"\setbox0\hbox{{$\displaystyle {code}$}}\typeout{{width \the\wd0}}" for code in codes)
    log = compile_latex(rf"\documentclass{{article}}\usepackage{{amsmath}}\begin{{document}}{boxes}\end{{document}}")
    digit, *widths = map(float, re.findall(r"width ([\d.]+)pt", log))
    assert len(widths) == len(codes) - 1
    assert all(0.95 < formulas.tex_width(code) * digit / width < 1.4 for code, width in zip(codes[1:], widths))
