"""The coefficients of a rational power series, in closed form.

The denominator is a product of factors 1 - q x^k. Factors whose roots have the same size are
gathered into one power (1 - r x^K)^m, which leaves the powers coprime, so partial fractions need
only rational numbers. The coefficient of x^(K t) in 1/(1 - r x^K)^m is C(t + m - 1, m - 1) r^t,
so each power adds a polynomial times r^t, for each remainder of the exponent divided by K.
"""

from collections import Counter
from math import factorial, lcm
from typing import Any, NamedTuple

import sympy
from sympy import Expr
from sympy.polys.rings import PolyElement

from riskexact.core.factoring import factor_list, scaled

RING, X = sympy.ring("x", sympy.QQ)


class Factor(NamedTuple):
    """1 - rate x^period"""

    rate: Any
    period: int

    @property
    def polynomial(self) -> PolyElement:
        return 1 - self.rate * X**self.period


class Series(NamedTuple):
    """A rational power series: a polynomial over a product of factors."""

    numerator: PolyElement
    factors: tuple[Factor, ...]

    @property
    def denominator(self) -> PolyElement:
        return _product(Counter(self.factors))


def coefficient(series: Series, n: Expr, zero_up_to: int = 0) -> Expr:
    """The coefficient of x^n, for every whole n from 1 on. Those up to `zero_up_to` are known to be 0."""
    powers = _gathered(series.factors)
    period = lcm(*(factor.period for factor in powers))
    denominator = _product(powers)
    whole, proper = divmod(series.numerator * (denominator // series.denominator), denominator)
    parts = {factor: _partial_numerator(proper, factor, powers) for factor in powers}
    start = max(zero_up_to, whole.degree() if whole else 0) + 1  # the polynomial part bends the first few

    def general(first: int) -> Expr:
        return sympy.Add(*(_term(parts[factor], factor, power, n, first) for factor, power in powers.items()))

    remainders = {first % period: general(first) for first in range(start, start + period)}
    pieces: list[tuple[Any, Any]] = [(0, n <= zero_up_to)] if zero_up_to else []
    pieces += [
        (general(i).subs(n, i) + sympy.QQ.to_sympy(whole.coeff(X**i)), sympy.Eq(n, i))
        for i in range(zero_up_to + 1, start)
    ]
    *others, last = sorted(remainders)
    pieces += [(remainders[r], sympy.Eq(sympy.Mod(n, period), r)) for r in others]
    return sympy.Piecewise(*pieces, (remainders[last], True))


def _gathered(factors: tuple[Factor, ...]) -> Counter[Factor]:
    """The exponent of each factor, once those whose roots have the same size are raised to a common one."""
    powers: Counter[Factor] = Counter()
    for factor in (factor for factor in factors if factor.rate):
        power = 1
        for known in list(powers):
            if known.rate**factor.period == factor.rate**known.period:
                period = lcm(known.period, factor.period)
                factor = Factor(factor.rate ** (period // factor.period), period)
                power += powers.pop(known)
        powers[factor] = power
    return powers


def _product(powers: Counter[Factor]) -> PolyElement:
    result = RING.one
    for factor, power in powers.items():
        result *= factor.polynomial**power
    return result


def _partial_numerator(numerator: PolyElement, factor: Factor, powers: Counter[Factor]) -> PolyElement:
    """The numerator over this factor's power: the whole numerator divided by the others, modulo that power."""
    modulus = factor.polynomial ** powers[factor]
    part = numerator % modulus
    for other, power in powers.items():
        if other != factor:
            inverse, _ = other.polynomial.half_gcdex(modulus)
            for _ in range(power):
                part = part * inverse % modulus
    return part


def _term(part: PolyElement, factor: Factor, power: int, n: Expr, first: int) -> Expr:
    """What part / factor^power adds to the coefficients n = first, first + period, and so on."""
    rate, period = factor
    polynomial = RING.zero  # in n
    for (exponent,), weight in part.terms():
        if (first - exponent) % period == 0:
            t = (X - exponent) / period
            binomial = RING.one / factorial(power - 1)
            for i in range(1, power):
                binomial *= t + i
            polynomial += binomial * weight * rate ** ((first - exponent) // period)
    number, factors = factor_list(polynomial)
    growth = sympy.QQ.to_sympy(rate) ** ((n - first) / period)
    return scaled(number, sympy.Mul(*(f.as_expr(n) ** k for f, k in factors), growth))
