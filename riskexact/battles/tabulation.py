"""A user's stop rule and policy as tables of their answers.

Results are worked out when they are first asked for. By then a function may answer differently, as
a lambda does that was made in a loop. So it is asked about every state at once. The result is then
also a value that can be compared and pickled.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import repeat
from typing import Any, TypeVar

from riskexact.battles.process import BattleProcess, rolls_cost, size_of
from riskexact.core import budget
from riskexact.core.budget import Cost
from riskexact.core.errors import RiskError
from riskexact.core.progress import progress
from riskexact.game.armies import State
from riskexact.game.conditions import Condition, StopTable, Written
from riskexact.game.dice import count_throws
from riskexact.game.paths import Path
from riskexact.game.policies import Policy, PolicyTable, Response, chosen_dice
from riskexact.game.questions import BattleQuestion
from riskexact.game.rules import DiceCounts, require_numeric
from riskexact.game.tactics import Aspect
from riskexact.markov.induction import backward_induction, induction_cost
from riskexact.rolls.methods import throw_weights

T = TypeVar("T")

_ASKED_AGAIN = 200  # answers, to notice a function that draws at random


def tabulated(question: BattleQuestion) -> BattleQuestion:
    """The same question with its stop rule and its policy as tables."""
    if (condition := question.tactics.stop_when) is not None and not isinstance(condition, StopTable):
        question = stopping_where(question, _stops(question, condition), condition.text)
    if (policy := question.tactics.policy) is not None and not isinstance(policy, PolicyTable):
        question = replace(question, tactics=replace(question.tactics, policy=_policy_table(question, policy)))
    return question


def tabulated_path(path: Path) -> Path:
    return Path(tuple(map(tabulated, path.battles)))


def tabulation_cost(question: BattleQuestion) -> Cost:
    """A byte for each state's stop, and an entry for each state's response."""
    states, tactics, cost = question.state_count, question.tactics, Cost()
    if tactics.stop_when is not None:
        cost += budget.steps(states, overhead=1.5) + budget.held(states, overhead=2)
    if isinstance(tactics.stop_when, Written) and tactics.stop_when.uses_win:
        require_numeric(question.rules, "a stop rule with win")
        whole = _to_its_end(question)
        cost += rolls_cost(whole) + induction_cost(size_of(whole, with_choices=True)) * 2 + tabulation_cost(whole)
    if tactics.policy is not None and question.rules.defender_chooses:
        hands = (each.attack.dice for each in question.matchups.values())
        throws = max((count_throws(dice, len(dice)) for dice in hands), default=0)
        cost += budget.steps(throws * states) + budget.held(states, overhead=200)
    return cost


def stopping_where(question: BattleQuestion, stops: Iterable[tuple[State, bool]], text: str = "") -> BattleQuestion:
    """The question with these answers as its stop rule. They are needed only where no threshold ends the battle."""
    (attackers, defenders), floor = question.start, question.tactics.floor
    rows = [bytearray(defenders + 1 if a > floor else 0) for a in range(attackers + 1)]
    for state, does_stop in stops:
        if state.attackers > floor and not question.is_won(state):
            rows[state.attackers][state.defenders] = does_stop
    return replace(question, tactics=replace(question.tactics, stop_when=StopTable(tuple(map(bytes, rows)), text)))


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


def _stops(question: BattleQuestion, condition: Condition) -> Iterable[tuple[State, bool]]:
    if isinstance(condition, Written) and condition.uses_win:
        solved = backward_induction(BattleProcess(tabulated(_to_its_end(question))))
        return ((state, condition.holds(*state, win)) for state, win, _ in solved)
    states = question.smaller_states(question.tactics.floor + 1)
    return answers(condition, (state for state in states if not question.is_won(state)), "stop_when")


def _to_its_end(question: BattleQuestion) -> BattleQuestion:
    """The battle whose chance is the `win` of a stop rule: the same, but with no retreat."""
    return replace(question, tactics=replace(question.tactics.without(Aspect.CONDITION), stop_at=0))


def _policy_table(question: BattleQuestion, policy: Policy) -> PolicyTable:
    if not question.rules.defender_chooses:  # as in some territories of a path
        return PolicyTable((), {})
    hands = {dice: matchup.attack for dice, matchup in question.matchups.items()}
    throws = {dice: tuple(throw_weights(hand, len(hand.dice))) for dice, hand in hands.items()}

    def response(attackers: int, defenders: int) -> tuple[DiceCounts, tuple[int, ...]]:
        most = question.dice(State(attackers, defenders))
        picked = map(policy, repeat(attackers), repeat(defenders), throws[most])
        return most, tuple(map(chosen_dice, picked, repeat(most.defend)))

    numbers: dict[Any, int] = {}
    states = (state for state in question.smaller_states(question.tactics.floor + 1) if not question.is_over(state))
    asked = answers(response, states, "the policy")
    index = {state: numbers.setdefault(answer, len(numbers)) for state, answer in asked}
    return PolicyTable(tuple(Response(most, throws[most], dice) for most, dice in numbers), index)
