"""The solvers on processes that have nothing to do with Risk."""

from fractions import Fraction
from unittest.mock import patch

import pytest

import riskexact as rx
from riskexact.core import limits
from riskexact.core.values import Ratio
from riskexact.markov.absorbing import OnGraph
from riskexact.markov.forward import ForwardPass, carry_forward
from riskexact.markov.induction import backward_induction, best_play
from riskexact.markov.processes import Action, Decision, Lottery, Played, Process

DIE, NOTHING = Lottery([Ratio(1, 6)] * 6, [1] * 6), Lottery([], [])


class BestOfThrows(Process):
    """Keep the face, or throw again. A state is the throws that are left, and the face."""

    def __init__(self, throws):
        self.start = throws, 0

    def level(self, state):
        return state[0]

    def actions(self, state):
        left, face = state
        return [Action((), NOTHING, face), Action([(left - 1, n) for n in range(1, 7)], DIE)] if left else ()

    def payoff(self, end):
        return end[1]

    def lotteries(self):
        return [DIE]


@pytest.mark.parametrize(("throws", "value"), [(1, Fraction(7, 2)), (2, Fraction(17, 4)), (3, Fraction(14, 3))])
def test_the_best_of_three_throws_is_worth_fourteen_thirds(throws, value):
    play = best_play(BestOfThrows(throws))
    assert (play.value, play.openings) == (value, [0, value])


def test_the_choices_are_given_for_each_state():
    choices = best_play(BestOfThrows(3)).choices
    assert [choices[2, face] for face in range(1, 7)] == [(1,)] * 4 + [(0,)] * 2


class Guess(Process):
    """The opponent sees a coin, and then picks which of two ends follows."""

    start = "start"
    decision = Decision([[Lottery([Ratio(1, 2), Ratio(0)], [1, 1]), Lottery([Ratio(0), Ratio(1, 2)], [1, 1])]] * 2)

    def __init__(self, payoffs):
        self.payoffs = payoffs

    def level(self, state):
        return int(state == "start")

    def actions(self, state):
        return [Action([0, 1], self.decision)] * 2 if state == "start" else ()

    def payoff(self, end):
        return self.payoffs[end]

    def lotteries(self):
        return [self.decision]


@pytest.mark.parametrize(("payoffs", "value", "choices"), [([5, 5], 5, (0, 0, 0)), ([5, 3], 3, (0, 1, 1))])
def test_the_opponent_leaves_the_least_and_of_equals_the_first_is_taken(payoffs, value, choices):
    *_, last = backward_induction(Guess(payoffs))
    assert last == ("start", value, choices)
    played = Played(Guess(payoffs), {"start": choices})
    assert ForwardPass(played).chances(lambda end: end) == {choices[1]: 1}


class Stairs(Process):
    """A coin decides between one step down and two."""

    coin = Lottery([Ratio(1, 2)] * 2, [1, 2])

    def __init__(self, height):
        self.start = height

    def level(self, state):
        return state

    def actions(self, state):
        return [Action([state - 1, state - 2], self.coin, reward=1)] if state > 0 else ()

    def payoff(self, end):
        return 0

    def lotteries(self):
        return [self.coin]


@pytest.mark.parametrize("solver", [OnGraph, ForwardPass])
def test_every_solver_agrees_with_a_count_by_hand(solver):
    solution = solver(Stairs(3))
    assert solution.chances(lambda end: end) == {0: Fraction(5, 8), -1: Fraction(3, 8)}
    assert solution.expected_steps == best_play(Stairs(3)).value == Fraction(9, 4)


@pytest.mark.parametrize(("keeps_ends", "runs"), [(True, 2), (False, 3)])
def test_a_run_saves_what_later_questions_need_unless_it_is_told_not_to(keeps_ends, runs):
    solution = ForwardPass(Stairs(3), keeps_ends)
    with patch("riskexact.markov.forward.carry_forward", wraps=carry_forward) as counted:
        for remember in (False, True, True):
            assert solution.sums(lambda end: [("mean", end)], remember) == {"mean": Fraction(-3, 8)}
        assert solution.expected_steps == Fraction(9, 4)
    assert counted.call_count == runs


def test_states_that_cannot_be_counted_in_advance_are_counted_as_they_come(monkeypatch):
    monkeypatch.setattr(limits, "MEMORY", limits.Limit("memory", 1))
    with pytest.raises(rx.RiskError, match="no end in sight"):
        best_play(Stairs(10**9))
