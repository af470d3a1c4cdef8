"""The definition of a roll when every die has n sides: the sum over pairs of throws, in closed form.

Who wins depends only on how the compared dice are ordered. So take each ordering once, call its
different values v1 < v2 < ... and sum the product of the two joint pmfs over 1 <= v1 < v2 < ... <= n.
The summand is a polynomial, and so is each sum.
"""

from collections import defaultdict
from itertools import combinations_with_replacement, product

import sympy
from sympy import Expr
from sympy.polys.appellseqs import bernoulli_poly
from sympy.polys.rings import PolyElement, PolyRing

from riskexact.game.armies import Losses
from riskexact.game.dice import symbolic_sides
from riskexact.game.rules import Hand, Matchup
from riskexact.rolls.order_statistics import joint_pmf
from riskexact.rolls.outcomes import losses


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
