"""An author's own results in print."""

import json
from fractions import Fraction

import pandas as pd
import pytest
from helpers import HOSTILE, compile_latex
from matplotlib.figure import Figure
from sympy import Rational, sqrt
from sympy.abc import n

import riskexact as rx

THIRD, FORMULA = Rational(1, 3), (n - 1) / (2 * n)


def test_a_formula_is_a_displayed_equation():
    assert rx.render(FORMULA, "latex", label="eq:rho", name="rho(n)") == (
        "\\begin{equation}\\label{eq:rho}\n\\rho(n) = \\frac{n - 1}{2 n}.\n\\end{equation}\n"
    )
    assert "table" not in rx.render(rx.loss_ratio(), "latex", label="eq:rho")
    assert rx.render(FORMULA, "markdown").startswith("```math")
    assert json.loads(rx.render(FORMULA, "json"))["value"]["exact"] == "(n - 1)/(2*n)"


@pytest.mark.parametrize(
    ("name", "left"),
    [
        ("P_2", "P_{2}"),
        ("W(a, 10)", "W(a, 10)"),
        (r"\sigma^2", r"\sigma^{2}"),
        ("win_chance", r"\text{win\_chance}"),
        (r"\input{x}", r"\text{\textbackslash{}input\{x\}}"),
        ("Müller", r"\text{M\"{u}ller}"),
    ],
)
def test_names_stay_text_unless_they_are_plain_mathematics(name, left):
    assert f"\n{left} = \\frac{{1}}{{3}} \\approx 0.33333.\n" in rx.render({name: THIRD}, "latex")
    assert json.loads(rx.render({name: THIRD}, "json"))["values"][0]["name"] == name


def test_macros():
    values = {"third": THIRD, "ten": 10, "less": -7 * THIRD, "root": sqrt(2), "rare": THIRD**20, "words": "5% & more"}
    bodies = ["0.333", "10", r"\ensuremath{-2.333}", "1.414", r"\ensuremath{{<}0.001}", r"5\% \& more"]
    lines = [rf"\newcommand{{\{name}}}{{{body}}}" for name, body in zip(values, bodies)]
    assert rx.render(values, "macros", digits=3).splitlines() == lines
    assert r"{\ensuremath{\frac{1}{3}}}" in rx.render({"third": Fraction(1, 3)}, "macros", numbers="fraction")
    assert r"{33.333\%}" in rx.render({"third": THIRD}, "macros", numbers="percent")


def test_a_nested_dict_and_a_frame_give_the_same_table():
    rows = {"d4": {"P_2": THIRD, "rolls": 2, "note": "=1+1"}, "d6": {"P_2": Fraction(1, 8), "rolls": 3}}
    right = "name,P_2,rolls,note\nd4,0.333,2,'=1+1\nd6,0.125,3,\n"
    assert (
        rx.render(rows, "csv", digits=3)
        == rx.render(pd.DataFrame.from_dict(rows, orient="index"), "csv", digits=3)
        == right
    )
    assert "$P_{2}$" in rx.render(rows, "latex")
    assert rx.render(rx.to_pandas(rx.grid(2, 2)), "csv") == rx.render(rx.grid(2, 2), "csv")
    assert rx.render(pd.DataFrame({"x": [1, 2]}), "csv") == "x\n1\n2\n"


@pytest.mark.parametrize(
    ("result", "format", "cause"),
    [
        ({"win10": THIRD}, "macros", "only letters"),
        ({"x}{\\input{y}": THIRD}, "macros", "only letters"),
        ({"a": {"b": 1}}, "macros", "a dict of single values"),
        (THIRD, "macros", "a dict of single values"),
        ({"x": 0.5}, "latex", "not exact"),
        (pd.DataFrame({"x": [0.5]}), "latex", "not exact"),
        ({"a": {"b": 1}, "c": 1}, "text", "not a mixture"),
        ({}, "text", "nothing to show"),
    ],
)
def test_what_cannot_be_shown_is_refused(result, format, cause):
    with pytest.raises(rx.RiskError, match=cause):
        rx.render(result, format)


@pytest.mark.slow
def test_hostile_names_compile_and_fit(cli):
    name = HOSTILE[:24]
    frame = pd.DataFrame({name: [THIRD]}, pd.Index([name], name="P_2")).rename_axis(columns=name)
    results = [{name: FORMULA, "P_2": THIRD}, {name: {name: THIRD}}, frame, rx.roll("dm+2d6", "2d6")]
    results.append(rx.compare(rx.roll(1, 1), rx.roll(2, 1), labels=[name, "P_2"]))
    body = "\n".join(rx.render(each, "latex", label=f"x:{place}") for place, each in enumerate(results))
    macros = rx.render({"words": HOSTILE, "formula": FORMULA, "less": -THIRD}, "macros")
    start = rf"\documentclass{{article}}\usepackage{{amsmath,booktabs}}{macros}\begin{{document}}"
    assert "Overfull" not in compile_latex(rf"{start}{body} \raggedright \words\ \formula $\less$\end{{document}}")


def test_a_distribution_can_be_named():
    length = rx.battle(3, 2).length
    assert rx.render(length, name="rolls", bare=True).split()[0] == "rolls"
    assert rx.plot(length, Figure().add_subplot(), name="$1 a $roll").get_xlabel() == r"\$1 a \$roll"
