"""A user's stop rule and policy as tables of their answers.

Results are worked out when they are first asked for. By then a function may answer differently, as
a lambda does that was made in a loop. So it is asked about every state at once. The result is then
also a value that can be compared and pickled.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import repeat
from typing import TypeVar

from riskexact.core.errors import RiskError
from riskexact.core.progress import progress
from riskexact.estimates.battles import check_policy_table
from riskexact.game.armies import State
from riskexact.game.conditions import Condition
from riskexact.game.policies import Policy, PolicyTable, Response, check_policy, chosen_dice
from riskexact.game.questions import BattleQuestion
from riskexact.game.rules import DiceCounts
from riskexact.game.stop_rules import StopTable
from riskexact.rolls.methods import throw_weights

T = TypeVar("T")
_ASKED_AGAIN = 200  # answers, to notice a function that draws at random


def tabulated(question: BattleQuestion, policy: Policy | None = None) -> BattleQuestion:
    """The same question with its stop condition as a table, and with this policy as one."""
    if policy is not None:
        check_policy(policy, question.rules)
        check_policy_table(question)
    if question.stop.when:
        question = stopping_where(question, question.stop.when)
    return question if policy is None else replace(question, policy=_policy_table(question, policy))


def stopping_where(question: BattleQuestion, condition: Condition) -> BattleQuestion:
    """The question with this as its stop condition, which is not asked where a threshold ends the battle."""
    (attackers, defenders), floor = question.start, question.stop.floor
    rows = [bytearray(defenders + 1 if a > floor else 0) for a in range(attackers + 1)]
    states = (state for state in question.smaller_states(floor + 1) if not question.is_won(state))
    for state, stops in answers(condition, states, "stop_when"):
        rows[state.attackers][state.defenders] = stops
    return replace(question, stop=replace(question.stop, when=StopTable(tuple(map(bytes, rows)))))


def answers(function: Callable[[int, int], T], states: Iterable[State], name: str) -> Iterator[tuple[State, T]]:
    """Each state with the function's answer. Raises RiskError if the function turns out not to repeat itself."""
    for count, state in enumerate(progress(states, name)):
        answer = function(*state)
        if (count < _ASKED_AGAIN or count % _ASKED_AGAIN == 0) and function(*state) != answer:
            raise RiskError(
                f"{name} gave two different answers for {state.attackers} v {state.defenders}; "
                "exact results need a function that depends on its arguments alone"
            )
        yield state, answer


def _policy_table(question: BattleQuestion, policy: Policy) -> PolicyTable:
    hands = {dice: matchup.attack for dice, matchup in question.matchups.items()}
    throws = {dice: tuple(throw_weights(hand, len(hand.dice))) for dice, hand in hands.items()}

    def response(attackers: int, defenders: int) -> tuple[DiceCounts, tuple[int, ...]]:
        most = question.dice(State(attackers, defenders))
        picked = map(policy, repeat(attackers), repeat(defenders), throws[most])
        return most, tuple(map(chosen_dice, picked, repeat(most.defend)))

    numbers: dict[tuple[DiceCounts, tuple[int, ...]], int] = {}
    states = (state for state in question.smaller_states(question.stop.floor + 1) if not question.is_over(state))
    asked = answers(response, states, "the policy")
    index = {state: numbers.setdefault(answer, len(numbers)) for state, answer in asked}
    return PolicyTable(tuple(Response(most, throws[most], dice) for most, dice in numbers), index)
