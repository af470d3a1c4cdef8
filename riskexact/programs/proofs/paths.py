"""Why a function cannot be proved.

The random choices of one run of a function, made by a script and not by chance.

The exact distribution of a function, by running it along every sequence of choices that it can make.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from enum import Enum, auto
from fractions import Fraction
from functools import cache, lru_cache
from math import lcm, prod
from numbers import Rational
from random import Random
from typing import Any, NamedTuple

from riskexact.core import limits
from riskexact.core.budget import Cost
from riskexact.core.progress import progress
from riskexact.core.values import to_fraction


class Kind(Enum):
    """What a caller can do about an obstacle."""

    PATHS = auto()  # there are too many, and hidden dice may need fewer
    INSPECTION = auto()  # the function can tell a hidden die from a number, so only real faces will do
    UNSORTED = auto()  # the function looks at its dice in the order drawn after sorting them, so sorting must fork
    STATE = auto()  # the function does not repeat itself, which puts its other proofs in doubt too
    FIXED_SEED = auto()  # the function seeds its generator alike on each call
    ENDLESS = auto()  # a call went on drawing, and had to be stopped
    OTHER = auto()


class Obstacle(Exception):
    """Something that stands in the way of a proof. Its text completes "cannot follow this function: ..."."""

    def __init__(self, reason: str, kind: Kind = Kind.OTHER) -> None:
        super().__init__(reason)
        self.kind = kind


def most_paths() -> int:
    """How many paths the budget allows. Each is run with hidden dice and again with real ones, and is kept."""
    return Cost(seconds=0.0006, megabytes=0.002).affordable


def too_many_paths(most: int) -> Obstacle:
    if most < most_paths():
        return Obstacle("it has too many paths for a quick proof", Kind.PATHS)
    return Obstacle(str(limits.WORK.refusal(f"it has too many paths, over {most:,}")), Kind.PATHS)


def too_many_draws() -> Obstacle:
    return Obstacle(str(limits.PROOF_DRAWS.refusal("it has too many paths, perhaps from a loop that re-rolls")))


def too_many_at_once() -> Obstacle:
    return Obstacle(str(limits.PROOF_DRAWS.refusal("it draws more numbers than that at once")))


def too_many_questions() -> Obstacle:
    return Obstacle(str(limits.PROOF_DRAWS.refusal("with hidden dice it draws and compares more often than that")))


def uses_unsorted_dice() -> Obstacle:
    return Obstacle("it uses its dice both sorted and as they were drawn", Kind.UNSORTED)


def not_repeatable() -> Obstacle:
    return Obstacle(
        "it is not repeatable: given the same random choices it did something else, so it keeps state "
        "or uses randomness that a proof cannot see",
        Kind.STATE,
    )


def draws_a_float() -> Obstacle:
    return Obstacle("it draws a float, and floats have too many values to follow")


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


_PROBES = 50
FEWEST_REPEATS = 500  # a function with few paths is repeated more, since luck could hide its randomness


class Run(NamedTuple):
    """One call of a function: the forks that it met, the option that it took at each, and what it returned."""

    picks: tuple[int, ...]
    forks: tuple[Fork, ...]
    outcome: Hashable


Replay = Callable[[Sequence[int]], Run]  # runs the function with these picks; raises Obstacle


@cache
def random_scripts() -> list[list[int]]:
    """Scripts for paths at random. They are the same in every proof, so that a proof is repeatable."""
    rng = Random(0)
    return [[rng.getrandbits(30) for _ in range(MOST_FORKS)] for _ in range(_PROBES)]


def probe(replay: Replay, most_paths: int) -> list[Run]:
    """Some runs, to find out early if the function is not repeatable or has too many paths.

    The product of the options along a random path is an unbiased estimate of the number of paths
    (Knuth, 1975). Always making the same choice finds a loop that re-rolls.
    """
    runs, paths = [], 0
    for picks in random_scripts():
        runs.append(replay(picks))
        paths += prod(fork.options for fork in runs[-1].forks)
        if paths > most_paths * _PROBES and len(runs) >= _PROBES // 5:
            break
    if any(replay(run.picks) != run for run in runs):
        raise not_repeatable()
    runs += [replay([pick] * MOST_FORKS) for pick in range(-1, 8)]
    if paths > most_paths * _PROBES:
        raise too_many_paths(most_paths)
    return runs


def every_path(replay: Replay, most_paths: int) -> list[Run]:
    return list(progress(_depth_first(replay, most_paths), "paths"))


def _depth_first(replay: Replay, most_paths: int) -> Iterator[Run]:
    """Each script is the last path, with its last open choice moved on by one."""
    script: list[int] = []
    forks: tuple[Fork, ...] = ()
    for _ in range(most_paths):
        run = replay(script)
        if run.forks[: len(script)] != forks[: len(script)]:
            raise not_repeatable()
        yield run
        script, forks = list(run.picks), run.forks
        while script and script[-1] + 1 == forks[len(script) - 1].options:
            script.pop()
        if not script:
            return
        script[-1] += 1
    raise too_many_paths(most_paths)


def first_unrepeated(replay: Replay, runs: list[Run]) -> Run | None:
    """A repeat that does not come out as its run did. Going backwards exposes a function that keeps state."""
    for run in progress(runs[::-1] * (1 + FEWEST_REPEATS // len(runs)), "repeats"):
        if (again := replay(run.picks)) != run:
            return again
    return None


def chances(runs: list[Run]) -> dict[Hashable, Fraction]:
    """The chance of each outcome, given every path once."""
    ways: Counter[tuple[Hashable, int]] = Counter()
    for picks, forks, outcome in runs:
        weight = cases = 1
        for fork, pick in zip(forks, picks):
            if fork.weights:
                weight, cases = weight * fork.weights[pick], cases * sum(fork.weights)
            else:
                cases *= fork.options
        ways[outcome, cases] += weight
    found: dict[Hashable, Fraction] = defaultdict(Fraction)
    for (outcome, cases), weight in ways.items():
        found[outcome] += Fraction(weight, cases)
    return dict(found)
