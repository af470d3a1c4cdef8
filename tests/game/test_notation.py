import oracle
import pytest
from helpers import examples, fractions
from hypothesis import given
from hypothesis import strategies as st
from oracle import Game, d
from sympy import Rational, Symbol, stats

import riskexact as rx
from riskexact.game.notation import read_pool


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


@examples(600)
@given(st.text() | st.text("0123456789dDrocn{}()[],+- ", max_size=14))
def test_any_text_is_a_pool_or_an_error(text):
    try:
        pool = read_pool(text)
    except rx.RiskError as error:
        assert "\n" not in str(error)
    else:
        assert read_pool(str(pool)) == pool
