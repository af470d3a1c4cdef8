import gc
import subprocess
import sys

import oracle
import pytest
from helpers import fraction, fractions, solved
from oracle import Game

import riskexact as rx
from riskexact.core import values
from riskexact.markov.absorbing import OnGraph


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
    monkeypatch.setattr("riskexact.battles.methods._MEGABYTES_OF_KEPT_ENDS", 0)
    fight = rx.battle(40, 39)
    assert (fraction(fight.win_probability), fractions(fight.survivors)) == (
        oracle.win(Game(), 40, 39),
        oracle.ends(Game(), 40, 39),
    )


def test_the_garbage_collector_is_left_alone(monkeypatch):
    for switch in ("disable", "enable", "freeze", "set_threshold"):
        monkeypatch.setattr(gc, switch, lambda *_: pytest.fail("the collector was switched"))
    assert rx.render(rx.battle(40, 40)) + rx.render(rx.grid(40, 40))


def test_the_largest_battle_needs_the_extra_and_says_so(monkeypatch):
    monkeypatch.setattr(values, "HAS_GMPY2", True)
    assert isinstance(rx.battle(100_000, 100_000), rx.Battle)  # which checks its limits, and computes nothing yet
    monkeypatch.setattr(values, "HAS_GMPY2", False)
    for ask in (lambda: rx.battle(100_000, 100_000), lambda: rx.need(90_000, "50%")):
        with pytest.raises(rx.RiskError, match="the extra 'fast'"):
            ask()
    with pytest.raises(rx.RiskError) as refusal:
        rx.battle(100_000, 100_000, rx.Rules(attack="20d6", defend="20d6"))
    assert "fast" not in str(refusal.value)


def test_a_grid_and_an_assault_do_not_import_networkx():
    code = (
        "import sys, riskexact as rx; rx.grid(40, 40).to_numpy(); rx.best_assault([3, 2], 2).expected_rolls; "
        "assert 'networkx' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
