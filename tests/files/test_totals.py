"""Logs that keep only the total losses of many trials."""

import random
from math import sqrt

import oracle
import pytest
from plain_programs import battle, roll
from scipy.stats import binom

import riskexact as rx
from riskexact.evidence.significance import Expectation

TRIALS = 20_000


def totals(trial, **how):
    rng = random.Random(8)
    return [sum(side) for side in zip(*(trial(rng, **how) for _ in range(TRIALS)))]


RIGHT, WRONG = totals(roll), totals(roll, beats=int.__ge__)


@pytest.mark.parametrize(
    "layout",
    [
        "attacker_lost,defender_lost\n{0},{1}",
        "Total defender losses;Total attacker losses\n{1:,};{0:,}",
        "attacker_losses\n{0}",
        "a_lost,d_lost\n{0},{1}\n{0},{1}",
        '{{"attacker_losses": {0}, "defender_losses": {1}}}',
    ],
)
def test_totals_are_asked_for_their_trials_and_then_tested(verify, layout):
    status, _, words = verify(layout.format(*RIGHT))
    assert (status, "--trials" in words) == (2, True)
    assert [verify(layout.format(*lost), f"--roll 3 2 --trials {TRIALS}")[0] for lost in (RIGHT, WRONG)] == [0, 1]


def test_the_totals_must_add_up_to_the_pairs_compared(verify):
    status, _, words = verify(f"a_lost,d_lost\n{RIGHT[0]},{RIGHT[1] - 1}", f"--roll 3 2 --trials {TRIALS}")
    assert (status, "add up to 39,999" in words) == (1, True)


def test_totals_of_the_pairs_that_each_side_won_are_no_counts_of_outcomes(verify):
    status, _, words = verify(f"attacker_wins,defender_wins\n{RIGHT[1]},{RIGHT[0]}")
    assert (status, "--column defender_loses=attacker_wins" in words) == (2, True)


def test_totals_of_battles_and_of_each_matchup(verify):
    lost, won = totals(battle)
    for content in (f"a_lost,d_lost\n{lost},{won}", f"a_left,d_left\n{6 * TRIALS - lost},{5 * TRIALS - won}"):
        assert [verify(content, f"--battle 6 5 --trials {TRIALS} --keep {keep}")[0] for keep in (0, 1)] == [0, 1]
    rows = "attacker_dice,defender_dice,a_lost,d_lost\n3,2,{},{}\n2,1,{},{}".format(
        *RIGHT, *totals(roll, attack=2, defend=1)
    )
    assert [verify(rows, f"--rolls --trials {TRIALS} --ties {side}")[0] for side in ("defender", "attacker")] == [0, 1]


@pytest.mark.parametrize("trials", [1, 30, 10**4, 10**9])
def test_the_p_value_of_a_total_bounds_the_exact_tail_closely(trials):
    chance = float(oracle.roll(oracle.Game(), 1, 1)[1, 0])
    expectation = Expectation(rx.roll(1, 1).map(lambda lost: lost.attacker).unreduced)
    for deviations in (-6, -2, 0, 3, 5):
        total = min(trials, max(0, round(trials * chance + deviations * sqrt(trials * chance * (1 - chance)))))
        tail = min(binom.cdf(total, trials, chance), binom.sf(total - 1, trials, chance))
        assert min(1, 2 * tail) <= expectation.p_value_of_total(total, trials) * (1 + 1e-9) <= 40 * tail


def test_a_count_beside_the_totals_gives_their_trials(verify):
    rows = "trials,a_lost,d_lost\n100,95,105\n20000,{},{}"
    assert [verify(rows.format(*lost))[0] for lost in (RIGHT, WRONG)] == [0, 1]


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        ("1220,780\n620,1380", "--roll 3 2 --trials 1000"),
        ("590,423", "--battle 1 1 --trials 1000"),
        ("0,0", "--battle 5 5 --trials 3"),
    ],
)
def test_totals_that_fit_only_on_average_or_side_by_side(verify, rows, options):
    assert verify(f"a_lost,d_lost\n{rows}", options)[0] == 1


def test_a_row_of_sums_without_a_label_is_named(verify):
    status, _, words = verify("a_lost,d_lost\n0,2\n1,1\n2,0\n0,2\n3,5\n")
    assert (status, "the sum of all the others" in words) == (2, True)
