"""Pairs of armies: those on the board, those lost and those left. A plain tuple works in the place of each."""

from typing import Any, NamedTuple

from riskexact.core.display import Displayed
from riskexact.core.values import Value
from riskexact.core.writing import in_short


class State(NamedTuple):
    """The armies on the board at some point of a battle, in the caller's count."""

    attackers: int
    defenders: int

    def after(self, losses: "Losses") -> "State":
        """The state that these losses lead to."""
        return State(self.attackers - losses.attacker, self.defenders - losses.defender)

    def losses_to(self, end: "State | Survivors") -> "Losses":
        """The losses that lead from here to a later state."""
        return Losses(self.attackers - end.attackers, self.defenders - end.defenders)

    @property
    def armies(self) -> int:
        """The armies of both sides together. Every roll lowers this number."""
        return self.attackers + self.defenders

    def __repr__(self) -> str:
        return f"({self.attackers}, {self.defenders})"  # short, since it labels the nodes of a drawn graph


def _short_repr(pair: Any) -> str:
    """A mean can have thousands of digits, which a tuple's own repr refuses to write."""
    parts = (f"{side}={in_short(value)}" for side, value in pair._asdict().items())
    return f"{type(pair).__name__}({', '.join(parts)})"


def _equations(pair: Any) -> list[tuple[str, Value]]:
    return [(rf"\text{{{side}}}", value) for side, value in pair._asdict().items()]


class Losses(NamedTuple):
    """The armies that each side lost, or a statistic of them. A plain tuple works in its place.

    Examples
    --------
    >>> Losses(attacker=0, defender=2) == (0, 2)
    True
    """

    attacker: Any
    defender: Any

    # A named tuple cannot inherit from Displayed.
    __repr__, equations, _latex, _repr_latex_ = _short_repr, _equations, Displayed._latex, Displayed._repr_latex_  # type: ignore[misc]


class Survivors(NamedTuple):
    """The armies that each side has left at the end, or a statistic of them."""

    attackers: Any
    defenders: Any

    __repr__, equations, _latex, _repr_latex_ = _short_repr, _equations, Displayed._latex, Displayed._repr_latex_  # type: ignore[misc]


def best_first(end: State | Survivors) -> tuple[int, int]:
    """A key that sorts ends from the attacker's best to the worst."""
    return end.defenders, -end.attackers
