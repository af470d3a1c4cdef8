"""The random choices of one run of a function, made by a script and not by chance."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import lru_cache
from math import lcm
from numbers import Rational
from random import Random
from typing import Any, NamedTuple

from riskexact.core import limits
from riskexact.core.ratios import to_fraction
from riskexact.programs.proofs.obstacles import Obstacle, too_many_at_once, too_many_draws

MOST_FORKS = limits.PROOF_DRAWS.most


class Fork(NamedTuple):
    """A random choice between so many options."""

    options: int
    faces: Sequence[int] | None = None  # the number that each option gives, in rising order, if they are numbers
    weights: tuple[int, ...] | None = None  # the options' relative chances, unless they are equal


@lru_cache(maxsize=1024)
def numbers(low: int, count: int) -> Fork:
    """The choice of one of `count` consecutive integers."""
    return Fork(count, range(low, low + count))


class Script:
    """Takes option `picks[n]` at the n-th fork, and the first option after those. It notes each fork that it meets."""

    too_long = staticmethod(too_many_draws)
    sorts_at_once = False  # whether hidden dice may be sorted with no fork

    def __init__(self, picks: Sequence[int], refuse: Callable[[Obstacle], None]) -> None:
        self._planned, self.refuse = picks, refuse
        self.forks: list[Fork] = []
        self.picks: list[int] = []

    def choose(self, fork: Fork) -> int:
        """The option to take at this fork."""
        depth = len(self.picks)
        if depth >= MOST_FORKS:
            self.refuse(self.too_long())
            return self._by_chance(fork)
        pick = self._planned[depth] % fork.options if depth < len(self._planned) else 0
        self.forks.append(fork)
        self.picks.append(pick)
        return pick

    def draw(self, fork: Fork) -> int:
        """The option that a draw gives, which the function gets to see."""
        return self.choose(fork)

    def number(self, low: int, count: int, kind: type = int) -> Any:
        """A draw of one of `count` consecutive integers. `kind` is the type that the real draw has."""
        face = low + self.choose(numbers(low, count))
        return face if kind is int else kind(face)

    def items(
        self, population: Sequence[Any], times: int, weights: Sequence[Any] | None = None, kind: type = int
    ) -> list[Any]:
        """So many draws with replacement. Items that are ints come as the type `kind`."""
        if times > MOST_FORKS:
            raise too_many_at_once()
        if weights is not None and len(set(weights)) > 1:
            exact = _whole_weights(weights)
            possible = [index for index, weight in enumerate(exact) if weight]
            fork = Fork(len(possible), weights=tuple(exact[index] for index in possible))
            return [_as_kind(population[possible[self.draw(fork)]], kind) for _ in range(times)]
        faces = _as_faces(population)
        if isinstance(faces, range):
            return [self.number(faces.start, len(faces), kind) for _ in range(times)]
        fork = Fork(len(population), faces)
        return [_as_kind((faces or population)[self.draw(fork)], kind) for _ in range(times)]

    def distinct_indices(self, size: int, times: int) -> list[int]:
        """So many draws without replacement from range(size), by a partial Fisher-Yates shuffle."""
        moved: dict[int, int] = {}
        drawn = []
        for left in range(size, size - times, -1):
            index = self.draw(Fork(left))
            drawn.append(moved.get(index, index))
            moved[index] = moved.get(left - 1, left - 1)
        return drawn

    def _by_chance(self, fork: Fork) -> int:
        """A really random option, so that a run which cannot be followed still ends as it would have."""
        rng = Random()
        return rng.choices(range(fork.options), fork.weights)[0] if fork.weights else rng.randrange(fork.options)


def _as_kind(item: Any, kind: type) -> Any:
    return item if kind is int else kind(item)


def _as_faces(population: Sequence[Any]) -> Sequence[int] | None:
    """The population in rising order if it could be a die's faces, and as a range if they are consecutive."""
    if type(population) is range and population.step == 1:
        return population
    if len(population) > limits.FACES.most or type(population) not in (list, tuple, range):
        return None
    if set(map(type, population)) != {int}:
        return None
    faces = tuple(sorted(population))
    consecutive = range(faces[0], faces[0] + len(faces))
    return consecutive if faces == tuple(consecutive) else faces


def exactly(weight: Any) -> Fraction:
    """A weight as a fraction. Raises Obstacle for a float that is not quite what it says, such as 0.1."""
    if isinstance(weight, Rational):
        return to_fraction(weight)
    if Fraction(float(weight)) != Fraction(str(float(weight))):
        raise Obstacle("it draws with a float weight such as 0.1, where integers or Fractions are exact")
    return Fraction(float(weight))


def _whole_weights(weights: Sequence[Any]) -> list[int]:
    fractions = list(map(exactly, weights))
    if min(fractions) < 0:
        raise Obstacle("it draws with a negative weight")
    scale = lcm(*(fraction.denominator for fraction in fractions))
    return [int(fraction * scale) for fraction in fractions]
