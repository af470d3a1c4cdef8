from collections import Counter
from fractions import Fraction

import oracle
import pytest
from helpers import any_games, at, examples, fractions, rules_of, stops
from hypothesis import given
from hypothesis import strategies as st
from oracle import Game, d

import riskexact as rx


def lengths(game, a, d, **stops):
    """Roll by roll, the chance of having just ended."""
    going, found, rolls = {(a, d): Fraction(1)}, Counter(), 0
    while going:
        later = Counter()
        for state, chance in going.items():
            if oracle.is_over(game, *state, stops.get("keep", 0), stops.get("stop_at", 0)):
                found[rolls] += chance
            else:
                outcomes = oracle.step(game, *state, **stops).items()
                later.update({(state[0] - lost, state[1] - won): chance * p for (lost, won), p in outcomes if p})
        going, rolls = later, rolls + 1
    return dict(found)


@examples(20)
@given(any_games(chooses=False), st.integers(0, 7), st.integers(1, 6), stops)
def test_the_length_under_any_rules(game, attackers, defenders, stops):
    assert fractions(rx.battle(attackers, defenders, rules_of(game), **stops).length) == lengths(
        game, attackers, defenders, **stops
    )


@pytest.mark.parametrize(("armies", "rules"), [((3, 2), "classic"), ((40, 35), "classic"), ((5, 4), "dutch")])
def test_the_length_and_its_mean(armies, rules):
    game, fight = Game(defender_chooses=rules == "dutch"), rx.battle(*armies, rules)
    assert fractions(fight.length) == lengths(game, *armies)
    assert fight.length.mean == fight.expected_rolls


def test_the_length_with_a_letter():
    length = rx.battle(3, 2, rx.Rules(attack="3dn", defend="2dn")).length
    assert at(length, {"n": 4}) == lengths(Game((d(4),) * 3, (d(4),) * 2), 3, 2)


def test_the_command(cli):
    rows = cli("battle 3 2 --length --format json").json["length"]
    assert [(row["rolls"], row["probability"]["exact"]) for row in rows] == [
        (1, "1445/3888"),
        (2, "346325/839808"),
        (3, "181363/839808"),
    ]
    assert cli("battle 3 2 --length --format csv").out.startswith("rolls,")
    assert "the limit on" in cli("battle 20000 20000 --length").err


@pytest.mark.parametrize(("rules", "stops"), [({}, {}), ({}, {"keep": 1}), ({"pairs": 1}, {"stop_at": 2})])
def test_the_formula_between_equal_armies(rules, stops):
    formula = rx.win_formula("a", "a", rx.Rules(**rules), **stops)
    for a in range(1, 9):
        assert formula.subs("a", a).doit() == oracle.win(Game(**rules), a, a, **stops)
