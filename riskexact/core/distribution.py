"""The immutable probability distribution that rolls, battles, chains and proofs return.

A distribution keeps its chances in the cheap forms of values.py, and calculates in those forms. A chance is reduced
or factored only when it is looked up.
"""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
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
Vector = tuple[Any, ...]  # an outcome as a tuple of numbers or formulas; a single number is a tuple of one


class Distribution(FrozenMapping[K, Expr], Displayed, Generic[K]):
    """The exact chance of each outcome that can happen: an immutable mapping to sympy values.

    Parameters
    ----------
    chances : mapping
        The chance of each outcome, as a fraction or a sympy expression.
    origin : Origin, optional
        The question that the distribution answers. riskexact sets this for its own results.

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
        self.unreduced: Mapping[K, Value] = MappingProxyType(dict(chances))  # the chances as they were given
        self.origin = origin

    @cached_property
    def mean(self) -> Any:
        """The expected outcome. If the outcomes are tuples, this is the tuple of their parts' means."""
        return self._of_each_part("a mean", lambda chances, values: total(map(mul, chances, values)))

    @cached_property
    def variance(self) -> Any:
        """The variance E(X^2) - E(X)^2. If the outcomes are tuples, this is the tuple of their parts' variances."""

        def variance(chances: list[Unreduced], values: list[Unreduced]) -> Unreduced:
            mean = total(map(mul, chances, values))
            return total(chance * value * value for chance, value in zip(chances, values)) - mean * mean

        return self._of_each_part("a variance", variance)

    def probability(self, event: Callable[[K], object]) -> Expr:
        """Return the chance that `event(outcome)` is true.

        >>> import riskexact as rx
        >>> rx.roll(3, 2).probability(lambda lost: lost.defender >= 1)
        5501/7776
        """
        return exact(total(self._chances_where(event, "probability").values()))

    def given(self, event: Callable[[K], object]) -> Distribution[K]:
        """Return the conditional distribution, given that `event(outcome)` is true. Raises RiskError if it never is.

        >>> import riskexact as rx
        >>> rx.roll(3, 2).given(lambda lost: lost.defender >= 1)
        {(0, 2): 2890/5501, (1, 1): 2611/5501}
        """
        chances = self._chances_where(event, "given")
        whole = total(chances.values())
        try:
            scale = Ratio(1) / whole
        except ZeroDivisionError:
            raise RiskError("the condition has the chance 0, so there is no conditional distribution") from None
        return Distribution({outcome: chance * scale for outcome, chance in chances.items()})

    def map(self, reshape: Callable[[K], Any]) -> Distribution[Any]:
        """Return the distribution of `reshape(outcome)`.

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
        """Return the distribution of the sum of `times` independent outcomes. Tuples are added part by part.

        >>> import riskexact as rx
        >>> rx.roll(1, 1).repeated(2)
        {(0, 2): 25/144, (1, 1): 35/72, (2, 0): 49/144}
        """
        vectors = _as_vectors(list(self), "a sum")
        sums = _convolution_power(vectors, list(self._chances.values()), inputs.whole(times, "the number of repeats"))
        return Distribution({shaped_like(next(iter(self)), vector): chance for vector, chance in sums.items()})

    def quantile(self, chance: object) -> K:
        """Return the least outcome x with P(X <= x) >= chance. The chance is written as in 0.9, "90%" or "9/10".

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
        raise RiskError("the chances add up to less than the chance that was asked for, so there is no such quantile")

    def sample(self, rng: Random, k: int = 1) -> list[K]:
        """Return a list of k outcomes, drawn with exactly these chances by `rng`, which is a `random.Random`.

        >>> import random, riskexact as rx
        >>> len(rx.battle(10, 10).survivors.sample(random.Random(1), k=5))
        5
        """
        if not hasattr(rng, "randrange"):
            raise RiskError(f"sample draws from a random.Random, such as random.Random(1), not from {quoted(rng)}")
        k = inputs.whole(k, "k")
        budget.held(k, overhead=8).require("draw fewer at a time")
        outcomes, ends = self._cumulative_weights
        return [outcomes[bisect_right(ends, rng.randrange(ends[-1]))] for _ in range(k)]

    @cached_property
    def _cumulative_weights(self) -> tuple[list[K], list[int]]:
        """The outcomes, and the running totals of their chances' numerators over a common denominator."""
        if not all(map(is_number, self.unreduced.values())):
            raise RiskError("only a distribution of exact numbers can be sampled; use numbered dice such as 3d6")
        weights, cases = over_common_denominator(map(ratio, self.unreduced.values()))
        if sum(weights) != cases or min(weights) < 0:
            raise RiskError("the chances must not be negative, and must add up to 1")
        return list(self), list(accumulate(weights))

    def variable(self, name: str | sympy.Symbol) -> Expr:
        """Return the outcome as a `sympy.stats` random variable. Give independent variables different names.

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
        values = [exact(value) for (value,) in _as_vectors(list(self), "a random variable")]
        variable: Expr = stats.FiniteRV(
            sympy.Symbol(str(name)), dict(zip(values, map(exact_expression, self.values())))
        )
        return variable

    @cached_property
    def _chances(self) -> dict[K, Unreduced]:
        """The chances, in forms that can be added and multiplied."""
        return dict(zip(self, unreduced(self.unreduced.values())))

    def _chances_where(self, event: Callable[[K], object], method: str) -> dict[K, Unreduced]:
        """Return the chances of the outcomes in the event. `method` names the caller in an error."""
        _require_function(event, method)
        return {outcome: chance for outcome, chance in self._chances.items() if event(outcome)}

    def _of_each_part(self, task: str, statistic: Callable[[list[Unreduced], list[Unreduced]], Unreduced]) -> Any:
        """Return `statistic(chances, values)` for each part of the outcomes, in the shape of an outcome."""
        results = []
        for values in zip(*_as_vectors(list(self), task)):
            numbers = unreduced([*self._chances.values(), *values])  # in one call, since both may have symbols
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


@dataclass(frozen=True)
class Origin:
    """The question that a distribution answers, and the function that turns the armies lost into its outcomes.

    When a user's program disagrees with the distribution, the code that checks the program uses this to ask the same
    question under mistaken rules, and so to see which mistake the program may have made.
    """

    question: Any
    reshape: Callable[[Any], Any] | None = lambda losses: losses  # None after pickling, which cannot keep it


def _sum(chances: list[Value]) -> Value:
    """Return the sum of the chances of outcomes that `map` has merged."""
    try:
        return chances[0] if len(chances) == 1 else total(unreduced(chances))
    except RiskError:
        # A user's own distribution may hold floats. `map` still works on it, though no exact statistic does.
        return sum(map(exact, chances))


def _are_equal(ours: object, theirs: object) -> bool:
    """Return whether two chances are equal, even if one is factored and the other is not."""
    are_formulas = isinstance(ours, Expr) and isinstance(theirs, Expr) and not ours.is_Rational
    return bool(ours == theirs or (are_formulas and sympy.expand(ours) == sympy.expand(theirs)))


def _require_function(function: object, method: str) -> None:
    if not callable(function):
        raise RiskError(f"{method} needs a function of the outcome, such as a lambda, not {quoted(function)}")


def _as_vectors(outcomes: Sequence[object], task: str) -> list[tuple[Any, ...]]:
    """Return each outcome as a tuple of exact numbers or formulas.

    Raises RiskError, which names the `task`, unless all outcomes are exact and have the same shape.
    """
    vectors = [tuple(outcome) if isinstance(outcome, tuple) else (outcome,) for outcome in outcomes]
    if not vectors:
        raise RiskError(f"{task} needs at least one outcome")
    for outcome, vector in zip(outcomes, vectors):
        is_alike = len(vector) == len(vectors[0]) and isinstance(outcome, tuple) == isinstance(outcomes[0], tuple)
        if not is_alike or not all(map(_is_exact, vector)):
            raise RiskError(
                f"{task} needs outcomes that are all exact numbers, or all tuples of them of one length, "
                f"not {label(outcome)}; use .map(...) to make them so"
            )
    return vectors


def _is_exact(part: object) -> bool:
    """Return whether one part of an outcome is a rational number or a formula without floats."""
    try:
        return hasattr(part, "denominator") or exact_expression(part) is not None
    except RiskError:
        return False


def _convolution_power(outcomes: list[Vector], chances: list[Unreduced], times: int) -> dict[Vector, Unreduced]:
    """Return the chance of each sum of `times` independent outcomes that all have the given chances."""
    weights: list[Any] = chances
    denominator = 1
    is_numeric = all(map(is_number, chances))
    if is_numeric:  # integers add faster than fractions
        weights, denominator = over_common_denominator(map(ratio, chances))
    sums: dict[Vector, Any] = {(0,) * len(outcomes[0]): 1}
    for done in progress(range(times), "repeats"):
        _require_remaining_repeats(len(sums) * len(outcomes), done, times, denominator if is_numeric else None)
        longer: dict[Vector, Any] = defaultdict(int)
        for so_far, weight in sums.items():
            for outcome, more in zip(outcomes, weights):
                longer[tuple(map(add, so_far, outcome))] += weight * more
        sums = longer
    scale = Ratio(1, denominator**times)
    return {vector: scale * weight for vector, weight in sums.items()}


def _require_remaining_repeats(products: int, done: int, times: int, denominator: int | None) -> None:
    """Raise LimitError if the `times - done` remaining convolutions would exceed the budget.

    Each is assumed to need `products` multiplications, as the next one does, so the estimate is a low one. How fast the
    number of different sums grows depends on the outcomes, so the work cannot be estimated beforehand, and is checked
    before each convolution. `denominator` is the chances' common denominator, or None if they are formulas.
    """
    steps = products * min(times - done, 10**18)
    if denominator is None:
        cost = budget.steps(steps, overhead=200 + 40 * min(times, 10**6))
    else:
        cost = budget.steps(steps, min(times, 10**18) * log2(denominator))
    (cost + budget.held(products, overhead=200)).require("use fewer repeats")
