"""The recursion over faces against the definition, on both sides of the switch between them."""

from itertools import product

import oracle
import pytest
import sympy
from helpers import examples, fractions, games, rules_of
from hypothesis import given
from sympy import stats
from sympy.abc import p

import riskexact as rx
from riskexact.core.values import exact
from riskexact.game.questions import RollQuestion
from riskexact.rolls import methods, outcomes


def matchup(attack=None, defend=None, rules=None):
    return RollQuestion.read(attack, defend, rules).matchup


def reduced(found):
    return {losses: exact(chance) for losses, chance in found.items()}


@examples(150)
@given(games(most=5))
def test_the_recursion_is_the_definition_under_any_rules(game):
    each = matchup(rules=rules_of(game))
    assert list(methods.by_recursion(each).items()) == list(methods.by_definition(each).items())


@examples(150)
@given(games(most=4))
def test_the_recursion_is_the_oracles(game):
    assert fractions(reduced(methods.by_recursion(matchup(rules=rules_of(game))))) == oracle.roll(game)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("inside", "outside"),
    [
        (("4d6", "2d6"), ("5d6", "2d6")),
        (("2d20", "1d20"), ("2d21", "1d20")),
        (("3d15", "2d15"), ("3d16", "2d16")),
        (("2d6ro1", "4d6r1r2"), ("2d6ro1", "5d6r1r2")),
        (("4dn", "2dn"), ("5dn", "2dn")),
        (("3dn", "2dn"), ("3dn", "3dn")),
    ],
)
def test_the_methods_agree_on_both_sides_of_the_switch(inside, outside):
    rolls = matchup(*inside), matchup(*outside)
    assert list(map(methods.is_classic_sized, rolls)) == [True, False]
    assert [reduced(methods.by_recursion(each)) for each in rolls] == [reduced(methods.by_definition(r)) for r in rolls]


@pytest.mark.parametrize("ties", ["defender", "attacker"])
def test_the_methods_agree_for_n_sides(ties):
    for attack, defend in product(range(1, 5), (1, 2)):
        each = matchup(f"{attack}dn", f"{defend}dn", rx.Rules(ties=ties))
        assert methods.by_recursion(each) == methods.by_definition(each)


def test_the_methods_agree_for_symbolic_chances():
    each = matchup([stats.FiniteRV("X", {1: p, 2: 1, 4: 2 * p})] * 3, "2d3")
    defined = {losses: sympy.cancel(chance) for losses, chance in outcomes.outcomes(each).items()}
    assert {losses: sympy.cancel(chance) for losses, chance in reduced(methods.by_recursion(each)).items()} == defined


@examples(60)
@given(games(most=5))
def test_the_ways_of_each_throw_are_in_proportion_to_the_oracles(game):
    hand = matchup(rules=rules_of(game)).attack
    ways = methods.throw_weights(hand, len(hand.dice))
    chances = {throw: sympy.Rational(count, sum(ways.values())) for throw, count in ways.items()}
    assert fractions(chances) == oracle.attack_throws(game, len(game.attack))


@pytest.mark.parametrize("pools", [("3d6", "2d6"), ("d8+2d6", "3d6"), ("3dn", "2dn")])
def test_a_classic_sized_roll_does_not_use_the_recursion(monkeypatch, pools):
    monkeypatch.setattr(methods, "by_recursion", lambda each: pytest.fail("the fast path was taken"))
    assert sympy.cancel(sum(rx.roll(*pools).values())) == 1
