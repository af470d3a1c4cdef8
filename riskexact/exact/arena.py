"""The states of a battle, and the roll that is made in each.

Every roll that costs p armies has a denominator that divides base^p. So the chance of reaching
a state is an integer over a power of `base` that depends only on the armies left. The engine
carries those integers, multiplies long by short only, and reduces once at the end.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import product
from math import lcm, prod

from sympy import factorint

from riskexact.exact.laws import Weight
from riskexact.exact.sweep import Odds, numeric_odds, roll_bits, roll_seconds
from riskexact.exact.throws import FEWER_DICE
from riskexact.model import limits
from riskexact.model.progress import progress
from riskexact.model.questions import BattleQuestion
from riskexact.model.rules import Matchup, Rules, matchup, most_dice
from riskexact.model.values import Ratio, Value

State = tuple[int, int]  # (attackers, defenders), in the caller's count
RollLaw = Callable[[Matchup], Odds]


def best_first(end: State) -> tuple[int, int]:
    """A key that sorts ends from the attacker's best to the worst."""
    return end[1], -end[0]


class Ground:
    """Where a battle goes on, and with how many dice."""

    def __init__(self, question: BattleQuestion) -> None:
        self.question = question
        self.start: State = question.attackers, question.defenders
        self.floor = max(question.keep, question.stop_at)  # the attacker stops with this many or fewer
        self.most_dice = most_dice(question.rules)
        self.most_pairs = min(*self.most_dice, question.rules.pairs or self.most_dice[0])
        # From this state up, both sides roll all their dice.
        self.corner: State = max(question.keep + self.most_dice[0], self.floor + 1), self.most_dice[1]

    def is_over(self, state: State) -> bool:
        return state[0] <= self.floor or state[1] == 0

    def dice(self, state: State) -> tuple[int, int]:
        fighting, (most_a, most_d) = state[0] - self.question.keep, self.most_dice
        return fighting if fighting < most_a else most_a, state[1] if state[1] < most_d else most_d  # min() is slow

    @property
    def matchups(self) -> dict[tuple[int, int], Matchup]:
        """Every roll that the battle could make, by the numbers of dice."""
        return self._rolls[0]

    @property
    def bits_per_army(self) -> float:
        """About how much longer the integers grow with each army lost. Needs no roll to be worked out."""
        return self._rolls[1]

    @cached_property
    def _rolls(self) -> tuple[dict[tuple[int, int], Matchup], float]:
        if self.is_over(self.start):
            return {}, 0
        return _rolls_between(self.question.rules, self.dice((self.floor + 1, 1)), self.dice(self.start))

    def states(self) -> int:
        """How many states the full chain has, at most."""
        return (max(0, self.start[0] - self.floor) + 1) * (self.start[1] + 1)

    def bits(self) -> float:
        """About how long the integers grow in all."""
        return self.bits_per_army * (max(0, self.start[0] - self.floor) + self.start[1])


@lru_cache(maxsize=64)  # the territories of a path mostly share them
def _rolls_between(
    rules: Rules, fewest: tuple[int, int], most: tuple[int, int]
) -> tuple[dict[tuple[int, int], Matchup], float]:
    counts = product(range(fewest[0], most[0] + 1), range(fewest[1], most[1] + 1))
    matchups = {dice: matchup(rules, *dice) for dice in counts}
    return matchups, max(roll_bits(each) / each.pairs for each in matchups.values())


@dataclass(frozen=True, eq=False)
class Arena:
    ground: Ground
    odds: Callable[[State], Odds]
    base: Weight
    quotient: Callable[[Weight, Weight], Value] = Ratio
    _moves: dict[Odds, list[tuple[int, int, Weight]]] = field(default_factory=dict, init=False)

    def moves(self, state: State) -> list[tuple[int, int, Weight]]:
        """The roll's outcomes, with weights over base^(armies lost). None once the battle is over."""
        if self.ground.is_over(state):
            return []
        odds = self.odds(state)
        if odds not in self._moves:
            self._moves[odds] = [(a, d, w * self.base ** (a + d) // odds.total) for a, d, w in odds.outcomes]
        return self._moves[odds]


def rolls_seconds(ground: Ground) -> float:
    return sum(map(roll_seconds, ground.matchups.values()))


def fixed_arena(ground: Ground, law: RollLaw = numeric_odds) -> Arena:
    """The arena of numeric dice, where each side rolls all the dice it may."""
    limits.WORK.check(rolls_seconds(ground), FEWER_DICE)
    rolls = {dice: law(each) for dice, each in progress(ground.matchups.items(), "rolls")}
    base = lcm(*(root(odds.total, odds.pairs) for odds in rolls.values()))
    return Arena(ground, lambda state: rolls[ground.dice(state)], base)


def root(total: int, pairs: int) -> int:
    """A small number whose `pairs`-th power `total` divides. Large prime factors are not looked for."""
    factors = factorint(total, limit=limits.FACES.most, use_rho=False, use_pm1=False)
    return prod(int(prime) ** -(-int(power) // pairs) for prime, power in factors.items())
