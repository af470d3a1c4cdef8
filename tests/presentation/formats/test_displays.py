"""A display, with its named coefficients put back, is read as Python and held against the formula."""

import re
from itertools import product

import pytest
import sympy

import riskexact as rx
from riskexact.presentation.document import Equation
from riskexact.presentation.formats.displays import Names, displays
from riskexact.presentation.formats.placing import RADIUS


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


@pytest.mark.parametrize("line", ["4 4", "5 3 --keep 1", "4 4 --rules risiko", "4 4 --numbers decimal --digits 3"])
def test_no_label_of_a_chain_covers_anything(cli, line):
    picture = cli(f"chain {line} --format tikz --standalone").out

    def point(text):
        return complex(*map(float, text.split(",")))

    states = {name: point(at) for name, at in re.findall(r"\\node\[state.*?\] \((\w+)\) at \((.*?)\)", picture)}
    labels = re.findall(r"\\node\[chance\] at \((.*?)\) (.*)", picture)
    edges = re.findall(r"\\draw\[->\] \((\w+)\) (?:--|\.\. controls \((.*?)\) and \((.*?)\) \.\.) \((\w+)\)", picture)
    assert len(labels) == len(edges) > 15

    def line_of(tail, first, second, head):
        a, d = states[tail], states[head]
        b, c = (point(first), point(second)) if first else ((2 * a + d) / 3, (a + 2 * d) / 3)
        a, d = a + RADIUS * (b - a) / abs(b - a), d + RADIUS * (c - d) / abs(c - d)
        along = (step / 80 for step in range(81))
        return [(1 - t) ** 3 * a + 3 * (1 - t) ** 2 * t * b + 3 * (1 - t) * t**2 * c + t**3 * d for t in along]

    # A digit of 7-point Computer Modern is 0.14 cm wide.
    boxes = [
        (point(at), 0.07 * max(map(len, re.findall(r"[\d.]+", text))) + 0.04, 0.28 if "frac" in text else 0.12)
        for at, text in labels
    ]
    lines = [line_of(*edge) for edge in edges]
    for own, (centre, across, down) in enumerate(boxes):
        others = [z for index, line in enumerate(lines) for z in line if index != own or abs(z - line[-1]) < 0.15]
        assert not any(abs((z - centre).real) < across and abs((z - centre).imag) < down for z in others)
    for (z, a, b), (w, c, d) in product(boxes, repeat=2):
        assert z == w or abs((z - w).real) > a + c or abs((z - w).imag) > b + d
