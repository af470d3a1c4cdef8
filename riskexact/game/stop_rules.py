"""When the attacker stops rolling."""

from dataclasses import dataclass
from functools import cached_property

from riskexact.core import inputs
from riskexact.game.armies import State


@dataclass(frozen=True)
class StopRule:
    """A predicate of the state: whether the attacker stops there.

    `keep` armies never fight, and so bring no dice. The attacker also stops on having `stop_at`
    armies or fewer, but those do bring dice.
    """

    keep: int = 0
    stop_at: int = 0

    @classmethod
    def read(cls, keep: object, stop_at: object) -> "StopRule":
        """The rule that a user gave, checked."""
        return cls(inputs.armies(keep, "keep"), inputs.armies(stop_at, "stop_at"))

    def __call__(self, state: State) -> bool:
        return state.attackers <= self.floor

    @cached_property
    def floor(self) -> int:
        """With this many armies or fewer the attacker never rolls. It bounds the states that need solving."""
        return max(self.keep, self.stop_at)
