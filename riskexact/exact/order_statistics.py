"""The k-th highest die of a pool, alone or with others, at numbers or in letters."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property
from itertools import accumulate, combinations_with_replacement, pairwise, product
from math import comb, prod

import sympy

from riskexact.exact.cases import FEWER_CASES, Case, by_case, cases_of, validity
from riskexact.exact.exceeding import AtMost, Bound, at_most_within, weight_keeping
from riskexact.exact.laws import Algebra, Weight, letters_in
from riskexact.exact.letters import SMALLER, check_terms
from riskexact.model import inputs, limits
from riskexact.model.dice import AnyDie, LetterDie, Pool
from riskexact.model.errors import RiskError, quoted
from riskexact.model.notation import PoolLike, read_pool
from riskexact.model.progress import progress
from riskexact.model.values import Expr, exact, factored
from riskexact.model.writing import as_mathematics, in_short


def order_statistic(pool: PoolLike, rank: int = 1) -> "OrderStatistic":
    """The law of the die of one rank in a throw. Rank 1 is the highest.

    >>> top = order_statistic("3dn", rank=1)
    >>> top.pmf("k"), top.valid
    ((3*k**2 - 3*k + 1)/n**3, 'whole n >= 1 and whole values from 1 to n')
    >>> order_statistic("3d6").mean
    119/24
    """
    return OrderStatistic(read_pool(pool), [rank])


def joint_order_statistics(pool: PoolLike, ranks: Sequence[int] = (1, 2)) -> "JointOrderStatistics":
    """The joint law of the dice of several ranks.

    >>> joint_order_statistics("3d6", ranks=(1, 2)).pmf(6, 5)
    1/8
    """
    if not isinstance(ranks, list | tuple | range) or not ranks or ranks[limits.DICE.most :]:
        raise RiskError(f"ranks must be a list of ranks, such as (1, 2), not {quoted(ranks)}")
    return JointOrderStatistics(read_pool(pool), ranks)


class JointOrderStatistics:
    """The dice of some ranks in one throw."""

    def __init__(self, pool: Pool, ranks: Sequence[int]) -> None:
        self._pool = pool
        self._ranks = tuple(inputs.whole(rank, "a rank", 1) for rank in ranks)
        if max(self._ranks) > len(pool):
            raise RiskError(f"{pool} has no die of rank {quoted(max(self._ranks))}; use 1 to {len(pool)}")
        if any(high >= low for high, low in pairwise(self._ranks)):
            raise RiskError(f"ranks must be listed once each and in order, such as 1,2, not {quoted(ranks)}")
        self._has_sides = any(isinstance(die, LetterDie) for die in pool.dice)
        self._algebra = Algebra(pool.dice)
        check_terms(Counter(pool.dice))

    @property
    def valid(self) -> str:
        """For which values of its letters a formula holds."""
        span = self._only_run
        values = f"whole values from {span[0] + 1} to {span[1]}" if span else "whole values"
        return " and ".join(filter(None, [validity(self._pool.dice), values]))

    def pmf(self, *values: object) -> Expr:
        """The chance that the dice of these ranks show these values: numbers, letters or sympy symbols."""
        if len(values) != len(self._ranks):
            raise RiskError(f"pmf needs one value for each of the {len(self._ranks)} ranks")
        points = [self._point(value) for value in values]
        pieces: list[tuple[Expr, Expr]] = []
        limits.FORMULA_CASES.check(2 ** sum(not (a - b).is_number for a, b in pairwise(points)), SMALLER)
        choices = [[a == b] if (a - b).is_number else [False, True] for a, b in pairwise(points)]
        for ties in product(*choices):
            order = sympy.And(*(sympy.Eq(a, b) if tie else a > b for tie, (a, b) in zip(ties, pairwise(points))))
            if order is not sympy.false:
                pieces += [(chance, order & where) for chance, where in self._showing(points, ties)]
        return sympy.Piecewise(*pieces, (0, True))

    def _showing(self, points: list[Expr], ties: Sequence[bool]) -> Iterator[tuple[Expr, Expr]]:
        """Equal values share their bounds: few enough dice lie above, and enough at or above."""
        starts = [0, *(index for index, tie in enumerate(ties, 1) if not tie)]
        groups = [(self._ranks[start], self._ranks[end - 1]) for start, end in pairwise([*starts, len(points)])]

        def bounds(thresholds: list[tuple[AtMost, AtMost]]) -> Iterator[Bound]:
            for (at, below), (first, last) in zip(thresholds, groups):
                yield from (Bound(at, 0, first - 1), Bound(below, last, len(self._pool)))

        return self._pieces([points[start] for start in starts], bounds)

    def _pieces(
        self, points: list[Expr], bounds: Callable[[list[tuple[AtMost, AtMost]]], Iterator[Bound]]
    ) -> Iterator[tuple[Expr, Expr]]:
        """The chance of an event, under each condition on where its falling points lie."""
        letters = set().union(*(point.free_symbols for point in points))
        algebra = Algebra(self._pool.dice, letters) if letters else self._algebra
        cost = self._check_size(len(points), letters)
        if not letters and not self._has_sides:
            thresholds = [(self._listed(int(point)), self._listed(int(point) - 1)) for point in points]
            yield self._chance(list(bounds(thresholds)), algebra), sympy.true
            return
        cases = cases_of(self._pool.dice, algebra)
        count = sum(comb(len(case.runs) + len(points) - 1, len(points)) for case in cases)
        limits.FORMULA_CASES.check(count, FEWER_CASES)
        limits.FORMULA_WORK.check(count * cost, SMALLER)
        for case in cases:
            for places in combinations_with_replacement(range(len(case.runs))[::-1], len(points)):
                ranges = [
                    sympy.And(self._settled(point > case.runs[i].low), self._settled(point <= case.runs[i].high))
                    for point, i in zip(points, places)
                    if point.free_symbols <= letters_in(self._pool.dice)
                    or not self._only_run  # `valid` states the only range there is
                ]
                if (where := sympy.And(case.condition, *ranges)) is not sympy.false:
                    thresholds = [
                        (at_most_within(case, i, point, algebra), at_most_within(case, i, point - 1, algebra))
                        for point, i in zip(points, places)
                    ]
                    yield self._chance(list(bounds(thresholds)), algebra), where

    def _settled(self, condition: Expr) -> Expr:
        """True or false if the condition is so for every number of sides, as n + 1 <= n is."""
        sides = {die.sides for die in self._pool.dice if isinstance(die, LetterDie)}
        known = condition.xreplace({letter: sympy.Dummy(integer=True, positive=True) for letter in sides})
        return known if known in (sympy.true, sympy.false) else condition

    def _chance(self, bounds: list[Bound], algebra: Algebra) -> Expr:
        total = prod(algebra.law(die).total for die in self._pool.dice)
        return exact(algebra.quotient(weight_keeping(self._pool, bounds, algebra), total))

    def _check_size(self, points: int, letters: set[Expr]) -> float:
        dice = len(self._pool)
        states = min(comb(dice + 2 * points, dice), prod((rank + 1) ** 2 for rank in self._ranks))
        variables = len(letters | letters_in(self._pool.dice))
        terms = comb(dice + variables, dice)
        cost = limits.seconds(dice * states * (2 * points + 1) * (4 + terms), overhead=0.2)
        if variables > 1:
            limits.FORMULA_DICE.check(dice, "numbered dice and values would work")
            limits.FORMULA_TERMS.check(terms, SMALLER)
        limits.FORMULA_WORK.check(cost, "ask for fewer or higher ranks")
        return cost

    @cached_property
    def _only_run(self) -> tuple[Expr, Expr] | None:
        """The range of faces, if all dice have the same and weigh them evenly."""
        cases = cases_of(self._pool.dice, self._algebra)
        runs = [run for case in cases for run in case.runs]
        return (runs[0].low, runs[0].high) if len(runs) == 1 else None

    @cached_property
    def _cumulative(self) -> dict[AnyDie, tuple[list[int], list[Weight]]]:
        laws = {die: sorted(self._algebra.law(die).weights.items()) for die in set(self._pool.dice)}
        return {die: ([f for f, _ in law], [0, *accumulate(w for _, w in law)]) for die, law in laws.items()}

    def _listed(self, point: int) -> AtMost:
        return lambda die: self._cumulative[die][1][bisect_right(self._cumulative[die][0], point)]

    @staticmethod
    def _point(value: object) -> Expr:
        if (symbol := inputs.letter(value)) is not None:
            return symbol
        if isinstance(value, sympy.Expr) and value.free_symbols:
            polynomial = value.as_poly(*value.free_symbols)
            if polynomial is not None and polynomial.domain.is_ZZ and polynomial.total_degree() == 1:
                return value
        return sympy.Integer(inputs.whole(value, "a die's value, unless it is a letter,", None))

    def __repr__(self) -> str:
        return f"<dice of ranks {', '.join(map(str, self._ranks))} in {self._pool}>"


class OrderStatistic(JointOrderStatistics):
    """The die of one rank in a throw."""

    def pmf(self, *values: object) -> Expr:
        """The chance that the die shows this value: a number, a letter or a sympy symbol."""
        if len(values) == 1 and not self._has_sides and (point := self._point(values[0])).is_number:
            return self._share(self._up_to(int(point)) - self._up_to(int(point) - 1))
        return super().pmf(*values)

    def cdf(self, value: object) -> Expr:
        """The chance that the die shows at most this value."""
        point = self._point(value)
        if point.is_number and not self._has_sides:
            return self._share(self._up_to(int(point)))
        pieces = self._pieces([point], lambda thresholds: iter([self._at_most(thresholds[0][0])]))
        lowest = cases_of(self._pool.dice, self._algebra)[0].runs[0].low
        return sympy.Piecewise(*pieces, (0, self._settled(point <= lowest)), (1, True))

    @cached_property
    def mean(self) -> Expr:
        return by_case([(factored(first), when) for first, _, when in self._moments])

    @cached_property
    def variance(self) -> Expr:
        return by_case([(factored(second - first**2), when) for first, second, when in self._moments])

    @cached_property
    def _up_to(self) -> Callable[[int], Weight]:
        """The weight of showing at most a number, for dice whose faces are listed."""
        return cache(lambda face: weight_keeping(self._pool, [self._at_most(self._listed(face))], self._algebra))

    def _share(self, weight: Weight) -> Expr:
        return exact(self._algebra.quotient(weight, self._up_to(limits.FACE_VALUE.most)))

    def _at_most(self, threshold: AtMost) -> Bound:
        return Bound(threshold, 0, self._ranks[0] - 1)

    @cached_property
    def _moments(self) -> list[tuple[Expr, Expr, Expr]]:
        """The means of the die and of its square, in each case."""
        if self._has_sides:
            k = sympy.Dummy("k")
            algebra = Algebra(self._pool.dice, [k])
            return [self._summed(case, k, algebra) for case in cases_of(self._pool.dice, algebra)]
        faces = sorted({face for listed, _ in self._cumulative.values() for face in listed})
        limits.WORK.check(limits.seconds(len(faces) * len(self._pool) * self._ranks[0], overhead=12))
        weights = [self._up_to(face) for face in progress(faces, "order statistic")]
        steps = [(face, high - low) for face, (low, high) in zip(faces, pairwise([0, *weights]))]
        first, second = (self._share(sum(face**power * weight for face, weight in steps)) for power in (1, 2))
        return [(first, second, True)]

    def _summed(self, case: Case, k: Expr, algebra: Algebra) -> tuple[Expr, Expr, Expr]:
        limits.FORMULA_WORK.check(self._check_size(1, {k}) * len(case.runs) ** 2, SMALLER)
        total = algebra.ring(prod(algebra.law(die).total for die in self._pool.dice)).as_expr()
        first = second = sympy.S.Zero
        for i, run in enumerate(case.runs):
            at, below = (
                weight_keeping(self._pool, [self._at_most(at_most_within(case, i, x, algebra))], algebra)
                for x in (k, k - 1)
            )
            for (power,), coefficient in sympy.Poly(algebra.ring(at - below).as_expr(), k).terms():
                first += coefficient * _power_sum(power + 1, run.low, run.high)
                second += coefficient * _power_sum(power + 2, run.low, run.high)
        return first / total, second / total, case.condition

    def __repr__(self) -> str:
        return f"<die of rank {self._ranks[0]} in {self._pool}: mean {in_short(self.mean)}>"

    def _repr_latex_(self) -> str:
        die = f"X_{{({self._ranks[0]})}}"
        return as_mathematics([(rf"\mathrm{{E}}\,{die}", self.mean), (rf"\mathrm{{Var}}\,{die}", self.variance)])


def pmf_seconds(law: JointOrderStatistics) -> float:
    """The estimated work of one chance at numbered values."""
    return law._check_size(len(law._ranks), set()) + 0.0003


def _power_sum(power: int, low: Expr, high: Expr) -> Expr:
    """Faulhaber's formula for the sum of k^power over low < k <= high."""
    return (sympy.bernoulli(power + 1, high + 1) - sympy.bernoulli(power + 1, low + 1)) / (power + 1)
