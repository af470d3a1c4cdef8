from fractions import Fraction

import networkx as nx
import oracle
import pytest
import sympy
from helpers import fraction, fractions, games, reference, rules_of, stops
from hypothesis import example, given, settings
from hypothesis import strategies as st
from oracle import Game, d

import riskexact as rx
from riskexact.exact.arena import Ground, fixed_arena
from riskexact.exact.course import Course
from riskexact.exact.grids import win_grid
from riskexact.exact.shortcut import Jump
from riskexact.model.questions import BattleQuestion
from riskexact.model.values import exact
from riskexact.output import numbers

NO_STOPS = {"keep": 0, "stop_at": 0}


@pytest.mark.parametrize("row", reference("oeis_a371949.csv"), ids=lambda row: f"{row['attackers']}v{row['defenders']}")
def test_oeis(row):
    assert fraction(rx.battle(int(row["attackers"]), int(row["defenders"])).win_probability) == Fraction(row["win"])


def test_the_published_ten_by_ten_table(cli):
    grid = [line.split(",") for line in cli("table battles 10 10 --digits 3 --format csv").out.splitlines()]
    rows = reference("battles_10_by_10.csv")
    assert len(rows) == 100
    for row in rows:
        a, d = int(row["attackers"]), int(row["defenders"])
        assert grid[a][d] == rx.as_decimal(rx.battle(a, d).win_probability, 3) == row["win"]


def test_osbornes_expected_losses():
    assert [rx.as_decimal(lost, 2) for lost in rx.battle(5, 5).expected_losses] == ["3.37", "3.56"]


@pytest.mark.parametrize(
    ("rule", "chance"), [({"keep": 1}, "0.47994"), ({"keep": 3}, "0.2867610063"), ({"stop_at": 3}, "0.3861470615")]
)
def test_stop_rules(rule, chance):
    assert rx.as_decimal(rx.battle(10, 10, **rule).win_probability, len(chance) - 2) == chance


@settings(max_examples=250)
@given(games(chooses=True), st.integers(0, 8), st.integers(1, 7), stops)
@example(Game(attack=(d(1),) * 3, defend=(d(1),) * 2), 5, 4, NO_STOPS)
@example(Game(attack=(d(1),) * 3, defend=(d(1),) * 2, ties="attacker"), 5, 5, NO_STOPS)
@example(Game(attack=(d(2),), attack_bonus=(0, 0, 3)), 4, 3, NO_STOPS)
@example(Game(), 7, 3, {"keep": 7, "stop_at": 0})
@example(Game(defender_chooses=True), 7, 3, {"keep": 0, "stop_at": 7})
def test_any_battle_is_the_oracles(game, attackers, defenders, stops):
    fight = rx.battle(attackers, defenders, rules_of(game), **stops)
    ends = oracle.ends(game, attackers, defenders, **stops)
    losses = {(attackers - a, defenders - d): p for (a, d), p in ends.items()}
    win = oracle.win(game, attackers, defenders, **stops)
    assert fraction(fight.win_probability) == win
    assert fractions(fight.survivors) == ends
    assert fractions(fight.losses) == losses
    assert fraction(fight.wipeout_probability) == sum(p for (a, _), p in ends.items() if a == 0)
    assert fraction(fight.stop_probability) == sum(p for (a, d), p in ends.items() if a and d)
    assert fraction(fight.expected_rolls) == oracle.expected_rolls(game, attackers, defenders, **stops)
    for side in (0, 1):
        mean = sum(lost[side] * p for lost, p in losses.items())
        assert fraction(fight.expected_losses[side]) == mean
        assert fraction(fight.loss_variance[side]) == sum((lost[side] - mean) ** 2 * p for lost, p in losses.items())
    if win:
        in_wins = sum(lost * p for (lost, won), p in losses.items() if won == defenders) / win
        assert tuple(map(fraction, fight.expected_losses_given_win)) == (in_wins, defenders)
    else:
        with pytest.raises(rx.RiskError, match="cannot win"):
            _ = fight.expected_losses_given_win
    so_far = 0
    for n in range(attackers + 1):
        assert fraction(fight.chance_of_losing(n)) == 1 - so_far
        assert fraction(fight.chance_of_winning_with(n)) == sum(p for (a, d), p in ends.items() if a >= n and not d)
        if here := sum(p for (lost, _), p in losses.items() if lost == n):
            assert fight.loss_quantile(so_far + here / 1000) == fight.loss_quantile(so_far + here) == n
        so_far += here


def test_no_defenders_is_a_win():
    assert dict(rx.battle(4, 0).survivors) == {(4, 0): 1}


@settings(max_examples=250)
@given(games(most=5), st.integers(0, 30), st.integers(0, 30), stops)
@example(Game(), 60, 45, NO_STOPS)
@example(Game(defend=(d(6),) * 4), 33, 41, {"keep": 1, "stop_at": 7})
def test_the_shortcut_is_the_full_chain(game, more_attackers, more_defenders, stops):
    corner = Ground(BattleQuestion(1, 1, rules_of(game), **stops)).corner
    question = BattleQuestion(corner[0] + more_attackers, corner[1] + more_defenders, rules_of(game), **stops)
    arena = fixed_arena(Ground(question))
    short, full = Course(arena, Jump(arena)), Course(arena, None)
    assert {end: exact(p) for end, p in short.end_chances()} == {end: exact(p) for end, p in full.end_chances()}
    assert short.moments.rolls * full.moments.total == full.moments.rolls * short.moments.total


def test_a_battle_too_long_to_keep_is_run_again(monkeypatch):
    monkeypatch.setattr("riskexact.exact.course._KEPT_MEGABYTES", 0)
    fight = rx.battle(12, 9)
    assert fraction(fight.win_probability) == oracle.win(Game(), 12, 9)
    assert fractions(fight.survivors) == oracle.ends(Game(), 12, 9)


def test_a_large_battle_against_a_float_recurrence():
    rolls = {(a, d): oracle.roll(Game(), a, d) for a in (1, 2, 3) for d in (1, 2)}
    rolls = {dice: [(*losses, float(p)) for losses, p in roll.items()] for dice, roll in rolls.items()}
    win = [[1.0] + [0.0] * 450 for _ in range(401)]
    for a in range(1, 401):
        for n in range(1, 451):
            win[a][n] = sum(p * win[a - i][n - j] for i, j, p in rolls[min(a, 3), min(n, 2)])
    assert float(rx.battle(400, 450).win_probability) == pytest.approx(win[400][450], rel=1e-11)


@given(games(chooses=True), st.integers(1, 6), st.integers(1, 5), stops)
def test_the_chain_is_the_oracles(game, attackers, defenders, stops):
    graph = rx.chain(attackers, defenders, rules_of(game), **stops)
    assert nx.is_directed_acyclic_graph(graph)
    assert nx.descendants(graph, (attackers, defenders)) | {(attackers, defenders)} == set(graph)
    for a, n in graph:
        edges = {(a - x, n - y): fraction(edge["probability"]) for (x, y), edge in graph[a, n].items()}
        assert edges == ({} if oracle.is_over(a, n, **stops) else oracle.step(game, a, n, **stops))


def test_the_fundamental_matrix_inverts_one_minus_q(cli):
    found = cli("chain 4 3 --format json").json
    states = list(dict.fromkeys(entry["from"] for entry in found["fundamental"]))

    def matrix(key):
        entries = {(entry["from"], entry["to"]): Fraction(entry["probability"]["exact"]) for entry in found[key]}
        return sympy.Matrix([[entries[row, column] for column in states] for row in states])

    assert matrix("fundamental") * (sympy.eye(len(states)) - matrix("transition")) == sympy.eye(len(states))
    assert fraction(sum(matrix("fundamental").row(0))) == oracle.expected_rolls(Game(), 4, 3)


@given(games(chooses=True), st.integers(1, 9), st.integers(1, 9), stops, st.integers(0, 12))
@example(Game(attack=(d(2),), defend=(d(2),)), 4, 4, NO_STOPS, 5)  # 1/64 lies exactly halfway
@example(Game(), 40, 40, NO_STOPS, 5)
def test_every_cell_of_a_table_is_correctly_rounded(game, attackers, defenders, stops, digits):
    question = BattleQuestion(attackers, defenders, rules_of(game), **stops)
    for a, rows in enumerate(zip(win_grid(question, digits), win_grid(question, None)), 1):
        for n, (bounded, whole) in enumerate(zip(*rows), 1):
            truth = oracle.win(game, a, n, **stops)
            assert fraction(exact(whole)) == truth
            assert Fraction(numbers.written(numbers.plain(digits), bounded)) == round(truth, digits)
            assert numbers.written(numbers.guarded(digits), bounded) == numbers.written(numbers.guarded(digits), truth)


def test_a_cell_whose_bounds_round_differently_is_settled_exactly():
    cell = win_grid(BattleQuestion(5, 5, rx.Rules()), 0)[3][2]
    assert Fraction(numbers.written(numbers.plain(200), cell)) == round(oracle.win(Game(), 4, 3), 200)


def test_the_dutch_rule():
    assert rx.battle(3, 2, "dutch").win_probability == sympy.Rational(103050469, 161243136)
    policy, game = rx.battle(6, 5, "dutch").policy, Game(defender_chooses=True)
    for a, n in [(6, 5), (3, 2), (2, 4), (1, 2), (4, 1)]:
        for throw in oracle.attack_throws(game, min(a, 3)):
            assert policy(a, n, throw) == oracle.best_dice(game, a, n, throw)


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
