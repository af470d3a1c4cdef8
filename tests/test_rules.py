"""Notation, rules and editions."""

from dataclasses import FrozenInstanceError
from fractions import Fraction

import oracle
import pytest
from helpers import fraction, fractions, reference
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import Game, d
from sympy import Rational, Symbol, stats

import riskexact as rx
from riskexact.model.notation import read_pool


@pytest.mark.parametrize("row", reference("editions.csv"), ids=lambda row: row["rules"])
def test_every_edition(row):
    if chances := row["full_roll_defender_loses_0_1_2_etc"].split():
        roll = rx.roll(rules=row["rules"])
        assert [fraction(roll[roll.pairs - n, n]) for n in range(roll.pairs + 1)] == list(map(Fraction, chances))
    assert rx.as_decimal(rx.battle(10, 10, row["rules"]).win_probability, 10) == row["win_10_v_10"]


def test_rules_lists_every_name(cli):
    listed = {row["name"]: row["meaning"] for row in cli("rules --format json").json["rules"]}
    assert set(listed) == {name for row in reference("editions.csv") for name in row["rules"].split(",")}
    assert all(listed.values())


@pytest.mark.parametrize(
    ("options", "game"),
    [
        ("--rules 2210-defense-commander", Game(defend=(d(8), d(6)))),
        ("--rules 2210-attack-commander,2210-attack-commander", Game(attack=(d(8), d(8), d(6)))),
        ("--rules 2210-space-station,Capital", Game(defend=(d(8),) * 3)),
        ("--rules capital --rules legacy-fortification", Game(defend=(d(6),) * 3, defend_bonus=(1, 1, 1), clamp=True)),
        ("--rules godstorm-war --ties defender", Game()),
        ("--rules legacy-bunker --no-clamp", Game(defend_bonus=(1,))),
        ("--rules legacy-bunker --defend-bonus=-1", Game(defend_bonus=(-1,), clamp=True)),
        ("--rules legacy-bunker,lotr-stronghold --clamp", Game(defend_bonus=(2,), clamp=True)),
        ("--rules 2210-attack-commander --attack 2", Game(attack=(d(8), d(6)))),
        ("--attack-bonus -1,2 --pairs 1 --defend-extra 1", Game(attack_bonus=(-1, 2), pairs=1, defend_extra=1)),
        ("--attack-extra 1 --defender-chooses", Game(attack_extra=1, defender_chooses=True)),
    ],
)
def test_names_stack_and_flags_override(cli, options, game):
    truth = oracle.win(game, 5, 4)
    assert Fraction(cli(f"battle 5 4 {options} --format json").json["win"]["exact"]) == truth
    assert Fraction(cli(f"campaign 5 4 {options} --format json").json["win"]["exact"]) == truth
    assert Fraction(cli(f"table battles 5 4 {options} --format json").json["battles"][-1]["win"]["exact"]) == truth
    assert cli(f"need 4 --chance {truth} {options} --format json").json["attackers"] == 5


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ("legacy-bunker,lotr-stronghold", "contradict"),
        ("capital,capital", "twice"),
        ("captial", "did you mean capital"),
        ("bunker", "legacy-bunker"),
        ("Balanced Blitz", "not rational"),
        ("dutch", "no best choice outside a battle"),
        ("", "no rules are named"),
        (3, "must be a Rules"),
    ],
)
def test_names_that_are_refused(names, message):
    with pytest.raises(rx.RiskError, match=message):
        rx.roll(3, 2, names)


@pytest.mark.parametrize(
    "pool", ["d8+2d6", "D8 + 2D6", "2d6+1d8", "8,6,6", "6, 8, 6", "c(8,6,6)", [8, 6, 6], (6, 6, 8)]
)
def test_one_pool_in_every_notation(pool):
    assert fractions(rx.roll(pool, 2)) == oracle.roll(Game(attack=(d(8), d(6), d(6))))
    assert rx.Rules(attack=pool) == rx.Rules(attack="d8+2d6")


def test_a_bare_count_takes_the_best_dice_and_fills_up_with_the_weakest():
    game = Game(attack=(d(8), d(6), d(6), d(6)), defend=(d(6),) * 3)
    for counts in [(1, 2), (4, 3)]:
        assert fractions(rx.roll(*counts, "2210-attack-commander")) == oracle.roll(game, *counts)


@pytest.mark.parametrize(
    "pool",
    [
        *[
            "",
            "\x1c0",
            "3d0",
            "0d6",
            "3.5",
            "-3",
            "0",
            "d",
            "3d6+",
            "3d6 6",
            "2d{}",
            "3d6r7",
            "d1r1",
            "3dnr1",
            "3d6r1ro2",
            "٣d٦",
        ],
        *["3d__import__('os')", "3dnn", "9" * 5000 + "d6", True, 3.0, {6}, [], [6, 0], [6.0], [True], ["exit()"]],
        [stats.FiniteRV("X", {1: 0.5, 2: 0.5})],
        [stats.FiniteRV("X", {1: Rational(1, 2), 2: Rational(1, 3)})],
        [stats.FiniteRV("X", {1: Rational(3, 2), 2: Rational(-1, 2)})],
        [stats.FiniteRV("X", {Rational(1, 2): 1})],
        [stats.Normal("X", 0, 1)],
        [stats.Die("X", 6) + 1],
        [Symbol("n", negative=True)],
        [stats.FiniteRV("X", {1: Rational(1, 10**200), 2: 1 - Rational(1, 10**200)})],
        [stats.Die("X", Symbol("n") + 1)],
    ],
    ids=lambda pool: ascii(pool)[:30],
)
def test_pools_that_are_refused(pool):
    with pytest.raises(rx.RiskError):
        rx.roll(pool, "2d6")


@pytest.mark.parametrize("pool", ["3d6+1", "3d6 - 1", "d8+1+2d6"])
def test_a_bonus_in_the_notation_points_to_the_options(pool):
    with pytest.raises(rx.RiskError, match="--attack-bonus"):
        rx.roll(pool, 2)


@pytest.mark.parametrize(
    "field",
    [{"pairs": 0}, {"pairs": True}, {"ties": "both"}, {"attack_extra": -1}, {"attack_bonus": (0.5,)}, {"clamp": 1}],
    ids=str,
)
def test_rules_check_their_fields(field):
    with pytest.raises(rx.RiskError, match=next(iter(field))):
        rx.Rules(**field)


def test_rules_are_frozen_values():
    assert {rx.Rules(attack_bonus=[1, 0]), rx.Rules(attack_bonus=1)} == {rx.Rules(attack_bonus=(1,))}
    with pytest.raises(FrozenInstanceError):
        rx.Rules().pairs = 1


@settings(max_examples=600)
@given(st.text() | st.text("0123456789dDrocn{}()[],+- ", max_size=14))
def test_any_text_is_a_pool_or_an_error(text):
    try:
        pool = read_pool(text)
    except rx.RiskError as error:
        assert "\n" not in str(error)
    else:
        assert read_pool(str(pool)) == pool
