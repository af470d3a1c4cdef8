"""A `random.Random` that makes no random choice: it follows a script, and notes what it was asked."""

import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from itertools import pairwise
from numbers import Rational
from random import Random
from typing import Any, NoReturn

from riskexact.core import limits

Fork = int | tuple[Fraction, ...]  # so many equally likely options, or the chance of each


class Refusal(BaseException):
    """Ends a replay. Not an Exception, so that the replayed function does not catch it."""


def width(fork: Fork) -> int:
    return fork if isinstance(fork, int) else len(fork)


class Chooser(Random):
    def __init__(self, real: Mapping[str, Callable[..., Any]]) -> None:
        self._real = real
        self.gauss_next = None
        self.is_released = False
        self.refusal: str | None = None
        self.begin(lambda depth, options: 0)

    def begin(self, pick: Callable[[int, int], int]) -> None:
        """Start a run in which `pick(choices so far, options)` makes each choice."""
        self._pick = pick
        self.forks: list[Fork] = []
        self.picks: list[int] = []

    def refuse(self, reason: str) -> NoReturn:
        self.refusal = self.refusal or reason
        self.release()  # or a loop that swallows the refusal and tries again would never end
        raise Refusal

    def release(self) -> None:
        """Be really random from now on, for any code that has kept hold of this generator or its methods."""
        self.is_released = True
        vars(self).update(self._real)

    def _choose(self, fork: Fork) -> int:
        if len(self.forks) >= limits.PROOF_DRAWS.most:
            detail = "it has too many paths, perhaps from a loop that re-rolls"
            self.refuse(str(limits.PROOF_DRAWS.refusal(detail)))
        self.picks.append(self._pick(len(self.forks), width(fork)))
        self.forks.append(fork)
        return self.picks[-1]

    def _randbelow(self, n: int) -> int:  # randint, randrange, choice and shuffle all come here
        return self._choose(n)

    def getrandbits(self, k: int, /) -> int:
        if operator.index(k) < 0:
            raise ValueError("number of bits must be non-negative")
        return self._choose(1 << operator.index(k))

    def sample(self, population: Any, k: int, *, counts: Iterable[int] | None = None) -> list[Any]:
        # The library's own redraws until an item is new, which has no end of paths.
        if counts is not None or not isinstance(population, Sequence) or not 0 <= k <= len(population):
            return super().sample(population, k, counts=counts)
        moved: dict[int, int] = {}
        drawn = []
        for left in range(len(population), len(population) - k, -1):
            index = self._choose(left)
            drawn.append(population[moved.get(index, index)])
            moved[index] = moved.get(left - 1, left - 1)
        return drawn

    def choices(self, population: Any, weights: Any = None, *, cum_weights: Any = None, k: int = 1) -> list[Any]:
        given: Any = list(weights) if isinstance(weights, Iterable) else weights
        Random.choices(self, population, given, cum_weights=cum_weights, k=0)  # raises as the library does
        if given is None and cum_weights is None:
            return [population[self._choose(len(population) or 1)] for _ in range(k)]
        if cum_weights is not None:
            exact = [b - a for a, b in pairwise([Fraction(0), *map(self._exactly, cum_weights)])]
        else:
            exact = [Fraction(1)] * len(given) if len(set(given)) == 1 else list(map(self._exactly, given))
        if min(exact) < 0:
            self.refuse("it gives `choices` a negative weight")
        possible, total = [index for index, weight in enumerate(exact) if weight], sum(exact)
        fork = tuple(Fraction(exact[index], total) for index in possible)
        return [population[possible[self._choose(fork)]] for _ in range(k)]

    def _exactly(self, weight: Any) -> Fraction:
        if isinstance(weight, Rational):
            return Fraction(int(weight.numerator), int(weight.denominator))
        if Fraction(float(weight)) != Fraction(str(float(weight))):  # 0.25 is what it says; 0.1 is not
            self.refuse(f"it gives `choices` the float weight {weight}, where integers or Fractions are exact")
        return Fraction(float(weight))

    def random(self) -> NoReturn:
        self.refuse("it draws a float, and floats have too many values to follow")

    def seed(self, *args: Any, **kwargs: Any) -> NoReturn:
        self.refuse("it seeds the generator, whose randomness a proof cannot see")

    def getstate(self) -> NoReturn:
        self.refuse("it reads the generator's state, whose randomness a proof cannot see")

    def setstate(self, state: Any) -> NoReturn:
        self.refuse("it sets the generator's state, whose randomness a proof cannot see")
