from collections import Counter
from fractions import Fraction
from itertools import accumulate
from unittest.mock import patch

import oracle
import pytest
from helpers import any_games, examples, rules_of, solved, stops
from hypothesis import given
from hypothesis import strategies as st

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
    with patch("riskexact.battles.fast.loss_blocks._MOST_BLOCKS", most_blocks), rx.unlimited():
        fight = solved(rx.battle(attackers, defenders, rules_of(game), **stops), on_graph=False)
        assert fight._quantiles(highest) == fight._quantiles(lowest) == losses


@pytest.mark.parametrize(("attackers", "defenders", "runs"), [(2000, 1500, 2), (900, 1500, 1)])
def test_the_usual_quantiles_take_few_runs(monkeypatch, attackers, defenders, runs):
    monkeypatch.setattr("riskexact.battles.battle._HELD_MEGABYTES", 0)
    with patch("riskexact.battles.fast.jump.carry_forward", wraps=carry_forward) as counted:
        rx.battle(attackers, defenders).loss_quantiles(["50%", "90%"])
    assert counted.call_count == runs
