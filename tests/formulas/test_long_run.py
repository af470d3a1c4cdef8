from dataclasses import replace
from fractions import Fraction
from itertools import product

import oracle
import pytest
import sympy
from helpers import examples, fraction, games, rules_of
from hypothesis import assume, given

import riskexact as rx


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
