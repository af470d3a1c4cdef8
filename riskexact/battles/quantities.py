"""What can be expected of a battle, and its exact value from every start, by backward induction."""

from collections.abc import Callable
from operator import mul
from typing import Any, NamedTuple

from riskexact.battles.backward import solve_backwards, successors
from riskexact.battles.integer_weights import IntegerRoll, IntegerTransitions, powers_of
from riskexact.core.errors import RiskError, quoted
from riskexact.core.ratios import Ratio
from riskexact.game.armies import Losses, State
from riskexact.markov.induction import Lottery, Step


class Quantity(NamedTuple):
    """The expectation of `for_a_win` if the attacker wins, plus `per_roll(losses)` for each roll on the way."""

    meaning: str
    battle_result: Callable[[Any], Any]  # the same quantity, read from a Battle
    for_a_win: int = 0
    per_roll: Callable[[Losses], int] | None = None

    def reward(self, roll: IntegerRoll) -> Ratio:
        """What one roll is expected to add."""
        added = sum(map(mul, roll.ways, map(self.per_roll, roll.losses))) if self.per_roll else 0
        return Ratio(added, roll.total)


QUANTITIES = {
    "win": Quantity("chance that the attacker wins", lambda fight: fight.win_probability, for_a_win=1),
    "attacker_losses": Quantity(
        "attacker's expected losses", lambda fight: fight.expected_losses.attacker, per_roll=lambda lost: lost.attacker
    ),
    "defender_losses": Quantity(
        "defender's expected losses", lambda fight: fight.expected_losses.defender, per_roll=lambda lost: lost.defender
    ),
    "rolls": Quantity("expected number of rolls", lambda fight: fight.expected_rolls, per_roll=lambda lost: 1),
}


def read_quantity(of: object, what: str) -> str:
    """The key of the quantity that a user named. `what` is to be of it."""
    if not isinstance(of, str) or of.replace("-", "_") not in QUANTITIES:
        raise RiskError(f"{what} can be of {', '.join(QUANTITIES)}, not of {quoted(of)}")
    return of.replace("-", "_")


def exact_values(transitions: IntegerTransitions, quantity: Quantity = QUANTITIES["win"]) -> dict[State, Ratio]:
    """The quantity from every state up to the battle's start, from 0 armies on."""
    question = transitions.question
    powers = powers_of(transitions.base, question.start.armies)

    def step(state: State) -> Step[Any] | None:
        if not (roll := transitions.roll(state)):
            return None
        reward = quantity.reward(roll)
        scaled = reward.numerator * powers[state.armies] // reward.denominator if reward else 0
        return Step(successors(state, roll.losses), Lottery(roll.weights), scaled)

    def payoff(end: State) -> int:
        return quantity.for_a_win * powers[end.armies] if question.is_won(end) else 0

    return {state: Ratio(value, powers[state.armies]) for state, value, _ in solve_backwards(question, step, payoff)}
