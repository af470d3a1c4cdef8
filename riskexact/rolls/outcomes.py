"""The outcomes of one roll, from the joint pmfs of both sides' order statistics. This is the definition.

The attacker throws the red dice and the defender the blue ones, independently. So

    P(losses) = sum of P(red) P(blue) over the pairs of throws (red, blue) that give these losses.

When every die has n sides and n is a symbol, the throws cannot be listed. But who wins depends only
on how the compared dice are ordered. So take each ordering once, call its different values
v1 < v2 < ..., and sum P(red) P(blue) over 1 <= v1 < v2 < ... <= n. The summand is a polynomial in
the values, so Faulhaber's formula gives each sum in closed form.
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
    """Return the chance of each outcome: the sum of P(red) P(blue) over the pairs of throws that give it."""
    attack, defend = throws(matchup.attack, matchup.pairs), throws(matchup.defend, matchup.pairs)
    chance: dict[Losses, Expr] = defaultdict(lambda: sympy.S.Zero)
    for (red, p), (blue, q) in product(attack.items(), defend.items()):
        chance[losses(matchup, red, blue)] += p * q
    return chance


def losses(matchup: Matchup, red: Sequence[int], blue: Sequence[int]) -> Losses:
    """Return the armies lost when the throw `red` meets the throw `blue`, highest die against highest."""
    beats = ge if matchup.attacker_wins_ties else gt
    won = sum(map(beats, red, blue))
    return Losses(attacker=matchup.pairs - won, defender=won)


@lru_cache(maxsize=1024)
def throws(hand: Hand, compared: int) -> dict[Throw, Expr]:
    """Return the joint pmf of the hand's `compared` highest dice, after its bonuses."""
    faces = sorted(faces_of(hand.dice), reverse=True)
    pmf: dict[Throw, Expr] = defaultdict(lambda: sympy.S.Zero)
    for throw in combinations_with_replacement(faces, ranks_that_matter(hand, compared)):
        if chance := joint_pmf(hand.thrown, throw):
            pmf[_with_bonus(hand, throw)[:compared]] += chance
    return dict(pmf)


def ranks_that_matter(hand: Hand, compared: int) -> int:
    """Return how many of the highest dice decide the roll. With a bonus all do, since it can change their order."""
    return len(hand.dice) if hand.bonus else compared


def _with_bonus(hand: Hand, throw: Throw) -> Throw:
    """Return the throw with each bonus added to the die of its rank, and sorted again."""
    values = [hand.value(face, bonus) for face, bonus in zip(throw, hand.bonus)] + list(throw[len(hand.bonus) :])
    return tuple(sorted(values, reverse=True))


def outcomes_in_sides(matchup: Matchup) -> dict[Losses, Expr]:
    """Return the chance of each outcome as a rational function of n, where every die has n sides."""
    (sides,) = symbolic_sides(matchup.dice)
    values = [sympy.Dummy(f"v{place}") for place in range(1, 2 * matchup.pairs + 1)]
    ring = PolyRing([*values, sides], sympy.QQ)

    def ways(hand: Hand, ordering: tuple[int, ...]) -> PolyElement:
        """Return the joint pmf times n^dice, a polynomial. `ordering` says which of the values each die shows."""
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
    """Return the sum of the polynomial over first <= k <= last, where k is one of the variables of its ring.

    This uses Faulhaber's formula, and is far quicker than `sympy.summation`.
    """
    ring = polynomial.ring
    # The primitive S has S(k + 1) - S(k) = the polynomial. That of k^p is B(k) / (p + 1), where B is Bernoulli's
    # polynomial of degree p + 1.
    primitive = ring.zero
    for power in range(polynomial.degree(k) + 1 if polynomial else 0):
        bernoulli = bernoulli_poly(power + 1, polys=True).terms()
        primitive += polynomial.coeff_wrt(k, power) * sum(ring(c / (power + 1)) * k**i for (i,), c in bernoulli)
    return primitive.compose(k, last + 1) - primitive.compose(k, first)
