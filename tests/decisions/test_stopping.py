import re
from fractions import Fraction
from pathlib import Path
from random import Random

import plain_search
import pytest
import sympy
from helpers import any_games, examples, fraction, fractions, rules_of, stops
from hypothesis import given
from hypothesis import strategies as st
from oracle import Game
from scipy.stats import ttest_1samp

import riskexact as rx
from riskexact.testing import assert_matches


def test_the_reference_values():
    assert rx.best_stop(3, 2).value == sympy.Rational(1017035, 839808)
    assert rx.best_stop(3, 2, worth=3).value == sympy.Rational(61719793, 20155392)
    assert rx.as_decimal(rx.best_stop(10, 10, worth=3).value, 10) == "2.8627130268"


@examples(60)
@given(any_games(), st.integers(0, 7), st.integers(1, 5), stops, st.integers(0, 99))
def test_any_payoff_under_any_rules_is_that_of_a_plain_search(game, attackers, defenders, stop, seed):
    def payoff(a, d):
        return a - d + Fraction(Random(f"{seed} {a} {d}").randint(-4, 4), 1 + (a + seed) % 3)

    plan = rx.best_stop(attackers, defenders, rules_of(game), payoff=payoff, **stop)
    value = plain_search.best_stop(game, payoff, **stop)
    assert fraction(plan.value) == value(attackers, defenders)
    for a in range(attackers + 1):
        for d in range(defenders + 1):
            assert plan.rolls_on(a, d) == (value(a, d) > payoff(a, d))
    assert sum(p * payoff(*end) for end, p in fractions(plan.battle.survivors).items()) == value(attackers, defenders)


def test_a_large_plan_is_that_of_a_plain_search():
    plan = rx.best_stop(36, 33, "capital", worth="200", keep=1)
    value = plain_search.best_stop(Game(defend=Game().attack), lambda a, d: a - d + 200 * (d == 0), keep=1)
    assert fraction(plan.value) == value(36, 33) > 3
    lost = plan.battle.expected_losses
    assert 3 - lost.attacker + lost.defender + 200 * plan.battle.win_probability == plan.value


def test_ties_go_to_stopping():
    plan = rx.best_stop(4, 4, rx.Rules(attack="1d3", defend="1d2"))  # each side wins a pair half the time
    assert (plan.value, plan.rolls_on(4, 4), plan.rolls_on(1, 1)) == (0, False, False)


def test_a_simulation_of_the_plan_fits_its_value():
    plan, rng, payoffs = rx.best_stop(8, 9, worth=3), Random(1), []
    for _ in range(8000):
        a, d = 8, 9
        while plan.rolls_on(a, d):
            lost, won = plain_search.thrown_roll(rng, a, d)
            a, d = a - lost, d - won
        payoffs.append(a - d + 3 * (d == 0))
    assert ttest_1samp(payoffs, float(plan.value)).pvalue > 0.01
    assert ttest_1samp(payoffs, float(rx.best_stop(8, 9).value)).pvalue < 1e-9


def test_the_simulator_plays_both_sides_of_a_dutch_plan():
    plan = rx.best_stop(7, 5, "dutch", worth=4)
    both = {"stop_when": lambda a, d: not plan.rolls_on(a, d), "policy": plan.battle.policy}
    assert_matches(rx.simulate_battles(7, 5, "dutch", trials=10_000, seed=1, **both), plan.battle.losses)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"payoff": lambda a, d: a / 2}, "must be an integer or an exact fraction"),
        ({"payoff": lambda a, d: sympy.sqrt(a)}, "must be an integer or an exact fraction"),
        ({"payoff": lambda a, d, rng=Random(1): rng.randrange(99)}, "two different answers"),  # noqa: B008
        ({"payoff": "a - d"}, "a payoff is a function"),
        ({"payoff": max, "worth": 1}, "not both"),
        ({"worth": "3%"}, "worth must be a number"),
        ({"worth": float("nan")}, "worth must be a number"),
        ({"rules": rx.Rules(attack="3dn")}, "numbered dice"),
    ],
)
def test_bad_input(options, cause):
    with pytest.raises(rx.RiskError, match=cause):
        rx.best_stop(3, 2, **options)


def test_a_worth_is_exact_however_it_is_written():
    assert len({rx.best_stop(3, 3, worth=worth).value for worth in (0.1, "0.1", "1/10", Fraction(1, 10))}) == 1


def test_a_payoff_is_not_asked_about_an_empty_board():
    assert rx.best_stop(1, 1, payoff=lambda a, d: Fraction(a, a + d)).value == sympy.S.Half


def test_a_plan_does_not_answer_beyond_its_armies():
    with pytest.raises(rx.RiskError, match="up to 3 v 2"):
        rx.best_stop(3, 2).rolls_on(4, 2)


def test_the_sentence_the_map_and_the_json_say_the_same(cli):
    value = plain_search.best_stop(Game(), lambda a, d: a - d + 3 * (d == 0))
    rolls = {(a, d): value(a, d) > a - d for a in range(1, 11) for d in range(1, 11)}
    assert rolls == {(a, d): a >= (3 if d > 3 else 2 if d > 1 else 1) for a, d in rolls}
    text = cli("best stop 10 10 --worth 3").out
    advice = "keep rolling while you have at least 3 attackers, or 2 against 2 or 3 defenders, or 1 against 1 defender."
    assert advice in " ".join(text.split())
    drawn = re.findall(r"^ ?(\d+) ((?: +[#.])+)$", text, re.MULTILINE)
    assert {(int(a), d): mark == "#" for a, row in drawn for d, mark in enumerate(row.split(), 1)} == rolls
    cells = cli("best stop 10 10 --worth 3 --format json").json["map"]
    assert {(cell["attackers"], cell["defenders"]): cell["choice"] == "roll" for cell in cells} == rolls


@pytest.mark.parametrize("armies", ["2 9", "0 3", "1 1 --keep 1"])
def test_the_advice_not_to_attack(cli, armies):
    answer = cli(f"best stop {armies} --format json").json
    assert answer["value"] == answer["value_of_stopping"]
    assert "\n\nDo not attack" in cli(f"best stop {armies}").out


def test_advice_with_a_higher_threshold_against_few_defenders(cli):
    value = plain_search.best_stop(Game(ties="attacker"), lambda a, d: a - d - Fraction(7, 10) * (d == 0))
    assert (value(2, 2) > 0, value(2, 1) > 1, value(3, 1) > 2) == (True, False, True)
    text = " ".join(cli("best stop 8 8 --rules zombie-defenders --worth -7/10").out.split())
    assert "at least 2 attackers, but at least 3 against 1 defender." in text


def test_the_defenders_map_is_drawn_if_it_is_the_table(cli):
    assert cli("best stop 4 4 --rules dutch --defend-bonus -1,-1 --table defence_map --plot map.svg").status == 0
    assert "always 1 die" in Path("map.svg").read_text()


def test_long_values_are_refused_for_their_length():
    with pytest.raises(rx.RiskError, match="limit on estimated"):
        rx.best_stop(400, 400, payoff=lambda a, d: Fraction(1, 1 << 10**7) if (a, d) == (7, 7) else 0)


def test_too_large_a_question_is_refused_before_the_payoff_is_asked():
    with pytest.raises(rx.RiskError, match="limit on estimated"):
        rx.best_stop(8000, 8000, payoff=lambda a, d: 1 / 0)
