"""Sweeps of formulas and functions: their exact values, their tables and their figures."""

import json
from fractions import Fraction

import numpy as np
import oracle
import pytest
import sympy
from helpers import fractions
from matplotlib.figure import Figure
from oracle import Game, d
from sympy.abc import n, p

import riskexact as rx


def test_a_formula_and_a_function_give_the_same_exact_table():
    right = {(k, n): oracle.roll(Game((d(n),) * k, (d(n),) * 2)).get((0, 2), 0) for k in (2, 3) for n in (1, 2, 4)}
    for given in (rx.roll("kdn", "2dn")[0, 2], lambda n, k: rx.roll(f"{k}d{n}", f"2d{n}")[0, 2]):
        sweep = rx.sweep(given, k=np.arange(2, 4), n=[1, 2, 4])
        assert fractions(sweep) == right
    assert rx.to_pandas(sweep).loc[3, 4] == right[3, 4]
    records = json.loads(rx.render(sweep, "json"))["sweep"]
    assert {(each["k"], each["n"]): Fraction(each["value"]["exact"]) for each in records} == right
    lines = rx.plot(sweep, Figure().add_subplot()).get_lines()
    assert [list(line.get_ydata()) for line in lines] == [[float(right[k, n]) for k in (2, 3)] for n in (1, 2, 4)]


def test_one_parameter_of_any_kind():
    assert fractions(rx.sweep(rx.formula("a", 2), a=range(1, 5))) == {a: oracle.win(Game(), a, 2) for a in range(1, 5)}
    squares = rx.sweep(p**2, p=[Fraction(1, 2), Fraction(1, 3)])
    assert rx.render(squares, "csv", numbers="fraction") == "p,value\n1/2,1/4\n1/3,1/9\n"
    axes = rx.plot(squares, Figure().add_subplot(), name="P_2")
    assert (axes.get_xlabel(), axes.get_ylabel(), axes.get_lines()[0].get_xdata()[-1]) == ("$p$", "$P_{2}$", 0.5)
    editions = rx.sweep(lambda rules: rx.battle(1, 1, rules).win_probability, rules=["classic", "godstorm-war"])
    assert fractions(editions) == {"classic": Fraction(15, 36), "godstorm-war": Fraction(21, 36)}
    assert rx.plot(editions, Figure().add_subplot()).get_xticklabels()[1].get_text() == "godstorm-war"
    assert rx.sweep(n * p, n=[2])[2] == 2 * p


@pytest.mark.parametrize(
    ("formula", "parameters", "cause"),
    [
        (1 / (n - 1), {"n": range(3)}, "undefined at n = 1"),
        (n, {"m": [1]}, "has no m"),
        (n, {"n": [0.5]}, "not an exact value"),
        (n, {"n": [sympy.Float(0.5)]}, "exact"),
        (n, {"n": ["__import__('os')"]}, "not exact"),
        ("n + 1", {"n": [1]}, "not exact"),
        (n, {"n": 5}, "a list or a range"),
        (n, {"n": []}, "no values"),
        (n, {}, "one or two parameters"),
        (n * p, {"n": range(10**4), "p": range(10**4)}, "the limit on"),
        (lambda n: n / 3, {"n": [1]}, "not exact"),
        (lambda m: m, {"n": [1]}, "by name"),
    ],
)
def test_what_is_not_exact_is_refused(formula, parameters, cause):
    with pytest.raises(rx.RiskError, match=cause):
        rx.sweep(formula, **parameters)
