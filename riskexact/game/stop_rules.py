"""When the attacker stops rolling."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeAlias

from riskexact.core import inputs
from riskexact.core.errors import RiskError, quoted
from riskexact.game.armies import State
from riskexact.game.conditions import Condition, read_condition

StopWhen: TypeAlias = Callable[[int, int], object] | str | None


@dataclass(frozen=True)
class StopRule:
    """A predicate of the state: whether the attacker stops there, short of a win.

    `keep` armies never fight, and so bring no dice. The attacker also stops on having `stop_at`
    armies or fewer, but those do bring dice, and wherever the condition `when` holds. With `until`
    defenders or fewer left, the attacker has won.
    """

    keep: int = 0
    stop_at: int = 0
    until: int = 0
    when: Condition | None = None
    when_in_words: str = field(default="", compare=False)  # the condition as it was written, if it was text

    @classmethod
    def read(cls, keep: object, stop_at: object, until: object = 0, when: object = None) -> "StopRule":
        """The rule that a user gave, checked."""
        counts = inputs.armies(keep, "keep"), inputs.armies(stop_at, "stop_at"), inputs.armies(until, "until")
        if isinstance(when, str):
            return cls(*counts, read_condition(when), " ".join(when.split()))
        if when is None:
            return cls(*counts)
        if not callable(when) or hasattr(when, "free_symbols"):
            raise RiskError(
                f"stop_when is a function of (attackers, defenders) or text like 'a < d', not {quoted(when)}"
            )
        return cls(*counts, lambda a, d: _truth(when(a, d), a, d))

    def __call__(self, state: State) -> bool:
        return state.attackers <= self.floor or (self.when is not None and self.when(*state))

    @property
    def thresholds(self) -> "StopRule":
        """The same rule without its condition on both armies."""
        return StopRule(self.keep, self.stop_at, self.until)

    @cached_property
    def floor(self) -> int:
        """With this many armies or fewer the attacker never rolls. It bounds the states that need solving."""
        return max(self.keep, self.stop_at)


@dataclass(frozen=True)
class StopTable:
    """A condition's answers for all states up to some size, with a byte for each, by attackers and then defenders."""

    rows: tuple[bytes, ...] = field(repr=False)

    def __call__(self, attackers: int, defenders: int) -> bool:
        return bool(self.rows[attackers][defenders])


def _truth(answer: object, attackers: int, defenders: int) -> bool:
    if answer is True or answer is False:
        return answer
    if type(answer).__name__.lower().startswith("bool") or inputs.is_whole(answer):  # of NumPy or sympy
        return bool(answer)
    raise RiskError(f"stop_when must return True or False, but for {attackers} v {defenders} it gave {quoted(answer)}")
