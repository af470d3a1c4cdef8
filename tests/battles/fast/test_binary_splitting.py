from unittest.mock import patch

import pytest
from helpers import NO_STOPS, any_games, examples, question_of, rules_of, stops
from hypothesis import assume, example, given
from hypothesis import strategies as st
from oracle import Game, d

from riskexact.battles.fast.binary_splitting import sums_by_splitting
from riskexact.battles.fast.jump import JumpPass
from riskexact.battles.process import BattleProcess
from riskexact.core.budget import Cost
from riskexact.markov.forward import Sums


def terms(state):
    """A sum for each state alone, and some that many states share."""
    return [(state, 1), ("moment", state.attackers**2 + state.defenders), (state.armies % 3, 2)]


@examples(120)
@given(any_games(chooses=False), st.integers(0, 50), st.integers(0, 50), stops, st.integers(0, 4), st.integers(1, 4))
@example(Game(), 150, 131, NO_STOPS, 0, 4)
@example(Game(defend=(d(6),) * 4), 63, 71, {"keep": 1, "stop_at": 7}, 0, 1)
def test_it_gives_the_sums_of_the_plain_jump(game, more_attackers, more_defenders, stops, until, blocks):
    question = question_of(1, 1, rules_of(game), **stops, until=until)
    corner = question.full_dice_corner
    question = question.starting_at(corner.attackers + more_attackers, corner.defenders + more_defenders)
    assume(question.has_full_dice_region)
    battle = BattleProcess(question)
    plain = JumpPass(battle, battle)
    with patch("riskexact.battles.fast.binary_splitting._BLOCKS", blocks):
        split = sums_by_splitting(battle, plain.jump, terms)
    sums = Sums(plain.denominator)
    for state, level, weight, _ in plain.visits(steps=None):
        for key, factor in terms(state):
            sums.add(key, level, weight * factor)
    truth = sums.totals()
    assert {key: p for key, p in split.items() if p} == {key: p for key, p in truth.items() if p}


def test_a_whole_answer_is_the_same_on_both_sides_of_the_switch(cli, monkeypatch):
    line = "battle 300 280 --keep 1 --stop-at 4 --lose 250 --left 30 --quantile 1% --quantile 99.9% --format json"
    plain = cli(line).json
    monkeypatch.setattr("riskexact.battles.methods._splitting_pays", lambda question: True)
    monkeypatch.setattr("riskexact.battles.methods._splitting_cost", lambda question: Cost())
    monkeypatch.setattr(
        "riskexact.battles.fast.jump.Jump.landings", lambda jump: pytest.fail("the plain jump was used")
    )
    assert cli(line).json == plain
