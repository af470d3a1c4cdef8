"""Draws that stay undecided, and fork only when something is asked about them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from riskexact.programs.proofs import inequalities
from riskexact.programs.proofs.inequalities import Branching, System
from riskexact.programs.proofs.obstacles import Obstacle, not_repeatable, uses_unsorted_dice
from riskexact.programs.proofs.scripts import Script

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
        self._group, self._place = _Group(inequalities.one_die(options), [self], lead), 0

    def is_below(self, other: "Unknown") -> bool:
        """Whether this pick is less than another."""
        if other is self:
            return False
        if self._stand_in is not None or other._stand_in is not None:
            return self.revealed() < other.revealed()
        group = self._group
        if other._group is not group:
            group.system = inequalities.joined(group.system, other._group.system)
            for member in other._group.members:
                member._group, member._place = group, len(group.members)
                group.members.append(member)
        answer = self._ask(inequalities.split_by_order, other._place)
        return self.revealed() < other.revealed() if answer is None else answer

    def is_below_number(self, number: int) -> bool:
        """Whether this pick is less than a number."""
        answer = self._ask(inequalities.split_by_face, number) if self._stand_in is None else None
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
        return inequalities.solution(group.system, (lot + group.lead) % _SOLUTIONS)[self._place]

    def settled(self, lot: int) -> int:
        """End the questions, and return the pick that it then stands for."""
        if self._heir:
            return self._heir.settled(lot)
        if self._stand_in is None:
            group = self._group
            picks = inequalities.solution(group.system, (lot + group.lead) % _SOLUTIONS)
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
    group = _Group(inequalities.sorted_hand(bounds[0], count), ranked.copy(), first._group.lead)
    turn = hash((group.lead, *first.script.picks))  # real faces are to come in all orders
    for place, (each, draw) in enumerate(zip(ranked, draws[:: 1 if turn // count % 2 else -1])):
        each._group, each._place = group, place
        draw._heir, draw._stand_in = ranked[(place + turn) % count], 0
    return ranked
