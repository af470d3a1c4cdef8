"""A display, with its named coefficients put back, is read as Python and held against the formula."""

import re

import pytest
import sympy

import riskexact as rx
from riskexact.presentation.document import Equation
from riskexact.presentation.formats.displays import Names, displays


def as_python(code):
    code = re.sub(r"([qbND])_\{(\d+)\}(\([a-z, ]+\))?", r"\1\2", code)
    code = re.sub(
        r"\\(begin|end)\{aligned\}(\[b\])?|\\\\(\[.ex\])?|\\(left|right|big[lr]|quad|displaystyle)|&|\{\}", " ", code
    )
    while (
        simpler := re.sub(r"\\frac\{([^{}]*)\}\{([^{}]*)\}", r"((\1)/(\2))", re.sub(r"\^\{([^{}]*)\}", r"**(\1)", code))
    ) != code:
        code = simpler
    code = code.translate(str.maketrans("{}", "()"))
    return re.sub(r"(?<=[\da-z)])\s+(?=[\d(a-zND])", "*", code.replace(r"\times", " ").strip(" \n,."))


def read_back(formula, case):
    equations = [Equation("W", (formula,))]
    main, definitions = displays(equations, Names(equations))
    parts = re.split(r"([qbND]_\{\d+\})(?:\([a-z, ]+\))? &?=", " ".join(display.code for display in definitions))
    names = {as_python(name): sympy.sympify(as_python(code)) for name, code in zip(parts[1::2], parts[2::2])}
    code = main[0].code.partition("=")[2]
    if cases := re.search(r"(?s)\\begin\{cases\}(.*)\\end\{cases\}", code):
        code = cases[1].split(r"\\[2ex]")[case].rpartition("&")[0]
    return sympy.sympify(as_python(code), locals=names)


@pytest.mark.parametrize(
    "make",
    [
        lambda: rx.win_formula("a", 1),
        lambda: rx.win_formula("a", 5),
        lambda: rx.win_formula(4, "d", "risiko"),
        lambda: rx.loss_formula("a", 2).attacker,
        lambda: rx.loss_formula(sympy.oo, "d").attacker,
        rx.generating_function,
        lambda: rx.win_formula(4, 3, rx.Rules(attack="3dn", defend="2dn")),
    ],
)
def test_a_display_is_the_same_formula(make):
    formula = make()
    pieces = [piece for piece, _ in formula.args] if formula.is_Piecewise else [formula]
    for case, piece in enumerate(pieces):
        values = dict(zip(sorted(piece.free_symbols, key=str), (7, 3)))
        assert abs(sympy.N((read_back(formula, case) - piece).subs(values), 50, chop=True)) < 1e-40


def test_a_formula_has_cases_and_starts_with_its_constant():
    shown = rx.render(rx.formula("a", 3), "latex")
    assert r"\begin{cases}" in shown and "$a$ v 3" in shown and r"$a \ge 1$" in shown
    assert len(re.findall(r"(?m)^\\displaystyle 1 - q_", shown)) == 2


def test_cases_are_set_as_cases(cli):
    code = cli("roll dm+2d6 2d6 --bare --format latex").out
    assert code.count(r"\begin{cases}") == 3
    assert r"\text{if } m \leq 6" in code
