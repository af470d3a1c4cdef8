"""The outcomes of one roll, from the joint pmfs of both sides' order statistics. This is the definition."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations_with_replacement, product
from operator import ge, gt

import sympy
from sympy import Expr

from riskexact.game.armies import Losses
from riskexact.game.dice import faces_of
from riskexact.game.rules import Hand, Matchup
from riskexact.rolls.order_statistics import joint_pmf

Throw = tuple[int, ...]  # one side's compared dice, highest first


def outcomes(matchup: Matchup) -> dict[Losses, Expr]:
    """The chance of each outcome: the sum of P(red) P(blue) over the pairs of throws that give it."""
    attack, defend = throws(matchup.attack, matchup.pairs), throws(matchup.defend, matchup.pairs)
    chance: dict[Losses, Expr] = defaultdict(lambda: sympy.S.Zero)
    for (red, p), (blue, q) in product(attack.items(), defend.items()):
        chance[losses(matchup, red, blue)] += p * q
    return chance


def losses(matchup: Matchup, red: Sequence[int], blue: Sequence[int]) -> Losses:
    """The armies lost when the attacker's throw `red` meets the defender's `blue`, highest against highest."""
    beats = ge if matchup.attacker_wins_ties else gt
    won = sum(map(beats, red, blue))
    return Losses(attacker=matchup.pairs - won, defender=won)


@lru_cache(maxsize=1024)
def throws(hand: Hand, compared: int) -> dict[Throw, Expr]:
    """The joint pmf of the hand's `compared` highest dice, after its bonuses."""
    faces = sorted(faces_of(hand.dice), reverse=True)
    pmf: dict[Throw, Expr] = defaultdict(lambda: sympy.S.Zero)
    for throw in combinations_with_replacement(faces, ranks_that_matter(hand, compared)):
        if chance := joint_pmf(hand.thrown, throw):
            pmf[_with_bonus(hand, throw)[:compared]] += chance
    return dict(pmf)


def ranks_that_matter(hand: Hand, compared: int) -> int:
    """How many of the highest dice decide the roll. A bonus can bring any die to the top."""
    return len(hand.dice) if hand.bonus else compared


def _with_bonus(hand: Hand, throw: Throw) -> Throw:
    values = [hand.value(face, bonus) for face, bonus in zip(throw, hand.bonus)] + list(throw[len(hand.bonus) :])
    return tuple(sorted(values, reverse=True))
