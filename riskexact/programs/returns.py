"""Reading what a program returns: its losses, its survivors, or whether the attacker won."""

import dataclasses
from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from numbers import Real
from operator import index
from typing import Any, NamedTuple

from riskexact.core.errors import RiskError, quoted
from riskexact.core.words import listed
from riskexact.evidence.names import ATTACKER, DEFENDER, Counted, NameSays, what_name_says
from riskexact.game.armies import Losses
from riskexact.game.questions import BattleQuestion
from riskexact.programs.shapes import unreadable


class Returns(NamedTuple):
    """One kind of result that a program may return, and its value for a battle that has had some losses."""

    name: str
    from_losses: Callable[[BattleQuestion, Losses], Hashable]
    meaning: str
    verb: str  # as in "the dice 3, 5 against 3 cost (1, 0)"


LOSSES = Returns("losses", lambda battle, lost: tuple(lost), "the attacker's and the defender's losses", "cost")
SURVIVORS = Returns(
    "survivors",
    lambda battle, lost: tuple(battle.start.after(lost)),
    "the attackers and the defenders that are left",
    "leave",
)
WON = Returns("won", lambda battle, lost: battle.is_won(battle.start.after(lost)), "whether the attacker won", "give")
RETURNS = {returns.name: returns for returns in (LOSSES, SURVIVORS, WON)}


def read_returns(name: object) -> Returns:
    """Return the kind of result that a user named with `returns=`."""
    if not isinstance(name, str) or name not in RETURNS:
        raise RiskError(f"returns must be 'survivors', 'losses' or 'won', not {quoted(name)}")
    return RETURNS[name]


class ResultReader:
    """Reads each result of one program as an outcome, and remembers which of its named fields were judged."""

    def __init__(self, returns: Returns, is_battle: bool) -> None:
        self._returns, self._is_battle = returns, is_battle
        self._counted: Counted = "losses" if returns is LOSSES else "survivors"
        self.read: Callable[[Any], Hashable] = _won if returns is WON else self._pair
        self._judged: list[Any] = []
        self._not_judged: dict[Any, None] = {}

    @property
    def names_its_quantity(self) -> bool:
        """Whether the fields that were judged say in their names what they count."""
        return any(what_name_says(str(name)).counted for name in self._judged)

    @property
    def fields_in_words(self) -> str:
        """A sentence on the fields that were not judged. It is empty if there were none."""
        others = [quoted(name) for name in self._not_judged if name not in self._judged]
        if not others:
            return ""
        return f"Only the fields {listed(list(map(quoted, self._judged)))} were judged, and not {listed(others, 'or')}."

    def _pair(self, result: Any) -> tuple[int, int]:
        """Return the attacker's number and the defender's."""
        if type(result) is tuple and len(result) == 2 and type(result[0]) is type(result[1]) is int:
            return result
        if type(result) is tuple and len(result) == 2 and bool not in map(type, result):
            with suppress(TypeError):  # NumPy's integers are read nearly as quickly as Python's
                return index(result[0]), index(result[1])
        if (fields := _fields(result)) is not None:
            parts = self._two_fields(fields)
        else:
            parts = result.tolist() if hasattr(result, "tolist") else result
        if isinstance(parts, list | tuple) and len(parts) == 2:
            attacker, defender = map(_whole, parts)
            if attacker is not None and defender is not None:
                return attacker, defender
        raise unreadable(result, f"{self._returns.meaning} as two whole numbers")

    def _two_fields(self, fields: Mapping[Any, Any]) -> list[Any] | None:
        """Return the values of the attacker's field and of the defender's, or None if they cannot be found."""
        counts = [name for name, value in fields.items() if _is_count(value)]
        if names := _names_of_pair(fields, counts, self._counted):
            self._judged = names
            self._not_judged.update(dict.fromkeys(fields))
            return [fields[name] for name in names]
        other: Counted = "survivors" if self._counted == "losses" else "losses"
        if names := _names_of_pair(fields, counts, other):
            way = f"give returns={other!r}" if self._is_battle else "wrap the function so that it returns the losses"
            raise RiskError(
                f"the fields {listed(list(map(quoted, names)))} are named as the {other}, but the check reads the "
                f"{self._counted}; if they do hold the {other}, {way}, and otherwise correct their names"
            )
        return None


def _names_of_pair(fields: Mapping[Any, Any], counts: list[Any], counted: Counted) -> list[Any] | None:
    """Return the names of the fields that hold this quantity for the attacker and for the defender, if any do.

    The fields whose names say most are preferred. Two fields whose names say too little are taken in their
    order, but no field is ever read against its name.
    """
    says = {name: what_name_says(str(name)) for name in fields}
    preferred = [(NameSays(ATTACKER, counted), NameSays(DEFENDER, counted))]
    if counted == "losses":
        preferred.append((NameSays(DEFENDER, "wins"), NameSays(ATTACKER, "wins")))
    preferred.append((NameSays(ATTACKER, None), NameSays(DEFENDER, None)))
    for pair in preferred:
        attackers, defenders = ([name for name in counts if says[name] == wanted] for wanted in pair)
        if len(attackers) == len(defenders) == 1:
            return [*attackers, *defenders]
    if len(fields) != 2:
        return None
    # Here `wins` could be either side's, and so could be either side's losses.
    if any(each.counted == "wins" and each.side is None for each in says.values()):
        return None
    for names in (list(fields), list(fields)[::-1]):
        if all(says[name].allows(side, counted) for side, name in enumerate(names)):
            return names
    return None


def _fields(result: Any) -> Mapping[Any, Any] | None:
    """Return the fields of a dict, a named tuple, a dataclass or any other object that names its parts."""
    if isinstance(result, Mapping):
        return result
    if isinstance(result, tuple) and hasattr(result, "_fields"):
        return dict(zip(result._fields, result))
    if dataclasses.is_dataclass(result):
        return {field.name: getattr(result, field.name) for field in dataclasses.fields(result)}
    if hasattr(result, "iloc") and hasattr(result, "index") and result.ndim == 1:  # a pandas Series
        return dict(result.items())
    if isinstance(result, list | tuple) or hasattr(result, "tolist"):
        return None
    names = [*getattr(result, "__dict__", ()), *getattr(result, "__slots__", ())]
    return {name: getattr(result, name) for name in names if hasattr(result, name)} or None


def _is_count(value: Any) -> bool:
    return type(value).__name__ not in ("bool", "bool_") and _whole(value) is not None


def _whole(value: Any) -> int | None:
    """Return the value as an int, or None if it is no whole number. True and False stay, since they count no armies."""
    if type(number := value.tolist() if hasattr(value, "tolist") else value) is bool:
        return number
    return int(number) if isinstance(number, Real) and number % 1 == 0 else None  # type: ignore[call-overload]


def _won(result: Any) -> bool:
    if (number := _whole(result)) not in (0, 1):
        raise unreadable(result, "True or False with returns='won'")
    return bool(number)
