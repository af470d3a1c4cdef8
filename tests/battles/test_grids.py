from fractions import Fraction
from itertools import product
from unittest.mock import patch

import oracle
import pytest
from helpers import NO_STOPS, any_games, examples, fractions, games, reference, rules_of, stops
from hypothesis import example, given
from hypothesis import strategies as st
from oracle import Game, d

import riskexact as rx
from riskexact.core import numerals


def test_the_published_ten_by_ten_table(cli):
    grid = [line.split(",") for line in cli("table battles 10 10 --digits 3 --format csv").out.splitlines()]
    rows = reference("battles_10_by_10.csv")
    assert len(rows) == 100
    for row in rows:
        a, d = int(row["attackers"]), int(row["defenders"])
        assert grid[a][d] == rx.as_decimal(rx.battle(a, d).win_probability, 3) == row["win"]


def mean_losses(side):
    def mean(game, *start, **stops):
        return sum((start[side] - end[side]) * p for end, p in oracle.ends(game, *start, **stops).items())

    return mean


TRUTH = {
    "win": oracle.win,
    "attacker_losses": mean_losses(0),
    "defender_losses": mean_losses(1),
    "rolls": oracle.expected_rolls,
}


@pytest.mark.parametrize("of", TRUTH)
@examples(40)
@given(games(chooses=True), st.integers(1, 9), st.integers(1, 9), stops)
def test_every_cell_is_the_oracles(of, game, attackers, defenders, stops):
    cells = product(range(1, attackers + 1), range(1, defenders + 1))
    truth = {cell: TRUTH[of](game, *cell, **stops) for cell in cells}
    assert fractions(rx.grid(attackers, defenders, rules_of(game), of=of, **stops)) == truth


@given(any_games(), st.integers(1, 9), st.integers(1, 9), stops, st.integers(0, 12), st.sampled_from([*TRUTH]))
@example(Game(attack=(d(2),), defend=(d(2),)), 4, 4, NO_STOPS, 5, "win")  # 1/64 lies exactly halfway
@example(Game(), 40, 40, NO_STOPS, 5, "win")
def test_every_cell_in_fixed_point_is_correctly_rounded(game, attackers, defenders, stops, digits, of):
    with patch("riskexact.battles.methods.is_everyday", return_value=False):
        rows = rx.grid(attackers, defenders, rules_of(game), of=of, **stops)
        rows, short = (list(rows.rows_to_round(digits, resolves_tails)) for resolves_tails in (True, False))
    for a, left in product(range(1, attackers + 1), range(1, defenders + 1)):
        cell, truth = rows[a - 1][left - 1], TRUTH[of](game, a, left, **stops)
        for each in (cell, short[a - 1][left - 1]):
            assert each.low <= truth * each.denominator <= each.low + each.slack
            assert Fraction(numerals.written(numerals.plain(digits), each)) == round(truth, digits)
        if of == "win":
            as_chance = numerals.for_chances(digits)
            assert numerals.written(as_chance, cell) == numerals.written(as_chance, truth)


@pytest.mark.parametrize("of", TRUTH)
def test_a_cell_whose_ends_round_differently_is_settled_exactly(of):
    cell = list(rx.grid(40, 40, of=of).rows_to_round(0))[3][2]
    assert Fraction(numerals.written(numerals.plain(200), cell)) == round(TRUTH[of](Game(), 4, 3), 200)


@pytest.mark.parametrize("key", [(0, 1), (1, 0), (4, 1), (1, 3), 1, (1, 1, 1), "ab"])
def test_only_battles_from_one_army_to_the_size_are_keys(key):
    with pytest.raises(KeyError):
        rx.grid(3, 2)[key]


def test_an_unknown_quantity_is_refused():
    with pytest.raises(rx.RiskError, match="attacker_losses"):
        rx.grid(3, 2, of="losses")


@pytest.mark.parametrize(("size", "stops"), [((6, 4), {}), ((60, 45), {}), ((45, 60), {"keep": 1}), ((1, 700), {})])
def test_an_array_holds_the_nearest_floats(size, stops):
    array = rx.grid(*size, **stops).to_numpy()
    assert (array.shape, array.dtype) == (size, float)
    right = [[float(oracle.win(Game(), a + 1, d + 1, **stops)) for d in range(size[1])] for a in range(size[0])]
    assert array.tolist() == right


def test_an_array_of_means_holds_the_nearest_floats():
    right = [[float(oracle.expected_rolls(Game(), a, d)) for d in range(1, 41)] for a in range(1, 41)]
    assert rx.grid(40, 40, of="rolls").to_numpy().tolist() == right
