"""One roll: the distribution of losses, and what follows from it."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, lru_cache
from math import prod
from operator import itemgetter
from typing import Any

import sympy

from riskexact.exact.cases import by_case, limit_of_many_sides, validity
from riskexact.exact.laws import Weight
from riskexact.exact.letters import Letters, check_terms
from riskexact.exact.sweep import Odds, numeric_odds, roll_seconds
from riskexact.exact.throws import FEWER_DICE
from riskexact.model import limits
from riskexact.model.dice import Die
from riskexact.model.distribution import Distribution, Losses, Origin
from riskexact.model.editions import RulesLike
from riskexact.model.notation import PoolLike
from riskexact.model.questions import RollQuestion
from riskexact.model.rules import Matchup
from riskexact.model.values import Expr, Ratio, Value, exact


def roll(attack: PoolLike | None = None, defend: PoolLike | None = None, rules: RulesLike = None) -> "Roll":
    """The exact distribution of (attacker's losses, defender's losses) in one roll.

    A pool that is left out is all the dice that the rules give that side.

    >>> roll("3d6", "2d6")
    {(0, 2): 1445/3888, (1, 1): 2611/7776, (2, 0): 2275/7776}
    >>> roll("3dn", "2dn")[2, 0]
    (n + 1)*(2*n + 1)*(3*n**2 + 3*n - 1)/(30*n**4)
    """
    return Roll(RollQuestion.read(attack, defend, rules))


class Roll(Distribution[Losses]):
    """The losses in one roll. A split of the pairs that cannot happen is not listed, and has chance 0."""

    def __init__(self, question: RollQuestion) -> None:
        self._question = question
        self._matchup = matchup = question.matchup
        self._is_numeric = all(isinstance(die, Die) for die in matchup.dice)
        self._odds: Callable[[int], list[tuple[Odds, Expr]]] = lru_cache(None)(self._odds_by_case)
        if not self._is_numeric:
            self._letters = Letters(matchup.dice)
            self._letters.check_size([matchup])
        wins = {won for odds, _ in self._odds(self.pairs) for _, won, _ in odds.outcomes}
        chances = {Losses(self.pairs - won, won): self._mean(won.__eq__) for won in sorted(wins, reverse=True)}
        super().__init__(chances, Origin(question))

    def __getitem__(self, losses: Any) -> Expr:
        if losses not in self and losses in [(self.pairs - won, won) for won in range(self.pairs + 1)]:
            return sympy.S.Zero
        return super().__getitem__(losses)

    def __reduce__(self) -> tuple[Any, ...]:
        return Roll, (self._question,)

    @property
    def pairs(self) -> int:
        """How many pairs are compared."""
        return self._matchup.pairs

    @property
    def valid(self) -> str:
        """For which values of its letters a formula holds. Empty for numeric dice."""
        return validity(self._matchup.dice)

    @cached_property
    def expected_losses(self) -> Losses:
        return Losses(exact(self._mean(lambda won: self.pairs - won)), exact(self._mean(lambda won: won)))

    @cached_property
    def attacker_share(self) -> Expr:
        """The share of all pairs that the attacker wins."""
        return exact(self._mean(lambda won: won, per=self.pairs))

    @property
    def cases(self) -> int | None:
        """The number of equally likely cases, or None if the faces are not equally likely."""
        return prod(die.cases or 0 if isinstance(die, Die) else 0 for die in self._matchup.dice) or None

    @cached_property
    def pair_chances(self) -> tuple[Expr, ...]:
        """The attacker's chance of winning the highest pair, the second pair and so on."""
        return tuple(exact(self._combined(itemgetter(i))) for i in range(self.pairs))

    @cached_property
    def if_independent(self) -> Distribution[Losses]:
        """What the outcomes would be if each pair were won or lost on its own. They are not."""
        if not self._is_numeric:  # these products have `pairs` times the degree, and factor slowly
            check_terms(Counter(self._matchup.dice * self.pairs), 2 * len(self._letters.cases) * (self.pairs + 1))

        def winning(won: int) -> Value:
            return self._combined(lambda chances: independent_wins(chances)[won])

        return Distribution({Losses(self.pairs - won, won): winning(won) for won in range(self.pairs, -1, -1)})

    @cached_property
    def limit(self) -> Distribution[Losses] | None:
        """The outcomes as the number of sides grows, if a single letter gives that number."""
        found = {losses: limit_of_many_sides(self[losses], self._matchup.dice) for losses in self}
        return None if None in found.values() else Distribution(found)

    def _odds_by_case(self, pairs: int) -> list[tuple[Odds, Expr]]:
        matchup = replace(self._matchup, pairs=pairs)
        if self._is_numeric:
            return [(numeric_odds(matchup), True)]
        return [(self._letters.odds(matchup, case), case.condition) for case in self._letters.cases]

    def _quotient(self, top: Weight, bottom: Weight) -> Value:
        return Ratio(top, bottom) if self._is_numeric else self._letters.algebra.quotient(top, bottom)

    def _mean(self, score: Callable[[int], int], per: int = 1) -> Value:
        """The mean of a function of the number of pairs won."""
        return by_case(
            [
                (self._quotient(sum(w * int(score(won)) for _, won, w in odds.outcomes), odds.total * per), when)
                for odds, when in self._odds(self.pairs)
            ]
        )

    def _combined(self, combine: Callable[[list[Ratio]], Ratio]) -> Value:
        """A function of the pairs' own chances."""
        return by_case([(self._quotient(*combine(chances)), when) for chances, when in self._pair_ratios])

    @cached_property
    def _pair_ratios(self) -> list[tuple[list[Ratio], Expr]]:
        """A pair's chance is what it adds to the expected wins of the pairs above it."""
        shorter = [replace(self._matchup, pairs=pairs) for pairs in range(1, self.pairs)]
        check_rolls(shorter)
        found = []
        for by_pairs in zip(*(self._odds(pairs) for pairs in range(1, self.pairs + 1))):
            means = [Ratio(sum(w * won for _, won, w in odds.outcomes), odds.total) for odds, _ in by_pairs]
            steps = zip([Ratio(0, 1), *means], means)
            found.append(([_cancelled(c * b - a * d, b * d) for (a, b), (c, d) in steps], by_pairs[0][1]))
        return found


def check_rolls(matchups: list[Matchup]) -> None:
    """Refuse rolls that together would take too long."""
    dice = [die for each in matchups for die in each.dice]
    if all(isinstance(die, Die) for die in dice):
        limits.WORK.check(sum(map(roll_seconds, matchups)), FEWER_DICE)
    else:
        Letters(dice).check_size(matchups)


def _cancelled(top: Weight, bottom: Weight) -> Ratio:
    return Ratio(*top.cancel(bottom)) if hasattr(top, "cancel") else Ratio(top, bottom)


def independent_wins(chances: list[Ratio]) -> list[Ratio]:
    """The chances of 0, 1, ... successes among independent events."""
    weights = [1]
    for top, bottom in chances:
        weights = [lost * (bottom - top) + won * top for lost, won in zip([*weights, 0], [0, *weights])]
    return [Ratio(weight, sum(weights)) for weight in weights]
