from fractions import Fraction
from itertools import combinations, pairwise, product
from math import comb, exp, factorial, log, log1p, prod

import numpy as np
import oracle
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import Game
from scipy.stats import binom

import riskexact as rx
from riskexact.evidence.significance import (
    Event,
    Expectation,
    chance_of_as_far,
    chance_of_as_near,
    log_at_least,
    log_at_most,
)
from riskexact.testing import assert_matches, trials_needed

CLASSIC = {(0, 2): Fraction(2890, 7776), (1, 1): Fraction(2611, 7776), (2, 0): Fraction(2275, 7776)}


def every_sample(trials, chances):
    for cuts in combinations(range(trials + len(chances) - 1), len(chances) - 1):
        counts = [b - a - 1 for a, b in pairwise([-1, *cuts, trials + len(chances) - 1])]
        ways = factorial(trials) // prod(map(factorial, counts))
        yield dict(zip(chances, counts)), ways * prod(p**n for p, n in zip(chances.values(), counts))


@pytest.mark.parametrize(
    ("chances", "trials"),
    [
        *((CLASSIC, trials) for trials in (1, 5, 20, 60)),
        ({0: Fraction(1, 2), 1: Fraction(1, 2)}, 400),
        ({0: Fraction(1, 10**4), 1: Fraction(1, 100), 2: Fraction(9899, 10**4)}, 30),
        (oracle.ends(Game(), 3, 2), 11),
    ],
)
def test_false_alarms_computed_exactly(chances, trials):
    expectation = Expectation(chances)
    found = [(expectation.test(counts, 0.5).p_value, chance) for counts, chance in every_sample(trials, chances)]
    assert sum(chance for _, chance in found) == 1
    for alpha in {0.5, 0.05, 1e-3, 1e-6, 1e-9, *(p for p, _ in found[:: 1 + len(found) // 40] if p < 1)}:
        assert sum(chance for p, chance in found if p <= alpha) <= alpha


def test_the_bound_is_not_slack():
    """For a coin the test is the two-sided binomial test, with alpha shared as documented."""
    coin = {0: Fraction(1, 2), 1: Fraction(1, 2)}
    finding = assert_matches({0: 540, 1: 460}, coin)
    assert finding.p_value == pytest.approx(2 * binom.sf(539, 1000, 0.5) / 0.49)
    with pytest.raises(AssertionError):
        assert_matches({0: 540, 1: 460}, coin, alpha=finding.p_value * 1.01)


def test_a_chance_too_small_for_a_float():
    fight = rx.battle(700, 1)
    assert assert_matches({(0, 1): 66, (1, 1): 22, (2, 1): 12}, fight).consistent
    with pytest.raises(AssertionError, match=r"\(699, 1\)"):
        assert_matches({(0, 1): 66, (1, 1): 22, (2, 1): 11, (699, 1): 1}, fight)


@pytest.mark.parametrize("pattern", ["drift", "zigzag"])
def test_power_against_many_small_shifts(pattern):
    """No single outcome is more than 3.5 standard deviations off."""
    losses, trials = rx.battle(60, 60).losses, 100_000
    chances = np.array([float(p) for p in losses.values()])
    signs = np.where(np.cumsum(chances) < 0.5, 1, -1) if pattern == "drift" else (-1) ** np.arange(len(chances))
    shifted = trials * chances + signs * np.sqrt(trials * chances) * (0.9 if pattern == "drift" else 2.2)
    counts = dict(zip(losses, np.maximum(0, shifted).round().astype(int)))
    with pytest.raises(AssertionError, match="outcomes from" if pattern == "drift" else "taken together"):
        assert_matches(counts, losses)
    assert assert_matches(dict(zip(losses, (trials * chances).round().astype(int))), losses).consistent


@pytest.mark.parametrize("bias", [0.1, 0.01, 0.001])
def test_the_promised_sensitivity_is_kept_and_not_wasteful(bias):
    trials = trials_needed(rx.roll(3, 2), bias)
    rng, expectation = np.random.default_rng(1), Expectation(CLASSIC)

    def caught(trials):
        shifted = [2890 / 7776 + bias, 2611 / 7776 - bias / 2, 2275 / 7776 - bias / 2]
        samples = rng.multinomial(trials, shifted, 200).tolist()
        return sum(not expectation.test(dict(zip(CLASSIC, counts)), 1e-6).consistent for counts in samples)

    assert caught(trials) >= 198
    assert caught(trials // 3) < 150
    right = {outcome: round(trials * chance) + 1 for outcome, chance in CLASSIC.items()}
    assert 0.98 * bias < assert_matches(right, rx.roll(3, 2)).detectable_bias <= bias


@given(
    st.sampled_from([1, 2, 7, 100, 10**4, 10**6, 10**9]),
    st.sampled_from([1e-12, 1e-3, 0.37166, 0.5, 0.999]),
    st.floats(-12, 12),
)
def test_tails_against_scipy(n, p, z):
    k = min(n, max(0, round(n * p + z * (n * p * (1 - p) + 0.5) ** 0.5)))
    event, tolerance = Event(log(p), log1p(-p)), 1e-10 + 2e-15 * n * log(n + 2)
    assert exp(log_at_least(k, n, event)) == pytest.approx(binom.sf(k - 1, n, p), rel=tolerance, abs=1e-300)
    assert exp(log_at_most(k, n, event)) == pytest.approx(binom.cdf(k, n, p), rel=tolerance, abs=1e-300)


@pytest.mark.parametrize("bound", [chance_of_as_far, chance_of_as_near])
def test_the_bounds_hold_against_every_pair_of_small_simulations(bound):
    trials, p = 60, Fraction(1, 3)
    pmf = [comb(trials, k) * p**k * (1 - p) ** (trials - k) for k in range(trials + 1)]
    found = sorted(
        (bound([[range(k, k + 1), range(trials - k, trials - k + 1)] for k in pair], trials, [p, 1 - p]), pair)
        for pair in product(range(trials + 1), repeat=2)
    )
    so_far = 0
    for value, (i, j) in found:
        so_far += pmf[i] * pmf[j]
        assert so_far <= value * (1 + 1e-9)
    assert found[0][0] < 0.1
