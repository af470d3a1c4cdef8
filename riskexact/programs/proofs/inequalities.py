"""Systems of inequalities between dice, and how many throws satisfy them.

The throws are counted and never listed, so the work does not grow with the number of faces.
"""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import pairwise
from math import comb, prod
from typing import NamedTuple
from zlib import crc32

from riskexact.programs.proofs.obstacles import Kind, Obstacle
from riskexact.programs.proofs.scripts import Fork

_KEPT = 50_000  # systems in each cache; the paths of a proof share nearly all of theirs
_MOST_DOWN_SETS = 256  # counting takes their square


class Bounds(NamedTuple):
    low: int
    high: int


class Inequality(NamedTuple):
    """x[lower] + gap <= x[upper], where the gap is 0 or 1."""

    lower: int
    upper: int
    gap: int


@dataclass(frozen=True, eq=False)  # hashed by identity, which keeps the caches below quick
class System:
    """What is known of some dice x[0], x[1], ...: bounds on each, and inequalities between them.

    The dice of a hand are the order statistics of a throw, so their faces stand for each order in which they can fall.
    """

    bounds: tuple[Bounds, ...]
    inequalities: tuple[Inequality, ...] = ()
    hands: tuple[frozenset[int], ...] = ()

    @cached_property
    def solutions(self) -> int:
        """The number of throws that fit.

        Going up through the faces, the dice that show no more than the current face form a down-set
        of the inequalities. A throw is a chain of down-sets, with a face for each step. Between two
        neighbouring bounds all faces are alike, so m steps there take comb(faces, m) ways.
        """
        ways = Counter({frozenset[int](): 1})
        for start, stop in pairwise(sorted({cut for low, high in self.bounds for cut in (low, high + 1)})):
            free = {die for die, (low, high) in enumerate(self.bounds) if low <= start <= high}
            chains, ways = ways, ways.copy()
            for steps in range(1, min(stop - start, len(free)) + 1):
                chains = self._one_step_on(chains, free)
                ways.update({placed: count * comb(stop - start, steps) for placed, count in chains.items()})
        return ways[frozenset(range(len(self.bounds)))]

    def _one_step_on(self, chains: Counter[frozenset[int]], free: set[int]) -> Counter[frozenset[int]]:
        """Extend each chain by some of the free dice, which all show the next face."""
        longer: Counter[frozenset[int]] = Counter()
        for placed, count in chains.items():
            for down_set, strictly_below in self._down_sets.items():
                if strictly_below <= placed < down_set and down_set - placed <= free:
                    orders = prod(comb(len(hand - placed), len(hand & (down_set - placed))) for hand in self.hands)
                    longer[down_set] += count * orders
        return longer

    @cached_property
    def _down_sets(self) -> dict[frozenset[int], frozenset[int]]:
        """Each set of dice that holds all those below its own, and the dice that are strictly below one of them."""
        down_sets = {frozenset[int]()}
        for die in range(len(self.bounds)):
            below = {die}
            while more := {lower for lower, upper, _ in self.inequalities if upper in below} - below:
                below |= more
            down_sets |= {down_set | below for down_set in down_sets}
            if len(down_sets) > _MOST_DOWN_SETS:
                raise Obstacle("it compares too many dice with each other", Kind.PATHS)
        return {
            down_set: frozenset(lower for lower, upper, gap in self.inequalities if gap and upper in down_set)
            for down_set in down_sets
        }


class Branching(NamedTuple):
    """The answers that a question about the dice can have, what is known after each, and the fork between them."""

    answers: tuple[bool, ...]
    systems: tuple[System, ...]
    fork: Fork


@lru_cache(maxsize=_KEPT)
def one_die(faces: int) -> System:
    """A die that shows one of 0 to faces - 1."""
    return System((Bounds(0, faces - 1),))


@lru_cache(maxsize=_KEPT)
def sorted_hand(bounds: Bounds, dice: int) -> System:
    """The order statistics of so many like dice, lowest first."""
    rising = tuple(Inequality(die, die + 1, 0) for die in range(dice - 1))
    return System((bounds,) * dice, rising, (frozenset(range(dice)),))


@lru_cache(maxsize=_KEPT)
def joined(first: System, second: System) -> System:
    """Both systems as one, with the second's dice numbered after the first's."""
    shift = len(first.bounds)
    shifted = (Inequality(lower + shift, upper + shift, gap) for lower, upper, gap in second.inequalities)
    hands = (frozenset(die + shift for die in hand) for hand in second.hands)
    return System(first.bounds + second.bounds, (*first.inequalities, *shifted), (*first.hands, *hands))


@lru_cache(maxsize=_KEPT)
def split_by_order(system: System, die: int, other: int) -> Branching:
    """Whether x[die] < x[other]."""
    no, yes = Inequality(other, die, 0), Inequality(die, other, 1)
    return _split(system, *(replace(system, inequalities=(*system.inequalities, new)) for new in (no, yes)))


@lru_cache(maxsize=_KEPT)
def split_by_face(system: System, die: int, face: int) -> Branching:
    """Whether x[die] < face."""
    low, high = system.bounds[die]
    if not low < face <= high:
        return Branching((high < face,), (system,), Fork(1))
    before, after = system.bounds[:die], system.bounds[die + 1 :]
    no, yes = Bounds(face, high), Bounds(low, face - 1)
    return _split(system, *(replace(system, bounds=(*before, new, *after)) for new in (no, yes)))


def _split(system: System, if_no: System, if_yes: System) -> Branching:
    no, yes = system.solutions - if_yes.solutions, if_yes.solutions
    if no and yes:
        return Branching((False, True), (if_no, if_yes), Fork(2, weights=(no, yes)))
    return Branching((bool(yes),), (system,), Fork(1))


@lru_cache(maxsize=_KEPT)
def solution(system: System, number: int) -> tuple[int, ...]:
    """A throw that fits: the highest for number 0, the lowest for 1, and a scattered one for any other.

    Once the bounds are tight, any face within a die's bounds can be completed to a whole throw.
    """
    bounds = _tightened(list(system.bounds), system.inequalities)
    if number < 2:
        return tuple(low if number else high for low, high in bounds)
    for turn in range(len(bounds)):
        die = (turn + number) % len(bounds)
        low, high = bounds[die]
        face = low + crc32(f"{number} {bounds}".encode()) % (high - low + 1)
        bounds[die] = Bounds(face, face)
        bounds = _tightened(bounds, system.inequalities)
    return tuple(low for low, _ in bounds)


def _tightened(bounds: list[Bounds], inequalities: tuple[Inequality, ...]) -> list[Bounds]:
    lows, highs = [low for low, _ in bounds], [high for _, high in bounds]
    while loose := [(i, j, gap) for i, j, gap in inequalities if lows[i] + gap > lows[j] or highs[i] + gap > highs[j]]:
        for lower, upper, gap in loose:
            lows[upper], highs[lower] = max(lows[upper], lows[lower] + gap), min(highs[lower], highs[upper] - gap)
    return list(map(Bounds, lows, highs))
