"""The events of order_statistics.py with the dice's distribution functions put in, at numbers or at symbols.

A distribution function is linear on each run of faces. So at symbolic values the answer is a
Piecewise, with one piece for each case, each pattern of ties and each choice of a run for each value.

A few dice with few faces go by the definition, on their `sympy.stats` variables. For any others the
same events are worked out in whole weights and in a ring of polynomials, which is much quicker.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from itertools import accumulate, combinations_with_replacement, pairwise, product
from math import comb, prod
from typing import Any

import sympy
from sympy import Expr
from sympy.logic.boolalg import Boolean

from riskexact.core import budget
from riskexact.core.budget import Cost
from riskexact.core.progress import progress
from riskexact.core.symbolic import FiniteSum, RationalFunction, sum_of_powers
from riskexact.core.values import Ratio, Unreduced, Value, Weight, exact, ratio
from riskexact.game.dice import (
    AnyDie,
    AnyNumber,
    Pool,
    count_throws,
    faces_of,
    is_numeric,
    is_plain,
    symbolic_sides,
    symbols_in,
)
from riskexact.rolls.formula_sizes import cases_cost, count_cases, count_runs
from riskexact.rolls.order_statistics import Bound, Cdf, at_most, chance_of, die_cdf, joint_pmf, showing
from riskexact.rolls.outcomes import polynomial_sum
from riskexact.rolls.polynomials import Case, DiceRing, FaceRun, cases_of

_MOST_DICE, _MOST_FACES = 4, 20  # for the definition


class RankFormulas:
    """The pmf, cdf and moments of the dice of some ranks in a pool."""

    def __init__(self, pool: Pool, ranks: tuple[int, ...]) -> None:
        self._dice, self._ranks = pool.dice, ranks
        self._sides, self.symbols = symbolic_sides(pool.dice), symbols_in(pool.dice)
        self._ring = DiceRing(pool.dice)
        self._known_weights: dict[int, Weight] = {}
        are_few = len(pool.dice) <= _MOST_DICE
        self._has_defined_numbers = are_few and is_numeric(pool.dice) and len(faces_of(pool.dice)) <= _MOST_FACES
        self._has_defined_formulas = are_few and len(set(pool.dice)) == 1 and is_plain(pool.dice[0])

    @cached_property
    def only_run(self) -> FaceRun | None:
        """The run of faces, if all dice have the same faces and weigh them evenly."""
        runs = [run for case in cases_of(self._dice, self._ring) for run in case.runs]
        return runs[0] if len(runs) == 1 else None

    def pmf(self, points: list[Expr]) -> Expr:
        """The chance that the ranks show these values."""
        if len(points) == 1 and self._is_listed(points):
            return exact(self._chance_of_face(int(points[0])))
        pieces = []
        possible_ties = [[high == low] if (high - low).is_number else [False, True] for high, low in pairwise(points)]
        for ties in product(*possible_ties):
            order = sympy.And(*(sympy.Eq(a, b) if tie else a > b for tie, (a, b) in zip(ties, pairwise(points))))
            if order is sympy.false:
                continue
            values = [points[0]]
            for tie, point in zip(ties, points[1:]):
                values.append(values[-1] if tie else point)
            if len(set(values)) == 1 + ties.count(False):  # or else some value would be above itself
                event, defined = showing(self._ranks, values), partial(joint_pmf, self._dice, values, self._ranks)
                found = self._pieces(event, list(dict.fromkeys(values)), defined)
                pieces += [(chance, order & where) for chance, where in found]
        return sympy.Piecewise(*pieces, (0, True))

    def cdf(self, point: Expr) -> Expr:
        """The chance that the first rank shows at most this value."""
        event = at_most(self._ranks[0], point)
        defined = partial(chance_of, event, self._dice, die_cdf)
        if self._is_listed([point]):
            return sympy.Add(defined()) if self._has_defined_numbers else exact(self._chance_up_to(int(point)))
        lowest = cases_of(self._dice, self._ring)[0].runs[0].low
        pieces = self._pieces(event, [point], defined)
        return sympy.Piecewise(*pieces, (0, self._settled(point <= lowest)), (1, True))

    def listed_pmf(self) -> dict[int, Value]:
        """The chance of each value that the first rank can show, for dice whose faces are listed."""
        chances = {
            face: self._chance_of_face(face) for face in progress(sorted(faces_of(self._dice)), "order statistic")
        }
        return {face: chance for face, chance in chances.items() if chance}

    def moments(self) -> tuple[Expr, Expr]:
        """The mean and the variance of the first rank, for dice with a symbol for their sides."""
        k = sympy.Dummy("k")
        ring = DiceRing(self._dice, [k])
        cases, field = cases_of(self._dice, ring), ring.ring.to_field()
        rational = ring.ring.clone(domain=sympy.QQ)  # Faulhaber's formula has fractions in it

        def moment(case: Case, power: int) -> Any:
            if self._has_defined_formulas:
                return field(
                    sympy.summation(
                        (k**power * joint_pmf(self._dice, [k], self._ranks)).expand(), (k, 1, self._sides[0])
                    )
                )
            whole = rational.zero
            for index, run in enumerate(case.runs):
                cdf = _cdf_on_runs(case, {k: index}, ring)
                up_to, below = (chance_of(at_most(self._ranks[0], x), self._dice, cdf) for x in (k, k - 1))
                summand = ring.ring(up_to - below).set_ring(rational) * rational(k) ** power
                whole += polynomial_sum(summand, rational(k), rational(run.low + 1), rational(run.high))
            return field(whole.as_expr()) / prod(map(ring.total, self._dice))

        conditions = tuple(case.condition for case in cases)
        mean, mean_square = (RationalFunction(tuple(moment(c, power) for c in cases), conditions) for power in (1, 2))
        return exact(mean), exact(mean_square - mean * mean)

    def chance_cost(self, values: int, symbols: set[object], unknown_ties: int = 0) -> Cost:
        """The cost of one pmf or cdf, at so many different values, which have these symbols in them."""
        dice, variables = len(self._dice), len(symbols | self.symbols)
        states = min(comb(dice + 2 * values, dice), prod((rank + 1) ** 2 for rank in self._ranks))
        terms = comb(dice + variables, dice)
        cost = budget.steps(dice * states * (2 * values + 1) * (4 + terms), overhead=0.2)
        if not (symbols or self._sides):
            return cost
        pieces = count_cases(self._dice) * comb(count_runs(self._dice) + values - 1, values)
        cost += budget.steps(min(dice * terms, 10**30) ** 1.5)  # to factor it
        return cost * pieces + cases_cost(pieces, len(self._sides)) + cases_cost(2**unknown_ties, values)

    def moments_cost(self) -> Cost:
        """The cost of one rank's mean and variance, which sum over all faces."""
        if self._sides:
            return self.chance_cost(1, {"k"}) * count_runs(self._dice)
        return budget.steps(len(faces_of(self._dice)) * len(self._dice) * self._ranks[0], overhead=12)

    def listing_cost(self) -> Cost:
        """The cost of the chance of every value of the ranks."""
        throws = count_throws(self._dice, len(self._ranks))
        if len(self._ranks) == 1:
            return self.moments_cost()
        return (self.chance_cost(len(self._ranks), set()) + Cost(0.0003)) * throws + budget.held(throws, overhead=1_000)

    def _chance(self, event: list[Bound], cdf: Cdf, ring: DiceRing) -> Expr:
        """The chance of an event, where `cdf` gives weights in this ring."""
        return exact(self._share(chance_of(event, self._dice, cdf), ring))

    def _chance_up_to(self, face: int) -> Value:
        return self._share(self._up_to(face), self._ring)

    def _chance_of_face(self, face: int) -> Value:
        if self._has_defined_numbers:
            return ratio(joint_pmf(self._dice, [face], self._ranks))
        return self._share(self._up_to(face) - self._up_to(face - 1), self._ring)

    def _pieces(
        self, event: list[Bound], points: list[Expr], defined: Callable[[], Expr]
    ) -> Iterator[tuple[Expr, Boolean]]:
        """The chance of an event under each condition on where its falling points lie. `defined` is its definition."""
        if self._is_listed(points):
            if self._has_defined_numbers:
                yield defined(), sympy.true
            else:
                yield self._chance(event, self._listed_cdf, self._ring), sympy.true
            return
        ring = DiceRing(self._dice, set[sympy.Basic]().union(*(point.free_symbols for point in points)))
        for case in cases_of(self._dice, ring):
            for places in combinations_with_replacement(range(len(case.runs))[::-1], len(points)):
                ranges = [self._within(point, case.runs[place]) for point, place in zip(points, places)]
                if (where := sympy.And(case.condition, *ranges)) is sympy.false:
                    continue
                if self._has_defined_formulas:
                    yield exact(RationalFunction((ring.ring.to_field()(defined()),), (sympy.true,))), where
                else:
                    cdf = _cdf_on_runs(case, dict(zip(points, places)), ring)
                    yield self._chance(event, cdf, ring), where

    def _within(self, point: Expr, run: FaceRun) -> Boolean:
        if self.only_run and not point.free_symbols <= self.symbols:
            return sympy.true  # the result's `valid` states the only range there is
        return sympy.And(self._settled(point > run.low), self._settled(point <= run.high))

    def _settled(self, condition: Boolean) -> Boolean:
        """True or false if the condition is so for every number of sides, as n + 1 <= n is."""
        known = condition.xreplace({sides: sympy.Dummy(integer=True, positive=True) for sides in self._sides})
        return known if known in (sympy.true, sympy.false) else condition

    def _is_listed(self, points: Sequence[Expr]) -> bool:
        return not self._sides and all(point.is_number for point in points)

    def _share(self, weight: Weight, ring: DiceRing) -> Unreduced:
        """A weight over the weight of all throws."""
        whole = self._whole if ring is self._ring else prod(map(ring.total, self._dice))
        if isinstance(weight, int) and isinstance(whole, int):
            return Ratio(weight, whole)
        field = ring.ring.to_field()
        return RationalFunction((field(ring.ring(weight)) / whole,), (sympy.true,))

    @cached_property
    def _whole(self) -> Weight:
        return prod(map(self._ring.total, self._dice))

    def _up_to(self, face: int) -> Weight:
        """The weight of the first rank showing at most this face. Neighbouring faces and the cdf share it."""
        if face not in self._known_weights:
            self._known_weights[face] = chance_of(at_most(self._ranks[0], face), self._dice, self._listed_cdf)
        return self._known_weights[face]

    def _listed_cdf(self, die: AnyDie, x: Any) -> Weight:
        faces, cumulative = self._cumulative[die]
        return cumulative[-1 if x is sympy.oo else bisect_right(faces, int(x))]

    @cached_property
    def _cumulative(self) -> dict[AnyDie, tuple[list[int], list[Weight]]]:
        """Each die's faces, lowest first, and its weight on the first 0, 1, ... of them."""
        weights = {die: self._ring.weights(die) for die in set(self._dice)}
        return {die: (sorted(w), [0, *accumulate(w[face] for face in sorted(w))]) for die, w in weights.items()}


class FormulasForAnyNumber(RankFormulas):
    """The same where a letter gives the number of dice, so that each chance is a sum of powers."""

    def __init__(self, pool: AnyNumber, ranks: tuple[int, ...]) -> None:
        super().__init__(pool, ranks)
        self._pool, self._has_defined_numbers, self._has_defined_formulas = pool, False, False
        self.symbols.add(pool.count)

    def moments(self) -> tuple[Expr, Expr]:
        if self._sides:
            x = sympy.Symbol(next(name for name in "xyz" if name not in map(str, self.symbols)))
            pmf = joint_pmf(self._pool, [x], self._ranks)
            mean, mean_square = (sympy.Add(FiniteSum(x**power * pmf, (x, 1, self._sides[0]))) for power in (1, 2))
        else:
            listed = self.listed_pmf().items()
            mean, mean_square = (
                sum_of_powers(sympy.Add(*(x**power * exact(p) for x, p in listed))) for power in (1, 2)
            )
        return mean, mean_square - mean**2

    def chance_cost(self, values: int, symbols: set[object], unknown_ties: int = 0) -> Cost:
        pieces = comb(count_runs(self._dice) + values - 1, values) * 2**unknown_ties if symbols else 1
        terms = 2**values * self._ranks[-1] ** (2 * values + 1)
        return budget.steps(pieces * terms, overhead=300) + cases_cost(pieces, values)

    def moments_cost(self) -> Cost:
        return self.chance_cost(1, set()) * max(1, 10 * len(faces_of(self._dice)))

    def _chance(self, event: list[Bound], cdf: Cdf, ring: DiceRing) -> Expr:
        def share(die: AnyDie, x: Any) -> Expr:
            weight, total = (ring.ring(each).as_expr() for each in (cdf(die, x), ring.total(die)))
            return sympy.together(weight / total)

        return sum_of_powers(chance_of(event, self._pool, share))

    def _chance_up_to(self, face: int) -> Expr:
        return self._chance(at_most(self._ranks[0], face), self._listed_cdf, self._ring)

    def _chance_of_face(self, face: int) -> Expr:
        return self._chance(showing(self._ranks, [face]), self._listed_cdf, self._ring)


def _cdf_on_runs(case: Case, places: dict[Expr, int], ring: DiceRing) -> Cdf:
    """The dice's weights up to each point and up to the face below it, given the index of the run that it lies in."""
    runs = {point - 1: place for point, place in places.items()} | places

    def cdf(die: AnyDie, x: Expr) -> Weight:
        if x is sympy.oo:
            return ring.total(die)
        *lower, own = case.runs[: runs[x] + 1]
        whole_runs = sum(ring.ring(run.high - run.low) * run.weights[die] for run in lower)
        return whole_runs + ring.ring(x - own.low) * own.weights[die]

    return cdf
