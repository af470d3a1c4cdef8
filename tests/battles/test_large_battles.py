import gc
from fractions import Fraction
from unittest.mock import patch

import oracle
import pytest
from helpers import fraction, fractions, solved
from oracle import Game

import riskexact as rx
from riskexact.markov.absorbing import OnGraph
from riskexact.markov.forward import carry_forward


def test_a_large_battle_against_a_float_recurrence():
    rolls = {(a, d): oracle.roll(Game(), a, d) for a in (1, 2, 3) for d in (1, 2)}
    rolls = {dice: [(*losses, float(p)) for losses, p in roll.items()] for dice, roll in rolls.items()}
    win = [[1.0] + [0.0] * 450 for _ in range(401)]
    for a in range(1, 401):
        for n in range(1, 451):
            win[a][n] = sum(p * win[a - i][n - j] for i, j, p in rolls[min(a, 3), min(n, 2)])
    assert float(rx.battle(400, 450).win_probability) == pytest.approx(win[400][450], rel=1e-11)


STATISTICS = [
    *("win_probability", "wipeout_probability", "stop_probability", "survivors", "expected_rolls"),
    *("expected_losses", "loss_variance", "expected_losses_given_win"),
]


@pytest.mark.parametrize("rules", ["classic", "capital,legacy-bunker", "dutch"])
@pytest.mark.parametrize(("defenders", "is_on_graph"), [(31, True), (32, False)])
def test_both_methods_agree_on_both_sides_of_the_switch(rules, defenders, is_on_graph):
    fight = rx.battle(33, defenders, rules, keep=1, stop_at=2)
    fast, defined = solved(fight, on_graph=False), solved(fight, on_graph=True)
    assert isinstance(fight.solution, OnGraph) == is_on_graph
    assert [getattr(fast, name) for name in STATISTICS] == [getattr(defined, name) for name in STATISTICS]


def test_a_battle_too_long_to_remember_is_run_again(monkeypatch):
    monkeypatch.setattr("riskexact.battles.battle._HELD_MEGABYTES", 0)
    fight = rx.battle(40, 39)
    assert (fraction(fight.win_probability), fractions(fight.survivors)) == (
        oracle.win(Game(), 40, 39),
        oracle.ends(Game(), 40, 39),
    )


def test_quantiles_are_exact_at_the_edges_of_their_blocks(monkeypatch):
    monkeypatch.setattr("riskexact.battles.fast.loss_blocks._MOST_BLOCKS", 4)
    ends, fight = oracle.ends(Game(), 40, 39), rx.battle(40, 39)
    levels = [sum(p for (a, _), p in ends.items() if 40 - a <= lost) for lost in range(41)]
    assert [fight.loss_quantile(level) for level in levels] == list(range(41))
    assert fight.loss_quantiles(level + Fraction(1, 10**99) for level in levels[:-1]) == list(range(1, 41))


def test_the_garbage_collector_is_left_alone(monkeypatch):
    for switch in ("disable", "enable", "freeze", "set_threshold"):
        monkeypatch.setattr(gc, switch, lambda *_: pytest.fail("the collector was switched"))
    assert rx.render(rx.battle(40, 40)) + rx.render(rx.grid(40, 40))


def test_many_questions_about_losses_take_no_more_runs_than_one(cli, monkeypatch):
    def runs(line):
        with patch("riskexact.battles.fast.jump.carry_forward", wraps=carry_forward) as counted:
            assert cli(f"battle 60 60 {line}").status == 0
        return counted.call_count

    monkeypatch.setattr("riskexact.battles.battle._HELD_MEGABYTES", 0)
    many = " ".join(f"--lose {count} --left {count} --quantile {count}%" for count in range(1, 40))
    assert runs(many) == runs("--lose 1 --left 1 --quantile 1%") <= 4


def test_many_chances_at_once_are_each_the_oracles():
    ends, counts = oracle.ends(Game(), 40, 39), [7, 40, 0, 7, 41, 22]
    truth = [sum(p for (a, _), p in ends.items() if 40 - a >= least) for least in counts]
    assert list(map(fraction, rx.battle(40, 39).chances_of_losing(counts))) == truth
