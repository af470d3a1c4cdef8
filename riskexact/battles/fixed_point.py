"""Fast path for grids of decimals: the same backward induction in fixed point, with a bound on its error.

Each step rounds down, and so loses less than one unit for its mean and one for its reward. Means
do not enlarge earlier errors, so a value is short by less than two units for each roll.
"""

from collections.abc import Callable
from math import ceil, log2
from operator import mul
from typing import Any

from riskexact.battles.backward import solve_backwards, successors
from riskexact.battles.integer_weights import IntegerRoll, IntegerTransitions
from riskexact.battles.quantities import Quantity
from riskexact.core.ratios import Enclosure, Ratio
from riskexact.game.armies import State
from riskexact.markov.induction import Rule, Step


def _rounded_mean(roll: IntegerRoll) -> Rule:
    """The mean over the roll's outcomes, rounded down."""
    ways, total = roll.ways, roll.total
    return lambda later: (sum(map(mul, ways, later)) // total, ())


def enclosures(
    transitions: IntegerTransitions, quantity: Quantity, digits: int, settle: Callable[[State], Ratio]
) -> list[list[Enclosure]]:
    """The quantity from (a, d), for a and d from 1, enclosed closely enough for so many decimal places.

    The unit is far below the least chance that is not 0. So a chance that comes out as 0 or as 1
    is exactly that, and any other tells how far from them it is.
    """
    question, rolls = transitions.question, transitions.rolls.values()
    rarest = max(
        ((log2(roll.total) - log2(ways)) / sum(lost) for roll in rolls for lost, ways in zip(roll.losses, roll.ways)),
        default=0,
    )
    one = 1 << ceil(rarest * question.start.armies) + 4 * digits + 80
    slack = 2 * question.start.armies
    rules = {key: _rounded_mean(roll) for key, roll in transitions.rolls.items()}
    rewards = {key: one * quantity.reward(roll).numerator // roll.total for key, roll in transitions.rolls.items()}

    def step(state: State) -> Step[Any] | None:
        if question.is_over(state):
            return None
        key = transitions.roll_in(state)
        return Step(successors(state, transitions.rolls[key].losses), rules[key], rewards[key])

    def payoff(end: State) -> int:
        return quantity.for_a_win * one if question.is_won(end) else 0

    certain = (0, one) if quantity.per_roll is None else ()
    solved = solve_backwards(question, step, payoff)
    cells = [Enclosure(low, 0 if low in certain else slack, one, settle, state) for state, low, _ in solved]
    width = question.start.defenders + 1
    return [cells[first + 1 : first + width] for first in range(width, len(cells), width)]
