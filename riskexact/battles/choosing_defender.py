"""The Dutch rule: the defender sees the attacker's throw, then picks how many dice to roll.

By backward induction, the attacker's chance in a state is the mean, over the attacker's throws,
of the least chance that any number of dice leaves. With that policy fixed, or with any other,
the battle is a Markov chain again.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from riskexact.battles.process import BattleProcess, RollDecision, rolls_cost, size_of
from riskexact.core import budget
from riskexact.core.budget import Cost
from riskexact.core.values import Ratio, ratio, total
from riskexact.game.questions import BattleQuestion
from riskexact.game.rules import State
from riskexact.game.tactics import PolicyTable
from riskexact.markov.induction import backward_induction, induction_cost
from riskexact.markov.processes import Choices
from riskexact.rolls.methods import Method, by_recursion
from riskexact.rolls.outcomes import Throw


def chain_of(question: BattleQuestion, method: Method = by_recursion) -> BattleProcess:
    """The battle as a chain. A defender who chooses plays the question's policy, or else the best one."""
    return DefencePolicy(question).chain() if question.rules.defender_chooses else BattleProcess(question, method)


def chain_cost(question: BattleQuestion) -> Cost:
    """The cost of `chain_of`, with its rolls."""
    cost = rolls_cost(question)
    if question.rules.defender_chooses:
        cost += budget.held(question.state_count, overhead=200)  # the policy's table
        cost += Cost() if question.tactics.policy else induction_cost(size_of(question, with_choices=True))
    return cost


class BestChoice(NamedTuple):
    """The best number of dice against one throw, and the attacker's chance against 1, 2, ... dice."""

    throw: Throw
    dice: int
    chances: tuple[Ratio, ...]


class DefencePolicy:
    """The defender's choice in every state of one battle. Call it as `policy(attackers, defenders, throw)`.

    It is the question's policy, or else the best one. Only the best has `first_choices`, for the
    state where the battle starts.
    """

    def __init__(self, question: BattleQuestion) -> None:
        self.question = question
        self.table, self.first_choices = (question.policy, []) if question.policy else _best_policy(question)

    def __call__(self, attackers: int, defenders: int, throw: Throw) -> int:
        """How many dice to roll with these armies on the board, against this throw after its bonuses."""
        return self.table(attackers, defenders, throw)

    def chain(self) -> BattleProcess:
        """The battle as it goes when the defender plays this policy."""
        return BattleProcess(replace(self.question, tactics=replace(self.question.tactics, policy=self.table)))

    def __eq__(self, other: object) -> bool:
        return self.question == other.question if isinstance(other, DefencePolicy) else NotImplemented

    def __hash__(self) -> int:
        return hash(self.question)

    def __reduce__(self) -> tuple[type, tuple[BattleQuestion]]:
        return DefencePolicy, (self.question,)

    def __repr__(self) -> str:
        kind = "policy" if self.question.policy else "best policy"
        return "<the defender's {} for {} against {}>".format(kind, *self.question.start)


def policy_of(process: BattleProcess, replies: Iterable[tuple[State, Choices]]) -> PolicyTable:
    """The policy of a defender who makes these replies in these states."""
    numbers: dict[tuple[RollDecision, Choices], int] = {}
    index = {}
    for state, chosen in replies:
        roll = process.rolls[process.roll_in(state)]
        assert isinstance(roll, RollDecision)
        index[state] = numbers.setdefault((roll, chosen), len(numbers))
    return PolicyTable(tuple(roll.response(chosen) for roll, chosen in numbers), index)


def _best_policy(question: BattleQuestion) -> tuple[PolicyTable, list[BestChoice]]:
    """The policy that leaves the attacker the least chance, and its choices on the first roll."""
    process, start = BattleProcess(question), question.start
    after_start = {after: Ratio(0) for action in process.actions(start) for after in action.successors}

    def best_replies() -> Iterator[tuple[State, Choices]]:
        for state, value, choices in backward_induction(process) if process.rolls else ():
            if state in after_start:
                after_start[state] = value
            if choices:
                yield state, choices[1:]

    table = policy_of(process, best_replies())
    if not isinstance(roll := process.roll(start), RollDecision):
        return table, []
    first = []
    for throw, replies in zip(roll.throws, roll.replies):
        wins = (reply.mean(after_start.values()) / ratio(total(reply.chances)) for reply in replies[::-1])
        first.append(BestChoice(throw, table(*start, throw), tuple(wins)))
    return table, first
