from unittest.mock import patch

import pytest
from helpers import NO_STOPS, any_games, examples, rules_of, stops
from hypothesis import assume, example, given
from hypothesis import strategies as st
from oracle import Game, d

import riskexact as rx
from riskexact.battles.binary_splitting import sums_by_splitting
from riskexact.battles.forward_pass import ForwardPass
from riskexact.battles.integer_weights import IntegerTransitions
from riskexact.battles.methods import transitions_of
from riskexact.core import integers
from riskexact.game.questions import BattleQuestion


def terms(state):
    """A sum for each state alone, and some that many states share."""
    return [(state, 1), ("moment", state.attackers**2 + state.defenders), (state.armies % 3, 2)]


@examples(120)
@given(any_games(chooses=False), st.integers(0, 50), st.integers(0, 50), stops, st.integers(0, 4), st.integers(1, 4))
@example(Game(), 150, 131, NO_STOPS, 0, 4)
@example(Game(defend=(d(6),) * 4), 63, 71, {"keep": 1, "stop_at": 7}, 0, 1)
def test_it_gives_the_sums_of_the_plain_jump(game, more_attackers, more_defenders, stops, until, blocks):
    question = BattleQuestion.read(1, 1, rules_of(game), **stops, until=until)
    corner = question.full_dice_corner
    question = question.starting_at(corner.attackers + more_attackers, corner.defenders + more_defenders)
    assume(question.has_full_dice_region)
    plain = ForwardPass(IntegerTransitions(transitions_of(question, is_small=False)))
    with patch("riskexact.battles.binary_splitting._BLOCKS", blocks):
        split = sums_by_splitting(plain.transitions, plain.jump, terms)
    truth = plain.denominator.sums(plain.reached(), terms)
    assert {key: p for key, p in split.items() if p} == {key: p for key, p in truth.items() if p}


def test_a_whole_answer_is_the_same_on_both_sides_of_the_switch(cli, monkeypatch):
    line = "battle 300 280 --keep 1 --stop-at 4 --lose 250 --left 30 --quantile 1% --quantile 99.9% --format json"
    plain = cli(line).json
    monkeypatch.setattr("riskexact.battles.forward_pass.splitting_pays", lambda question: True)
    monkeypatch.setattr("riskexact.battles.jump.Jump.landings", lambda jump: pytest.fail("the plain jump was used"))
    assert cli(line).json == plain


def test_the_largest_battle_needs_the_extra_and_says_so(monkeypatch):
    monkeypatch.setattr(integers, "HAS_GMPY2", True)
    assert isinstance(rx.battle(100_000, 100_000), rx.Battle)  # which checks its limits, and computes nothing yet
    monkeypatch.setattr(integers, "HAS_GMPY2", False)
    for ask in (lambda: rx.battle(100_000, 100_000), lambda: rx.need(90_000, "50%")):
        with pytest.raises(rx.RiskError, match="the extra 'fast'"):
            ask()
    with pytest.raises(rx.RiskError) as refusal:
        rx.battle(100_000, 100_000, rx.Rules(attack="20d6", defend="20d6"))
    assert "fast" not in str(refusal.value)
