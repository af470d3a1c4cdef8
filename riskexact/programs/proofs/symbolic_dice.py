"""Dice that reveal only what a program asks of them.

A hidden die stands for all its faces at once. A comparison is one fork, weighted by the throws on
each side of it. Adding an integer, changing the sign or taking the difference of two dice gives
another hidden die, and sorting like dice gives their order statistics. Anything else reveals the
face, and is then done to the real number.
"""

import builtins
import math
import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from riskexact.programs.proofs.paths import MOST_FORKS, Fork, Kind, Obstacle, Script, numbers, too_many_questions
from riskexact.programs.proofs.unknowns import Unknown, order_statistics

_NO_OVERFLOW = 2**29  # NumPy's integers wrap round, and within this they behave as Python's do


class HiddenDie:
    """The number `sign * pick + offset`, of the type `kind`, perhaps less another die.

    It has no public attribute that an int lacks.
    """

    __slots__ = ("_kind", "_less", "_offset", "_sign", "_unknown")

    def __init__(self, unknown: Unknown, offset: int, sign: int, kind: type, less: "HiddenDie | None" = None) -> None:
        self._unknown, self._offset, self._sign, self._kind, self._less = unknown, offset, sign, kind, less

    def __lt__(self, other: Any) -> Any:
        return _said(_less(self, other), self, other) if type(other) in _COMPARABLE else face_of(self) < other

    def __gt__(self, other: Any) -> Any:
        return _said(_less(other, self), self, other) if type(other) in _COMPARABLE else face_of(self) > other

    def __le__(self, other: Any) -> Any:
        return _said(not _less(other, self), self, other) if type(other) in _COMPARABLE else face_of(self) <= other

    def __ge__(self, other: Any) -> Any:
        return _said(not _less(self, other), self, other) if type(other) in _COMPARABLE else face_of(self) >= other

    def __eq__(self, other: Any) -> Any:
        return _said(not _differ(self, other), self, other) if type(other) in _COMPARABLE else face_of(self) == other

    def __ne__(self, other: Any) -> Any:
        return _said(_differ(self, other), self, other) if type(other) in _COMPARABLE else face_of(self) != other

    def __bool__(self) -> bool:
        return _differ(0, self)

    def __hash__(self) -> int:
        return hash(face_of(self))

    def __neg__(self) -> "HiddenDie":
        less = None if self._less is None else -self._less
        return HiddenDie(self._unknown, -self._offset, -self._sign, self._kind, less)

    def __add__(self, other: Any) -> Any:
        return _shifted(self, other) if _is_shift(self, other) else face_of(self) + other

    def __radd__(self, other: Any) -> Any:
        return _shifted(self, other) if _is_shift(self, other) else other + face_of(self)

    def __sub__(self, other: Any) -> Any:
        if type(other) is HiddenDie and self._less is other._less is None and self._kind is other._kind:
            return HiddenDie(self._unknown, self._offset, self._sign, self._kind, other)
        return _shifted(self, -other) if _is_shift(self, other) else face_of(self) - other

    def __rsub__(self, other: Any) -> Any:
        return _shifted(-self, other) if _is_shift(self, other) else other - face_of(self)

    def __copy__(self) -> "HiddenDie":
        return self

    def __deepcopy__(self, memo: object) -> "HiddenDie":
        return self

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or not hasattr(self._kind, name):  # NumPy asks each item for `__array__`
            raise AttributeError(name)
        return getattr(face_of(self), name)

    @property  # type: ignore[misc]
    def __class__(self) -> type:  # isinstance and `match` ask for it
        self._unknown.script.refuse(Obstacle("it inspects the type of a die", Kind.INSPECTION))
        return self._kind


_COMPARABLE = {HiddenDie, int}


def face_of(die: HiddenDie) -> Any:
    """The real number."""
    face = die._kind(die._sign * die._unknown.revealed() + die._offset)
    return face if die._less is None else face - face_of(die._less)


def released(die: HiddenDie) -> Any:
    """The real number that a die of a finished run stands for."""
    for part in (die,) if die._less is None else (die, die._less):
        part._unknown.release()
    return face_of(die)


def in_order(dice: Sequence[Any]) -> list[HiddenDie] | None:
    """Hidden dice in rising order, with no fork. None unless they are like dice that have not been compared."""
    if len(dice) < 2 or type(first := dice[0]) is not HiddenDie or not first._unknown.script.sorts_at_once:
        return None
    for die in dice:
        if type(die) is not HiddenDie or die._less is not None:
            return None
        if die._offset != first._offset or die._sign != first._sign or die._kind is not first._kind:
            return None
    if (ranked := order_statistics([die._unknown for die in dice])) is None:
        return None
    return [HiddenDie(each, first._offset, first._sign, first._kind) for each in ranked[:: first._sign]]


@contextmanager
def sorting_hidden_dice() -> Iterator[None]:
    """Inside the block, the built-in `sorted` gives the order statistics of hidden dice."""
    real = builtins.sorted

    def sort(iterable: Any, /, *, key: Any = None, reverse: Any = False) -> list[Any]:
        items = list(iterable)
        if key is None and type(reverse) is bool and (ranked := in_order(items)):
            return ranked[::-1] if reverse else ranked
        return real(items, key=key, reverse=reverse)

    builtins.sorted = sort
    try:
        yield
    finally:
        builtins.sorted = real


def _said(answer: bool, die: HiddenDie, other: Any) -> Any:
    """The answer as the real numbers would give it. `~` and `+` do other things to NumPy's truth values."""
    kind = other._kind if die._kind is int and type(other) is HiddenDie else die._kind
    return answer if kind is int else kind(answer) == 1


def _differ(left: Any, right: Any) -> bool:
    return _less(left, right) or _less(right, left)


def _less(left: Any, right: Any) -> bool:
    """Whether left < right, where each is an int or a hidden die."""
    if type(left) is type(right) is HiddenDie and left._less is right._less is None:  # two dice as they were drawn
        first, second = left._unknown, right._unknown
        if left._offset == right._offset and left._sign == right._sign == 1 and first.pick is second.pick is None:
            return first.is_below(second)
    if type(left) is HiddenDie and left._less is not None:  # a - b < c is a < b + c
        whole = HiddenDie(left._unknown, left._offset, left._sign, int)
        return _less(whole, HiddenDie(left._less._unknown, left._less._offset + int(right), left._less._sign, int))
    if type(right) is HiddenDie and right._less is not None:
        return not _less(right, int(left) + 1)
    if type(left) is HiddenDie and left._unknown.pick is not None:
        left = int(face_of(left))
    if type(right) is HiddenDie and right._unknown.pick is not None:
        right = int(face_of(right))
    if type(left) is int:
        return left < right if type(right) is int else not _is_below(right, left + 1)
    if type(right) is int:
        return _is_below(left, right)
    lead = right._offset - left._offset
    if left._sign != right._sign or lead not in (0, 1):  # a system holds only < and <= between picks
        return _less(int(face_of(left)), right)
    first, second = (left._unknown, right._unknown) if left._sign > 0 else (right._unknown, left._unknown)
    answer: bool = not second.is_below(first) if lead else first.is_below(second)
    return answer


def _is_below(die: HiddenDie, number: int) -> bool:
    if die._sign > 0:
        return die._unknown.is_below_number(number - die._offset)
    return not die._unknown.is_below_number(die._offset - number + 1)


def _is_shift(die: HiddenDie, other: object) -> bool:
    return type(other) is int and abs(die._offset) + abs(other) < _NO_OVERFLOW


def _shifted(die: HiddenDie, by: int) -> HiddenDie:
    return HiddenDie(die._unknown, die._offset + by, die._sign, die._kind, die._less)


def _revealing(operation: Callable[..., Any]) -> Callable[..., Any]:
    return lambda die, *others: operation(face_of(die), *others)


def _reflected(operation: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    return lambda die, other: operation(other, face_of(die))


def _revealing_methods() -> Iterator[tuple[str, Callable[..., Any]]]:
    """The rest of an integer's special methods."""
    for name in ("mul", "truediv", "floordiv", "mod", "lshift", "rshift", "and", "or", "xor"):
        yield name, _revealing(getattr(operator, f"__{name}__"))
        yield f"r{name}", _reflected(getattr(operator, f"__{name}__"))
    for function in (pow, divmod):
        yield f"r{function.__name__}", _reflected(function)
    of_one_number: list[Callable[..., Any]] = [pow, divmod, abs, int, float, round, str, repr, format]
    of_one_number += [operator.index, operator.pos, operator.invert, math.floor, math.ceil, math.trunc]
    for each in of_one_number:
        yield each.__name__, _revealing(each)
    yield "reduce_ex", lambda die, protocol: (die._kind, (int(die),))
    yield "sizeof", lambda die: face_of(die).__sizeof__()


for _name, _method in _revealing_methods():
    setattr(HiddenDie, f"__{_name}__", _method)


class HidingScript(Script):
    """A script that hands out hidden dice. Its forks are the questions that the function asks about them."""

    too_long = staticmethod(too_many_questions)

    def __init__(self, picks: Sequence[int], refuse: Callable[[Obstacle], None], sorts_at_once: bool = True) -> None:
        super().__init__(picks, refuse)
        self.sorts_at_once = sorts_at_once
        self.draws: list[Fork] = []  # the forks that a run with real faces meets
        self._drawn: list[Unknown | int] = []

    def draw(self, fork: Fork) -> int:
        pick = self.choose(fork)
        self.draws.append(fork)
        self._drawn.append(pick)
        return pick

    def number(self, low: int, count: int, kind: type = int) -> Any:
        if kind is not int and (kind.__name__ not in ("int64", "int32") or abs(low) + count > _NO_OVERFLOW):
            return kind(low + self.draw(numbers(low, count)))
        if len(self.draws) >= MOST_FORKS:
            self.refuse(self.too_long())
        unknown = Unknown(self, count, lead=7 * len(self.draws))
        self.draws.append(numbers(low, count))
        self._drawn.append(unknown)
        return HiddenDie(unknown, low, 1, kind)

    @property
    def has_revealed_faces(self) -> bool:
        return any([type(drawn) is Unknown and drawn.is_revealed for drawn in self._drawn])  # noqa: C419

    def settled(self, lot: int) -> tuple[int, ...]:
        """End the run, and return the picks of a run with real faces that fit all its answers."""
        return tuple([drawn.settled(lot) if isinstance(drawn, Unknown) else drawn for drawn in self._drawn])

    def fitting(self, lot: int) -> tuple[int, ...]:
        """Other such picks, for each other `lot`."""
        return tuple([drawn.fitting(lot) if isinstance(drawn, Unknown) else drawn for drawn in self._drawn])


def uncovered(outcome: Any) -> Any:
    """What a function returned, with real numbers for the hidden dice in its lists, tuples, dicts and arrays."""
    kind = type(outcome)
    if kind is HiddenDie:
        return face_of(outcome)
    if kind is tuple or kind is list:
        return kind(map(uncovered, outcome))
    if kind is dict:
        return {key: uncovered(value) for key, value in outcome.items()}
    if isinstance(outcome, tuple) and hasattr(outcome, "_make"):
        return outcome._make(map(uncovered, outcome))
    return uncovered(outcome.tolist()) if kind.__name__ == "ndarray" else outcome
