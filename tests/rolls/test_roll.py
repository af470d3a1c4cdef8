"""A roll against published figures and the oracle: whole, pair by pair, and throw by throw."""

from collections import Counter
from itertools import product
from math import prod

import oracle
import pytest
from helpers import examples, fraction, fractions, games, notation, pools, reference, rules_of
from hypothesis import given
from hypothesis import strategies as st
from oracle import Game, d
from scipy.stats import binomtest
from sympy import Rational, stats
from sympy.abc import m, n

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


@pytest.mark.parametrize("run", reference("mixed_dice_runs.csv"), ids=lambda run: f"{run['attack']} v {run['defend']}")
def test_published_simulations_are_within_sampling_error(run):
    roll, trials = rx.roll(run["attack"], run["defend"], rx.Rules(pairs=2)), int(run["trials"])
    for column, losses in {"defender_loses_2": (0, 2), "each_loses_1": (1, 1), "attacker_loses_2": (2, 0)}.items():
        assert binomtest(round(float(run[column]) * trials), trials, float(roll[losses])).pvalue > 1e-4
    assert abs(roll.attacker_share - float(run["attacker_share_of_pairs"])) < 0.016  # four standard errors


@examples(300)
@given(games(most=4), st.data())
def test_any_roll_is_the_oracles(game, data):
    counts = [data.draw(st.integers(1, len(pool))) for pool in (game.attack, game.defend)]
    roll, expected = rx.roll(*counts, rules_of(game)), oracle.roll(game, *counts)
    assert fractions(roll) == expected
    assert list(map(fraction, roll.expected_losses)) == [sum(k[s] * p for k, p in expected.items()) for s in (0, 1)]


def test_sympy_variables_are_dice_even_with_one_name():
    loaded = stats.FiniteRV("X", {1: Rational(1, 4), 6: Rational(3, 4)})
    game = Game(attack=((1, 6, 6, 6),) * 2)
    assert fractions(rx.roll([loaded, loaded], [stats.Die("X", 6)] * 2)) == oracle.roll(game)


def test_a_die_that_is_rerolled_again_and_again_lacks_that_face():
    assert fractions(rx.roll("3d6r1", "2d6")) == oracle.roll(Game(attack=(d(6)[1:],) * 3))


def test_a_die_that_is_rerolled_once_may_show_the_face_again():
    once = tuple(second if first == 1 else first for first in d(6) for second in d(6))
    assert fractions(rx.roll("2d6ro1", "2d6")) == oracle.roll(Game(attack=(once,) * 2))


@pytest.mark.parametrize(("attack", "cases"), [("3d6r1", 125 * 36), ("2d6ro1", None)])
def test_cases_are_counted_only_if_equally_likely(attack, cases):
    assert rx.roll(attack, "2d6").cases == cases


def test_a_split_that_cannot_happen_is_not_listed_and_has_chance_zero():
    roll = rx.roll("d1", "d6")
    assert (dict(roll), roll[0, 1]) == ({(1, 0): 1}, 0)


def test_outcomes_have_named_fields():
    assert next(iter(rx.roll("d1", "d6"))).attacker == 1


def test_what_is_no_split_of_the_pairs_is_no_key():
    with pytest.raises(KeyError):
        rx.roll(1, 1)[5, 5]


def test_a_roll_cannot_be_changed():
    with pytest.raises(TypeError):
        rx.roll(1, 1)[1, 0] = 0


def test_a_rolls_variance():
    assert rx.roll(3, 2).loss_variance == (Rational(4420535, 6718464),) * 2


def test_each_pair_in_two_symbols():
    roll = rx.roll("3dm", "2dn")
    for first, second in product(range(1, 5), repeat=2):
        cases = list(product(oracle.throws((d(first),) * 3, 3).items(), oracle.throws((d(second),) * 2, 2).items()))
        own = [sum(q * r for (high, q), (low, r) in cases if high[i] > low[i]) for i in range(2)]
        assert [fraction(chance.subs({m: first, n: second})) for chance in roll.pair_chances] == own
        assert fraction(roll.if_independent[0, 2].subs({m: first, n: second})) == own[0] * own[1]


def own_chances(attack, defend):
    cases = list(product(oracle.throws(attack, 3).items(), oracle.throws(defend, 3).items()))
    pairs = range(min(len(attack), len(defend)))
    return [sum(q * r for (red, q), (blue, r) in cases if red[i] > blue[i]) for i in pairs]


@given(pools(3), pools(3))
def test_each_pairs_own_chance(attack, defend):
    assert list(map(fraction, rx.roll(notation(attack), notation(defend)).pair_chances)) == own_chances(attack, defend)


@given(pools(3), pools(3))
def test_independent_pairs_multiply_their_own_chances(attack, defend):
    own, independent = own_chances(attack, defend), Counter()
    for wins in product([0, 1], repeat=len(own)):
        independent[len(own) - sum(wins), sum(wins)] += prod(q if won else 1 - q for won, q in zip(wins, own))
    assert fractions(rx.roll(notation(attack), notation(defend)).if_independent) == dict(independent)


def test_manders_table_by_throw(cli):
    rows = {row["throw"]: row for row in cli("roll 2 2 --by-throw --format json").json["by_throw"]}
    published = [(36, 0, 0), (25, 10, 1), (16, 16, 4), (9, 18, 9), (4, 16, 16), (1, 10, 25)]
    assert [tuple(rows[f"{k},{k}"][f"split_{won}"] for won in range(3)) for k in range(1, 7)] == published
    assert [rows["total"][f"cases_{won}"] for won in range(3)] == [581, 420, 295]
    assert len(rows) == 21 + 1


def test_three_against_two_by_throw(cli):
    *rows, total = cli("roll 3 2 --by-throw --format json").json["by_throw"]
    throws = oracle.throws((d(6),) * 3, 3)
    assert len(rows) == len(throws) == 56
    for row in rows:
        throw = tuple(map(int, row["throw"].split(",")))
        assert row["ways"] == throws[throw] * 216
        assert [row[f"split_{won}"] for won in range(3)] == [
            oracle.against(Game(), throw, 3, 2)[2 - won, won] * 36 for won in range(3)
        ]
    assert [total[f"cases_{won}"] for won in range(3)] == [2275, 2611, 2890]


def test_against_one_die_the_working_goes_by_the_highest(cli):
    *rows, total = cli("roll 3 1 --by-throw --format json").json["by_throw"]
    assert [row["ways"] for row in rows] == [1, 7, 19, 37, 61, 91]
    assert total["cases_1"] == 855
