"""How a defender who sees the attacker's throw picks the number of dice."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from riskexact.core import inputs
from riskexact.core.errors import RiskError, quoted
from riskexact.game.armies import State
from riskexact.game.rules import DiceCounts, Rules

Policy = Callable[[int, int, tuple[int, ...]], int]  # the dice, from the attackers, the defenders and the throw


@dataclass(frozen=True)
class Response:
    """The defender's number of dice against each throw, in states where each side may roll `most`."""

    most: DiceCounts
    throws: tuple[tuple[int, ...], ...]  # the attacker's highest dice, as many as the choice may depend on
    dice: tuple[int, ...]

    @cached_property
    def against(self) -> dict[tuple[int, ...], int]:
        return dict(zip(self.throws, self.dice))


@dataclass(frozen=True)
class PolicyTable:
    """A policy for every state of a battle. Most states share a few responses, which are stored once."""

    responses: tuple[Response, ...]
    index: Mapping[State, int] = field(hash=False, repr=False)  # of each state's response

    def __call__(self, attackers: int, defenders: int, throw: tuple[int, ...]) -> int:
        state = State(inputs.whole(attackers, "attackers"), inputs.whole(defenders, "defenders"))
        if state not in self.index:
            raise RiskError(f"this battle has no roll with {quoted(state)} attackers and defenders")
        response = self.responses[self.index[state]]
        try:
            return response.against[tuple(sorted(throw, reverse=True)[: len(response.throws[0])])]
        except (KeyError, TypeError):
            raise RiskError(f"{attackers} attackers cannot throw {quoted(throw)}") from None


def read_policy(given: Any, name: str = "policy") -> Policy | None:
    """The policy that a user gave, if any. One of our own tables is asked again, since it may be another battle's."""
    if given is not None and not callable(given):
        raise RiskError(f"a {name} is a function of (attackers, defenders, throw), not {quoted(given)}")
    return given.__call__ if isinstance(given, PolicyTable) else given


def require_a_choice(policy: Policy | None, *rules: Rules) -> None:
    """Raise RiskError if there is a policy, and none of these rules let the defender play it."""
    if policy is not None and not any(each.defender_chooses for each in rules):
        raise RiskError("only a defender who chooses can play a policy; add rules='dutch'")


def chosen_dice(answer: object, most: int) -> int:
    """A policy's answer, which must be a number of dice that the defender can roll."""
    dice = answer if type(answer) is int and answer > 0 else inputs.whole(answer, "the dice that a policy picks", 1)
    if dice > most:
        raise RiskError(f"the policy picked {quoted(dice)} dice where the defender can roll 1 to {most}")
    return dice
