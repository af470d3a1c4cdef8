"""How results show in Jupyter and in `sympy.latex`.

The base of the results that are mappings.

The distribution of a sum of independent outcomes that are all alike.

The immutable distribution that rolls, battles, chains and proofs return.
"""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, islice
from math import log2
from operator import add, mul
from random import Random
from types import MappingProxyType
from typing import Any, Generic, TypeVar

import sympy
from sympy import Expr

from riskexact.core import budget, inputs
from riskexact.core.errors import RiskError, quoted
from riskexact.core.numerals import in_short
from riskexact.core.progress import progress
from riskexact.core.results import Displayed, FrozenMapping
from riskexact.core.values import (
    Ratio,
    Unreduced,
    Value,
    as_key,
    as_vectors,
    exact,
    exact_expression,
    is_number,
    label,
    over_common_denominator,
    ratio,
    shaped_like,
    total,
    unreduced,
)

K = TypeVar("K", bound=Hashable)


Vector = tuple[Any, ...]


def convolution_power(outcomes: list[Vector], chances: list[Unreduced], times: int) -> dict[Vector, Unreduced]:
    """The chance of each sum of `times` independent outcomes."""
    weights: list[Any] = chances
    denominator = 1
    if is_numeric := all(map(is_number, chances)):  # integers add faster than fractions
        weights, denominator = over_common_denominator(map(ratio, chances))
    sums: dict[Vector, Any] = {(0,) * len(outcomes[0]): 1}
    for done in progress(range(times), "repeats"):
        _check_work_left(len(sums) * len(outcomes), done, times, denominator if is_numeric else None)
        longer: dict[Vector, Any] = defaultdict(int)
        for so_far, weight in sums.items():
            for outcome, more in zip(outcomes, weights):
                longer[tuple(map(add, so_far, outcome))] += weight * more
        sums = longer
    scale = Ratio(1, denominator**times)
    return {vector: scale * weight for vector, weight in sums.items()}


def _check_work_left(products: int, done: int, times: int, denominator: int | None) -> None:
    """Refuse as soon as the repeats that are left would take too long, even if there were no new sums.

    How fast the sums multiply depends on the outcomes, so this cannot be estimated beforehand.
    """
    steps = products * min(times - done, 10**18)
    if denominator is None:
        cost = budget.steps(steps, overhead=200 + 40 * min(times, 10**6))
    else:
        cost = budget.steps(steps, min(times, 10**18) * log2(denominator))
    (cost + budget.held(products, overhead=200)).require("use fewer repeats")


@dataclass(frozen=True)
class Origin:
    """The question that a distribution answers, and how its outcomes follow from the armies lost.

    With it a failed check can ask the same question under mistaken rules.
    """

    question: Any
    reshape: Callable[[Any], Any] | None = lambda losses: losses  # None if a pickle could not keep it


class Distribution(FrozenMapping[K, Expr], Displayed, Generic[K]):
    """The exact chance of each outcome that can happen: an immutable mapping to sympy values.

    Parameters
    ----------
    chances : mapping
        The chance of each outcome, as a fraction or a sympy expression.

    Examples
    --------
    >>> import riskexact as rx
    >>> lost = rx.roll(3, 2).map(lambda losses: losses.attacker)
    >>> lost[2], lost.mean, lost.variance
    (2275/7776, 2387/2592, 4420535/6718464)
    """

    def __init__(self, chances: Mapping[K, Value], origin: Origin | None = None) -> None:
        if not isinstance(chances, Iterable) or isinstance(chances, str):
            raise RiskError(f"a distribution is made from a dict of chances, not from {quoted(chances)}")
        self.unreduced: Mapping[K, Value] = MappingProxyType(dict(chances))  # for work that needs no lowest terms
        self.origin = origin

    @cached_property
    def mean(self) -> Any:
        """The expected outcome. Of pairs, the pair of their means."""
        return self._of_each_part("a mean", lambda chances, values: total(map(mul, chances, values)))

    @cached_property
    def variance(self) -> Any:
        """E(X^2) - E(X)^2. Of pairs, the pair of their variances."""

        def variance(chances: list[Unreduced], values: list[Unreduced]) -> Unreduced:
            mean = total(map(mul, chances, values))
            return total(chance * value * value for chance, value in zip(chances, values)) - mean * mean

        return self._of_each_part("a variance", variance)

    def probability(self, event: Callable[[K], object]) -> Expr:
        """The chance that `event(outcome)` is true.

        >>> import riskexact as rx
        >>> rx.roll(3, 2).probability(lambda lost: lost.defender >= 1)
        5501/7776
        """
        return exact(total(self._where(event, "probability").values()))

    def given(self, event: Callable[[K], object]) -> Distribution[K]:
        """The conditional distribution, given that `event(outcome)` is true. Raises RiskError if it never is.

        >>> import riskexact as rx
        >>> rx.roll(3, 2).given(lambda lost: lost.defender >= 1)
        {(0, 2): 2890/5501, (1, 1): 2611/5501}
        """
        chances = self._where(event, "given")
        whole = total(chances.values())
        try:
            scale = Ratio(1) / whole
        except ZeroDivisionError:
            raise RiskError("the condition has the chance 0, so nothing can be given it") from None
        return Distribution({outcome: chance * scale for outcome, chance in chances.items()})

    def map(self, reshape: Callable[[K], Any]) -> Distribution[Any]:
        """The distribution of `reshape(outcome)`.

        >>> import riskexact as rx
        >>> rx.roll(3, 2).map(lambda losses: losses.defender > 0)
        {True: 5501/7776, False: 2275/7776}
        """
        _require_function(reshape, "map")
        groups: dict[Hashable, list[Value]] = defaultdict(list)
        for outcome, chance in self.unreduced.items():
            groups[as_key(reshape(outcome))].append(chance)
        origin = self.origin
        if origin and (earlier := origin.reshape):
            origin = Origin(origin.question, lambda losses: as_key(reshape(earlier(losses))))
        return Distribution({outcome: _sum(chances) for outcome, chances in groups.items()}, origin)

    def repeated(self, times: int) -> Distribution[K]:
        """The distribution of the sum of so many independent outcomes. Pairs are added part by part.

        >>> import riskexact as rx
        >>> rx.roll(1, 1).repeated(2)
        {(0, 2): 25/144, (1, 1): 35/72, (2, 0): 49/144}
        """
        vectors = as_vectors(list(self), "a sum")
        sums = convolution_power(vectors, list(self._chances.values()), inputs.whole(times, "the number of repeats"))
        return Distribution({shaped_like(next(iter(self)), vector): chance for vector, chance in sums.items()})

    def quantile(self, chance: object) -> K:
        """The least outcome x with P(X <= x) >= chance, which is written as in 0.9, "90%" or "9/10".

        >>> import riskexact as rx
        >>> rx.roll(3, 2).map(lambda lost: lost.attacker).quantile("50%")
        1
        """
        level, so_far = inputs.chance(chance, "a quantile"), Ratio(0)
        if not all(map(is_number, [*self, *self.unreduced.values()])):
            raise RiskError(
                "a quantile needs outcomes and chances that are single rational numbers; .map(...) picks one part"
            )
        for outcome in sorted(self, key=ratio):
            so_far += ratio(self.unreduced[outcome])
            if so_far >= level:
                return outcome
        raise RiskError("the chances add up to less than that, so there is no such quantile")

    def sample(self, rng: Random, k: int = 1) -> list[K]:
        """A list of k outcomes, drawn with exactly these chances from a `random.Random`.

        >>> import random, riskexact as rx
        >>> len(rx.battle(10, 10).survivors.sample(random.Random(1), k=5))
        5
        """
        if not hasattr(rng, "randrange"):
            raise RiskError(f"sample draws from a random.Random, such as random.Random(1), not from {quoted(rng)}")
        budget.held(k := inputs.whole(k, "k"), overhead=8).require("draw fewer at a time")
        outcomes, ends = self._intervals
        return [outcomes[bisect_right(ends, rng.randrange(ends[-1]))] for _ in range(k)]

    @cached_property
    def _intervals(self) -> tuple[list[K], list[int]]:
        """The outcomes, and where each one's whole numbers end. It has as many as its chance has cases."""
        if not all(map(is_number, self.unreduced.values())):
            raise RiskError("only a distribution of exact numbers can be sampled; use numbered dice such as 3d6")
        weights, cases = over_common_denominator(map(ratio, self.unreduced.values()))
        if sum(weights) != cases or min(weights) < 0:
            raise RiskError("the chances must not be negative, and must add up to 1")
        return list(self), list(accumulate(weights))

    def variable(self, name: str | sympy.Symbol) -> Expr:
        """The outcome as a `sympy.stats` random variable. Give independent variables different names.

        >>> import riskexact as rx
        >>> from sympy.stats import P
        >>> P(rx.roll(3, 2).map(lambda lost: lost.attacker).variable("L") > 1)
        2275/7776
        """
        from sympy import stats

        if not isinstance(name, str | sympy.Symbol):
            raise RiskError(f"a variable's name is text, such as 'X', not {quoted(name)}")
        if any(isinstance(outcome, tuple) for outcome in self):
            raise RiskError("a random variable needs single numbers; pick one, as in .map(lambda lost: lost.attacker)")
        values = [exact(value) for (value,) in as_vectors(list(self), "a random variable")]
        variable: Expr = stats.FiniteRV(
            sympy.Symbol(str(name)), dict(zip(values, map(exact_expression, self.values())))
        )
        return variable

    @cached_property
    def _chances(self) -> dict[K, Unreduced]:
        return dict(zip(self, unreduced(self.unreduced.values())))

    def _where(self, event: Callable[[K], object], method: str) -> dict[K, Unreduced]:
        _require_function(event, method)
        return {outcome: chance for outcome, chance in self._chances.items() if event(outcome)}

    def _of_each_part(self, task: str, statistic: Callable[[list[Unreduced], list[Unreduced]], Unreduced]) -> Any:
        results = []
        for values in zip(*as_vectors(list(self), task)):
            numbers = unreduced([*self._chances.values(), *values])  # together, since both may have symbols
            results.append(exact(statistic(numbers[: len(self)], numbers[len(self) :])))
        return shaped_like(next(iter(self)), results)

    def __getitem__(self, outcome: Any) -> Expr:
        return exact(self.unreduced[outcome])

    def __contains__(self, outcome: object) -> bool:
        return outcome in self.unreduced

    def __iter__(self) -> Iterator[K]:
        return iter(self.unreduced)

    def __len__(self) -> int:
        return len(self.unreduced)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Mapping):
            return NotImplemented
        return set(self) == set(other) and all(_are_equal(self[outcome], other[outcome]) for outcome in self)

    __hash__ = FrozenMapping.__hash__

    def __reduce__(self) -> tuple[Any, ...]:
        chances = {key: p if is_number(p) else exact(p) for key, p in self.unreduced.items()}
        return Distribution, (chances, self.origin and Origin(self.origin.question, reshape=None))

    def __repr__(self) -> str:
        shown = [f"{label(key)}: {in_short(self[key])}" for key in islice(self, 6)]
        rest = [f"... {len(self) - 6:,} more"] if len(self) > 6 else []
        return "{" + ", ".join(shown + rest) + "}"

    def equations(self) -> list[tuple[str, Value]]:
        from riskexact.presentation.notebook import event

        return [(f"P({event(outcome)})", chance) for outcome, chance in self.unreduced.items()]


def _sum(chances: list[Value]) -> Value:
    try:
        return chances[0] if len(chances) == 1 else total(unreduced(chances))
    except RiskError:
        # A user's own distribution may hold floats. It can be regrouped, though nothing exact follows from it.
        return sum(map(exact, chances))


def _are_equal(ours: object, theirs: object) -> bool:
    """Whether two chances are equal, even if one is factored and the other is not."""
    are_formulas = isinstance(ours, Expr) and isinstance(theirs, Expr) and not ours.is_Rational
    return bool(ours == theirs or (are_formulas and sympy.expand(ours) == sympy.expand(theirs)))


def _require_function(function: object, method: str) -> None:
    if not callable(function):
        raise RiskError(f"{method} needs a function of the outcome, such as a lambda, not {quoted(function)}")
