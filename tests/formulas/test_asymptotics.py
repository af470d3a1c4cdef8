"""The constants of large battles against the exact moments, and the normal approximation against scipy's."""

from fractions import Fraction
from math import sqrt

import oracle
import pytest
import sympy
from helpers import fraction, rules_of
from oracle import Game
from scipy.stats import norm

import riskexact as rx


def moments(game, defenders):
    """The mean and variance of what 0, 1, ... defenders cost attackers without end."""
    first, second = [Fraction(0)], [Fraction(0)]
    for left in range(1, defenders + 1):
        roll = oracle.roll(game, None, min(left, len(game.defend))).items()
        moves = sum(p for (_, won), p in roll if won)
        first.append(sum(p * (lost + (won and first[left - won])) for (lost, won), p in roll) / moves)
        squares = (
            p * (lost**2 + 2 * lost * first[left - won] + (won and second[left - won])) for (lost, won), p in roll
        )
        second.append(sum(squares) / moves)
    return first, [square - mean**2 for mean, square in zip(first, second)]


@pytest.mark.parametrize("game", [Game(), Game(defend=(oracle.d(6),) * 3), Game(pairs=1), Game(ties="attacker")])
def test_the_constants_are_the_limits_of_the_exact_moments(game):
    big, (means, variances) = rx.asymptotics(rules_of(game)), moments(game, 300)
    assert abs(means[300] - 300 * fraction(big.loss_ratio) - fraction(big.offset)) < 1e-12
    assert abs(variances[300] - variances[299] - fraction(big.variance)) < 1e-12


def test_the_reference_figures():
    big = rx.asymptotics()
    assert fraction(big.variance) == Fraction(45832106880, 21881515573)
    assert round(big.threshold(1000, "0.9")) == 912
    assert not big.threshold("d", "0.9").has(sympy.Float) and not big.win_probability("a", "d").has(sympy.Float)


def test_the_threshold_is_where_the_approximation_reaches_its_chance():
    big = rx.asymptotics(keep=1)
    assert float(big.win_probability(big.threshold(50, "80%"), 50)) == pytest.approx(0.8)
    assert big.win_probability(41, 50) == rx.asymptotics().win_probability(40, 50)


def test_the_largest_error_is_against_the_exact_chances(cli):
    found = cli("formula --asymptotics --format json").json
    mean, deviation = 10 * 2387 / 2797 - 164501904 / 743204855, 1.44726 * sqrt(10)
    errors = [abs(norm.cdf(a, mean, deviation) - oracle.win(Game(), a, 10)) for a in range(1, 40)]
    first = found["errors"][0]
    assert (first["defenders"], first["attackers"]) == (10, errors.index(max(errors)) + 1)
    assert float(first["error"]) == pytest.approx(max(errors), abs=1e-5)
    assert found["thresholds"][0]["attackers"] == next(a for a in range(1, 40) if oracle.win(Game(), a, 10) >= 0.9)


def test_the_approximation_is_called_one():
    assert "an approximation, and not the exact chance" in rx.render(rx.asymptotics(), "latex", bare=True)


def test_dice_that_leave_nothing_to_chance_have_no_approximation():
    big = rx.asymptotics(rx.Rules(attack="3d{7}"))
    assert (big.loss_ratio, big.variance) == (0, 0)
    assert "approximation" not in rx.render(big)
    with pytest.raises(rx.RiskError, match="no variance"):
        big.win_probability(5, 5)
