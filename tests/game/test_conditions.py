"""Stop rules on both armies: reading their text, and their effect on a battle, also together with `until`."""

from fractions import Fraction
from itertools import product

import numpy as np
import plain_search
import pytest
from helpers import any_games, examples, fraction, fractions, rules_of, solved, stops
from hypothesis import given
from hypothesis import strategies as st
from oracle import Game

import riskexact as rx
from riskexact.game.conditions import read_condition
from riskexact.testing import assert_matches

MEANINGS = {
    "a < d or a <= 3": lambda a, d: a < d or a <= 3,
    "a<d AND d>=3 or A==7": lambda a, d: (a < d and d >= 3) or a == 7,
    "a = 7 or a < d and d >= 3": lambda a, d: a == 7 or (a < d and d >= 3),
    "(a = 7 or a < d) and d >= 3": lambda a, d: (a == 7 or a < d) and d >= 3,
    "((a - 1) * 2 < d) or (d - a) > 2": lambda a, d: (a - 1) * 2 < d or d - a > 2,
    "2 < a <= d != 5": lambda a, d: 2 < a <= d != 5,
    "2a + 1 < 3(d - 1)": lambda a, d: 2 * a + 1 < 3 * (d - 1),
    "0.1*a + .2*a <= 0.3 d": lambda a, d: a <= d,
    "a - d - 1 > -2 - -1": lambda a, d: a > d,
    "a/3/2 < 2/3*d - 1": lambda a, d: Fraction(a, 6) < Fraction(2 * d, 3) - 1,
}


@pytest.mark.parametrize("text", MEANINGS)
def test_what_a_condition_means(text):
    condition = read_condition(text)
    assert [(a, d) for a, d in product(range(12), repeat=2) if condition(a, d) != MEANINGS[text](a, d)] == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "a, d, win or a number should come next"),
        ("a", "a comparison"),
        ("a < d or 3", "a comparison"),
        ("a < b", "in the place of 'b'"),
        ("a =< d", "in the place of '<'"),
        ("a < d; a", "in the place of ';'"),
        ("a < 1 2", "in the place of '2'"),
        ("a < 1e3", "in the place of 'e'"),
        ("(a < d", r"'\)' should come next"),
        ("a * d > 3", "not linear"),
        ("a / d < 1", "not linear"),
        ("a / (2 - 2) < 1", "divides by zero"),
        ("a < 3/2d", "two ways"),
        ("a ** 2 < d", r"in the place of '\*'"),
        ("a < \N{ARABIC-INDIC DIGIT THREE}", "in the place of"),
        ("__import__('os').getcwd() < d", "in the place of '__import__'"),
        ("(" * 400 + "a < d" + ")" * 400, "brackets"),
        ("a < " + "9" * 5000, "limit on characters"),
    ],
)
def test_what_cannot_be_read_says_why(text, cause):
    with pytest.raises(rx.RiskError, match=cause):
        read_condition(text)


@given(st.lists(st.sampled_from([*"ad012()+-*/<>=. ", " or ", " and ", "<="]), max_size=12).map("".join))
def test_any_text_is_read_or_refused(text):
    try:
        assert read_condition(text)(3, 2) in (True, False)
    except rx.RiskError as error:
        assert "cannot read the stop rule" in str(error)


CONDITIONS = {
    None: None,
    "a < d": lambda a, d: a < d,
    "a <= 2 and d > 1 or a + d = 6": lambda a, d: (a <= 2 and d > 1) or a + d == 6,
}


@pytest.mark.parametrize(
    ("armies", "options", "chance"),
    [
        ((10, 10), {"stop_when": "a < d"}, "0.3716869480"),
        ((12, 9), {"stop_when": lambda a, d: np.less(a, d)}, "0.6629686016"),
        ((6, 5), {"until": 2}, "0.8003115378"),
        ((10, 6), {"until": 2, "stop_at": 5}, "0.6914225668"),
    ],
)
def test_the_reference_values_in_battles_chains_grids_and_the_simulator(armies, options, chance):
    fight = rx.battle(*armies, **options)
    assert rx.as_decimal(fight.win_probability, 10) == chance
    assert rx.grid(*armies, **options)[armies] == fight.win_probability
    assert dict(rx.solve(rx.chain(*armies, **options), armies)) == dict(fight.survivors)
    assert_matches(rx.simulate_battles(*armies, **options, trials=5000, seed=1), fight.losses)


@examples(80)
@given(any_games(), st.integers(0, 8), st.integers(1, 7), stops, st.sampled_from(list(CONDITIONS)), st.integers(0, 3))
def test_every_method_gives_the_ends_of_a_plain_recursion(game, a, d, stop, condition, until):
    ends = plain_search.battle(game, **stop, stop_when=CONDITIONS[condition], until=until)(a, d)
    wins = {end: p for end, p in ends.items() if end[1] <= until}
    options = {"rules": rules_of(game), "stop_when": condition, "until": until, **stop}
    small = rx.battle(a, d, **options)
    for fight in (small, solved(small, on_graph=False)):
        assert fractions(fight.survivors) == ends
        assert fraction(fight.win_probability) == sum(wins.values())
        assert fraction(fight.wipeout_probability) == sum(p for e, p in ends.items() if not e[0] and e not in wins)
        assert fight.win_probability + fight.wipeout_probability + fight.stop_probability == 1
        assert fight.expected_rolls == small.expected_rolls
        if wins:
            killed = sum(p * (d - left) for (_, left), p in wins.items()) / sum(wins.values())
            assert fraction(fight.expected_losses_given_win.defender) == killed
    if a:
        assert fraction(rx.grid(a, d, **options)[a, d]) == sum(wins.values())


@pytest.mark.parametrize(
    ("flag", "options"), [("--until 3", {"until": 3}), ("--stop-when a<d", {"stop_when": int.__lt__})]
)
def test_large_battles_and_tables_on_the_command_line(cli, flag, options):
    ends = plain_search.battle(Game(), **options)(40, 30)
    win = sum(p for (_, left), p in ends.items() if left <= options.get("until", 0))
    assert Fraction(cli(f"battle 40 30 {flag} --format json").json["win"]["exact"]) == win
    assert cli(f"table battles 40 30 {flag} --format csv").out.endswith(f",{rx.as_decimal(win)}\n")


def test_the_answer_says_how_the_battle_ends(cli):
    line = "battle 6 5 --until 2 --stop-when 'a <  d' --outcomes"
    assert "the attacker stops when a < d. A win is to leave at most 2 defenders." in " ".join(cli(line).out.split())
    answer = cli(f"{line} --format json").json
    assert (answer["until"], answer["stop_when"]) == (2, "a < d")
    assert {end["defenders"] for end in answer["outcomes"] if end["result"] == "wins"} == {1, 2}


def test_lambdas_made_in_a_loop_each_keep_their_own_meaning():
    fights = [rx.battle(6, 6, stop_when=lambda a, d: a <= least) for least in range(4)]  # noqa: B023
    assert [fight.win_probability for fight in fights] == [rx.battle(6, 6, stop_at=n).win_probability for n in range(4)]


def test_a_function_is_not_asked_once_a_side_is_gone():
    assert (
        rx.battle(4, 4, stop_when=lambda a, d: a / d < 1 < d / a).survivors
        == rx.battle(4, 4, stop_when="a<d").survivors
    )


@pytest.mark.parametrize(
    ("stop_when", "cause"),
    [
        (3, "a function of"),
        (lambda a, d: None, "must return True or False"),
        (lambda a, d, rng=np.random.default_rng(1): rng.random() < 0.5, "two different answers"),  # noqa: B008
    ],
)
def test_bad_stop_rules(stop_when, cause):
    with pytest.raises(rx.RiskError, match=cause):
        rx.battle(5, 5, stop_when=stop_when)


def test_too_large_a_battle_is_refused_before_the_rule_is_asked():
    with pytest.raises(rx.RiskError, match="limit on estimated"):
        rx.battle(8000, 8000, stop_when=lambda a, d: 1 / 0)
