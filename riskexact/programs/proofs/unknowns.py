"""Systems of inequalities between dice, and how many throws satisfy them.

The throws are counted and never listed, so the work does not grow with the number of faces.

Draws that stay undecided, and fork only when something is asked about them.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import pairwise
from math import comb, prod
from typing import NamedTuple
from zlib import crc32

from riskexact.programs.proofs.paths import Fork, Kind, Obstacle, Script, not_repeatable, uses_unsorted_dice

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


_SOLUTIONS = 32  # of each system, among which a run's real faces are picked


@dataclass(slots=True)
class _Group:
    """Draws that have been compared with each other, in the order in which their system numbers them."""

    system: System
    members: list["Unknown"]
    lead: int  # so that like groups do not all settle on the same throw


class Unknown:
    """The option, counted from 0, that one draw took. `pick` is None until the answers so far fix it."""

    __slots__ = ("_group", "_heir", "_place", "_stand_in", "pick", "script")

    def __init__(self, script: Script, options: int, lead: int = 0) -> None:
        self.script = script
        self.pick: int | None = None
        self._stand_in: int | None = None  # a pick that fits, once the run is over
        self._heir: Unknown | None = None  # once it has been sorted, an order statistic that can stand for it
        self._group, self._place = _Group(one_die(options), [self], lead), 0

    def is_below(self, other: "Unknown") -> bool:
        """Whether this pick is less than another."""
        if other is self:
            return False
        if self._stand_in is not None or other._stand_in is not None:
            return self.revealed() < other.revealed()
        group = self._group
        if other._group is not group:
            group.system = joined(group.system, other._group.system)
            for member in other._group.members:
                member._group, member._place = group, len(group.members)
                group.members.append(member)
        answer = self._ask(split_by_order, other._place)
        return self.revealed() < other.revealed() if answer is None else answer

    def is_below_number(self, number: int) -> bool:
        """Whether this pick is less than a number."""
        answer = self._ask(split_by_face, number) if self._stand_in is None else None
        return self.revealed() < number if answer is None else answer

    def revealed(self) -> int:
        """The pick, found by bisection."""
        low, high = self._group.system.bounds[self._place]
        while self.pick is None:
            if self._stand_in is not None:  # the function has sorted this die, or has kept it from an earlier call
                self.script.refuse(uses_unsorted_dice() if self._heir else not_repeatable())
                self.pick = self.settled(0)
            elif low == high:
                self.pick = low
            else:
                middle = (low + high + 1) // 2
                low, high = (low, middle - 1) if self.is_below_number(middle) else (middle, high)
        return self.pick

    @property
    def is_revealed(self) -> bool:
        return (self._heir or self).pick is not None

    def release(self) -> None:
        """Once the run is over, become a plain number, so that no later use counts against the function."""
        self.pick = self.settled(0)

    def fitting(self, lot: int) -> int:
        """A pick that fits all the answers. With one `lot`, the picks of all draws fit together."""
        if self._heir:
            return self._heir.fitting(lot)
        group = self._group
        return solution(group.system, (lot + group.lead) % _SOLUTIONS)[self._place]

    def settled(self, lot: int) -> int:
        """End the questions, and return the pick that it then stands for."""
        if self._heir:
            return self._heir.settled(lot)
        if self._stand_in is None:
            group = self._group
            picks = solution(group.system, (lot + group.lead) % _SOLUTIONS)
            for member, pick in zip(group.members, picks):
                member._stand_in = pick
            return picks[self._place]
        return self._stand_in

    def _ask(self, split_by: Callable[[System, int, int], Branching], against: int) -> bool | None:
        """Fork on a question. None if it is too hard to count, which ends the proof."""
        try:
            answers, systems, fork = split_by(self._group.system, self._place, against)
        except Obstacle as obstacle:
            self.script.refuse(obstacle)
            self.settled(0)
            return None
        pick = self.script.choose(fork) if fork.options > 1 else 0
        self._group.system = systems[pick]
        return answers[pick]


def order_statistics(draws: Sequence[Unknown]) -> list[Unknown] | None:
    """The draws in rising order, with no fork. None unless they are alike and independent.

    Which draw went where stays open, so no question about the draws themselves can be answered afterwards.
    """
    first, count = draws[0], len(draws)
    bounds = first._group.system.bounds
    if len(bounds) > 1 or len(set(draws)) < count:
        return None
    for draw in draws:
        if draw._group.system.bounds != bounds or draw._stand_in is not None or draw.pick is not None:
            return None
    ranked = [Unknown(first.script, 1) for _ in draws]
    group = _Group(sorted_hand(bounds[0], count), ranked.copy(), first._group.lead)
    turn = hash((group.lead, *first.script.picks))  # real faces are to come in all orders
    for place, (each, draw) in enumerate(zip(ranked, draws[:: 1 if turn // count % 2 else -1])):
        each._group, each._place = group, place
        draw._heir, draw._stand_in = ranked[(place + turn) % count], 0
    return ranked
