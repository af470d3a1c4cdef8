"""Comparing thrown dice as players do, for one roll or for every case of a roll.

A case is one face for each die of both sides. Nothing here uses the exact engine, so it can check the engine.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from math import prod
from typing import NamedTuple

from riskexact.core.progress import progress
from riskexact.game.rules import Hand, Losses, Matchup


def judge(matchup: Matchup, attack: Iterable[int], defend: Iterable[int]) -> Losses:
    """Return the losses when the two sides' dice show these faces, in any order."""
    return compare(matchup, ranked_throw(matchup.attack, attack), ranked_throw(matchup.defend, defend))


def ranked_throw(hand: Hand, faces: Iterable[int]) -> list[int]:
    """Return the values of a hand's faces, highest first, after adding the bonuses and sorting again."""
    throw = sorted(faces, reverse=True)
    if hand.bonus:
        for rank, bonus in enumerate(hand.bonus):
            throw[rank] += bonus
            if hand.bounds:
                throw[rank] = max(hand.bounds[0], min(throw[rank], hand.bounds[1]))
        throw.sort(reverse=True)
    return throw


def compare(matchup: Matchup, attack: Sequence[int], defend: Sequence[int]) -> Losses:
    """Return the losses when two throws from `ranked_throw` are compared pair by pair."""
    won = 0
    for rank in range(matchup.pairs):
        if attack[rank] > defend[rank] or (attack[rank] == defend[rank] and matchup.attacker_wins_ties):
            won += 1
    return Losses(matchup.pairs - won, won)


class Case(NamedTuple):
    """One case of a roll: each side's faces in the order of its dice, the losses, and the case's relative chance."""

    attack: Sequence[int]
    defend: Sequence[int]
    losses: Losses
    weight: int


def every_case(matchup: Matchup) -> Iterator[Case]:
    """Yield every case of the roll."""
    count, dice = len(matchup.attack.numeric_dice), matchup.attack.numeric_dice + matchup.defend.numeric_dice
    for sides in progress(product(*(die.weights.items() for die in dice)), "cases"):
        faces, weights = zip(*sides)
        attack, defend = faces[:count], faces[count:]
        yield Case(attack, defend, judge(matchup, attack, defend), prod(weights))


def count_cases(matchup: Matchup) -> int:
    """Return the number of cases of the roll. A face that is on several sides of a die counts once."""
    return prod(len(die.weights) for die in matchup.attack.numeric_dice + matchup.defend.numeric_dice)


def outcome_weights(matchup: Matchup) -> Counter[Losses]:
    """Return the relative chance of each outcome, by comparing each throw of one side with each of the other."""
    attack, defend = (_every_throw(hand, matchup.pairs) for hand in (matchup.attack, matchup.defend))
    weights: Counter[Losses] = Counter()
    for throw, ways in progress(attack.items(), "cases"):
        for other, more in defend.items():
            weights[compare(matchup, throw, other)] += ways * more
    return weights


def _every_throw(hand: Hand, pairs: int) -> Counter[tuple[int, ...]]:
    """Return the relative chance of each ranked throw of a hand, cut down to the `pairs` dice that are compared."""
    throws: Counter[tuple[int, ...]] = Counter()
    for sides in progress(product(*(die.weights.items() for die in hand.numeric_dice)), "throws"):
        faces, weights = zip(*sides)
        throws[tuple(ranked_throw(hand, faces)[:pairs])] += prod(weights)
    return throws
