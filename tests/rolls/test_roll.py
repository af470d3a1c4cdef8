import oracle
import pytest
from helpers import examples, fraction, fractions, games, reference, rules_of
from hypothesis import given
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
