"""Draws that stay undecided, and fork only when something is asked about them."""

from collections.abc import Callable
from dataclasses import dataclass

from riskexact.programs.proofs import inequalities
from riskexact.programs.proofs.inequalities import Branching, System
from riskexact.programs.proofs.obstacles import Obstacle, not_repeatable
from riskexact.programs.proofs.scripts import Script

_SOLUTIONS = 32  # of each system, among which a run's real faces are picked


@dataclass(slots=True)
class _Group:
    """Draws that have been compared with each other, in the order in which their system numbers them."""

    system: System
    members: list["Unknown"]


class Unknown:
    """The option, counted from 0, that one draw took. `pick` is None until the answers so far fix it."""

    __slots__ = ("_group", "_place", "_stand_in", "pick", "script")

    def __init__(self, script: Script, options: int) -> None:
        self.script = script
        self.pick: int | None = None
        self._stand_in: int | None = None  # a pick that fits, once the run is over
        self._group, self._place = _Group(inequalities.one_die(options), [self]), 0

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
            if self._stand_in is not None:
                self.script.refuse(not_repeatable())  # the function has kept this die from an earlier call
                self.pick = self._stand_in
            elif low == high:
                self.pick = low
            else:
                middle = (low + high + 1) // 2
                low, high = (low, middle - 1) if self.is_below_number(middle) else (middle, high)
        return self.pick

    def release(self) -> None:
        """Once the run is over, become a plain number, so that no later use counts against the function."""
        self.pick = self.settled(0)

    def settled(self, lot: int) -> int:
        """End the questions, and return a pick that fits all the answers. `lot` decides between such picks."""
        if self._stand_in is None:
            picks = inequalities.solution(self._group.system, lot % _SOLUTIONS)
            for member, pick in zip(self._group.members, picks):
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
