from dataclasses import replace
from fractions import Fraction
from random import Random

import oracle
import plain_search
import pytest
from helpers import any_games, examples, fraction, rules_of, stops
from hypothesis import given
from hypothesis import strategies as st
from oracle import Game, d
from scipy.stats import binomtest

import riskexact as rx

paths = st.lists(st.tuples(st.integers(1, 2), any_games()), min_size=1, max_size=4)
fronts = st.lists(st.tuples(st.integers(0, 7), paths), min_size=1, max_size=3)


def test_the_reference_values():
    wall = rx.best_defence([(10, [1, 1, 1])], armies=6)
    assert (wall.defenders, rx.as_decimal(wall.hold_probability, 10)) == (((2, 2, 5),), "0.5085840708")
    wall = rx.best_defence([(7, [1]), (4, [1])], armies=8)
    assert (wall.defenders, rx.as_decimal(wall.hold_probability, 10)) == (((6,), (4,)), "0.1884106074")


def check(fronts, armies, **stop):
    given_fronts = [(a, [(n, rules_of(game)) for n, game in path]) for a, path in fronts]
    wall, every = rx.best_defence(given_fronts, armies, **stop), plain_search.defences(fronts, armies, **stop)
    assert [fraction(spread.hold_probability) for spread in wall.spreads] == sorted(every.values(), reverse=True)[:5]
    assert len({spread.defenders for spread in wall.spreads}) == len(wall.spreads)
    for spread in (*wall.spreads, wall.even):
        assert fraction(spread.hold_probability) == every[spread.defenders]
    return wall


@examples(40)
@given(fronts, st.integers(0, 3), stops)
def test_any_fronts_under_any_rules_are_those_of_a_plain_search(fronts, armies, stop):
    check(fronts if sum(len(path) for _, path in fronts) < 6 else fronts[:1], armies, **stop)


@pytest.mark.parametrize("fronts", [[(9, [1, 2, 1, 1, 1])], [(5, [1, 1]), (3, [2]), (6, [1, 1])]])
def test_long_paths_and_several_fronts(fronts):
    check([(a, [(n, Game()) for n in path]) for a, path in fronts], 4, keep=1)


def test_the_even_spread_gives_what_is_left_over_to_the_first():
    assert rx.best_defence([(5, [1, 3]), (5, [2])], 5).even.defenders == ((3, 5), (3,))


def test_a_simulation_of_the_best_spread_fits_its_chance():
    wall, rng = rx.best_defence([(6, [1, 1]), (3, [1])], 5), Random(1)

    def holds(a, path):
        for n in path:
            while a and n:
                lost, won = plain_search.thrown_roll(rng, a, n)
                a, n = a - lost, n - won
            if n:
                return True
            a -= 1
        return False

    held = sum(all(map(holds, (6, 3), wall.defenders)) for _ in range(8000))
    assert binomtest(held, 8000, float(wall.hold_probability)).pvalue > 0.01
    assert binomtest(held, 8000, float(rx.best_defence([(6, [1, 1]), (3, [1])], 4).hold_probability)).pvalue < 1e-9


def test_the_command_reads_each_territorys_own_rules(cli):
    walled, loaded = Game(defend=(d(6),) * 4), Game(defend=((1, 2, 6),) * 2)
    path = [(1, Game()), (2, walled), (1, loaded), (1, replace(Game(), defend=(d(8), d(8))))]
    every = plain_search.defences([(9, path)], 2)
    answer = cli("best defense 9:1,2:capital,wall,1:2d{1,2,6},1:2210-space-station --armies 2 --format json").json
    assert Fraction(answer["hold"]["exact"]) == max(every.values())
    assert answer["spreads"][0]["defenders"] == ",".join(map(str, max(every, key=every.get)[0]))
    assert "\n\nBring your defenders up to 2, 2, 5 along the path." in cli("best defence 10:1,1,1 --armies 6").out


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("10 --armies 3", "is not a front"),
        ("10:1,,1 --armies 3", "is not a territory"),
        ("10:1,capital --armies 3", "is not a territory"),
        ("10:0 --armies 3", "at least 1"),
        ("10:1 --armies -1", "the armies to add"),
        ("10:1", "--armies"),
        ("50:1,1,1,1,1,1,1,1,1,1 --armies 100", "the limit on"),
    ],
)
def test_bad_input(cli, line, cause):
    ran = cli(f"best defence {line}")
    assert (ran.status, cause in ran.err) == (2, True), ran.err


def test_each_fronts_own_chance(cli):
    wall = rx.best_defence([(7, [1]), (4, [1])], armies=8)
    own = [1 - oracle.win(Game(), 7, 6), 1 - oracle.win(Game(), 4, 4)]
    assert list(map(fraction, wall.hold_probabilities)) == own
    text = cli("best defence 7:1 4:1 --armies 8").out
    assert "All the fronts together then hold 18.841%" in text
    assert all(f"{float(chance):.5f}" in text.split("Each front on its own")[1] for chance in own)


def test_a_path_that_is_too_long_for_the_attackers_needs_no_defence(cli):
    assert "Put the armies where you like" in cli("best defence 3:1,1,1 --armies 3 --keep 1").out
    assert "Bring your defenders up to" in cli("best defence 4:1,1,1 --armies 3 --keep 1").out
