"""Comparing thrown dice as players do. The exact engine has no part in it, so it can check the engine."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import product
from math import prod

from riskexact.model import limits
from riskexact.model.dice import Die, sorted_throws
from riskexact.model.distribution import Losses
from riskexact.model.errors import RiskError
from riskexact.model.progress import progress
from riskexact.model.rules import Hand, Matchup


def real_dice(hand: Hand) -> list[Die]:
    dice = [die for die in hand.dice if isinstance(die, Die)]
    if len(dice) < len(hand.dice):
        raise RiskError(f"{hand} cannot be thrown, since it has a letter; use numbered dice such as 3d6")
    return dice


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
    return compare(matchup, lined_up(matchup.attack, attack), lined_up(matchup.defend, defend))


def count_cases(matchup: Matchup) -> int:
    """How many cases `examine` covers. Refuses if that would take too long."""
    hands = [real_dice(hand) for hand in (matchup.attack, matchup.defend)]
    throws = [prod(len(die.weights) for die in dice) for dice in hands]
    lineups = [min(n, sorted_throws(dice, matchup.pairs)) for n, dice in zip(throws, hands)]
    limits.CASES.check(max(sum(throws), prod(lineups)), "'roll' gives the exact chances without this check")
    return prod(throws)


def examine(matchup: Matchup) -> Counter[Losses]:
    """The weight of each outcome, from every throw of one side against every throw of the other."""
    attack, defend = (_every_throw(hand, matchup.pairs) for hand in (matchup.attack, matchup.defend))
    weights: Counter[Losses] = Counter()
    for throw, ways in progress(attack.items(), "cases"):
        for answer, more in defend.items():
            weights[compare(matchup, throw, answer)] += ways * more
    return weights


def _every_throw(hand: Hand, pairs: int) -> Counter[tuple[int, ...]]:
    throws: Counter[tuple[int, ...]] = Counter()
    for sides in progress(product(*(die.weights.items() for die in real_dice(hand))), "throws"):
        faces, weights = zip(*sides)
        throws[tuple(lined_up(hand, faces)[:pairs])] += prod(weights)
    return throws
