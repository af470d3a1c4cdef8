import numpy as np
import pytest
import sympy

import riskexact as rx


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
