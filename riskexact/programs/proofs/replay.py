"""The exact distribution of a function, by running it along every sequence of choices that it can make."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from fractions import Fraction
from functools import cache
from math import prod
from random import Random
from typing import NamedTuple

from riskexact.core.progress import progress
from riskexact.programs.proofs.obstacles import not_repeatable, too_many_paths
from riskexact.programs.proofs.scripts import MOST_FORKS, Fork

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
