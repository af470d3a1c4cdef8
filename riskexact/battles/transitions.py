"""The transition out of each state of a battle: the roll that is made there."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import Any

from riskexact.core.progress import progress
from riskexact.game.armies import State
from riskexact.game.questions import BattleQuestion
from riskexact.rolls.methods import Method, Outcomes


@dataclass(frozen=True)
class Transitions:
    """A battle has many states but few different rolls. `roll_in(state)` is the key of that state's roll."""

    question: BattleQuestion
    rolls: Mapping[Any, Outcomes]
    roll_in: Callable[[State], Hashable]


def with_all_dice(question: BattleQuestion, method: Method) -> Transitions:
    """The transitions when each side always rolls all the dice that it may."""
    rolls = {dice: method(matchup) for dice, matchup in progress(question.matchups.items(), "rolls")}
    return Transitions(question, rolls, question.dice)
