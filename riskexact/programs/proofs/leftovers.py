"""Turning the hidden dice that a program has kept, as in a history of its rolls, into real numbers."""

import gc
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import CellType, MemberDescriptorType
from typing import Any

from riskexact.programs.proofs.heap import heap
from riskexact.programs.proofs.hidden_dice import HiddenDie, released

_DEEPEST = 3  # tuples within tuples


@contextmanager
def leaving_no_hidden_dice() -> Iterator[None]:
    """Afterwards, the program's containers and objects hold numbers again."""
    before = sys.getrefcount(HiddenDie)  # each instance holds its class, so this counts them without a search
    try:
        yield
    finally:
        if sys.getrefcount(HiddenDie) > before:
            _replace_hidden_dice()


def _replace_hidden_dice() -> None:
    things = heap()
    real = {id(thing): released(thing) for thing in things if type(thing) is HiddenDie}
    if numpy := sys.modules.get("numpy"):
        things += _untracked_within(things, numpy.ndarray)
        for array in [thing for thing in things if issubclass(type(thing), numpy.ndarray)]:
            _replace_in_array(array, real)

    def holding(among: list[Any]) -> list[Any]:
        return [thing for thing in among if not real.keys().isdisjoint(map(id, gc.get_referents(thing)))]

    tuples = [thing for thing in things if issubclass(type(thing), tuple)]
    for _ in range(_DEEPEST):  # a tuple cannot change, so whatever holds it gets a new one
        for old in holding(tuples):
            real[id(old)] = tuple.__new__(type(old), (real.get(id(item), item) for item in old))
    for holder in holding(things):
        if not issubclass(type(holder), tuple | HiddenDie):
            _replace_in(holder, real)


def _untracked_within(things: list[Any], array_type: type) -> list[Any]:
    """Return the arrays that these things hold, and the tuples and dicts that hold nothing but arrays and numbers.

    The garbage collector tracks none of those, so they are missing from its list.
    """
    kinds, found = {array_type, tuple, dict}, dict[int, Any]()
    while things:
        parts = gc.get_referents(*things)
        new = {id(part): part for part in parts if type(part) in kinds and not gc.is_tracked(part)}
        things = [part for key, part in new.items() if key not in found]
        found |= new
    return list(found.values())


def _replace_in_array(array: Any, real: dict[int, Any]) -> None:
    """Put numbers in the place of an array's hidden dice.

    Hidden dice make an array one of objects, and its type cannot be changed. So if it then has only integers,
    whatever holds it is given an array of integers, as real dice would have made.
    """
    if array.dtype != object or not any(id(item) in real for item in array.flat):
        return
    numpy = sys.modules["numpy"]
    items = [real.get(id(item), item) for item in array.flat]
    if array.flags.writeable:
        array.flat = numpy.fromiter(items, object, len(items))
    if type(array) is numpy.ndarray and all(isinstance(item, int | numpy.integer) for item in items):
        real[id(array)] = numpy.array(items).reshape(array.shape)


def _replace_in(holder: Any, real: dict[int, Any]) -> None:
    if isinstance(holder, list | deque):
        for place in [place for place, item in enumerate(holder) if id(item) in real]:
            holder[place] = real[id(holder[place])]
    elif isinstance(holder, dict):
        items = [(real.get(id(key), key), real.get(id(value), value)) for key, value in holder.items()]
        if not real.keys().isdisjoint(map(id, holder)):
            holder.clear()
        for key, value in items:
            holder[key] = value
    elif isinstance(holder, set):
        members = [real.get(id(member), member) for member in holder]
        holder.clear()
        holder.update(members)
    elif isinstance(holder, CellType):
        holder.cell_contents = real[id(holder.cell_contents)]
    else:
        attributes = [item for kind in type(holder).__mro__ for item in vars(kind).items()]
        for name in [*getattr(holder, "__dict__", ()), *(n for n, a in attributes if type(a) is MemberDescriptorType)]:
            with suppress(AttributeError):  # an empty slot, or one that is read-only
                if id(value := getattr(holder, name)) in real:
                    object.__setattr__(holder, name, real[id(value)])
