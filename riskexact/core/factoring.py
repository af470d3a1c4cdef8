"""Polynomials and their quotients as factored sympy expressions, in a time that can be foreseen.

To factor completely, sympy tries subsets of the factors modulo a prime. That is exponential in the
degree, and takes a minute on some polynomials of degree 20 and no time on others. So only small
polynomials are factored completely. Of others, the factors that are cheap to find are taken out.
"""

from fractions import Fraction

import sympy
from sympy import Expr
from sympy.polys.rings import PolyElement

Factors = list[tuple[PolyElement, int]]  # each with its exponent
_SMALL_DEGREE, _SMALL_BITS = 12, 200
_SMALL_ROOTS = sorted({Fraction(top, bottom) for top in range(-12, 13) for bottom in range(1, 7)}, key=abs)


def factored_quotient(numerator: PolyElement, *denominators: PolyElement) -> Expr:
    """One polynomial over the product of others, each as a product of its factors."""
    number, factors = sympy.S.One, []
    for polynomial, sign in [(numerator, 1), *((denominator, -1) for denominator in denominators)]:
        content, parts = factor_list(polynomial)
        number *= content**sign
        factors += [part.as_expr() ** (sign * power) for part, power in parts]
    return scaled(number, sympy.Mul(*factors))


def scaled(number: Expr, formula: Expr) -> Expr:
    """Their product, without sympy spreading the number over a sum."""
    if formula.is_Add and number not in (-1, 0, 1):
        return sympy.Mul(number, formula, evaluate=False)
    return number * formula


def factor_list(polynomial: PolyElement) -> tuple[Expr, Factors]:
    """A rational number, and factors with whole coefficients. A large factor need not be irreducible."""
    if not polynomial:
        return sympy.S.Zero, []
    denominator, whole = polynomial.clear_denoms()
    content, rest = whole.set_ring(polynomial.ring.clone(domain=sympy.ZZ)).primitive()
    factors: Factors = []
    if not _is_small(rest):
        rest, factors = _without_small_roots(rest)
    unit, square_free = (1, [(rest, 1)]) if _is_small(rest) else rest.sqf_list()
    for part, power in square_free:
        sign, irreducible = part.factor_list() if _is_small(part) else (1, [(part, 1)])
        unit *= sign**power
        factors += [(factor, power * more) for factor, more in irreducible]
    return sympy.Rational(int(content * unit), int(denominator)), factors


def _is_small(polynomial: PolyElement) -> bool:
    degree, bits = max(map(sum, polynomial)), int(polynomial.max_norm()).bit_length()
    return degree <= _SMALL_DEGREE and bits <= _SMALL_BITS


def _without_small_roots(polynomial: PolyElement) -> tuple[PolyElement, Factors]:
    """What is left after dividing by factors such as n, n - 1 and 2 n + 1, and those factors."""
    factors: Factors = []
    for index, symbol in enumerate(polynomial.ring.gens):
        for root in _SMALL_ROOTS if polynomial.degree(symbol) > 0 else ():
            linear, power = root.denominator * symbol - root.numerator, 0
            while _vanishes(polynomial, index, root):
                polynomial, power = polynomial.exquo(linear), power + 1
            if power:
                factors.append((linear, power))
    return polynomial, factors


def _vanishes(polynomial: PolyElement, index: int, root: Fraction) -> bool:
    """Whether the polynomial is 0 when the symbol with this index is the root, whatever the others are."""
    degree = polynomial.degree(index)
    powers = [root.numerator**power * root.denominator ** (degree - power) for power in range(degree + 1)]
    sums: dict[tuple[int, ...], int] = {}
    for monomial, coefficient in polynomial.items():
        others = monomial[:index] + monomial[index + 1 :]
        sums[others] = sums.get(others, 0) + coefficient * powers[monomial[index]]
    return not any(sums.values())
