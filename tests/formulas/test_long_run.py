"""The long-run ratio of losses, and the mean cost to attackers without end."""

from dataclasses import replace
from fractions import Fraction
from itertools import product

import oracle
import pytest
import sympy
from helpers import examples, fraction, games, rules_of
from hypothesis import assume, given
from hypothesis import strategies as st
from oracle import Game
from sympy import Rational
from sympy.abc import d, n

import riskexact as rx

RISIKO = Game(defend=(oracle.d(6),) * 3)


def test_the_long_run_ratio():
    assert rx.loss_ratio() == Rational(2387, 2797)
    roll = oracle.roll(replace(Game(), defend=(oracle.d(6),) * 3))
    lost, won = (sum(losses[side] * chance for losses, chance in roll.items()) for side in (0, 1))
    assert fraction(rx.loss_ratio("risiko")) == Fraction(lost, won)


@pytest.mark.parametrize(
    ("defend", "die"),
    [("2dn", lambda sides: oracle.d(sides)), ("2d4", lambda sides: oracle.d(4)), ("2d{3,4}", lambda sides: (3, 4))],
)
def test_the_long_run_ratio_with_a_symbol_for_the_sides(defend, die):
    ratio = rx.loss_ratio(rx.Rules(attack="3dn", defend=defend))
    for sides in range(2, 7):
        roll = oracle.roll(Game((oracle.d(sides),) * 3, (die(sides),) * 2))
        lost, won = (sum(losses[side] * chance for losses, chance in roll.items()) for side in (0, 1))
        assert fraction(ratio.subs(n, sides)) == lost / won if won else not ratio.subs(n, sides).is_finite


def test_the_dutch_ratio_and_its_rule(cli):
    assert rx.loss_ratio("dutch") == sympy.Rational(1945, 1943)
    assert rx.long_run_defence().dice == {(x, y): 2 if y <= 3 else 1 for x in range(1, 7) for y in range(1, x + 1)}
    for line in ("formula --asymptotics", "battle 40 40"):
        text = " ".join(cli(f"{line} --rules dutch").out.split())
        assert "rolls 2 dice if the attacker's second die is at most 3, and otherwise 1" in text
        assert "1945/1943" in text
    assert "long run" not in cli("battle 9 9 --rules dutch --stop-when a<d").out
    assert "never has as many dice" in cli("formula --asymptotics --rules dutch,risiko-tournament,zombie-attackers").err


@examples(40)
@given(games(most=2))
def test_no_way_to_answer_the_throws_has_a_greater_ratio(game):
    game, count = replace(game, defender_chooses=True), len(game.attack)
    throws = oracle.attack_throws(game, count)
    assume(len(game.defend) ** len(throws) <= 1024)

    def means(throw, dice):
        outcomes = oracle.against(game, throw, count, dice).items()
        return [throws[throw] * sum(p * losses[side] for losses, p in outcomes) for side in (0, 1)]

    options = [[means(throw, dice + 1) for dice in range(len(game.defend))] for throw in throws]
    totals = [tuple(map(sum, zip(*chosen))) for chosen in product(*options)]
    if all(won for _, won in totals):
        assert fraction(rx.loss_ratio(rules_of(game))) == max(Fraction(lost, won) for lost, won in totals)
    else:
        with pytest.raises(rx.RiskError, match="never lose an army"):
            rx.loss_ratio(rules_of(game))


def test_the_cost_to_attackers_without_end_is_the_reference():
    c = sympy.Rational(-164501904, 743204855)
    cost = rx.loss_formula(sympy.oo, "d")
    assert sympy.expand(cost.attacker - (2387 * d / 2797 + c * (1 - sympy.Rational(-2890, 5501) ** d))) == 0
    assert (cost.defender, rx.as_decimal(rx.loss_formula(sympy.oo, 5).attacker)) == (d, "4.03687")


def endless(game, defenders, per_roll):
    """The mean sum of `per_roll`, by solving each state's equation in turn."""
    costs = [Fraction(0)]
    for left in range(1, defenders + 1):
        roll = oracle.roll(game, len(game.attack), min(left, len(game.defend))).items()
        stays = sum(p for (_, won), p in roll if not won)
        costs.append(sum(p * (per_roll(lost) + (won and costs[left - won])) for (lost, won), p in roll) / (1 - stays))
    return costs


@examples(25)
@given(games() | st.just(RISIKO))
def test_attackers_without_end_under_any_rules(game):
    assume(all(max(won for _, won in oracle.roll(game, None, n + 1)) for n in range(len(game.defend))))
    for of, per_roll in (("attacker_losses", lambda lost: lost), ("rolls", lambda lost: 1)):
        formula = rx.formula(sympy.oo, d, rules_of(game), of=of).expression
        assert [fraction(sympy.expand(formula.subs(d, n))) for n in range(1, 7)] == endless(game, 6, per_roll)[1:]
