"""Comparing thrown dice as players do. The exact engine has no part in it, so it can check the engine."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from math import prod
from typing import NamedTuple

from riskexact.core import budget
from riskexact.core.budget import Cost
from riskexact.core.progress import progress
from riskexact.game.dice import count_throws
from riskexact.game.rules import Hand, Losses, Matchup


def lined_up(hand: Hand, faces: Iterable[int]) -> list[int]:
    """The throw, highest first, after its bonuses."""
    throw = sorted(faces, reverse=True)
    if hand.bonus:
        for rank, bonus in enumerate(hand.bonus):
            throw[rank] += bonus
            if hand.bounds:
                throw[rank] = max(hand.bounds[0], min(throw[rank], hand.bounds[1]))
        throw.sort(reverse=True)
    return throw


def compare(matchup: Matchup, attack: Sequence[int], defend: Sequence[int]) -> Losses:
    """The losses when two lined-up throws meet."""
    won = 0
    for rank in range(matchup.pairs):
        if attack[rank] > defend[rank] or (attack[rank] == defend[rank] and matchup.attacker_wins_ties):
            won += 1
    return Losses(matchup.pairs - won, won)


def judge(matchup: Matchup, attack: Iterable[int], defend: Iterable[int]) -> Losses:
    """The losses when the two sides' dice show these faces, in any order."""
    return compare(matchup, lined_up(matchup.attack, attack), lined_up(matchup.defend, defend))


def count_cases(matchup: Matchup) -> int:
    """How many cases `examine` covers."""
    return prod(len(die.weights) for die in matchup.attack.real_dice + matchup.defend.real_dice)


class Case(NamedTuple):
    """Each side's faces in the order of its dice, what they cost, and in how many ways they come."""

    attack: Sequence[int]
    defend: Sequence[int]
    losses: Losses
    weight: int


def every_case(matchup: Matchup) -> Iterator[Case]:
    count, dice = len(matchup.attack.real_dice), matchup.attack.real_dice + matchup.defend.real_dice
    for sides in progress(product(*(die.weights.items() for die in dice)), "cases"):
        faces, weights = zip(*sides)
        yield Case(faces[:count], faces[count:], judge(matchup, faces[:count], faces[count:]), prod(weights))


def listing_cost(matchup: Matchup) -> Cost:
    """The cost of holding and writing every case."""
    return budget.steps(count_cases(matchup), overhead=40) + budget.held(count_cases(matchup), overhead=2_500)


def examine(matchup: Matchup) -> Counter[Losses]:
    """The weight of each outcome, from every throw of one side against every throw of the other."""
    attack, defend = (_every_throw(hand, matchup.pairs) for hand in (matchup.attack, matchup.defend))
    weights: Counter[Losses] = Counter()
    for throw, ways in progress(attack.items(), "cases"):
        for answer, more in defend.items():
            weights[compare(matchup, throw, answer)] += ways * more
    return weights


def examining_cost(matchup: Matchup) -> Cost:
    hands = matchup.attack.real_dice, matchup.defend.real_dice
    throws = [prod(len(die.weights) for die in dice) for dice in hands]
    lineups = [min(count, count_throws(dice, matchup.pairs)) for count, dice in zip(throws, hands)]
    listing = budget.steps(sum(throws), overhead=3) + budget.held(sum(lineups), overhead=200)
    return listing + budget.steps(prod(lineups), overhead=2)


def _every_throw(hand: Hand, pairs: int) -> Counter[tuple[int, ...]]:
    throws: Counter[tuple[int, ...]] = Counter()
    for sides in progress(product(*(die.weights.items() for die in hand.real_dice)), "throws"):
        faces, weights = zip(*sides)
        throws[tuple(lined_up(hand, faces)[:pairs])] += prod(weights)
    return throws
