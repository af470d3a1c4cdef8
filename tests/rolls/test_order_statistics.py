"""The definition of the joint pmf of order statistics."""

from collections import Counter
from fractions import Fraction

import oracle
import sympy
from helpers import fraction, notation, pools
from hypothesis import given
from hypothesis import strategies as st
from sympy import Rational, stats

import riskexact as rx
from riskexact.game.notation import read_pool
from riskexact.rolls.order_statistics import joint_pmf, joint_pmf_formula, unknown_cdf


def test_the_formula_for_the_two_highest_of_three_is_the_textbooks():
    dice, (x, y) = read_pool("3d6").dice, sympy.symbols("x y")

    def cdf(value):
        return unknown_cdf(dice[0], value)

    textbook = 3 * (cdf(x) - cdf(x - 1)) * (cdf(y) ** 2 - cdf(y - 1) ** 2)
    assert sympy.expand(joint_pmf_formula(dice, (x, y)) - textbook) == 0


@given(pools(4), st.integers(1, 4))
def test_the_joint_pmf_is_the_oracles(pool, ranks):
    truth = Counter()
    for throw, chance in oracle.throws(pool, 4).items():
        truth[throw[:ranks]] += chance
    dice = read_pool(notation(pool)).dice
    assert {throw: fraction(joint_pmf(dice, throw)) for throw in truth} == dict(truth)


def test_a_rolls_chances_come_from_the_dice_in_sympy_stats(monkeypatch):
    monkeypatch.setattr(stats, "density", lambda variable: {41: Rational(1, 4), 43: Rational(3, 4)})
    assert fraction(rx.roll("d{41,43}", "d{41,43}")[0, 1]) == Fraction(3, 16)
