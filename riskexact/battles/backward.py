"""Backward induction over the states of a battle, in integer weights.

A state's value is held as an integer: its true value times base^(a + d). The weights of
integer_weights.py then carry values from one state to another without any division.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from riskexact.battles.integer_weights import IntegerTransitions
from riskexact.core.progress import progress
from riskexact.game.armies import Losses, State
from riskexact.game.questions import BattleQuestion
from riskexact.markov.induction import Choices, Lottery, Step, Stepper, backward_induction


def solve_backwards(
    question: BattleQuestion,
    step: Stepper[State],
    payoff: Callable[[State], int],
    fewest_attackers: int = 0,
) -> Iterator[tuple[State, int, Choices]]:
    """Each state up to the battle's start, row by row, with its value and best choices. Few rows are held."""
    row_length, rows = question.start.defenders + 1, question.start.attackers + 1 - fewest_attackers
    states = progress(question.smaller_states(fewest_attackers), "states", rows * row_length)
    return backward_induction(states, step, payoff, memory=(question.rules.most_pairs + 1) * row_length)


def successors(state: State, outcomes: Sequence[Losses]) -> list[tuple[int, int]]:
    """The state after each outcome. Plain tuples serve as keys just as well, and are quicker to make."""
    attackers, defenders = state
    return [(attackers - lost, defenders - won) for lost, won in outcomes]


def expected_payoffs(
    transitions: IntegerTransitions, payoff: Callable[[State], int], defenders: int
) -> Iterator[tuple[State, int]]:
    """The expected payoff of the end, from each state with up to so many defenders. All are times base^(a + d)."""
    question = transitions.question.starting_at(transitions.question.start.attackers, defenders)

    def step(state: State) -> Step[Any] | None:
        roll = transitions.roll(state)
        return Step(successors(state, roll.losses), Lottery(roll.weights)) if roll else None

    return ((state, value) for state, value, _ in solve_backwards(question, step, payoff))
