"""An inequality or an equation between rational functions of one symbol, taken apart into cases and factors.

The sign of a rational function along a range of numbers, in steps that can be checked by hand.

Single points are evaluated. Between them a substitution maps m > 0 onto a stretch: x = a + m if it has no
upper end, and x = (a + b m) / (1 + m) from a to b. By Descartes' rule of signs, a polynomial in m whose coefficients
all have one sign has no root there, and one with a single change of sign has exactly one. A stretch that
shows more changes is cut in two, which by Vincent's theorem comes to an end.

Where an inequality holds, with its proof.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby, pairwise
from math import prod
from typing import Any, NamedTuple

import sympy
from sympy import Expr, Poly, Rational, Set, oo
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean

from riskexact.core import budget
from riskexact.core.budget import Cost
from riskexact.core.errors import RiskError, quoted
from riskexact.core.results import Displayed
from riskexact.core.symbolic import case_by_case, scaled

_UNDEFINED = sympy.nan, sympy.zoo


@dataclass(frozen=True)
class Factored:
    """A rational function, as a number times powers of irreducible polynomials.

    `poles` are the factors at whose roots the formula divides by 0 as it was written, even if they cancel.
    """

    number: Rational
    powers: Mapping[Poly, int]
    poles: frozenset[Poly] = frozenset()

    @classmethod
    def of(cls, symbol: sympy.Symbol, left: Expr, right: Expr) -> "Factored":
        """The difference of two formulas. Raises RiskError unless both are rational, with rational coefficients."""
        field, _ = sympy.field([symbol], sympy.QQ)

        def parts(formula: Expr) -> tuple[Poly, Poly]:
            _require_rational(formula, symbol)
            fraction = field(formula)
            return Poly(fraction.numer.as_expr(), symbol), Poly(fraction.denom.as_expr(), symbol)

        (a, b), (c, d) = parts(left), parts(right)
        above, below = _factors(a * d - c * b), _factors(b * d)
        divisors = {power.base for side in (left, right) for power in side.atoms(sympy.Pow) if power.exp.is_negative}
        poles = frozenset(factor for divisor in divisors for factor in _factors(parts(divisor)[0]).powers)
        factors = sorted({*above.powers, *below.powers, *poles}, key=Poly.sort_key)
        powers = {factor: above.powers.get(factor, 0) - below.powers.get(factor, 0) for factor in factors}
        return cls(above.number / below.number, powers, poles)

    def at(self, point: Rational) -> Rational | None:
        """The value, or None where it is undefined."""
        if any(pole(point) == 0 for pole in self.poles):
            return None
        return Rational(prod((factor(point) ** power for factor, power in self.powers.items()), start=self.number))

    def as_expr(self) -> Expr:
        return scaled(self.number, sympy.Mul(*(factor.as_expr() ** power for factor, power in self.powers.items())))


@dataclass(frozen=True)
class Case:
    """Where the condition holds, and no earlier one, this is the left side minus the right. None is undefined."""

    condition: Boolean
    difference: Factored | None


class Inequality:
    """A user's relation, checked. An equation counts as one."""

    relation: Any
    symbol: Any

    def __init__(self, relation: Any) -> None:
        if getattr(relation, "is_Relational", None) is not True:
            raise RiskError(
                f"where takes an inequality such as ratio < 1, not {quoted(relation)}; write an equation as "
                "sympy.Eq(left, right), and add evaluate=False if sympy settles it at once"
            )
        if len(symbols := set(relation.free_symbols)) != 1:
            names = ", ".join(sorted(map(str, symbols))) or "none"
            raise RiskError(f"where needs formulas in one symbol, and these have {names}; .subs(...) fixes the others")
        self.relation, self.symbol = relation, symbols.pop()
        with sympy.evaluate(False):  # or a factor of one case would cancel, and its pole be lost
            cases = list(case_by_case(list(self.relation.args)))
        self.cases = [Case(when.doit(), self._difference(*sides)) for when, sides in cases]
        tests = {test for case in self.cases for test in case.condition.atoms(Relational)}
        self._tests = {test: Factored.of(self.symbol, test.lhs, test.rhs) for test in tests}
        if any(test.poles for test in self._tests.values()):
            raise RiskError("where cannot decide this: the condition of a case divides by the symbol")

    @property
    def boundaries(self) -> set[Poly]:
        """The polynomials at whose roots one case can give way to another."""
        return {factor for test in self._tests.values() for factor in test.powers}

    @property
    def factors(self) -> set[Poly]:
        """Those of every case and condition. Only at their roots can the relation start or cease to hold."""
        differences = (case.difference for case in self.cases if case.difference)
        return self.boundaries.union(*(difference.powers for difference in differences))

    def difference_at(self, point: Rational) -> Factored | None:
        """The formula of the case that applies there. None if there is none, or if it is undefined."""
        truths = {test: test.func(difference.at(point), 0) for test, difference in self._tests.items()}
        return next((case.difference for case in self.cases if _is_true(case.condition.xreplace(truths))), None)

    def holds(self, difference: object) -> bool:
        """Whether it holds where the left side minus the right has this value or sign. None is undefined."""
        return difference is not None and bool(self.relation.func(difference, 0))

    def _difference(self, left: Expr, right: Expr) -> Factored | None:
        if left.has(*_UNDEFINED) or right.has(*_UNDEFINED):
            return None
        try:
            return Factored.of(self.symbol, left, right)
        except ZeroDivisionError:
            return None


def _is_true(condition: Any) -> bool:
    if not isinstance(condition, bool) and condition not in (sympy.true, sympy.false):
        raise RiskError(f"where cannot decide this: the condition {quoted(condition)} is no inequality")
    return bool(condition)


def _require_rational(formula: Expr, symbol: sympy.Symbol) -> None:
    for part in sympy.preorder_traversal(formula):
        if part.is_Float:
            raise RiskError(f"the float {part} is not exact; use sympy.Rational(1, 2) or such")
        is_whole_power = isinstance(part, sympy.Pow) and part.exp.is_Integer
        if not (part.is_Rational or part == symbol or part.is_Add or part.is_Mul or is_whole_power):
            raise RiskError(
                f"where decides only rational functions of {symbol} with rational coefficients, and {quoted(part)} "
                "is none; rx.sweep tabulates any formula"
            )
    _cost(_degree(formula)).require("use a formula of lower degree")


def _degree(formula: Any) -> int:
    """A bound on the degrees above and below the line, before anything is multiplied out."""
    if formula.is_Pow:
        return _degree(formula.base) * abs(int(formula.exp))
    degrees: Iterable[int] = map(_degree, formula.args)
    if formula.is_Add and formula.is_polynomial():
        return max(degrees)
    return int(formula.is_Symbol) + sum(degrees)


def _cost(degree: int) -> Cost:
    """To factor a polynomial, and to isolate its roots."""
    return Cost(seconds=min(degree, 10**9) ** 3 / 1e6)


def _factors(polynomial: Poly) -> Factored:
    denominator, whole = polynomial.clear_denoms(convert=True)
    content, factors = whole.factor_list()
    return Factored(Rational(content, denominator), dict(factors))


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


_WHOLE = {sympy.S.Naturals: (1, oo), sympy.S.Naturals0: (0, oo), sympy.S.Integers: (-oo, oo)}


def where(relation: object, *, over: object = None) -> "Where":
    """The exact set on which an inequality or an equation holds. To `render` the result gives the proof.

    Parameters
    ----------
    relation : sympy relation
        Such as `ratio < 1` or `sympy.Eq(left, right)`. Both sides are rational functions of one
        symbol with rational coefficients, and may have cases.
    over : range, sympy.Range or sympy.Interval, optional
        The values for which the formulas are valid: the whole numbers from 1, unless given.

    Returns
    -------
    Where
        Its `set` is a sympy set of whole numbers, or of intervals with algebraic ends. It leaves out
        every point at which a side is undefined, or no case applies.

    Raises
    ------
    RiskError
        If the relation is of another kind, which cannot be decided here.

    Examples
    --------
    >>> import riskexact as rx
    >>> where(rx.loss_ratio(rx.Rules(attack="3dn", defend="2dn")) < 1).set
    Range(5, oo, 1)
    """
    inequality, domain = Inequality(relation), _read_domain(over)
    if isinstance(domain, sympy.Interval):
        steps = SignProof(inequality, letter="s").over_an_interval(domain)
    else:
        steps = SignProof(inequality, letter="m").over_whole_numbers(domain.inf, domain.sup)
    each = budget.steps(sum(factor.degree() ** 2 + 20 for factor in inequality.factors) + 1, overhead=100)
    counted = budget.counted(steps, each, "some roots lie extremely close together", share=0.1)
    return Where(inequality.relation, domain, inequality, tuple(counted))


class Run(NamedTuple):
    """The numbers from one to another. Only a real end can be left out."""

    low: Expr
    high: Expr
    has_low: bool = True
    has_high: bool = True


@dataclass(frozen=True, repr=False)
class Where(Displayed):
    """An inequality, and the steps that settle it for every value in `over`."""

    relation: Any
    over: Any
    inequality: Inequality = field(compare=False)
    steps: tuple[Step, ...] = field(compare=False)

    @property
    def is_of_whole_numbers(self) -> bool:
        return not isinstance(self.over, sympy.Interval)

    @cached_property
    def runs(self) -> list[Run]:
        """The longest runs on which it holds, from left to right."""
        groups = (list(group) for holds, group in groupby(self._pieces(), lambda piece: piece[0]) if holds)
        ends = ((group[0][1], group[-1][1]) for group in groups)
        return [Run(first.low, last.high, first.has_low, last.has_high) for first, last in ends]

    @cached_property
    def set(self) -> Set:
        """The values for which it holds."""
        points = sympy.FiniteSet(*(run.low for run in self.runs if run.low == run.high))
        parts = [self._as_set(run) for run in self.runs if run.low != run.high] + ([points] if points else [])
        return sympy.Union(*parts, evaluate=False) if len(parts) > 1 else parts[0] if parts else sympy.S.EmptySet

    def _as_set(self, run: Run) -> Any:
        if self.is_of_whole_numbers:
            return sympy.Range(run.low, run.high + 1)
        return sympy.Interval(run.low, run.high, not run.has_low, not run.has_high)

    def _pieces(self) -> Iterator[tuple[bool, Run]]:
        holds = self.inequality.holds
        for step in self.steps:
            if isinstance(step, Point):
                yield holds(step.value), Run(step.at, step.at)
            elif root := step.root:
                yield holds(step.sign), Run(step.low, root.at, False, False)
                yield holds(None if root.is_pole else 0), Run(root.at, root.at)
                yield holds(root.sign_above), Run(root.at, step.high, False, False)
            else:
                yield holds(step.sign), Run(step.low, step.high, *[self.is_of_whole_numbers] * 2)

    def __repr__(self) -> str:
        return f"<Where {self.inequality.symbol} is in {self.set}>"

    def equations(self) -> list[tuple[str, Any]]:
        from riskexact.presentation.formats.formulas import latex

        return [(rf"\{{{latex(self.inequality.symbol)} : {latex(self.relation)}\}}", self.set)]

    def _repr_latex_(self) -> None:
        return None  # so that Jupyter shows the proof

    def _repr_markdown_(self) -> str:
        from riskexact.presentation.notebook import in_jupyters_markdown
        from riskexact.presentation.rendering import render

        return in_jupyters_markdown(render(self, "markdown"))


def _read_domain(over: Any) -> Any:
    if isinstance(over, range):
        over = sympy.Range(over.start, over.stop, over.step)
    if over is None or (isinstance(over, Set) and over in _WHOLE):
        first, last = _WHOLE[sympy.S.Naturals if over is None else over]
        return sympy.Range(first, last + 1)
    if isinstance(over, sympy.Range) and not over.free_symbols and over.step == 1 and over:
        return over
    if isinstance(over, sympy.Interval) and all(end.is_Rational or end.is_infinite for end in (over.inf, over.sup)):
        return over
    raise RiskError(
        "over takes consecutive whole numbers, such as range(2, 21) or sympy.Range(2, sympy.oo), or an interval with "
        f"exact rational ends, such as sympy.Interval(0, 1), not {quoted(over)}"
    )
