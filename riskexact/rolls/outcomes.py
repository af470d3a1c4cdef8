"""The outcomes of one roll, from the joint pmfs of both sides' order statistics. This is the definition.

The definition of a roll when every die has n sides: the sum over pairs of throws, in closed form.

Who wins depends only on how the compared dice are ordered. So take each ordering once, call its
different values v1 < v2 < ... and sum the product of the two joint pmfs over 1 <= v1 < v2 < ... <= n.
The summand is a polynomial, and so is each sum.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations_with_replacement, product
from operator import ge, gt

import sympy
from sympy import Expr
from sympy.polys.appellseqs import bernoulli_poly
from sympy.polys.rings import PolyElement, PolyRing

from riskexact.game.dice import faces_of, symbolic_sides
from riskexact.game.rules import Hand, Losses, Matchup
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


def outcomes_in_sides(matchup: Matchup) -> dict[Losses, Expr]:
    """The chance of each outcome, as a rational function of the one symbol for the sides."""
    (sides,) = symbolic_sides(matchup.dice)
    values = [sympy.Dummy(f"v{place}") for place in range(1, 2 * matchup.pairs + 1)]
    ring = PolyRing([*values, sides], sympy.QQ)

    def ways(hand: Hand, ordering: tuple[int, ...]) -> PolyElement:
        """The joint pmf times n^dice, which makes it a polynomial."""
        pmf = joint_pmf(hand.dice, [values[place] for place in ordering])
        return ring((pmf * sides ** len(hand.dice)).expand())

    orderings = list(combinations_with_replacement(reversed(range(len(values))), matchup.pairs))
    attack, defend = ({each: ways(hand, each) for each in orderings} for hand in (matchup.attack, matchup.defend))
    ways_by_outcome: dict[Losses, PolyElement] = defaultdict(lambda: ring.zero)
    for (red, p), (blue, q) in product(attack.items(), defend.items()):
        used = sorted({*red, *blue})
        if used == list(range(len(used))):  # any other is the same ordering with other names for its values
            summand, variables = p * q, ring.gens[: len(used)]
            for value, above in zip(variables, [*variables[1:], ring(sides) + 1]):
                summand = polynomial_sum(summand, value, ring.one, above - 1)
            ways_by_outcome[losses(matchup, red, blue)] += summand
    return {outcome: count.as_expr() / sides ** len(matchup.dice) for outcome, count in ways_by_outcome.items()}


def polynomial_sum(polynomial: PolyElement, k: PolyElement, first: PolyElement, last: PolyElement) -> PolyElement:
    """The sum over first <= k <= last by Faulhaber's formula, which is far quicker than `sympy.summation`."""
    ring = polynomial.ring
    primitive = ring.zero  # S with S(k + 1) - S(k) = the polynomial
    for power in range(polynomial.degree(k) + 1 if polynomial else 0):
        bernoulli = bernoulli_poly(power + 1, polys=True).terms()
        primitive += polynomial.coeff_wrt(k, power) * sum(ring(c / (power + 1)) * k**i for (i,), c in bernoulli)
    return primitive.compose(k, last + 1) - primitive.compose(k, first)
