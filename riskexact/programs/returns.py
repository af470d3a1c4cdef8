"""Reading what a program returns: losses, survivors, or whether the attacker won."""

import dataclasses
import re
from collections.abc import Callable, Hashable, Iterable, Mapping
from contextlib import suppress
from numbers import Real
from operator import index
from typing import Any, NamedTuple

from riskexact.core.errors import RiskError, quoted
from riskexact.game.armies import Losses
from riskexact.game.questions import BattleQuestion
from riskexact.programs.shapes import unreadable


class Returns(NamedTuple):
    """One kind of result: how to read it, and what it is when a battle has had these losses."""

    name: str
    read: Callable[[Any], Hashable]
    from_losses: Callable[[BattleQuestion, Losses], Hashable]
    meaning: str
    verb: str  # what dice do to give it


def read_returns(name: object) -> Returns:
    if not isinstance(name, str) or name not in RETURNS:
        raise RiskError(f"returns must be 'survivors', 'losses' or 'won', not {quoted(name)}")
    return RETURNS[name]


def _pair_reader(meaning: str, own_words: str, other_words: str) -> Callable[[Any], tuple[int, int]]:
    """A reader of the attacker's number and the defender's. Named parts are found by their names."""

    def read(result: Any) -> tuple[int, int]:
        if type(result) is tuple and len(result) == 2 and type(result[0]) is type(result[1]) is int:
            return result
        if type(result) is tuple and len(result) == 2 and bool not in map(type, result):
            with suppress(TypeError):  # NumPy's integers, nearly as quickly
                return index(result[0]), index(result[1])
        if (fields := _fields(result)) is not None:
            parts = _by_name(fields, own_words, other_words)
        else:
            parts = result.tolist() if hasattr(result, "tolist") else result
        if isinstance(parts, list | tuple) and len(parts) == 2:
            attacker, defender = map(_whole, parts)
            if attacker is not None and defender is not None:
                return attacker, defender
        raise unreadable(result, f"{meaning} as two whole numbers")

    return read


def _fields(result: Any) -> Mapping[Any, Any] | None:
    """The parts of a dict, a named tuple, a dataclass or any other object that names them."""
    if isinstance(result, Mapping):
        return result
    if isinstance(result, tuple) and hasattr(result, "_fields"):
        return dict(zip(result._fields, result))
    if dataclasses.is_dataclass(result):
        return {field.name: getattr(result, field.name) for field in dataclasses.fields(result)}
    if isinstance(result, list | tuple) or hasattr(result, "tolist"):
        return None
    names = [*getattr(result, "__dict__", ()), *getattr(result, "__slots__", ())]
    return {name: getattr(result, name) for name in names if hasattr(result, name)} or None


def _by_name(fields: Mapping[Any, Any], own_words: str, other_words: str) -> list[Any] | None:
    """The attacker's number and the defender's. Two parts whose names do not say are taken in order."""
    words = {name: " ".join(re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", str(name))).lower() for name in fields}

    def names_with(pattern: str, among: Iterable[Any]) -> list[Any]:
        return [name for name in among if re.search(rf"\b(?:{pattern})", words[name])]

    counts = [name for name in fields if _is_count(fields[name])]
    sides = [names_with(side, counts) for side in (r"att|atk|a\b", r"def|d\b")]
    unrelated = names_with(f"{other_words}|{_WON}|dice|roll|start|initial", fields)
    for attacker, defender in (
        [names_with(own_words, side) for side in sides],
        [names_with(_WON, side) * (own_words == _LOST) for side in sides[::-1]],  # what one side wins, the other loses
        [[name for name in side if name not in unrelated] for side in sides],
        sides,
    ):
        if len(attacker) == len(defender) == 1 and attacker != defender:
            return [fields[attacker[0]], fields[defender[0]]]
    return list(fields.values()) if len(fields) == 2 else None


def _is_count(value: Any) -> bool:
    return type(value).__name__ not in ("bool", "bool_") and _whole(value) is not None


def _whole(value: Any) -> int | None:
    """True and False stay so, since they may be no numbers of armies."""
    if type(number := value.tolist() if hasattr(value, "tolist") else value) is bool:
        return number
    return int(number) if isinstance(number, Real) and number % 1 == 0 else None  # type: ignore[call-overload]


def _won(result: Any) -> bool:
    if (number := _whole(result)) not in (0, 1):
        raise unreadable(result, "True or False with returns='won'")
    return bool(number)


_LOST, _LEFT, _WON = "los|cas|killed|dead", "left|surv|remain|end|final", "wins|won|kills|hits"
_LOSSES, _SURVIVORS = "the attacker's and the defender's losses", "the attackers and the defenders that are left"
LOSSES = Returns("losses", _pair_reader(_LOSSES, _LOST, _LEFT), lambda battle, lost: tuple(lost), _LOSSES, "cost")
SURVIVORS = Returns(
    "survivors",
    _pair_reader(_SURVIVORS, _LEFT, _LOST),
    lambda battle, lost: tuple(battle.start.after(lost)),
    _SURVIVORS,
    "leave",
)
WON = Returns(
    "won", _won, lambda battle, lost: battle.is_won(battle.start.after(lost)), "whether the attacker won", "give"
)
RETURNS = {returns.name: returns for returns in (LOSSES, SURVIVORS, WON)}
