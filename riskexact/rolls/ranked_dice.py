"""Order statistics as users see them: the k-th highest die of a pool, alone or with others."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations_with_replacement, pairwise
from typing import Any

import sympy
from sympy import Expr

from riskexact.core import inputs, limits
from riskexact.core.distribution import Distribution
from riskexact.core.errors import RiskError, quoted
from riskexact.core.numerals import in_short
from riskexact.core.progress import progress
from riskexact.core.results import Displayed
from riskexact.core.values import Value
from riskexact.game.dice import AnyNumber, Pool, faces_of, symbolic_sides
from riskexact.game.notation import PoolLike, any_number, read_pool
from riskexact.rolls.formula_sizes import SMALLER, formulas_cost
from riskexact.rolls.polynomials import validity
from riskexact.rolls.rank_formulas import FormulasForAnyNumber, RankFormulas


def order_statistic(pool: PoolLike, rank: int = 1) -> "OrderStatistic":
    """The distribution of the die of one rank in a throw.

    Parameters
    ----------
    pool : pool of dice
        Such as "3d6", "d8+2d6", "3dn" or "kdn".
    rank : int
        1 is the highest die.

    Returns
    -------
    OrderStatistic
        It has `pmf`, `cdf`, `mean`, `variance`, `distribution`, `variable` and `valid`.

    Raises
    ------
    RiskError
        If the pool cannot be read, or has no die of that rank.

    Examples
    --------
    >>> top = order_statistic("3dn", rank=1)
    >>> top.pmf("k"), top.valid
    ((3*k**2 - 3*k + 1)/n**3, 'whole n >= 1 and whole values from 1 to n')
    >>> order_statistic("3d6").mean
    119/24
    """
    return OrderStatistic(*_read(pool, [rank]))


def joint_order_statistics(pool: PoolLike, ranks: Sequence[int] = (1, 2)) -> "JointOrderStatistics":
    """The joint distribution of the dice of several ranks in a throw.

    Parameters
    ----------
    pool : pool of dice
        Such as "3d6", "d8+2d6", "3dn" or "kdn".
    ranks : sequence of int
        In rising order. 1 is the highest die.

    Returns
    -------
    JointOrderStatistics
        It has `pmf`, `distribution` and `valid`.

    Raises
    ------
    RiskError
        If the pool cannot be read, or the ranks are out of order or range.

    Examples
    --------
    >>> joint_order_statistics("3d6", ranks=(1, 2)).pmf(6, 5)
    1/8
    """
    if not isinstance(ranks, list | tuple | range) or not ranks or ranks[limits.DICE.most :]:
        raise RiskError(f"ranks must be a list of ranks, such as (1, 2), not {quoted(ranks)}")
    return JointOrderStatistics(*_read(pool, ranks))


def _read(written: PoolLike, given: Sequence[int]) -> tuple[Pool, tuple[int, ...]]:
    pool, ranks = any_number(written) or read_pool(written), tuple(inputs.whole(rank, "a rank", 1) for rank in given)
    if isinstance(pool, AnyNumber):
        limits.DICE.check(max(ranks))
    elif max(ranks) > len(pool):
        raise RiskError(f"{pool} has no die of rank {quoted(max(ranks))}; use 1 to {len(pool)}")
    if any(high >= low for high, low in pairwise(ranks)):
        raise RiskError(f"ranks must be listed once each and in order, such as 1,2, not {quoted(given)}")
    formulas_cost(Counter(pool.dice)).require(SMALLER)
    return pool, ranks


@dataclass(frozen=True, repr=False)
class JointOrderStatistics(Displayed):
    """The dice of some ranks in one throw."""

    pool: Pool
    ranks: tuple[int, ...]

    @property
    def valid(self) -> str:
        """For which values of its symbols a formula holds."""
        run = self._formulas.only_run
        values = f"whole values from {run.low + 1} to {run.high}" if run else "whole values"
        counts = [self.pool.count] if isinstance(self.pool, AnyNumber) else []
        return " and ".join(filter(None, [validity(self.pool.dice, counts, self.ranks[-1]), values]))

    def pmf(self, *values: object) -> Expr:
        """The chance that the dice of these ranks show these values: numbers, letters or sympy symbols."""
        if len(values) != len(self.ranks):
            raise RiskError(f"pmf needs one value for each of the {len(self.ranks)} ranks")
        points = list(map(_point, values))
        unknown_ties = sum(not (high - low).is_number for high, low in pairwise(points))
        self._check(points, unknown_ties)
        return self._formulas.pmf(points)

    @cached_property
    def possible_values(self) -> list[tuple[int, ...]]:
        """Every falling choice of one face for each rank, lowest first, whether it has a chance or not."""
        if symbolic_sides(self.pool.dice):
            raise RiskError(f"the values of {self.pool} cannot be listed; pmf gives a formula for them")
        self._formulas.listing_cost().require("ask for fewer or higher ranks")
        faces = sorted(faces_of(self.pool.dice), reverse=True)
        return sorted(combinations_with_replacement(faces, len(self.ranks)))

    @cached_property
    def distribution(self) -> Distribution[Any]:
        """The chance of each tuple of values. A pool with a symbol for its sides has none."""
        chances = {values: self.pmf(*values) for values in progress(self.possible_values, "throws")}
        return Distribution({values: chance for values, chance in chances.items() if chance != 0})

    @cached_property
    def value_symbols(self) -> list[sympy.Symbol]:
        """A symbol for each rank's value that the pool does not use."""
        taken = set(map(str, self._formulas.symbols))
        names = [name for name in ("kx" if len(self.ranks) == 1 else "jk") + "lpqrstuvwyzabcefgh" if name not in taken]
        if len(names) < len(self.ranks):
            raise RiskError("no formula here for so many ranks; fewer would work")
        return list(map(sympy.Symbol, names[: len(self.ranks)]))

    @cached_property
    def _formulas(self) -> RankFormulas:
        if isinstance(self.pool, AnyNumber):
            return FormulasForAnyNumber(self.pool, self.ranks)
        return RankFormulas(self.pool, self.ranks)

    def _check(self, points: list[Expr], unknown_ties: int = 0) -> None:
        symbols = set[object]().union(*(point.free_symbols for point in points))
        if len(points) > 1 or symbols or self._formulas.symbols:  # one value of numbered dice is always quick
            self._formulas.chance_cost(len(set(points)), symbols, unknown_ties).require(SMALLER)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.pool, self.ranks)

    def __repr__(self) -> str:
        return f"<dice of ranks {', '.join(map(str, self.ranks))} in {self.pool}>"

    def equations(self) -> list[tuple[str, Value]]:
        def event(values: Sequence[object]) -> str:
            return "P(" + ", ".join(f"X_{{({rank})}} = {value}" for rank, value in zip(self.ranks, values)) + ")"

        if symbolic_sides(self.pool.dice):
            return [(event(self.value_symbols), self.pmf(*self.value_symbols))]
        return [(event(values), chance) for values, chance in self.distribution.items()]


class OrderStatistic(JointOrderStatistics):
    """The die of one rank in a throw."""

    def cdf(self, value: object) -> Expr:
        """The chance that the die shows at most this value: a number, a letter or a sympy symbol."""
        point = _point(value)
        self._check([point])
        return self._formulas.cdf(point)

    @cached_property
    def distribution(self) -> Distribution[Any]:
        """The chance of each value. A pool with a symbol for its sides has none."""
        if symbolic_sides(self.pool.dice):
            raise RiskError(f"the values of {self.pool} cannot be listed; pmf gives a formula for them")
        self._formulas.moments_cost().require(SMALLER)
        return Distribution(self._formulas.listed_pmf())

    @property
    def mean(self) -> Expr:
        """The die's expected value."""
        return self._moments[0]

    @property
    def variance(self) -> Expr:
        """The variance of its value."""
        return self._moments[1]

    def variable(self, name: str | sympy.Symbol) -> Expr:
        """The die as a `sympy.stats` random variable. The number of sides must be a number."""
        return self.distribution.variable(name)

    @cached_property
    def _moments(self) -> tuple[Expr, Expr]:
        if not (symbolic_sides(self.pool.dice) or isinstance(self.pool, AnyNumber)):
            return self.distribution.mean, self.distribution.variance
        self._formulas.moments_cost().require(SMALLER)
        return self._formulas.moments()

    def __repr__(self) -> str:
        return f"<die of rank {self.ranks[0]} in {self.pool}: mean {in_short(self.mean)}>"

    def equations(self) -> list[tuple[str, Value]]:
        die = f"X_{{({self.ranks[0]})}}"
        return [(rf"\mathrm{{E}}\,{die}", self.mean), (rf"\mathrm{{Var}}\,{die}", self.variance)]


def _point(value: object) -> Expr:
    """A die's value as a user gave it: a whole number, a symbol, or a linear formula with whole coefficients."""
    if (symbol := inputs.symbol(value)) is not None:
        return symbol
    if isinstance(value, sympy.Expr) and value.free_symbols:
        polynomial = value.as_poly(*value.free_symbols)
        if polynomial is not None and polynomial.domain.is_ZZ and polynomial.total_degree() == 1:
            return value
    return sympy.Integer(inputs.whole(value, "a die's value, unless it is a letter,", None))
