import re
from dataclasses import replace
from fractions import Fraction
from random import Random

import oracle
import plain_search
import pytest
import sympy
from helpers import examples, fractions, games, rules_of, solved, stops
from hypothesis import given
from hypothesis import strategies as st
from oracle import Game

import riskexact as rx
from riskexact.testing import assert_matches


def test_the_dutch_policy_table(cli):
    game = Game(defender_chooses=True)
    rows = cli("battle 5 4 --rules dutch --format json").json["policy"]
    assert len(rows) == 21
    for row in rows:
        throw = (*map(int, row["throw"].split(",")), 1)
        assert row["dice"] == oracle.best_dice(game, 5, 4, throw)
        for dice in (1, 2):
            truth = sum(
                p * oracle.win(game, 5 - i, 4 - j) for (i, j), p in oracle.against(game, throw, 3, dice).items()
            )
            assert Fraction(row[f"win_against_{dice}"]["exact"]) == truth


def test_three_against_two():
    assert rx.battle(3, 2, "dutch").win_probability == sympy.Rational(103050469, 161243136)


def test_the_policy_is_the_oracles():
    policy, game = rx.battle(6, 5, "dutch").policy, Game(defender_chooses=True)
    for a, n in [(6, 5), (3, 2), (2, 4), (1, 2), (4, 1)]:
        for throw in oracle.attack_throws(game, min(a, 3)):
            assert policy(a, n, throw) == oracle.best_dice(game, a, n, throw)


def rule_of_thumb(a, d, throw):
    return min(d, 2 if len(throw) == 1 or throw[1] <= 3 else 1)


def test_a_rule_of_thumb_against_the_best_play():
    fight = rx.battle(10, 10, "dutch", policy=rule_of_thumb)
    assert (rx.as_decimal(fight.win_probability), rx.as_decimal(rx.battle(10, 10, "dutch").win_probability)) == (
        "0.45612",
        "0.45292",
    )
    assert_matches(rx.simulate_battles(10, 10, "dutch", policy=rule_of_thumb, trials=3000, seed=1), fight.losses)
    assert "by a given policy" in " ".join(rx.render(fight).split())
    assert "best" not in rx.render(fight)


@examples(40)
@given(games(), st.integers(1, 6), st.integers(1, 5), stops, st.integers(0, 99))
def test_a_policy_may_depend_on_the_armies_and_on_every_die(game, a, d, stop, seed):
    game = replace(game, defender_chooses=True)

    def policy(a, d, throw):
        return 1 + hash((seed, a, d, throw)) % min(d, len(game.defend))

    small, ends = (
        rx.battle(a, d, rules_of(game), policy=policy, **stop),
        plain_search.battle(game, **stop, policy=policy),
    )
    assert fractions(small.survivors) == fractions(solved(small, on_graph=False).survivors) == ends(a, d)


@pytest.mark.parametrize(
    ("rules", "policy", "cause"),
    [
        ("classic", rule_of_thumb, "only a defender who chooses"),
        ("dutch", 2, "a policy is a function"),
        ("dutch", lambda a, d, throw: 2, "picked 2 dice where the defender can roll 1 to 1"),
        ("dutch", lambda a, d, throw: True, "whole number"),
        ("dutch", lambda a, d, throw, rng=Random(1): rng.randint(1, min(d, 2)), "two different answers"),  # noqa: B008
    ],
)
def test_bad_policies(rules, policy, cause):
    with pytest.raises(rx.RiskError, match=cause):
        rx.battle(4, 4, rules, policy=policy)


def dice_by(rule, throw):
    """What a reader makes of a response in words."""
    for case in rule.split("; else "):
        bound = re.search(r"(highest|second|third) die is at most (\d+)", case)
        is_low = bound and throw[["highest", "second", "third"].index(bound[1])] <= int(bound[2])
        named = re.findall(r"\d(?:-\d)*", re.sub(r".*(?:against|the throw is)|, and otherwise.*", "", case))
        is_named = re.search("against|the throw is", case) and any(
            throw[: name.count("-") + 1] == tuple(map(int, name.split("-"))) for name in named
        )
        if is_low or is_named:
            return int(case[0])
    return int(re.findall(r"(?:always|otherwise) (\d)", rule)[0])


@pytest.mark.parametrize(("rules", "defence"), [("dutch", 2), ("dutch,risiko", 3)])
def test_the_map_and_its_words_are_the_oracles_policy(cli, rules, defence):
    game = Game(defender_chooses=True, defend=(oracle.d(6),) * defence)
    answer = cli(f"battle 6 4 --rules {rules} --policy-map --format json").json
    words = {row["response"]: row["rule"] for row in answer["responses"]}
    assert len(answer["defence_map"]) == 24
    for a, d, letter in map(dict.values, answer["defence_map"]):
        for throw in oracle.attack_throws(game, min(a, 3)):
            assert dice_by(words[letter], throw) == oracle.best_dice(game, a, d, throw), words[letter]
