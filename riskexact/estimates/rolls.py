"""The work of rolls with numbered dice, which is that of the recursion over faces."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import product
from math import log2
from typing import NamedTuple, TypeVar

from riskexact.core import limits
from riskexact.game.dice import Die, count_throws, listed_weights
from riskexact.game.rules import Hand, Matchup

T = TypeVar("T")
FEWER_DICE = "use fewer dice, faces or kinds of dice, or smaller bonuses"


class ChainSize(NamedTuple):
    """The size of one side's chain of partial throws: its states at one face, and its steps at all faces."""

    states: int
    steps: int


def check_numeric_rolls(matchups: Iterable[Matchup]) -> None:
    """Refuse rolls that together would take too long."""
    limits.WORK.check(sum(map(roll_seconds, matchups)), FEWER_DICE)


@lru_cache(maxsize=4096)
def _sizes(matchup: Matchup) -> tuple[ChainSize, ChainSize]:
    return chain_size(matchup.attack, matchup.pairs), chain_size(matchup.defend, matchup.pairs)


def roll_seconds(matchup: Matchup) -> float:
    """The estimated time of one roll. Refuses a side with too many ways to place its dice."""
    attack, defend = _sizes(matchup)
    limits.PLACEMENTS.check(max(attack.steps, defend.steps), FEWER_DICE)
    return _recursion_seconds(matchup, attack, defend) + limits.seconds(attack.steps + defend.steps, overhead=6)


def roll_bits(matchup: Matchup) -> float:
    """The length of the roll's denominator."""
    return sum(log2(die.total) for die in matchup.dice if isinstance(die, Die))


def chain_size(hand: Hand, compared: int) -> ChainSize:
    """The size of the hand's chain, leaving out what a bonus adds to it."""
    kinds = Counter(hand.dice)
    states, steps = [1], [1]  # by the number of dice that are already placed
    for count in kinds.values():
        states = _convolved(states, [1] * (count + 1))
        steps = _convolved(steps, [count - placed + 1 for placed in range(count + 1)])
    faces = max(len(die.faces) if isinstance(die, Die) else len(listed_weights(die)) or 1 for die in kinds)
    return ChainSize(sum(states[:compared]) + 1, sum(steps[:compared]) * faces)


def joint_steps(attack: ChainSize, defend: ChainSize) -> int:
    """The steps of both chains together: each of one side's, for each state of the other."""
    return attack.states * defend.steps + defend.states * attack.steps


def counted_steps(steps: Iterable[T], hand: Hand) -> Iterator[T]:
    """The steps of a hand's chain, until there are too many. What a bonus adds cannot be foreseen."""
    cost = 3 if hand.bonus else 1  # a step that sorts the throw again takes about three times as long
    most = limits.PLACEMENTS.in_force // cost
    for count, step in enumerate(steps, 1):
        if count > most:
            raise limits.PLACEMENTS.refusal(FEWER_DICE)
        yield step


def check_recursion(matchup: Matchup, attack: ChainSize, defend: ChainSize) -> None:
    """Refuse a roll whose two chains have turned out too large to run together."""
    limits.WORK.check(_recursion_seconds(matchup, attack, defend), FEWER_DICE)


def check_throws(matchup: Matchup, shown: int) -> int:
    """Refuse to hold too many of the attacker's throws against the defender's. Returns how many pairs there are."""
    throws, answers = count_throws(matchup.attack.dice, shown), count_throws(matchup.defend.dice, matchup.pairs)
    limits.THROWS.check(max(throws, answers), "use fewer dice or faces")
    limits.CASES.check(throws * answers, "use fewer dice or faces")
    return throws * answers


def _recursion_seconds(matchup: Matchup, attack: ChainSize, defend: ChainSize) -> float:
    return limits.seconds(joint_steps(attack, defend), 2 * roll_bits(matchup) * matchup.pairs, overhead=0.4)


def _convolved(left: list[int], right: list[int]) -> list[int]:
    result = [0] * (len(left) + len(right) - 1)
    for (i, a), (j, b) in product(enumerate(left), enumerate(right)):
        result[i + j] += a * b
    return result
