"""What a log is a log of: one roll, any mix of rolls, or one battle."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

from riskexact.core.distribution import Distribution
from riskexact.game.questions import Question, RollQuestion
from riskexact.game.rules import DiceCounts

Thrown = tuple[int, int]  # how many dice each side throws, extra ones included
Expected = Callable[[Thrown | None], Distribution[Any]]  # the exact outcomes of a match-up, or of the battle


@dataclass(frozen=True)
class Subject:
    question: Question
    is_mixed: bool = False  # whether each side may also roll fewer dice than the question's

    @property
    def is_battle(self) -> bool:
        return not isinstance(self.question, RollQuestion)

    @property
    def has_split_outcomes(self) -> bool:
        """Whether a trial can end in some other way than a win for one side, as a roll of two pairs can."""
        return isinstance(self.question, RollQuestion) and self.question.matchup.pairs > 1

    @cached_property
    def matchups(self) -> dict[Thrown, RollQuestion]:
        """The rolls that a row may be."""
        question = self.question
        if not isinstance(question, RollQuestion):
            return {}
        counts = product(*(range(1 if self.is_mixed else most, most + 1) for most in question.dice))
        attack, defend = question.rules.sides
        return {(a + attack.extra, d + defend.extra): RollQuestion(question.rules, DiceCounts(a, d)) for a, d in counts}

    def allows(self, thrown: Thrown) -> bool:
        """Whether a row may have so many dice. In a whole game, the rules may forbid some match-ups."""
        roll = self.matchups.get(thrown)
        return roll is not None and (not self.is_mixed or roll.rules.allows(roll.dice))

    def could_be_counts(self, values: Collection[tuple[int | None, ...]]) -> bool:
        """Whether these pairs, for a roll of several dice, can only be how many dice were thrown in other rolls."""
        most = max(self.matchups, default=(0, 0))
        fit = (value is not None and 0 < value <= max(most) for pair in values for value in pair)
        return max(most) > 1 and all(fit) and most in values
