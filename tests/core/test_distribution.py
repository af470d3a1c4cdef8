import random
from collections import Counter
from fractions import Fraction
from itertools import product
from math import prod

import oracle
import pytest
import sympy
from helpers import at, fraction, fractions
from oracle import Game, d
from sympy import Rational, stats
from sympy.abc import m, n, p

import riskexact as rx
from riskexact.testing import assert_matches, distribution_of

TRUTH = {(5 - a, 5 - left): chance for (a, left), chance in oracle.ends(Game(), 5, 5).items()}


@pytest.fixture
def losses():
    return rx.battle(5, 5).losses


def mean(side, power=1):
    return sum(lost[side] ** power * chance for lost, chance in TRUTH.items())


def test_the_mean_of_pairs_is_a_pair_with_their_names(losses):
    assert (fraction(losses.mean.attacker), fraction(losses.mean.defender)) == (mean(0), mean(1))


def test_the_variance_of_pairs_is_a_pair(losses):
    assert list(map(fraction, losses.variance)) == [mean(side, 2) - mean(side) ** 2 for side in (0, 1)]


def test_the_mean_of_single_numbers_is_a_number(losses):
    assert fraction(losses.map(lambda lost: Fraction(lost.attacker, 2)).mean) == mean(0) / 2


def test_the_mean_of_truths_is_a_chance(losses):
    assert fraction(losses.map(lambda lost: lost.defender == 5).mean) == oracle.win(Game(), 5, 5)


def test_outcomes_may_be_formulas(losses):
    assert sympy.expand(losses.map(lambda lost: p * lost.attacker).mean - p * Rational(mean(0))) == 0


def test_probability_sums_over_the_event(losses):
    assert fraction(losses.probability(lambda lost: lost.attacker <= 2)) == sum(TRUTH[k, 5] for k in range(3))


def test_an_event_that_never_happens_has_the_exact_chance_zero(losses):
    assert fraction(losses.probability(lambda lost: False)) == 0


def test_given_divides_by_the_chance_of_the_condition(losses):
    wins = {lost: chance / oracle.win(Game(), 5, 5) for lost, chance in TRUTH.items() if lost[1] == 5}
    assert fractions(losses.given(lambda lost: lost.defender == 5)) == wins


def test_nothing_is_given_an_impossible_condition(losses):
    with pytest.raises(rx.RiskError, match="chance 0"):
        losses.given(lambda lost: lost.attacker > 5)


def sums(game, times):
    found = Counter()
    for rolls in product(oracle.roll(game).items(), repeat=times):
        found[tuple(sum(lost[side] for lost, _ in rolls) for side in (0, 1))] += prod(q for _, q in rolls)
    return dict(found)


@pytest.mark.parametrize("times", [0, 1, 2, 6])
def test_repeated_is_the_sum_over_all_sequences(times):
    assert fractions(rx.roll(3, 2).repeated(times)) == sums(Game(), times)


def test_repeated_keeps_the_names_of_a_pair():
    assert rx.roll(3, 2).repeated(10).mean.attacker == 10 * Rational(2 * 2275 + 2611, 7776)


def test_repeated_adds_single_numbers():
    assert rx.order_statistic("1d6").distribution.repeated(2)[7] == Rational(1, 6)


@pytest.mark.parametrize("times", [10**5, 10**400])
def test_too_many_repeats_are_refused(times):
    with pytest.raises(rx.RiskError, match="fewer repeats"):
        rx.roll(3, 2).repeated(times)


@pytest.mark.parametrize("sides", [(2, 3), (4, 2)])
def test_the_methods_work_case_by_case_on_formulas(sides):
    game, values = Game((d(sides[0]),) * 2, (d(sides[1]),) * 2), dict(zip((m, n), sides))
    truth = {lost: chance for lost, chance in sums(game, 2).items() if lost[0] > 1}
    found = rx.roll("2dm", "2dn").repeated(2).given(lambda lost: lost.attacker > 1)
    assert at(found, values) == {lost: chance / sum(truth.values()) for lost, chance in truth.items()}


def test_a_users_own_formulas_have_a_variance():
    assert sympy.expand(rx.Distribution({0: 1 - p, 1: p}).variance) == p - p**2


@pytest.mark.parametrize(("level", "least"), [("1/6", 1), ("0.17", 2), ("50%", 3), (1, 6)])
def test_a_quantile_is_the_least_outcome_that_reaches_the_level(level, least):
    assert rx.Distribution(dict.fromkeys([6, 2, 4, 1, 5, 3], Fraction(1, 6))).quantile(level) == least


def test_a_variable_has_the_distribution_in_sympy_stats(losses):
    variable = losses.map(lambda lost: lost.attacker).variable("L")
    assert (fraction(stats.E(variable)), fraction(stats.P(variable < 1))) == (mean(0), TRUTH[0, 5])


def test_a_variable_can_be_thrown_as_a_die():
    best_of_two = rx.order_statistic("2d6").variable("X")
    assert rx.roll([best_of_two], "1d6")[0, 1] == Rational(125, 216)


def test_text_is_never_run_as_a_name_or_an_outcome(tmp_path):
    code = f"__import__('pathlib').Path('{tmp_path}/ran').touch()"
    rx.order_statistic("2d6").variable(code)
    with pytest.raises(rx.RiskError):
        rx.roll(1, 1).map(lambda lost: code).variable("X")
    with pytest.raises(rx.RiskError):
        _ = rx.Distribution({1: code}).mean
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "misuse",
    [
        lambda roll: roll.map(str).mean,
        lambda roll: roll.map(lambda lost: lost.attacker / 2).mean,
        lambda roll: roll.map(lambda lost: lost.attacker * sympy.Float(0.5) * p).repeated(2),
        lambda roll: roll.map(lambda lost: lost if lost.attacker else 0).variance,
        lambda roll: rx.Distribution({0: 0.5, 1: 0.5}).mean,
        lambda roll: rx.Distribution({0: 0.5, 1: 0.5}).variable("X"),
        lambda roll: rx.Distribution({}).mean,
        lambda roll: roll.variable("X"),
        lambda roll: roll.quantile("50%"),
        lambda roll: roll.probability(True),
        lambda roll: roll.repeated(-1),
    ],
)
def test_floats_text_and_mixed_shapes_are_refused(misuse):
    with pytest.raises(rx.RiskError):
        misuse(rx.roll(3, 2))


def test_a_users_own_floats_can_still_be_regrouped():
    assert dict(rx.Distribution({0: 0.5, 1: 0.25, 2: 0.25}).map(bool)) == {False: 0.5, True: 0.5}


def test_a_sample_is_drawn_with_exactly_the_chances():
    ends = rx.battle(2, 1).survivors
    assert fractions(distribution_of(lambda rng: ends.sample(rng)[0])) == oracle.ends(oracle.Game(), 2, 1)
    large = rx.battle(40, 40).survivors
    drawn = large.sample(random.Random(1), k=5000)
    assert drawn == large.sample(random.Random(1), k=5000)
    assert assert_matches(drawn, oracle.ends(oracle.Game(), 40, 40)).trials == 5000


def test_what_cannot_be_sampled_is_refused():
    for call in (
        lambda: rx.roll("1dn", "1dn").sample(random.Random(1)),
        lambda: rx.roll(1, 1).sample(1),
        lambda: rx.roll(1, 1).sample(random.Random(1), k=-1),
        lambda: rx.roll(1, 1).sample(random.Random(1), k=10**12),
    ):
        with pytest.raises(rx.RiskError):
            call()
