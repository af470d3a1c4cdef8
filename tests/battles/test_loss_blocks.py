from collections import Counter
from fractions import Fraction
from itertools import accumulate
from unittest.mock import patch

import oracle
import pytest
from helpers import any_games, examples, rules_of, stops
from hypothesis import given
from hypothesis import strategies as st

import riskexact as rx
from riskexact.battles.forward import carry_forward
from riskexact.battles.large_battles import LargeBattle


@examples(80)
@given(any_games(), st.integers(0, 24), st.integers(1, 8), stops, st.sampled_from([2, 3, 64]))
def test_every_quantile_is_the_oracles_wherever_the_cuts_are(game, attackers, defenders, stops, most_blocks):
    lost = Counter()
    for (left, _), chance in oracle.ends(game, attackers, defenders, **stops).items():
        lost[attackers - left] += chance
    losses = sorted(+lost)
    highest = list(accumulate(lost[loss] for loss in losses))
    lowest = [level - lost[loss] * Fraction(999, 1000) for loss, level in zip(losses, highest)]
    with patch("riskexact.battles.loss_blocks._MOST_BLOCKS", most_blocks), rx.unlimited():
        fight = LargeBattle(rx.battle(attackers, defenders, rules_of(game), **stops).question)
        assert fight._quantiles(highest) == fight._quantiles(lowest) == losses


@pytest.mark.parametrize(("attackers", "defenders", "runs"), [(2000, 1500, 2), (900, 1500, 1)])
def test_the_usual_quantiles_take_few_runs(monkeypatch, attackers, defenders, runs):
    monkeypatch.setattr("riskexact.battles.large_battles.can_remember_states", lambda question: False)
    with patch("riskexact.battles.forward_pass.carry_forward", wraps=carry_forward) as counted:
        rx.battle(attackers, defenders).loss_quantiles(["50%", "90%"])
    assert counted.call_count == runs
