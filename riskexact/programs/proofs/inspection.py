"""Watching the code that runs for tests of type or identity, which can tell a hidden die from a number.

`isinstance` and `match` ask the die for its class, so the die reports those itself. `type`, `id`
and `is` ask nothing, so the lines that hold them are found in the bytecode.

Turning the hidden dice that a program has kept, as in a history of its rolls, into real numbers.
"""

import dis
import gc
import operator
import os
import sys
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from numbers import Integral
from types import CellType, CodeType, FrameType, MemberDescriptorType, ModuleType
from typing import Any, NamedTuple, TypeVar

from riskexact.programs.proofs.paths import Kind, Obstacle
from riskexact.programs.proofs.survey import heap, is_library
from riskexact.programs.proofs.symbolic_dice import HiddenDie, released

T = TypeVar("T")

_INSPECTORS = {id(function) for function in (type, id, operator.is_, operator.is_not, dir, eval, exec)}
_LAYOUT = {"dtype", "itemsize", "nbytes", "tobytes", "view", "strides"}  # an array of hidden dice holds objects
_UNKNOWN = object()


class _Code(NamedTuple):
    code: CodeType  # kept, so that no other code gets its id
    lines: frozenset[int | None]  # that may inspect a die
    needs_tracing: bool


class Inspection:
    """Refuses a proof when the function runs a line that may inspect a die."""

    def __init__(self, refuse: Callable[[Obstacle], None]) -> None:
        self._refuse, self._is_running = refuse, False
        self._seen: dict[int, _Code] = {}

    def traced(self, work: Callable[[], T]) -> T:
        """What the work returns. Meanwhile this takes the place of any debugger or coverage tool in the thread.

        Such a tool keeps its own stack of calls, so it must get its place back in the frame where it lost it.
        """
        before = sys.gettrace()
        sys.settrace(self._on_call)
        try:
            result = work()
            if sys.gettrace() != self._on_call:
                self._refuse(Obstacle("a debugger took over, so its code could not be watched", Kind.INSPECTION))
            return result
        finally:
            sys.settrace(before)
            (lambda: None)()  # a tracer that is written in C takes up its work again only at a call

    def run(self, call: Callable[..., Any], *arguments: Any) -> Any:
        """What the call returns. Only its own code is watched, so the collector's callbacks have to wait."""
        was_collecting, self._is_running = gc.isenabled(), True
        gc.disable()
        try:
            return call(*arguments)
        finally:
            self._is_running = False
            if was_collecting:
                gc.enable()

    def _on_call(self, frame: FrameType, event: str, argument: Any) -> Any:
        seen = self._seen.get(id(frame.f_code))
        if seen is None:
            if not self._is_running:
                return None
            seen = self._seen[id(frame.f_code)] = _examined(frame)
        if not seen.needs_tracing:
            return None
        frame.f_trace_lines = bool(seen.lines)
        return self._on_event

    def _on_event(self, frame: FrameType, event: str, argument: Any) -> Any:
        if self._is_running:
            if event == "line" and frame.f_lineno in self._seen[id(frame.f_code)].lines:
                self._refuse_at(frame, "it may inspect the type or identity of a die")
            elif event == "exception" and issubclass(argument[0], TypeError):  # which it might catch, and so learn
                self._refuse_at(frame, "it needs its dice to be real numbers")
        return self._on_event

    def _refuse_at(self, frame: FrameType, reason: str) -> None:
        place = f"{os.path.basename(frame.f_code.co_filename)}, line {frame.f_lineno}"
        self._refuse(Obstacle(f"{reason} ({place})", Kind.INSPECTION))


def _examined(frame: FrameType) -> _Code:
    code = frame.f_code
    if is_library(code.co_filename):
        return _Code(code, frozenset(), False)
    lines = frozenset(step.positions.lineno for step in _inspecting(frame) if step.positions)
    return _Code(code, lines, bool(lines or code.co_exceptiontable))


def _inspecting(frame: FrameType) -> Iterator[dis.Instruction]:
    """The instructions that load an inspecting function, read an array's layout, or may apply `is` to a die."""
    loaded = _UNKNOWN  # by the instruction before, if that is the same on every call
    for step in dis.get_instructions(frame.f_code):
        if step.is_jump_target:
            loaded = _UNKNOWN
        if step.opname == "EXTENDED_ARG":
            continue
        if step.opname == "IS_OP" and not _is_no_die(loaded):
            yield step
        loaded = _loaded_by(step, loaded, frame)
        is_attribute = step.opname in ("LOAD_ATTR", "LOAD_METHOD")
        if id(loaded) in _INSPECTORS or (is_attribute and step.argval in _LAYOUT) or _loads_inspector(step, frame):
            yield step


def _loaded_by(step: dis.Instruction, before: object, frame: FrameType) -> object:
    if step.opname == "LOAD_CONST":
        return step.argval
    if step.opname == "LOAD_COMMON_CONSTANT":  # from Python 3.14 on, `all(...)` first asks if `all` is the built-in
        return None
    if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
        return frame.f_globals.get(step.argval, frame.f_builtins.get(step.argval, _UNKNOWN))
    if step.opname in ("LOAD_ATTR", "LOAD_METHOD"):
        if step.argval == "__class__":
            return object  # a die would report this itself
        if issubclass(type(before), ModuleType | type):
            found = vars(before).get(step.argval, _UNKNOWN)
            return found.__func__ if type(found) is staticmethod else found
    return _UNKNOWN


def _loads_inspector(step: dis.Instruction, frame: FrameType) -> bool:
    """Whether the instruction loads an argument or a closure's variable that is, say, `type` under another name."""
    names = step.argval if isinstance(step.argval, tuple) else (step.argval,)
    is_local = "LOAD_FAST" in step.opname or step.opname == "LOAD_DEREF"
    return is_local and any(id(frame.f_locals.get(name)) in _INSPECTORS for name in names)


def _is_no_die(operand: object) -> bool:
    """Whether `x is operand` has the same answer for a hidden die and a real one, and says nothing of their type."""
    kind = type(operand)
    if kind is bool:
        return True
    is_number = issubclass(kind, Integral) and not hasattr(kind, "__members__")  # an IntEnum is never drawn
    is_type_of_number = issubclass(kind, type) and issubclass(operand, Integral)  # type: ignore[arg-type]
    return not (operand is _UNKNOWN or is_number or is_type_of_number or kind is HiddenDie)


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
