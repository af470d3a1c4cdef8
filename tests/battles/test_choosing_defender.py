from fractions import Fraction

import oracle
import sympy
from oracle import Game

import riskexact as rx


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
