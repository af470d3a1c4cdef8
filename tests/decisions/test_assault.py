from fractions import Fraction
from itertools import product
from random import Random

import plain_search
import pytest
from helpers import any_games, examples, fraction, rules_of, stops
from hypothesis import given
from hypothesis import strategies as st
from oracle import Game
from scipy.stats import binomtest

import riskexact as rx


def test_the_reference_values():
    assault = rx.best_assault([5, 3], 6)
    assert (rx.as_decimal(assault.win_probability, 10), rx.as_decimal(assault.in_turn)) == ("0.6630797918", "0.66091")


@examples(60)
@given(any_games(), st.lists(st.integers(0, 4), min_size=1, max_size=4), st.integers(1, 4), stops)
def test_any_stacks_under_any_rules_are_those_of_a_plain_search(game, stacks, defenders, stop):
    stacks = tuple(stacks if sum(stacks) < 11 else stacks[:2])
    assault = rx.best_assault(stacks, defenders, rules_of(game), **stop)
    openings, in_turn = (plain_search.assault(game, **stop, in_turn=in_turn) for in_turn in (False, True))
    assert fraction(assault.win_probability) == max(openings(stacks, defenders).values(), default=0)
    assert fraction(assault.in_turn) == sum(in_turn(stacks, defenders).values())
    assert {i: p for i, p in enumerate(assault.openings) if p is not None} == openings(stacks, defenders)
    for *left, d in product(*(range(most + 1) for most in (*stacks, defenders))):
        chances = openings(tuple(left), d)
        assert assault.stack(left, d) == max(chances, key=lambda i: (chances[i], left[i]), default=None)


def test_a_simulation_of_the_best_choices_fits_their_chance():
    assault, rng, wins = rx.best_assault([4, 3, 2], 7), Random(1), 0
    for _ in range(6000):
        stacks, d = [4, 3, 2], 7
        while (index := assault.stack(stacks, d)) is not None:
            lost, won = plain_search.thrown_roll(rng, stacks[index], d)
            stacks[index], d = stacks[index] - lost, d - won
        wins += d == 0
    assert binomtest(wins, 6000, float(assault.win_probability)).pvalue > 0.01
    assert binomtest(wins, 6000, float(rx.battle(9, 7).win_probability)).pvalue < 1e-9


def test_the_command(cli):
    openings = plain_search.assault(Game())
    answer = cli("best assault 5,3 6 --format json").json
    assert [Fraction(row["win"]["exact"]) for row in answer["first"]] == list(openings((5, 3), 6).values())
    gain = openings((5, 3), 6)[1] - plain_search.assault(Game(), in_turn=True)((5, 3), 6)[0]
    assert Fraction(answer["gain"]["exact"]) == gain
    for row in answer["second"]:
        chances = openings(tuple(map(int, row["stacks"].split(","))), row["defenders"])
        assert chances[row["next"] - 1] == max(chances.values())
    assert "\n\nRoll first from the stack of 3," in cli("best assault 5,3 6").out
    assert "\n\nDo not attack" in cli("best assault 1,1 6 --keep 1").out


@pytest.mark.parametrize(
    ("stacks", "cause"),
    [
        ([], "lists the attackers"),
        ("5,3", "lists"),
        ([2.5], "whole"),
        ([1] * 201, "limit on stacks"),
        ([200] * 4, "limit"),
    ],
)
def test_bad_stacks(stacks, cause):
    with pytest.raises(rx.RiskError, match=cause):
        rx.best_assault(stacks, 3)


@pytest.mark.parametrize(("stacks", "defenders"), [([5, 4], 6), ([5], 6), ([5, 3], 7)])
def test_a_plan_does_not_answer_beyond_its_armies(stacks, defenders):
    with pytest.raises(rx.RiskError, match="this plan is for stacks up to"):
        rx.best_assault([5, 3], 6).stack(stacks, defenders)
