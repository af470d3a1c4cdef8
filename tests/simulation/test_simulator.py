import ast
import subprocess
import sys
from collections import Counter

import oracle
import pytest
from helpers import examples, games, rules_of, stops
from hypothesis import given
from hypothesis import strategies as st
from oracle import Game, d
from scipy.stats import binomtest

import riskexact as rx


def assert_fits(counts, chances):
    """By SciPy, so that the simulator is not judged by this project's own statistics."""
    assert set(counts) <= set(chances)
    for outcome, chance in chances.items():
        assert binomtest(counts[outcome], counts.total(), float(chance)).pvalue > 1e-7


@examples(60)
@given(games())
def test_simulated_rolls_fit_the_oracle(game):
    assert_fits(rx.simulate_rolls(rules=rules_of(game), trials=4000, seed=1), oracle.roll(game))


@examples(60)
@given(games(chooses=True), st.integers(1, 7), st.integers(1, 5), stops)
def test_simulated_battles_fit_the_oracle(game, attackers, defenders, stops):
    counts = rx.simulate_battles(attackers, defenders, rules_of(game), **stops, trials=1000, seed=1)
    ends = oracle.ends(game, attackers, defenders, **stops)
    assert_fits(counts, {(attackers - a, defenders - n): chance for (a, n), chance in ends.items()})


@pytest.mark.parametrize(
    ("written", "die"),
    [
        ("d6r1r2", (3, 4, 5, 6)),
        ("d6ro1", tuple(again if first == 1 else first for first in d(6) for again in d(6))),
        ("d200", d(200)),
        ("d300", d(300)),
        ("d{-1,2,2,900}", (-1, 2, 2, 900)),
    ],
)
def test_every_kind_of_die_is_thrown_fairly(written, die):
    middle = sorted(die)[len(die) // 2 - 1]
    counts = rx.simulate_rolls(written, f"d{{{middle}}}", trials=40_000, seed=1)
    assert_fits(counts, oracle.roll(Game((die,), ((middle,),))))


def test_simulation_is_seeded_and_needs_only_the_standard_library():
    code = (
        "import sys, riskexact as rx\n"
        "counts = rx.simulate_rolls('3d6', '2d6', trials=99, seed=1), rx.simulate_battles(4, 3, trials=99, seed=1)\n"
        "assert not {'sympy', 'networkx', 'numpy', 'riskexact.rolls', 'riskexact.battles'} & set(sys.modules)\n"
        "print([{tuple(losses): n for losses, n in each.items()} for each in counts])"
    )
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    here = [rx.simulate_rolls("3d6", "2d6", trials=99, seed=1), rx.simulate_battles(4, 3, trials=99, seed=1)]
    assert list(map(Counter, ast.literal_eval(printed))) == here


def test_the_simulator_plays_a_given_policy():
    counts = rx.simulate_battles(5, 4, "dutch", trials=5000, seed=1, policy=lambda a, d, throw: 1)
    assert_fits(counts, {(5 - a, 4 - n): p for (a, n), p in oracle.ends(Game(defend=(d(6),)), 5, 4).items()})


def test_a_policy_that_picks_too_many_dice_is_refused():
    with pytest.raises(rx.RiskError, match="can roll 1 to 2"):
        rx.simulate_battles(5, 4, "dutch", policy=lambda a, d, throw: 3)
