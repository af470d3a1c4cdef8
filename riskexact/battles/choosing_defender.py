"""The Dutch rule: the defender sees the attacker's throw, then picks how many dice to roll.

By backward induction, the attacker's chance in a state is the mean, over the attacker's throws,
of the least chance that any number of dice leaves. With that policy fixed, or with any other,
the battle is a Markov chain again.
"""

from collections import Counter
from collections.abc import Iterator
from functools import cache, cached_property
from math import lcm
from typing import NamedTuple

from riskexact.battles.backward import solve_backwards, successors
from riskexact.battles.roll_steps import RollSteps
from riskexact.battles.transitions import Transitions
from riskexact.core.integers import big
from riskexact.core.ratios import Ratio
from riskexact.game.armies import Losses, State
from riskexact.game.policies import PolicyTable, Response
from riskexact.game.questions import BattleQuestion
from riskexact.game.rules import DiceCounts
from riskexact.markov.induction import Choices, Decision
from riskexact.rolls.by_throw import Split, cases_in, splits
from riskexact.rolls.methods import Outcomes
from riskexact.rolls.outcomes import Throw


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

    @cached_property
    def transitions(self) -> Transitions:
        """The battle as it goes when the defender plays this policy."""

        @cache
        def split_table(dice: DiceCounts, shown: int) -> list[Split]:
            return splits(self.question.matchups[dice], shown)

        def outcomes(response: Response) -> Outcomes:
            attack, shown = response.most.attack, len(response.throws[0])
            return _mixed(response, {n: split_table(DiceCounts(attack, n), shown) for n in set(response.dice)})

        rolls = dict(enumerate(map(outcomes, self.table.responses)))
        return Transitions(self.question, rolls, self.table.index.__getitem__)

    def __eq__(self, other: object) -> bool:
        return self.question == other.question if isinstance(other, DefencePolicy) else NotImplemented

    def __hash__(self) -> int:
        return hash(self.question)

    def __reduce__(self) -> tuple[type, tuple[BattleQuestion]]:
        return DefencePolicy, (self.question,)

    def __repr__(self) -> str:
        kind = "policy" if self.question.policy else "best policy"
        return "<the defender's {} for {} against {}>".format(kind, *self.question.start)


def _mixed(response: Response, tables: dict[int, list[Split]]) -> Outcomes:
    """The outcomes of one roll under a response, given the splits against each number of dice that it uses."""
    cases = {dice: cases_in(table) for dice, table in tables.items()}
    common, weights = lcm(*cases.values()), Counter[Losses]()
    for place, dice in enumerate(response.dice):
        _, ways, defender_ways = tables[dice][place]
        for won, more in enumerate(defender_ways):
            weights[Losses(len(defender_ways) - 1 - won, won)] += ways * more * (common // cases[dice])
    return {losses: Ratio(weight, common) for losses, weight in sorted(weights.items()) if weight}


def _best_policy(question: BattleQuestion) -> tuple[PolicyTable, list[BestChoice]]:
    """The policy that leaves the attacker the least chance, and its choices on the first roll."""
    steps, start = RollSteps(question), question.start
    fewest, first_roll = question.fewest_attackers, steps.roll(start)
    after_start = dict.fromkeys(successors(start, first_roll.outcomes if first_roll else ()), 0)

    def payoff(end: State) -> int:
        """The attacker's chance, times base^(armies above the fewest)."""
        return big(steps.base) ** (end.armies - fewest) if question.is_won(end) else 0

    def best_choices() -> Iterator[tuple[State, Choices]]:
        for state, value, choices in solve_backwards(question, steps.step, payoff, fewest) if steps.rolls else ():
            if state in after_start:
                after_start[state] = value
            if choices:
                yield state, choices

    table = steps.policy(best_choices())
    if not (first_roll and isinstance(first_roll.rule, Decision)):
        return table, []
    options = first_roll.rule.options(list(after_start.values()))
    scale, all_ways = steps.base ** (start.armies - fewest), sum(first_roll.throws.values())
    return table, [
        BestChoice(throw, table(*start, throw), tuple(Ratio(v * all_ways, scale * ways) for v in reversed(values)))
        for (throw, ways), values in zip(first_roll.throws.items(), options)
    ]
