from fractions import Fraction

import numpy as np
import pytest
import sympy

import riskexact as rx
from riskexact.testing import assert_matches, trials_needed


@pytest.mark.parametrize(
    "count", [True, 3.0, "3", None, -1, [3], sympy.Rational(7, 2), np.True_, np.array([1, 2])], ids=repr
)
def test_an_army_count_must_be_a_whole_number(count):
    calls = [
        lambda: rx.battle(count, 2),
        lambda: rx.chain(2, 2, keep=count),
        lambda: rx.campaign(count, [2]),
        lambda: rx.campaign(5, [(count, "capital")]),
        lambda: rx.armies_needed(2, "0.5", stop_at=count),
        lambda: rx.win_formula("a", count),
        lambda: rx.simulate_battles(2, count),
        lambda: rx.simulate_rolls(trials=count),
    ]
    for call in calls:
        with pytest.raises(rx.RiskError):
            call()


def test_other_kinds_of_integer_count():
    assert rx.battle(np.int64(1), sympy.Integer(1)).win_probability == sympy.Rational(15, 36)


@pytest.mark.parametrize(
    "odd",
    [int, Fraction, sympy.Symbol, np.int64, np.array([1, 2]), object(), [10**5000]],
    ids=lambda odd: type(odd).__name__,
)
@pytest.mark.parametrize(
    "call",
    [
        rx.as_decimal,
        rx.as_fraction,
        rx.generating_function,
        lambda odd: rx.roll([odd]),
        lambda odd: rx.order_statistic("2dn").cdf(odd),
        lambda odd: rx.render(rx.roll(), odd),
        lambda odd: rx.render(rx.roll(), numbers=odd),
        lambda odd: rx.verify("log", keep=odd),
    ],
)
def test_a_class_or_an_array_in_place_of_a_value_is_refused(call, odd):
    with pytest.raises(rx.RiskError):
        call(odd)


@pytest.mark.parametrize(
    "call",
    [
        lambda huge: assert_matches([(0, 1)], rx.roll(1, 1), alpha=huge),
        lambda huge: trials_needed(rx.roll(), 0.1, alpha=Fraction(-huge, 3)),
        lambda huge: rx.verify("log", alpha=huge),
        lambda huge: rx.report(seed=huge),
        lambda huge: rx.render(rx.battle(1, 1), lose=huge),
    ],
)
def test_a_number_of_thousands_of_digits_is_refused(call):
    with pytest.raises(rx.RiskError):
        call(10**5000)
