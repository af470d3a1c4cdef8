"""Order statistics as users see them: the die of one rank in a throw, or the dice of several ranks together.

The first half of this module reads a user's question and holds the results. The second half works
them out, by putting the dice's distribution functions into the events of order_statistics.py.

Where the values and the faces are all numbers, a chance is a single expression. Otherwise it has
pieces, because a distribution function is linear only within one run of faces, as symbolic_sides.py
explains. The answer is then a Piecewise with one piece for each ordering of the symbolic sides,
each pattern of ties among the values, and each choice of a run for each value.

For a small pool, the distribution functions come from the dice's `sympy.stats` variables, exactly as
order_statistics.py defines them. For any other pool the same events are worked out with the weights of
symbolic_sides.py, which are integers or polynomials. That is much quicker.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import accumulate, combinations_with_replacement, pairwise, product
from math import prod
from typing import Any

import sympy
from sympy import Expr
from sympy.logic.boolalg import Boolean

from riskexact.core import inputs, limits
from riskexact.core.distribution import Distribution
from riskexact.core.errors import RiskError, quoted
from riskexact.core.numerals import in_short
from riskexact.core.progress import progress
from riskexact.core.results import Displayed
from riskexact.core.symbolic import FiniteSum, RationalFunction, sum_of_powers
from riskexact.core.values import Ratio, Unreduced, Value, Weight, exact, ratio
from riskexact.game.dice import AnyDie, AnyNumber, Pool, faces_of, symbolic_sides, symbols_in
from riskexact.game.notation import PoolLike, any_number, read_pool
from riskexact.rolls import methods
from riskexact.rolls.order_statistics import Bound, Cdf, at_most, chance_of, die_cdf, joint_pmf, showing
from riskexact.rolls.outcomes import polynomial_sum
from riskexact.rolls.symbolic_sides import Case, DiceRing, FaceRun, cases_of, validity


def order_statistic(pool: PoolLike, rank: int = 1) -> "OrderStatistic":
    """Return the distribution of the die of one rank in a throw.

    Parameters
    ----------
    pool : pool of dice
        The dice that are thrown, such as "3d6", "d8+2d6", "3dn" or "kdn".
    rank : int
        1 is the highest die, 2 the second highest, and so on.

    Returns
    -------
    OrderStatistic
        It has `pmf`, `cdf`, `mean`, `variance`, `distribution`, `variable` and `valid`.

    Examples
    --------
    >>> top = order_statistic("3dn", rank=1)
    >>> top.pmf("k"), top.valid
    ((3*k**2 - 3*k + 1)/n**3, 'whole n >= 1 and whole values from 1 to n')
    >>> order_statistic("3d6").mean
    119/24
    """
    return OrderStatistic(*_read_question(pool, [rank]))


def joint_order_statistics(pool: PoolLike, ranks: Sequence[int] = (1, 2)) -> "JointOrderStatistics":
    """Return the joint distribution of the dice of several ranks in a throw.

    Parameters
    ----------
    pool : pool of dice
        The dice that are thrown, such as "3d6", "d8+2d6", "3dn" or "kdn".
    ranks : sequence of int
        The ranks in rising order, each once. 1 is the highest die.

    Returns
    -------
    JointOrderStatistics
        It has `pmf`, `distribution` and `valid`.

    Examples
    --------
    >>> joint_order_statistics("3d6", ranks=(1, 2)).pmf(6, 5)
    1/8
    """
    # The slice tests the length, since `len` overflows on a huge range.
    if not isinstance(ranks, list | tuple | range) or not ranks or ranks[limits.DICE.most :]:
        raise RiskError(f"ranks must be a list of ranks, such as (1, 2), not {quoted(ranks)}")
    return JointOrderStatistics(*_read_question(pool, ranks))


def _read_question(written: PoolLike, given: Sequence[int]) -> tuple[Pool, tuple[int, ...]]:
    """Return the pool and the ranks that a user gave, once they are checked and known to be within the budget."""
    pool = any_number(written) or read_pool(written)
    ranks = tuple(inputs.whole(rank, "a rank", 1) for rank in given)
    if isinstance(pool, AnyNumber):
        limits.DICE.check(max(ranks))
    elif max(ranks) > len(pool):
        raise RiskError(f"{pool} has no die of rank {quoted(max(ranks))}; use 1 to {len(pool)}")
    if any(earlier >= later for earlier, later in pairwise(ranks)):
        raise RiskError(f"ranks must be listed once each and in order, such as 1,2, not {quoted(given)}")
    methods.formulas_cost(Counter(pool.dice)).require(methods.FEWER_SYMBOLS)
    return pool, ranks


def _read_value(value: object) -> Expr:
    """Return a die's value as a user gave it: a whole number, a symbol, or a linear formula with whole coefficients."""
    if (symbol := inputs.symbol(value)) is not None:
        return symbol
    if isinstance(value, sympy.Expr) and value.free_symbols:
        polynomial = value.as_poly(*value.free_symbols)
        if polynomial is not None and polynomial.domain.is_ZZ and polynomial.total_degree() == 1:
            return value
    return sympy.Integer(inputs.whole(value, "a die's value, unless it is a symbol,", None))


@dataclass(frozen=True, repr=False)
class JointOrderStatistics(Displayed):
    """The joint distribution of the dice of some ranks in one throw, as `joint_order_statistics` returns it."""

    pool: Pool
    ranks: tuple[int, ...]

    @property
    def valid(self) -> str:
        """The values of the symbols for which the formulas hold, in words."""
        counts = [self.pool.count] if isinstance(self.pool, AnyNumber) else []
        for_the_dice = validity(self.pool.dice, counts, self.ranks[-1])
        run = self._formulas.only_run
        for_the_values = f"whole values from {run.low + 1} to {run.high}" if run else "whole values"
        return f"{for_the_dice} and {for_the_values}" if for_the_dice else for_the_values

    def pmf(self, *values: object) -> Expr:
        """Return the chance that the dice show `values`, one for each rank: numbers, or symbols such as "k"."""
        if len(values) != len(self.ranks):
            raise RiskError(f"pmf needs one value for each of the {len(self.ranks)} ranks")
        points = list(map(_read_value, values))
        methods.require_rank_chance(self.pool, self.ranks, points)
        return self._formulas.pmf(points)

    @cached_property
    def possible_values(self) -> list[tuple[int, ...]]:
        """A sorted list of every non-increasing tuple of faces, one face for each rank. Some may have the chance 0."""
        self._require_listing("ask for fewer or higher ranks")
        faces = sorted(faces_of(self.pool.dice), reverse=True)
        return sorted(combinations_with_replacement(faces, len(self.ranks)))

    @cached_property
    def distribution(self) -> Distribution[Any]:
        """The chance of each tuple of values. The number of sides must not be a symbol."""
        chances = {values: self.pmf(*values) for values in progress(self.possible_values, "throws")}
        return Distribution({values: chance for values, chance in chances.items() if chance != 0})

    @cached_property
    def value_symbols(self) -> list[sympy.Symbol]:
        """A symbol for the value of each rank, with which to write the pmf. None of them is a symbol of the pool."""
        taken = set(map(str, self._formulas.symbols))
        preferred = "kx" if len(self.ranks) == 1 else "jk"
        names = [name for name in preferred + "lpqrstuvwyzabcefgh" if name not in taken]
        if len(names) < len(self.ranks):
            raise RiskError(f"no formula here for {len(self.ranks)} ranks; fewer would work")
        return list(map(sympy.Symbol, names[: len(self.ranks)]))

    @cached_property
    def _formulas(self) -> "_RankFormulas":
        """The object that works out the chances, and keeps what they have in common."""
        if isinstance(self.pool, AnyNumber):
            return _FormulasForAnyNumber(self.pool, self.ranks)
        return _RankFormulas(self.pool, self.ranks)

    def _require_listing(self, advice: str) -> None:
        """Raise RiskError if the values cannot be listed, or LimitError with the advice if there are too many."""
        if symbolic_sides(self.pool.dice):
            raise RiskError(f"the values of {self.pool} cannot be listed; pmf gives a formula for them")
        methods.all_values_cost(self.pool, self.ranks).require(advice)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.pool, self.ranks)

    def __repr__(self) -> str:
        return f"<dice of ranks {', '.join(map(str, self.ranks))} in {self.pool}>"


class OrderStatistic(JointOrderStatistics):
    """The distribution of the die of one rank in a throw, as `order_statistic` returns it."""

    def cdf(self, value: object) -> Expr:
        """Return the chance that the die shows at most `value`, which is a number or a symbol such as "k"."""
        point = _read_value(value)
        methods.require_rank_chance(self.pool, self.ranks, [point])
        return self._formulas.cdf(point)

    @cached_property
    def distribution(self) -> Distribution[Any]:
        """The chance of each value. The number of sides must not be a symbol."""
        self._require_listing(methods.FEWER_SYMBOLS)
        return Distribution(self._formulas.listed_pmf())

    @property
    def mean(self) -> Expr:
        """The die's expected value."""
        return self._moments[0]

    @property
    def variance(self) -> Expr:
        """The variance of the die's value."""
        return self._moments[1]

    def variable(self, name: str | sympy.Symbol) -> Expr:
        """Return the die as a `sympy.stats` random variable. The number of sides must not be a symbol."""
        return self.distribution.variable(name)

    @cached_property
    def _moments(self) -> tuple[Expr, Expr]:
        """The mean and the variance."""
        if not (symbolic_sides(self.pool.dice) or isinstance(self.pool, AnyNumber)):
            return self.distribution.mean, self.distribution.variance
        methods.all_values_cost(self.pool, self.ranks).require(methods.FEWER_SYMBOLS)
        return self._formulas.moments()

    def __repr__(self) -> str:
        return f"<die of rank {self.ranks[0]} in {self.pool}: mean {in_short(self.mean)}>"


class _RankFormulas:
    """The mathematics behind the results: the pmf, the cdf and the moments of the dice of some ranks in a pool.

    A point is a value that a die is asked to show, and may have symbols. All methods but `pmf` are for a single rank.
    """

    def __init__(self, pool: Pool, ranks: tuple[int, ...]) -> None:
        self._dice, self._ranks = pool.dice, ranks
        self._sides, self.symbols = symbolic_sides(pool.dice), symbols_in(pool.dice)
        self._ring = DiceRing(pool.dice)
        self._weights_up_to: dict[int, Weight] = {}
        self._numbers_by_definition = methods.is_small_numbered_pool(pool)
        self._formulas_by_definition = methods.is_small_plain_pool(pool)

    @cached_property
    def only_run(self) -> FaceRun | None:
        """The one run of faces, if all dice have the same consecutive faces with equal weights, and otherwise None."""
        runs = [run for case in cases_of(self._dice, self._ring) for run in case.runs]
        return runs[0] if len(runs) == 1 else None

    def pmf(self, points: list[Expr]) -> Expr:
        """Return the chance that the dice of the ranks show `points`, highest first."""
        if len(points) == 1 and self._are_listed(points):
            return exact(self._chance_of_face(int(points[0])))
        pieces = []
        for values, order in _patterns_of_ties(points):
            event, definition = showing(self._ranks, values), partial(joint_pmf, self._dice, values, self._ranks)
            for chance, where in self._pieces(event, list(dict.fromkeys(values)), definition):
                pieces.append((chance, order & where))
        return sympy.Piecewise(*pieces, (0, True))

    def cdf(self, point: Expr) -> Expr:
        """Return the chance that the die shows at most `point`."""
        event = at_most(self._ranks[0], point)
        definition = partial(chance_of, event, self._dice, die_cdf)
        if self._are_listed([point]):
            return sympy.Add(definition()) if self._numbers_by_definition else exact(self._chance_up_to(int(point)))
        below_all_faces = cases_of(self._dice, self._ring)[0].runs[0].low
        pieces = self._pieces(event, [point], definition)
        return sympy.Piecewise(*pieces, (0, self._decided(point <= below_all_faces)), (1, True))

    def listed_pmf(self) -> dict[int, Value]:
        """Return the chance of each face that the die can show. The number of sides must not be a symbol."""
        faces = progress(sorted(faces_of(self._dice)), "order statistic")
        chances = {face: self._chance_of_face(face) for face in faces}
        return {face: chance for face, chance in chances.items() if chance}

    def moments(self) -> tuple[Expr, Expr]:
        """Return the mean and the variance of the die, for a pool with a symbol for some number of sides."""
        k = sympy.Dummy("k")
        ring = DiceRing(self._dice, [k])
        cases, field = cases_of(self._dice, ring), ring.ring.to_field()
        rational = ring.ring.clone(domain=sympy.QQ)  # Faulhaber's formula has fractions in it

        def moment(case: Case, power: int) -> Any:
            """Return the sum of k^power P(die = k) over all faces k, in one case."""
            if self._formulas_by_definition:
                term = (k**power * joint_pmf(self._dice, [k], self._ranks)).expand()
                return field(sympy.summation(term, (k, 1, self._sides[0])))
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

    def _pieces(
        self, event: list[Bound], points: list[Expr], definition: Callable[[], Expr]
    ) -> Iterator[tuple[Expr, Boolean]]:
        """Yield the chance of an event with its condition, for each case and each choice of a run for each point.

        `points` are the different values that the event is about, highest first. For a small pool,
        `definition()` gives the chance.
        """
        if self._are_listed(points):
            chance = definition() if self._numbers_by_definition else self._chance(event, self._listed_cdf, self._ring)
            yield chance, sympy.true
            return
        ring = DiceRing(self._dice, set[sympy.Basic]().union(*(point.free_symbols for point in points)))
        for case in cases_of(self._dice, ring):
            for places in combinations_with_replacement(range(len(case.runs))[::-1], len(points)):
                ranges = [self._within(point, case.runs[place]) for point, place in zip(points, places)]
                where = sympy.And(case.condition, *ranges)
                if where is sympy.false:
                    continue
                if self._formulas_by_definition:  # through the field, so that both methods factor a formula alike
                    yield exact(RationalFunction((ring.ring.to_field()(definition()),), (sympy.true,))), where
                else:
                    cdf = _cdf_on_runs(case, dict(zip(points, places)), ring)
                    yield self._chance(event, cdf, ring), where

    def _within(self, point: Expr, run: FaceRun) -> Boolean:
        """Return the condition that the point lies in the run."""
        if self.only_run and not point.free_symbols <= self.symbols:
            return sympy.true  # the point has a symbol of its own, whose range is stated in the result's `valid`
        return sympy.And(self._decided(point > run.low), self._decided(point <= run.high))

    def _decided(self, condition: Boolean) -> Boolean:
        """Return true or false if sympy can decide the condition for all numbers of sides, and else the condition."""
        known = condition.xreplace({sides: sympy.Dummy(integer=True, positive=True) for sides in self._sides})
        return known if known in (sympy.true, sympy.false) else condition

    def _are_listed(self, points: Sequence[Expr]) -> bool:
        """Return whether the points are numbers that can be looked up in lists of the dice's faces."""
        return not self._sides and all(point.is_number for point in points)

    def _chance(self, event: list[Bound], cdf: Cdf, ring: DiceRing) -> Expr:
        """Return the chance of an event, where `cdf` gives the dice's cumulative weights as elements of `ring`."""
        return exact(self._as_chance(chance_of(event, self._dice, cdf), ring))

    def _chance_up_to(self, face: int) -> Value:
        """Return the chance that the die shows at most the number `face`."""
        return self._as_chance(self._weight_up_to(face), self._ring)

    def _chance_of_face(self, face: int) -> Value:
        """Return the chance that the die shows the number `face`."""
        if self._numbers_by_definition:
            return ratio(joint_pmf(self._dice, [face], self._ranks))
        return self._as_chance(self._weight_up_to(face) - self._weight_up_to(face - 1), self._ring)

    def _as_chance(self, weight: Weight, ring: DiceRing) -> Unreduced:
        """Return a weight divided by the weight of all throws."""
        whole = self._total_weight if ring is self._ring else prod(map(ring.total, self._dice))
        if isinstance(weight, int) and isinstance(whole, int):
            return Ratio(weight, whole)
        field = ring.ring.to_field()
        return RationalFunction((field(ring.ring(weight)) / whole,), (sympy.true,))

    @cached_property
    def _total_weight(self) -> Weight:
        """The weight of all throws together."""
        return prod(map(self._ring.total, self._dice))

    def _weight_up_to(self, face: int) -> Weight:
        """Return the weight with which the die shows at most `face`. It is kept, since the pmf and cdf share it."""
        if face not in self._weights_up_to:
            self._weights_up_to[face] = chance_of(at_most(self._ranks[0], face), self._dice, self._listed_cdf)
        return self._weights_up_to[face]

    def _listed_cdf(self, die: AnyDie, x: Any) -> Weight:
        """Return the weight of the die's faces up to x, which is a number or infinity."""
        faces, cumulative = self._cumulative[die]
        return cumulative[-1 if x is sympy.oo else bisect_right(faces, int(x))]

    @cached_property
    def _cumulative(self) -> dict[AnyDie, tuple[list[int], list[Weight]]]:
        """Each die's faces, lowest first, and the weight of the first 0, 1, 2, ... of these faces."""
        weights = {die: self._ring.weights(die) for die in set(self._dice)}
        return {die: (sorted(w), [0, *accumulate(w[face] for face in sorted(w))]) for die, w in weights.items()}


class _FormulasForAnyNumber(_RankFormulas):
    """The formulas where a symbol gives the number of dice.

    That symbol stands in exponents, so a chance is a sum of powers, and no element of a ring of polynomials.
    """

    def __init__(self, pool: AnyNumber, ranks: tuple[int, ...]) -> None:
        super().__init__(pool, ranks)
        self._pool = pool
        self.symbols.add(pool.count)

    def moments(self) -> tuple[Expr, Expr]:
        """Return the mean and the variance of the die. If its sides are a symbol too, they are unevaluated sums."""
        if self._sides:
            x = sympy.Symbol(next(name for name in "xyz" if name not in map(str, self.symbols)))
            pmf = joint_pmf(self._pool, [x], self._ranks)
            mean, square = (sympy.Add(FiniteSum(x**power * pmf, (x, 1, self._sides[0]))) for power in (1, 2))
        else:
            listed = self.listed_pmf().items()
            mean, square = (sum_of_powers(sympy.Add(*(x**power * exact(p) for x, p in listed))) for power in (1, 2))
        return mean, square - mean**2

    def _chance(self, event: list[Bound], cdf: Cdf, ring: DiceRing) -> Expr:
        # Each weight is turned into a chance first, as `chance_of` requires when the number of dice is a symbol.
        def chance_up_to(die: AnyDie, x: Any) -> Expr:
            weight, total = (ring.ring(each).as_expr() for each in (cdf(die, x), ring.total(die)))
            return sympy.together(weight / total)

        return sum_of_powers(chance_of(event, self._pool, chance_up_to))

    def _chance_up_to(self, face: int) -> Expr:
        return self._chance(at_most(self._ranks[0], face), self._listed_cdf, self._ring)

    def _chance_of_face(self, face: int) -> Expr:
        return self._chance(showing(self._ranks, [face]), self._listed_cdf, self._ring)


def _patterns_of_ties(points: list[Expr]) -> Iterator[tuple[list[Expr], Boolean]]:
    """Yield each pattern in which every point is below or equal to the one before, as its values and its condition.

    A tied point takes the value of the one before. So [j, k] gives ([j, k], j > k) and ([j, j], j = k).
    """
    neighbours = list(pairwise(points))
    possible_ties = [[high == low] if (high - low).is_number else [False, True] for high, low in neighbours]
    for ties in product(*possible_ties):
        order = sympy.And(*(sympy.Eq(high, low) if tie else high > low for tie, (high, low) in zip(ties, neighbours)))
        values = [points[0]]
        for tie, point in zip(ties, points[1:]):
            values.append(values[-1] if tie else point)
        # sympy does not notice that j > k > j is impossible, but a value that comes back after a fall shows it.
        if order is not sympy.false and len(set(values)) == 1 + ties.count(False):
            yield values, order


def _cdf_on_runs(case: Case, places: dict[Expr, int], ring: DiceRing) -> Cdf:
    """Return a function that gives a die's weight up to x, where x is a point, a point minus 1, or infinity.

    `places` gives the index of the run in which each point lies. That run's linear formula also
    holds for the number just below the run, and so for the point minus 1.
    """
    runs = {point - 1: place for point, place in places.items()} | places

    def cdf(die: AnyDie, x: Expr) -> Weight:
        if x is sympy.oo:
            return ring.total(die)
        *lower, own = case.runs[: runs[x] + 1]
        whole_runs = sum(ring.ring(run.high - run.low) * run.weights[die] for run in lower)
        return whole_runs + ring.ring(x - own.low) * own.weights[die]

    return cdf
