"""The sign of a rational function along a range of numbers, in steps that can be checked by hand.

Single points are evaluated. Between them a substitution maps m > 0 onto a stretch: x = a + m if it has no
upper end, and x = (a + b m) / (1 + m) from a to b. By Descartes' rule of signs, a polynomial in m whose coefficients
all have one sign has no root there, and one with a single change of sign has exactly one. A stretch that
shows more changes is cut in two, which by Vincent's theorem comes to an end.
"""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from math import prod
from typing import Any, NamedTuple

import sympy
from sympy import Expr, Poly, Rational, oo

from riskexact.core.errors import RiskError
from riskexact.formulas.inequalities import Factored, Inequality

_FEW = 6  # whole numbers, which are listed sooner than substituted


class Point(NamedTuple):
    """The difference at one point. None is undefined."""

    at: Expr
    value: Expr | None


class Root(NamedTuple):
    """The one irrational root in a stretch, of this factor, and the difference's sign above it."""

    at: Expr
    factor: Poly
    is_pole: bool
    sign_above: Expr


class Stretch(NamedTuple):
    """The numbers between two ends, and the difference in terms of m. It is None if it is undefined throughout.

    Among whole numbers the stretch includes the end at which m is 0.
    """

    low: Expr
    high: Expr
    substitution: Expr
    difference: Factored | None
    sign: Expr | None  # throughout, or below the root
    root: Root | None = None


Step = Point | Stretch


class SignProof:
    """The steps for one inequality. Each method gives them from left to right."""

    def __init__(self, inequality: Inequality, letter: str) -> None:
        self._inequality = inequality
        self.m = sympy.Symbol("j" if str(inequality.symbol) == letter else letter)

    def over_whole_numbers(self, first: Expr, last: Expr) -> Iterator[Step]:
        """From the first to the last, either of which may be infinite."""
        starts = {start for factor in self._inequality.factors for start in _starts(factor)} or {sympy.S.Zero}
        inner = sorted(
            start for start in starts if first < start <= last and (self._inequality.factors or first == -oo)
        )
        for low, above in pairwise([first, *inner, last + 1]):
            yield from self._whole(low, above - 1)

    def over_an_interval(self, interval: sympy.Interval) -> Iterator[Step]:
        low, high = interval.inf, interval.sup
        if any(factor.degree() > 1 and factor.intervals() for factor in self._inequality.boundaries):
            raise RiskError("where cannot decide this: over an interval, the cases must change at rational numbers")
        roots = {-factor.TC() / factor.LC() for factor in self._inequality.factors if factor.degree() == 1}
        inner = sorted(root for root in roots if low < root < high) or [sympy.S.Zero] * ((low, high) == (-oo, oo))
        for start, end in pairwise([low, *inner, high]):
            if start != low or not interval.left_open:
                yield self._point(start)
            yield from self._real(start, end)
        if not interval.right_open:
            yield self._point(high)

    def _whole(self, low: Any, high: Any) -> Iterator[Step]:
        """No factor has a root from `low` to `high`, unless they are equal."""
        waiting = [(low, high)]
        while waiting:
            low, high = waiting.pop()
            if high - low < _FEW:
                yield from (self._point(sympy.Integer(n)) for n in range(low, high + 1))
            elif stretch := self._stretch(low, high):
                yield stretch
                if low.is_finite and high.is_finite:
                    yield self._point(high)
            else:
                middle = sympy.floor(_between(low, high))
                waiting += [(middle + 1, high), (low, middle)]

    def _real(self, low: Expr, high: Expr) -> Iterator[Step]:
        """Strictly between them no factor has a rational root."""
        waiting: list[Point | tuple[Expr, Expr]] = [(low, high)]
        while waiting:
            if isinstance(step := waiting.pop(), Point):
                yield step
            elif stretch := self._stretch(*step):
                yield stretch
            else:
                middle = _between(*step)
                waiting += [(middle, step[1]), self._point(middle), (step[0], middle)]

    def _point(self, at: Any) -> Point:
        difference = self._inequality.difference_at(at)
        return Point(at, difference.at(at) if difference else None)

    def _stretch(self, low: Expr, high: Expr) -> Stretch | None:
        """The step for this stretch, or None if Descartes' rule does not settle it."""
        m = self.m
        above, below = (high - m, 1) if low == -oo else (low + m, 1) if high == oo else (low + high * m, 1 + m)
        substitution = sympy.together(above) / below if below != 1 else above
        if (difference := self._inequality.difference_at(_between(low, high))) is None:
            return Stretch(low, high, substitution, None, None)
        images = {
            factor: factor.replace(factor.gen, m).transform(Poly(above, m), Poly(below, m))
            for factor in difference.powers
        }
        changing = [factor for factor, image in images.items() for _ in range(_changes_of_sign(image))]
        if len(changing) > 1:
            return None
        powers = [(images[factor], power) for factor, power in difference.powers.items()]
        powers.append((Poly(below, m), -sum(factor.degree() * power for factor, power in difference.powers.items())))
        in_m = _product(difference.number, powers)
        # For a small m each polynomial has the sign of its lowest term, and for a large one that of its highest.
        near, far = (in_m.number * prod(each.coeffs()[end] ** n for each, n in in_m.powers.items()) for end in (-1, 0))
        sign, sign_above = map(sympy.sign, (far, near) if low == -oo else (near, far))
        if not changing:
            return Stretch(low, high, substitution, in_m, sign)
        (factor,) = changing
        root = factor.real_roots()[0 if low == -oo else factor.count_roots(sup=low)]
        return Stretch(low, high, substitution, in_m, sign, Root(root, factor, factor in difference.poles, sign_above))


def _starts(factor: Poly) -> Iterator[Expr]:
    """For each root of an irreducible polynomial, the next whole number above it, and itself if it is whole."""
    if factor.degree() == 1:
        root = -factor.TC() / factor.LC()
        yield from (sympy.ceiling(root), sympy.floor(root) + 1)
        return
    for (low, high), _ in factor.intervals():
        while sympy.floor(low) != sympy.floor(high):
            low, high = factor.refine_root(low, high, eps=(high - low) / 1024)
        yield sympy.floor(low) + 1


def _between(low: Any, high: Any) -> Rational:
    """The middle, or a point that doubles the distance from 0 if an end is infinite."""
    if high == oo:
        return Rational(low + max(1, abs(low) // 2))
    return Rational(high - max(1, abs(high) // 2) if low == -oo else (low + high) / 2)


def _changes_of_sign(polynomial: Poly) -> int:
    return sum(bool(one * other < 0) for one, other in pairwise(polynomial.coeffs()))


def _product(number: Rational, powers: Iterable[tuple[Poly, int]]) -> Factored:
    """The product, with whole coefficients in each factor and a positive one first."""
    found: dict[Poly, int] = {}
    for polynomial, power in powers:
        _, whole = polynomial.clear_denoms(convert=True)
        _, plain = (whole if whole.LC() > 0 else -whole).primitive()
        number *= (polynomial.LC() / plain.LC()) ** power
        if plain.degree() > 0:
            found[plain] = found.get(plain, 0) + power
    return Factored(number, found)
