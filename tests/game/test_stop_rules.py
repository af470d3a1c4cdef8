"""The engine asks the stop rule about each state, so a rule on both armies needs nothing else."""

import pytest

import riskexact as rx
from riskexact.battles.grids import Grid
from riskexact.battles.results import Battle
from riskexact.game.armies import State
from riskexact.game.questions import BattleQuestion
from riskexact.game.stop_rules import StopRule


class WhenOutnumbered(StopRule):
    def __call__(self, state):
        return state.attackers < state.defenders or state.attackers == 0


@pytest.mark.parametrize(
    "win", [lambda question: Battle(question).win_probability, lambda question: Grid(question, "win")[question.start]]
)
@pytest.mark.parametrize(("start", "chance"), [((10, 10), "0.3716869480"), ((12, 9), "0.6629686016")])
def test_the_chain_and_the_induction_follow_any_predicate(win, start, chance):
    """The figures come from a plain recursion in fractions."""
    assert rx.as_decimal(win(BattleQuestion(State(*start), rx.Rules(), WhenOutnumbered())), 10) == chance
