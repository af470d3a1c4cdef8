"""Formulas in one side's armies, and the generating function, against the oracle."""

from itertools import product

import oracle
import pytest
import sympy
from helpers import NO_STOPS, examples, fraction, games, rules_of, stops
from hypothesis import example, given
from hypothesis import strategies as st
from oracle import Game
from sympy import Rational
from sympy.abc import a, x, y
from sympy.polys.rings import PolyElement

import riskexact as rx


def test_against_one_defender():
    formula = rx.win_formula("a", 1)
    for armies in range(2, 12):
        assert 1 - formula.subs(a, armies) == Rational(7, 12) * Rational(91, 216) * Rational(49, 144) ** (armies - 2)


def assert_formulas_in_armies(game, fixed, stops, up_to):
    attacking, defending = (rx.win_formula(*pair, rules_of(game), **stops) for pair in (("a", fixed), (fixed, "a")))
    for armies in range(1, up_to):
        assert fraction(attacking.subs(a, armies)) == oracle.win(game, armies, fixed, **stops)
        assert fraction(defending.subs(a, armies)) == oracle.win(game, fixed, armies, **stops)
    for formula in (attacking, defending):
        assert not formula.has(sympy.I, sympy.Float, sympy.Sum)
        assert all(power.exp.is_Integer or power.exp.has(a) for power in formula.atoms(sympy.Pow))


@pytest.mark.parametrize("fixed", [1, 2, 3, 5, 10])
@pytest.mark.parametrize("game", [Game(), Game(defend=(oracle.d(6),) * 3)], ids=["classic", "risiko"])
def test_formulas_in_the_armies(game, fixed):
    assert_formulas_in_armies(game, fixed, NO_STOPS, 25)


@examples(60)
@given(games(), st.integers(1, 6), stops)
@example(Game((oracle.d(1),) * 3, (oracle.d(1),) * 2), 4, NO_STOPS)
@example(Game(((1, 3),) * 2, ((2,),) * 2), 4, NO_STOPS)  # the roots of two factors coincide
def test_formulas_in_the_armies_under_any_rules(game, fixed, stops):
    assert_formulas_in_armies(game, fixed, stops, 20)


@pytest.mark.slow
@pytest.mark.parametrize(("fixed", "dice"), [(21, 3), (25, 4)])
def test_a_long_formula_is_right_and_no_large_polynomial_is_factored(monkeypatch, fixed, dice):
    degrees, factor_list = [], PolyElement.factor_list
    monkeypatch.setattr(PolyElement, "factor_list", lambda f: degrees.append(f.degree()) or factor_list(f))
    formula = rx.win_formula("a", fixed, rx.Rules(defend=f"{dice}d6"))
    assert max(degrees) <= 12
    assert fraction(formula.subs(a, 31)) == oracle.win(Game(defend=(oracle.d(6),) * dice), 31, fixed)


def means(game, attackers, defenders, **stop):
    ends = oracle.ends(game, attackers, defenders, **stop).items()
    return [
        sum(p * (attackers - left) for (left, _), p in ends),
        sum(p * (defenders - left) for (_, left), p in ends),
        oracle.expected_rolls(game, attackers, defenders, **stop),
    ]


@examples(25)
@given(games(), stops, st.integers(1, 3), st.booleans())
def test_mean_losses_and_rolls_in_one_sides_armies(game, stop, fixed, attackers_vary):
    armies = (a, fixed) if attackers_vary else (fixed, a)
    formulas = [*rx.loss_formula(*armies, rules_of(game), **stop)]
    formulas.append(rx.formula(*armies, rules_of(game), of="rolls", **stop).expression)
    for count in range(1, 11):
        start = (count, fixed) if attackers_vary else (fixed, count)
        assert [fraction(formula.subs(a, count)) for formula in formulas] == means(game, *start, **stop)


@examples(30)
@given(games(), stops)
@example(Game(), NO_STOPS)
def test_the_generating_function(game, stops):
    formula = rx.generating_function(rules=rules_of(game), **stops)
    top, bottom = (sympy.Poly(part, x, y).as_dict() for part in formula.as_numer_denom())
    series = {}
    for i, j in product(range(13), repeat=2):
        known = sum(fraction(c) * series.get((i - u, j - v), 0) for (u, v), c in bottom.items())
        series[i, j] = (fraction(top.get((i, j), sympy.S.Zero)) - known) / fraction(bottom[0, 0])
        assert series[i, j] == (oracle.win(game, i, j, **stops) if i and j else 0)
