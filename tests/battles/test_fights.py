from collections import Counter
from fractions import Fraction
from itertools import accumulate
from unittest.mock import patch

import oracle
import pytest
from helpers import any_games, examples, fraction, rules_of, solved, stops
from hypothesis import given
from hypothesis import strategies as st
from oracle import Game

import riskexact as rx
from riskexact.markov.forward import carry_forward


@examples(80)
@given(any_games(), st.integers(0, 24), st.integers(1, 8), stops, st.sampled_from([2, 3, 64]))
def test_every_quantile_is_the_oracles_wherever_the_cuts_are(game, attackers, defenders, stops, most_blocks):
    lost = Counter()
    for (left, _), chance in oracle.ends(game, attackers, defenders, **stops).items():
        lost[attackers - left] += chance
    losses = sorted(+lost)
    highest = list(accumulate(lost[loss] for loss in losses))
    lowest = [level - lost[loss] * Fraction(999, 1000) for loss, level in zip(losses, highest)]
    with patch("riskexact.battles.fights._MOST_BLOCKS", most_blocks), rx.unlimited():
        fight = solved(rx.battle(attackers, defenders, rules_of(game), **stops), on_graph=False)
        assert fight._quantiles(highest) == fight._quantiles(lowest) == losses


@pytest.mark.parametrize(("attackers", "defenders", "runs"), [(2000, 1500, 2), (900, 1500, 1)])
def test_the_usual_quantiles_take_few_runs(monkeypatch, attackers, defenders, runs):
    monkeypatch.setattr("riskexact.battles.methods._MEGABYTES_OF_KEPT_ENDS", 0)
    with patch("riskexact.battles.fast.jump.carry_forward", wraps=carry_forward) as counted:
        rx.battle(attackers, defenders).loss_quantiles(["50%", "90%"])
    assert counted.call_count == runs


def test_quantiles_are_exact_at_the_edges_of_their_blocks(monkeypatch):
    monkeypatch.setattr("riskexact.battles.fights._MOST_BLOCKS", 4)
    ends, fight = oracle.ends(Game(), 40, 39), rx.battle(40, 39)
    levels = [sum(p for (a, _), p in ends.items() if 40 - a <= lost) for lost in range(41)]
    assert [fight.loss_quantile(level) for level in levels] == list(range(41))
    assert fight.loss_quantiles(level + Fraction(1, 10**99) for level in levels[:-1]) == list(range(1, 41))


def test_many_questions_about_losses_take_no_more_runs_than_one(cli, monkeypatch):
    def runs(line):
        with patch("riskexact.battles.fast.jump.carry_forward", wraps=carry_forward) as counted:
            assert cli(f"battle 60 60 {line}").status == 0
        return counted.call_count

    monkeypatch.setattr("riskexact.battles.methods._MEGABYTES_OF_KEPT_ENDS", 0)
    many = " ".join(f"--lose {count} --left {count} --quantile {count}%" for count in range(1, 40))
    assert runs(many) == runs("--lose 1 --left 1 --quantile 1%") <= 4


def test_many_chances_at_once_are_each_the_oracles():
    ends, counts = oracle.ends(Game(), 40, 39), [7, 40, 0, 7, 41, 22]
    truth = [sum(p for (a, _), p in ends.items() if 40 - a >= least) for least in counts]
    assert list(map(fraction, rx.battle(40, 39).chances_of_losing(counts))) == truth
