from fractions import Fraction
from itertools import count

import oracle
import pytest
from helpers import examples, paths, rules_of, stops, taken
from hypothesis import given
from hypothesis import strategies as st
from oracle import Game, d
from sympy import Rational

import riskexact as rx


@pytest.mark.parametrize("chance", ["0.8", "80%", "4/5", " 80 % ", ".8", 0.8, Fraction(4, 5), Rational(4, 5)])
def test_fifty_defenders_need_fifty_three(chance):
    assert rx.armies_needed(50, chance) == 53


def test_need_shows_both_sides_of_the_line(cli):
    found = cli("need 50 --chance 80% --format json").json
    assert (found["attackers"], found["win_with_one_fewer"]["decimal"]) == (53, "0.79156")


def test_a_chance_met_exactly_is_enough():
    assert rx.armies_needed(1, "5/12") == 1
    assert rx.armies_needed(1, Fraction(5, 12) + Fraction(1, 10**40)) == 2


@examples(150)
@given(paths, stops, st.sampled_from([Fraction(1, 1000), Fraction(1, 3), Fraction(9, 10), Fraction(1)]))
def test_need_is_the_first_count_that_the_oracle_finds(path, stops, wanted):
    territories = [(n, rules_of(game)) for n, game in path]
    first = next((a for a in range(16) if taken(a, path, **stops) >= wanted), None)
    if first is not None:
        assert rx.armies_needed(territories, wanted, **stops) == first
    elif wanted == 1 and taken(60, path, **stops) < 1:
        with pytest.raises(rx.RiskError, match="no number of attackers"):
            rx.armies_needed(territories, wanted, **stops)


def test_need_far_from_its_first_guess():
    game = Game(attack=(d(2),), defend=((1, 2, 2, 2, 2, 2, 2, 2),))
    for wanted in (Fraction(1, 10), Fraction(99999, 100000)):
        assert rx.armies_needed(1, wanted, rules_of(game)) == next(
            a for a in count() if oracle.win(game, a, 1) >= wanted
        )


@pytest.mark.parametrize(
    ("chance", "rules", "cause"),
    [
        ("100%", None, "certain"),
        ("1%", rx.Rules(attack="3d1"), "cannot win"),
        ("1%", rx.Rules(defend="d{9}+d6"), "cannot win"),
    ],
)
def test_a_chance_out_of_reach_is_refused(chance, rules, cause):
    with pytest.raises(rx.RiskError, match=cause):
        rx.armies_needed(5, chance, rules)


def test_a_table_that_is_too_large_is_refused_before_the_search(monkeypatch):
    monkeypatch.delattr("riskexact.battles.armies_needed.need_along")
    with pytest.raises(rx.RiskError, match="the limit on"):
        rx.need_table(3, rules=rx.Rules(attack="1d2", defend="2d100"))
