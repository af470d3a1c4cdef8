"""A battle's chances as integers, for the fast paths and for backward induction.

Choose a `base` such that the denominator of every outcome that costs p armies divides base^p. The
chance of going from one state to another is then an integer, its weight, over base^(armies lost
between them). So each step multiplies a long integer by a short one, and nothing is reduced.
"""

from collections.abc import Iterable
from functools import lru_cache
from itertools import accumulate, repeat
from math import lcm, prod
from operator import mul
from typing import NamedTuple

from sympy import factorint

from riskexact.battles.transitions import Transitions
from riskexact.core import limits
from riskexact.core.integers import big
from riskexact.core.values import over_common_denominator, ratio
from riskexact.game.armies import Losses, State
from riskexact.rolls.methods import Outcomes


class IntegerRoll(NamedTuple):
    """A roll's outcomes, with their chances in two forms."""

    losses: tuple[Losses, ...]
    ways: list[int]  # over `total`, which is the least common denominator
    total: int
    weights: list[int]  # each over base^(the armies that its outcome costs)


class IntegerTransitions:
    """The transitions of a battle with numbered dice. Battles that feed one another must share a `base`."""

    def __init__(self, transitions: Transitions, base: int | None = None) -> None:
        self.question, self.roll_in = transitions.question, transitions.roll_in
        self.base = base or common_base([transitions])
        self.rolls = {key: _in_integers(outcomes, self.base) for key, outcomes in transitions.rolls.items()}

    def roll(self, state: State) -> IntegerRoll | None:
        """The roll that is made in this state, or None if the battle is over."""
        return None if self.question.is_over(state) else self.rolls[self.roll_in(state)]


def powers_of(base: int, highest: int, times: int = 1) -> list[int]:
    """times * base^n, for n from 0 to the highest."""
    return list(accumulate(repeat(base, highest), mul, initial=big(times)))


def common_base(battles: Iterable[Transitions]) -> int:
    """A small base that serves every roll of these battles."""
    chances = (outcome for battle in battles for roll in battle.rolls.values() for outcome in roll.items())
    return lcm(*(root(_lowest_denominator(chance), sum(losses)) for losses, chance in chances))


@lru_cache(maxsize=4096)
def root(denominator: int, power: int) -> int:
    """A small number whose `power`-th power is a multiple of the denominator. Large primes are not looked for."""
    factors = factorint(denominator, limit=limits.FACES.most, use_rho=False, use_pm1=False)
    return prod(int(prime) ** -(-int(exponent) // power) for prime, exponent in factors.items())


def _lowest_denominator(chance: object) -> int:
    return ratio(chance).reduced().denominator


def _in_integers(outcomes: Outcomes, base: int) -> IntegerRoll:
    ways, total = over_common_denominator(ratio(chance).reduced() for chance in outcomes.values())
    weights = [count * base ** sum(losses) // total for losses, count in zip(outcomes, ways)]
    return IntegerRoll(tuple(outcomes), ways, total, weights)
