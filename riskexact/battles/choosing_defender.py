"""The Dutch rule: the defender sees the attacker's throw, then picks how many dice to roll.

By backward induction, the attacker's chance in a state is the mean, over the attacker's throws,
of the least chance that any number of dice leaves. Of equally good choices the defender takes
the most dice.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from math import lcm
from typing import Any, NamedTuple

from riskexact.battles.backward import solve_backwards, successors
from riskexact.battles.integer_weights import root
from riskexact.battles.transitions import Transitions
from riskexact.core import inputs
from riskexact.core.errors import RiskError, quoted
from riskexact.core.integers import big
from riskexact.core.ratios import Ratio
from riskexact.game.armies import Losses, State
from riskexact.game.questions import BattleQuestion
from riskexact.game.rules import DiceCounts
from riskexact.markov.induction import Choices, Decision, Step
from riskexact.rolls.by_throw import Split, splits
from riskexact.rolls.methods import Outcomes
from riskexact.rolls.outcomes import Throw


class BestChoice(NamedTuple):
    """The best number of dice against one throw, and the attacker's chance against 1, 2, ... dice."""

    throw: Throw
    dice: int
    chances: tuple[Ratio, ...]


class _Dilemma(NamedTuple):
    """The defender's decision with so many dice allowed a side. Its actions are the numbers of dice, most first."""

    throws: dict[Throw, int]  # the observations, and the ways of each
    outcomes: list[Losses]  # under any number of dice
    decision: Decision


class BestDefence:
    """The defender's best choice in every state of one battle. Call it as `policy(attackers, defenders, throw)`."""

    def __init__(self, question: BattleQuestion) -> None:
        self.question = question
        pairs = question.rules.most_pairs
        tables = {dice: splits(matchup, min(dice.attack, pairs)) for dice, matchup in question.matchups.items()}
        self._base = lcm(*(root(_cases(table), question.matchups[dice].pairs) for dice, table in tables.items()))
        self._dilemmas = {dice: self._dilemma(dice, tables) for dice in tables}
        self._fewest = max(0, question.stop.floor + 1 - pairs)  # attackers that a battle can end with
        self._choices: dict[State, Choices] = {}
        self._last_values: dict[tuple[int, int], int] = {}  # of the states that the first roll can lead to
        if tables:
            self._solve()

    def __call__(self, attackers: int, defenders: int, throw: Throw) -> int:
        """How many dice to roll with these armies on the board, against this throw after its bonuses."""
        state = State(inputs.whole(attackers, "attackers"), inputs.whole(defenders, "defenders"))
        if state not in self._choices:
            raise RiskError(f"this battle has no roll with {quoted(state)} attackers and defenders")
        dice = self.question.dice(state)
        try:
            highest = tuple(sorted(throw, reverse=True)[: min(dice.attack, self.question.rules.most_pairs)])
            return dice.defend - self._choices[state][self._observations[dice][highest]]
        except (KeyError, TypeError):
            raise RiskError(f"{attackers} attackers cannot throw {quoted(throw)}") from None

    @cached_property
    def transitions(self) -> Transitions:
        """The battle as it goes when the defender plays this policy."""

        def roll_in(state: State) -> tuple[DiceCounts, Choices]:
            return self.question.dice(state), self._choices[state]

        rolls = {key: self._outcomes(*key) for key in dict.fromkeys(map(roll_in, self._choices))}
        return Transitions(self.question, rolls, roll_in)

    def first_choices(self) -> list[BestChoice]:
        """The policy in the state where the battle starts. Empty if no roll is made there."""
        start = self.question.start
        if start not in self._choices:
            return []
        throws, outcomes, decision = self._dilemmas[self.question.dice(start)]
        options = decision.options([self._last_values[after] for after in successors(start, outcomes)])
        scale, all_ways = self._base ** (start.armies - self._fewest), sum(throws.values())
        return [
            BestChoice(throw, self(*start, throw), tuple(Ratio(v * all_ways, scale * ways) for v in reversed(values)))
            for (throw, ways), values in zip(throws.items(), options)
        ]

    def _solve(self) -> None:
        """Values are the attacker's chance, times base^(armies above the fewest)."""
        question, start = self.question, self.question.start

        def step(state: State) -> Step[Any] | None:
            if question.is_over(state):
                return None
            dilemma = self._dilemmas[question.dice(state)]
            return Step(successors(state, dilemma.outcomes), dilemma.decision)

        def payoff(end: State) -> int:
            return 0 if end.defenders else big(self._base) ** (end.attackers - self._fewest)

        after_start = set(successors(start, self._dilemmas[question.dice(start)].outcomes))
        distinct: dict[Choices, Choices] = {}  # most states share a few policies, which are then stored once
        for state, value, choices in solve_backwards(question, step, payoff, self._fewest):
            if choices:
                self._choices[state] = distinct.setdefault(choices, choices)
            if state in after_start:
                self._last_values[state] = value

    def _dilemma(self, most: DiceCounts, tables: dict[DiceCounts, list[Split]]) -> _Dilemma:
        by_action = [self._weights(tables[DiceCounts(most.attack, count)]) for count in range(most.defend, 0, -1)]
        outcomes = sorted({losses for by_throw in by_action for losses in by_throw[0]})
        weights = [[[action[losses] for losses in outcomes] for action in actions] for actions in zip(*by_action)]
        return _Dilemma({split.throw: split.ways for split in tables[most]}, outcomes, Decision(weights, best=min))

    def _weights(self, table: Sequence[Split]) -> list[Counter[Losses]]:
        """For each throw, the weight of that throw together with each outcome, over base^pairs."""
        pairs = len(table[0].defender_ways) - 1
        factor = self._base**pairs // _cases(table)
        return [
            Counter({Losses(pairs - won, won): ways * more * factor for won, more in enumerate(defender_ways)})
            for _, ways, defender_ways in table
        ]

    def _outcomes(self, dice: DiceCounts, choices: Choices) -> Outcomes:
        _, outcomes, decision = self._dilemmas[dice]
        chosen = [actions[choice] for actions, choice in zip(decision.weights, choices)]
        weights = map(sum, zip(*chosen))
        return {losses: Ratio(w, self._base ** sum(losses)) for losses, w in zip(outcomes, weights) if w}

    @cached_property
    def _observations(self) -> dict[DiceCounts, dict[Throw, int]]:
        return {dice: {throw: i for i, throw in enumerate(each.throws)} for dice, each in self._dilemmas.items()}

    def __eq__(self, other: object) -> bool:
        return self.question == other.question if isinstance(other, BestDefence) else NotImplemented

    def __hash__(self) -> int:
        return hash(self.question)

    def __reduce__(self) -> tuple[type, tuple[BattleQuestion]]:
        return BestDefence, (self.question,)

    def __repr__(self) -> str:
        return "<the defender's best policy for {} against {}>".format(*self.question.start)


def _cases(table: Sequence[Split]) -> int:
    """The ways in which both sides can throw."""
    return sum(split.ways for split in table) * sum(table[0].defender_ways)
