"""What can be expected of a battle, and its exact value from every start, by backward induction."""

from collections.abc import Callable, Sequence
from functools import cache
from operator import mul
from typing import Any, NamedTuple

from riskexact.battles.process import BattleProcess, RollLottery
from riskexact.core.errors import RiskError, quoted
from riskexact.core.values import Ratio
from riskexact.game.rules import Losses, State
from riskexact.markov.induction import backward_induction
from riskexact.markov.processes import Action


class Quantity(NamedTuple):
    """The expectation of `for_a_win` if the attacker wins, plus `per_roll(losses)` for each roll on the way."""

    meaning: str
    battle_result: Callable[[Any], Any]  # the same quantity, read from a Battle
    for_a_win: int = 0
    per_roll: Callable[[Losses], int] | None = None

    def reward(self, roll: RollLottery) -> Ratio:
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


class _Expecting(BattleProcess):
    """A battle's chain with the quantity as its rewards and its payoff, from 0 armies on."""

    fewest_attackers = 0

    def __init__(self, chain: BattleProcess, quantity: Quantity) -> None:
        super().__init__(chain.question)
        self.rolls, self._for_a_win, self._reward = chain.rolls, quantity.for_a_win, cache(quantity.reward)

    def actions(self, state: State) -> Sequence[Action[State]]:
        return [Action(roll.successors, roll.lottery, self._reward(roll.lottery)) for roll in super().actions(state)]

    def payoff(self, end: State) -> int:
        return self._for_a_win * self.is_won(end)


def exact_values(chain: BattleProcess, quantity: Quantity = QUANTITIES["win"]) -> dict[State, Ratio]:
    """The quantity from every state up to the battle's start, from 0 armies on."""
    return {state: value for state, value, _ in backward_induction(_Expecting(chain, quantity))}
