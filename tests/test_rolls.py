from collections import Counter
from fractions import Fraction
from itertools import product

import oracle
import pytest
from helpers import fraction, fractions, games, notation, pools, reference, rules_of
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import Game, d
from scipy.stats import binomtest
from sympy import Rational, stats

import riskexact as rx


@pytest.mark.parametrize(
    ("attack", "defend", "wins"), [(1, 1, (15, 36)), (2, 1, (125, 216)), (3, 1, (855, 1296)), (1, 2, (55, 216))]
)
def test_manders_single_pairs(attack, defend, wins):
    roll = rx.roll(attack, defend)
    assert (roll[0, 1] * roll.cases, roll.cases) == wins


@pytest.mark.parametrize(("attack", "counts", "cases"), [(2, [581, 420, 295], 1296), (3, [2275, 2611, 2890], 7776)])
def test_published_totals_for_two_pairs(attack, counts, cases):
    assert [rx.roll(attack, 2)[2 - won, won] for won in range(3)] == [Rational(count, cases) for count in counts]


def test_manders_highest_die():
    for k in range(1, 7):
        assert rx.order_statistic("2d6").pmf(k) * 36 == 2 * k - 1
        assert rx.order_statistic("3d6").pmf(k) * 216 == 3 * k**2 - 3 * k + 1


def test_manders_table_by_throw(cli):
    rows = {row["throw"]: row for row in cli("roll 2 2 --by-throw --format json").json["by_throw"]}
    published = [(36, 0, 0), (25, 10, 1), (16, 16, 4), (9, 18, 9), (4, 16, 16), (1, 10, 25)]
    assert [tuple(rows[f"{k},{k}"][f"split_{n}"] for n in range(3)) for k in range(1, 7)] == published
    assert [rows["total"][f"cases_{n}"] for n in range(3)] == [581, 420, 295]
    assert len(rows) == 21 + 1


def test_three_against_two_by_throw(cli):
    *rows, total = cli("roll 3 2 --by-throw --format json").json["by_throw"]
    throws = oracle.throws((d(6),) * 3, 3)
    assert len(rows) == len(throws) == 56
    for row in rows:
        throw = tuple(map(int, row["throw"].split(",")))
        assert row["ways"] == throws[throw] * 216
        assert [row[f"split_{n}"] for n in range(3)] == [
            oracle.against(Game(), throw, 3, 2)[2 - n, n] * 36 for n in range(3)
        ]
    assert [total[f"cases_{n}"] for n in range(3)] == [2275, 2611, 2890]


def test_against_one_die_the_working_goes_by_the_highest(cli):
    *rows, total = cli("roll 3 1 --by-throw --format json").json["by_throw"]
    assert [row["ways"] for row in rows] == [1, 7, 19, 37, 61, 91]
    assert total["cases_1"] == 855


@pytest.mark.parametrize("run", reference("mixed_dice_runs.csv"), ids=lambda run: f"{run['attack']} v {run['defend']}")
def test_published_simulations_are_within_sampling_error(run):
    roll, trials = rx.roll(run["attack"], run["defend"], rx.Rules(pairs=2)), int(run["trials"])
    for column, losses in {"defender_loses_2": (0, 2), "each_loses_1": (1, 1), "attacker_loses_2": (2, 0)}.items():
        assert binomtest(round(float(run[column]) * trials), trials, float(roll[losses])).pvalue > 1e-4
    assert abs(roll.attacker_share - float(run["attacker_share_of_pairs"])) < 0.016  # four standard errors


@settings(max_examples=300)
@given(games(most=4), st.data())
def test_any_roll_is_the_oracles(game, data):
    counts = [data.draw(st.integers(1, len(pool))) for pool in (game.attack, game.defend)]
    roll, expected = rx.roll(*counts, rules_of(game)), oracle.roll(game, *counts)
    assert fractions(roll) == expected
    assert list(map(fraction, roll.expected_losses)) == [sum(k[s] * p for k, p in expected.items()) for s in (0, 1)]


@given(pools(3), pools(3))
def test_each_pairs_own_chance(attack, defend):
    cases = list(product(oracle.throws(attack, 3).items(), oracle.throws(defend, 3).items()))
    own = [sum(p * q for (x, p), (y, q) in cases if x[i] > y[i]) for i in range(min(len(attack), len(defend)))]
    roll = rx.roll(notation(attack), notation(defend))
    assert list(map(fraction, roll.pair_chances)) == own
    independent = Counter()
    for wins in product([0, 1], repeat=len(own)):
        chance = Fraction(1)
        for won, p in zip(wins, own):
            chance *= p if won else 1 - p
        independent[len(own) - sum(wins), sum(wins)] += chance
    assert fractions(roll.if_independent) == dict(independent)


def test_the_table_of_rolls(cli):
    found, game = cli("table rolls --rules 2210-attack-commander --format json").json, Game(attack=(d(8), d(6), d(6)))
    truth = [oracle.roll(game, *counts) for counts in product((1, 2, 3), (1, 2))]
    assert [Fraction(row["probability"]["exact"]) for row in found["rolls"]] == [
        roll[k] for roll in truth for k in sorted(roll)
    ]
    shares = [sum(won * p / (lost + won) for (lost, won), p in roll.items()) for roll in truth]
    assert [Fraction(row["attacker_share"]["exact"]) for row in found["means"]] == shares


def test_rerolls():
    once = tuple(second if first == 1 else first for first in d(6) for second in d(6))
    assert fractions(rx.roll("3d6r1", "2d6")) == oracle.roll(Game(attack=(d(6)[1:],) * 3))
    assert fractions(rx.roll("2d6ro1", "2d6")) == oracle.roll(Game(attack=(once,) * 2))
    assert rx.roll("3d6r1", "2d6").cases == 125 * 36
    assert rx.roll("2d6ro1", "2d6").cases is None


def test_sympy_variables_are_dice_even_with_one_name():
    loaded = stats.FiniteRV("X", {1: Rational(1, 4), 6: Rational(3, 4)})
    game = Game(attack=((1, 6, 6, 6),) * 2)
    assert fractions(rx.roll([loaded, loaded], [stats.Die("X", 6)] * 2)) == oracle.roll(game)


def test_the_engine_reads_its_laws_from_sympy(monkeypatch):
    monkeypatch.setattr(stats, "density", lambda variable: {41: Rational(1, 4), 43: Rational(3, 4)})
    assert rx.roll("d{41,43}", "d{41,43}")[0, 1] == Rational(3, 16)


def test_a_roll_is_an_immutable_mapping():
    roll = rx.roll("d1", "d6")
    assert dict(roll) == {(1, 0): 1}
    assert roll[0, 1] == 0
    assert next(iter(roll)).attacker == 1
    with pytest.raises(KeyError):
        roll[5, 5]
    with pytest.raises(TypeError):
        roll[1, 0] = 0


@given(pools(4), st.data())
def test_order_statistics_are_the_oracles(pool, data):
    throws = oracle.throws(pool, 4)
    ranks = sorted(data.draw(st.sets(st.integers(1, len(pool)), min_size=1, max_size=3)))
    joint = Counter()
    for throw, chance in throws.items():
        joint[tuple(throw[rank - 1] for rank in ranks)] += chance
    law = rx.joint_order_statistics(notation(pool), ranks)
    for values in [*joint, *data.draw(st.lists(st.tuples(*[st.integers(-2, 7)] * len(ranks)), max_size=5))]:
        assert fraction(law.pmf(*values)) == joint[values]
    single, die = rx.order_statistic(notation(pool), ranks[0]), [(t[ranks[0] - 1], p) for t, p in throws.items()]
    mean = sum(value * p for value, p in die)
    assert fraction(single.mean) == mean
    assert fraction(single.variance) == sum((value - mean) ** 2 * p for value, p in die)
    assert [fraction(single.cdf(k)) for k in range(-2, 8)] == [sum(p for v, p in die if v <= k) for k in range(-2, 8)]
