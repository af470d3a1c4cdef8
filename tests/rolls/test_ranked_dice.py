"""The distributions of order statistics, against the oracle's list of all throws."""

from collections import Counter
from itertools import product

import oracle
import pytest
from helpers import fraction, fractions, notation, pools
from hypothesis import given
from hypothesis import strategies as st
from oracle import d
from sympy import Rational, stats
from sympy.abc import j, k, n, p

import riskexact as rx
from riskexact.rolls import order_statistics


def test_manders_highest_die():
    for face in range(1, 7):
        assert rx.order_statistic("2d6").pmf(face) * 36 == 2 * face - 1
        assert rx.order_statistic("3d6").pmf(face) * 216 == 3 * face**2 - 3 * face + 1


def test_the_highest_of_three():
    assert rx.order_statistic("3dn", rank=1).pmf(k) == (3 * k**2 - 3 * k + 1) / n**3


@pytest.mark.parametrize(
    ("written", "pool"), [("3dn", lambda n: (d(n),) * 3), ("dn+2d3", lambda n: (d(n), d(3), d(3)))]
)
def test_the_joint_pmf_in_symbols(written, pool):
    pmf = rx.joint_order_statistics(written, (1, 3)).pmf(j, k)
    for sides in range(1, 5):
        for high, low in product(range(1, sides + 1), repeat=2):
            truth = sum(chance for throw, chance in oracle.throws(pool(sides), 3).items() if throw[::2] == (high, low))
            assert fraction(pmf.subs({n: sides, j: high, k: low})) == truth


def test_values_that_depend_on_the_sides():
    top = rx.order_statistic("3dn")
    assert (top.pmf(n + 1), top.cdf(n + 1), top.cdf(2 * n), top.cdf(n), top.cdf(-n)) == (0, 1, 1, 1, 0)
    assert top.pmf(n).subs(n, 6) == Rational(91, 216)


def test_moments_with_weights_beside_a_symbol():
    statistic = rx.order_statistic([stats.FiniteRV("X", {1: p, 2: 1 - p}), "n"])
    for sides in range(1, 5):
        mean = sum(throw[0] * chance for throw, chance in oracle.throws(((1, 2, 2), d(sides)), 2).items())
        assert fraction(statistic.mean.subs({n: sides, p: Rational(1, 3)})) == mean


def marginal(pool, rank):
    die = Counter()
    for throw, chance in oracle.throws(pool, 4).items():
        die[throw[rank - 1]] += chance
    return die


def moments(die):
    mean = sum(value * chance for value, chance in die.items())
    return mean, sum((value - mean) ** 2 * chance for value, chance in die.items())


def pmf_and_cdf(die, value):
    return [die[value], sum(chance for face, chance in die.items() if face <= value)]


ranked = pools(4).flatmap(lambda pool: st.tuples(st.just(pool), st.integers(1, len(pool))))


@given(pools(4), st.data())
def test_the_joint_pmf_of_any_ranks_is_the_oracles(pool, data):
    ranks, joint = sorted(data.draw(st.sets(st.integers(1, len(pool)), min_size=1, max_size=3))), Counter()
    for throw, chance in oracle.throws(pool, 4).items():
        joint[tuple(throw[rank - 1] for rank in ranks)] += chance
    statistic = rx.joint_order_statistics(notation(pool), ranks)
    for values in [*joint, *data.draw(st.lists(st.tuples(*[st.integers(-2, 7)] * len(ranks)), max_size=5))]:
        assert fraction(statistic.pmf(*values)) == joint[values]


def test_the_joint_distribution_lists_what_can_happen():
    assert fractions(rx.joint_order_statistics("d4+d2").distribution) == oracle.throws((d(4), d(2)), 2)


@given(ranked)
def test_the_distribution_of_one_rank_is_the_oracles(case):
    assert fractions(rx.order_statistic(notation(case[0]), case[1]).distribution) == dict(marginal(*case))


@given(ranked)
def test_the_moments_are_the_oracles(case):
    statistic = rx.order_statistic(notation(case[0]), case[1])
    assert (fraction(statistic.mean), fraction(statistic.variance)) == moments(marginal(*case))


@given(ranked)
def test_the_pmf_and_cdf_are_the_oracles(case):
    statistic, die = rx.order_statistic(notation(case[0]), case[1]), marginal(*case)
    for value in range(-2, 8):
        assert [fraction(statistic.pmf(value)), fraction(statistic.cdf(value))] == pmf_and_cdf(die, value)


POOLS_IN_N = {
    "4dn": lambda n: (d(n),) * 4,
    "dn+2d3": lambda n: (d(n), d(3), d(3)),
    "d5+2d{1,1,3}": lambda n: (d(5), (1, 1, 3), (1, 1, 3)),
}
in_n = pytest.mark.parametrize(("written", "rank"), list(product(POOLS_IN_N, [1, 2, 3])))


@in_n
def test_the_moments_in_n(written, rank):
    statistic = rx.order_statistic(written, rank)
    for sides in range(1, 6):
        found = fraction(statistic.mean.subs(n, sides)), fraction(statistic.variance.subs(n, sides))
        assert found == moments(marginal(POOLS_IN_N[written](sides), rank))


@in_n
def test_the_pmf_and_cdf_in_n_at_numbers(written, rank):
    statistic = rx.order_statistic(written, rank)
    for value in range(-1, 7):
        formulas = statistic.pmf(value), statistic.cdf(value)
        for sides in range(1, 6):
            die = marginal(POOLS_IN_N[written](sides), rank)
            assert [fraction(formula.subs(n, sides)) for formula in formulas] == pmf_and_cdf(die, value)


@in_n
def test_the_pmf_and_cdf_in_n_at_a_symbol(written, rank):
    statistic = rx.order_statistic(written, rank)
    formulas = statistic.pmf(k), statistic.cdf(k)
    for sides in range(1, 6):
        die = marginal(POOLS_IN_N[written](sides), rank)
        for value in range(1, sides + 1) if written == "4dn" else range(-1, 7):
            assert [fraction(f.subs({n: sides, k: value})) for f in formulas] == pmf_and_cdf(die, value)


def test_the_variable_of_the_highest_die_has_manders_chances():
    assert stats.P(rx.order_statistic("3d6", 1).variable("X") > 5) == Rational(91, 216)


def test_a_symbol_for_the_sides_has_no_variable():
    with pytest.raises(rx.RiskError, match="pmf gives a formula"):
        rx.order_statistic("3dn").variable("X")


@pytest.mark.parametrize("pool", ["3d6", "3dn", "d8+2d6", "3d6r1", "2d{-1,0,0,7}"])
def test_the_fast_path_gives_what_the_definition_does(pool, monkeypatch):
    def answers():
        second, both = rx.order_statistic(pool, 2), rx.joint_order_statistics(pool, (1, 2))
        found = [f(x) for f in (second.pmf, second.cdf) for x in ("k", -1, 0, 3, 9)]
        return [*found, second.mean, second.variance, both.pmf("j", "k"), both.pmf(5, 2), both.pmf("j", 2)]

    defined = answers()
    monkeypatch.setattr("riskexact.rolls.methods._MOST_DICE", 0)
    assert answers() == defined


@pytest.mark.parametrize(
    "ask",
    [
        lambda: rx.order_statistic("3d6", 2).pmf(4),
        lambda: rx.order_statistic("3d6", 2).cdf("k"),
        lambda: rx.order_statistic("3dn", 2).mean,
        lambda: rx.joint_order_statistics("3dn", (1, 3)).pmf("j", "k"),
        lambda: rx.derivation("3dn", "2dn").cdfs,
        lambda: rx.derivation("3d6", "2d6").pmfs,
    ],
)
def test_the_features_for_papers_rest_on_the_dice_as_sympy_variables(ask, monkeypatch):
    order_statistics.die_cdf.cache_clear()
    order_statistics._density.cache_clear()
    monkeypatch.setattr(order_statistics, "variable_of", lambda die: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        ask()
