"""A battle's rolls as steps of backward induction, whether or not the defender chooses.

Values are integers, as in backward.py. A defender who chooses sees the attacker's throw, and then
takes the number of dice that leaves the least value. Of equally good numbers that is the largest.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from math import lcm
from typing import Any, NamedTuple

from riskexact.battles.backward import successors
from riskexact.battles.integer_weights import IntegerTransitions, root
from riskexact.battles.transitions import with_all_dice
from riskexact.game.armies import Losses, State
from riskexact.game.policies import PolicyTable, Response
from riskexact.game.questions import BattleQuestion
from riskexact.game.rules import DiceCounts
from riskexact.markov.induction import Choices, Decision, Lottery, Step
from riskexact.rolls.by_throw import Split, cases_in, splits
from riskexact.rolls.methods import by_recursion
from riskexact.rolls.outcomes import Throw


class RollStep(NamedTuple):
    """The roll with so many dice allowed a side. A decision's actions are the numbers of dice, most first."""

    outcomes: Sequence[Losses]  # under any number of dice
    rule: Lottery | Decision
    throws: dict[Throw, int]  # what a defender who chooses observes, and the ways of each


class RollSteps:
    """Every roll of a battle, with weights over powers of `base`."""

    def __init__(self, question: BattleQuestion) -> None:
        self.question = question
        self.rolls: dict[DiceCounts, RollStep]
        if question.rules.defender_chooses:
            pairs, matchups = question.rules.most_pairs, question.matchups
            tables = {dice: splits(matchup, min(dice.attack, pairs)) for dice, matchup in matchups.items()}
            self.base = lcm(*(root(cases_in(table), matchups[dice].pairs) for dice, table in tables.items()))
            self.rolls = {dice: self._with_a_choice(dice, tables) for dice in tables}
        else:
            transitions = IntegerTransitions(with_all_dice(question, by_recursion))
            self.base = transitions.base
            self.rolls = {dice: RollStep(r.losses, Lottery(r.weights), {}) for dice, r in transitions.rolls.items()}

    def roll(self, state: State) -> RollStep | None:
        """The roll that can be made in this state, or None if the battle is over."""
        return None if self.question.is_over(state) else self.rolls[self.question.dice(state)]

    def step(self, state: State) -> Step[Any] | None:
        """That roll as a step to the states after it."""
        roll = self.roll(state)
        return Step(successors(state, roll.outcomes), roll.rule) if roll else None

    def policy(self, choices: Iterable[tuple[State, Choices]]) -> PolicyTable:
        """The policy of a defender who makes these choices in these states."""
        numbers: dict[tuple[DiceCounts, Choices], int] = {}
        index = {s: numbers.setdefault((self.question.dice(s), chosen), len(numbers)) for s, chosen in choices}
        responses = (
            Response(most, tuple(self.rolls[most].throws), tuple(most.defend - action for action in chosen))
            for most, chosen in numbers
        )
        return PolicyTable(tuple(responses), index)

    def _with_a_choice(self, most: DiceCounts, tables: dict[DiceCounts, list[Split]]) -> RollStep:
        by_action = [self._weights(tables[DiceCounts(most.attack, count)]) for count in range(most.defend, 0, -1)]
        outcomes = sorted({losses for by_throw in by_action for losses in by_throw[0]})
        weights = [[[action[losses] for losses in outcomes] for action in actions] for actions in zip(*by_action)]
        return RollStep(outcomes, Decision(weights, best=min), {split.throw: split.ways for split in tables[most]})

    def _weights(self, table: Sequence[Split]) -> list[Counter[Losses]]:
        """For each throw, the weight of that throw together with each outcome, over base^pairs."""
        pairs = len(table[0].defender_ways) - 1
        factor = self.base**pairs // cases_in(table)
        return [
            Counter({Losses(pairs - won, won): ways * more * factor for won, more in enumerate(defender_ways)})
            for _, ways, defender_ways in table
        ]
