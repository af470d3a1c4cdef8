from collections import Counter
from itertools import product
from math import prod

import oracle
from helpers import fraction, fractions, notation, pools
from hypothesis import given
from oracle import d
from sympy.abc import m, n

import riskexact as rx


def test_each_pair_in_two_letters():
    roll = rx.roll("3dm", "2dn")
    for first, second in product(range(1, 5), repeat=2):
        cases = list(product(oracle.throws((d(first),) * 3, 3).items(), oracle.throws((d(second),) * 2, 2).items()))
        own = [sum(q * r for (high, q), (low, r) in cases if high[i] > low[i]) for i in range(2)]
        assert [fraction(chance.subs({m: first, n: second})) for chance in roll.pair_chances] == own
        assert fraction(roll.if_independent[0, 2].subs({m: first, n: second})) == own[0] * own[1]


def own_chances(attack, defend):
    cases = list(product(oracle.throws(attack, 3).items(), oracle.throws(defend, 3).items()))
    pairs = range(min(len(attack), len(defend)))
    return [sum(q * r for (red, q), (blue, r) in cases if red[i] > blue[i]) for i in pairs]


@given(pools(3), pools(3))
def test_each_pairs_own_chance(attack, defend):
    assert list(map(fraction, rx.roll(notation(attack), notation(defend)).pair_chances)) == own_chances(attack, defend)


@given(pools(3), pools(3))
def test_independent_pairs_multiply_their_own_chances(attack, defend):
    own, independent = own_chances(attack, defend), Counter()
    for wins in product([0, 1], repeat=len(own)):
        independent[len(own) - sum(wins), sum(wins)] += prod(q if won else 1 - q for won, q in zip(wins, own))
    assert fractions(rx.roll(notation(attack), notation(defend)).if_independent) == dict(independent)
