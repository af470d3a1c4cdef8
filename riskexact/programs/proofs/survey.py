"""Every object of the process that can hold another.

Telling a program's own code from that of Python, NumPy and riskexact, which a proof trusts.

Finding the generators that a function could draw from, and the places that hold their methods.
"""

import _random
import dis
import gc
import os
import queue
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from types import BuiltinMethodType, CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple


def heap() -> list[Any]:
    """What the garbage collector tracks, including what `gc.freeze` has hidden from its list."""
    things = gc.get_objects()
    if not gc.get_freeze_count() or any(thing is sys.modules for thing in things):  # Python 3.12 freezes a few itself
        return things
    found: dict[int, Any] = {}
    waiting = [*things, sys.modules]
    while waiting:
        new = {id(thing): thing for thing in waiting if id(thing) not in found and gc.is_tracked(thing)}
        found |= new
        waiting = gc.get_referents(*new.values())
    return list(found.values())


_PYTHON = Path(os.__file__).parent


def is_library(filename: str | None) -> bool:
    """Whether the code in this file is trusted. A module without a file is built into Python."""
    if filename is None or filename.startswith("<frozen "):
        return True
    return _is_in(filename, getattr(sys.modules.get("numpy"), "__file__", None))


@lru_cache(maxsize=4096)
def _is_in(filename: str, numpy: str | None) -> bool:
    folders = Path(filename).parents
    if _PYTHON in folders and not {"site-packages", "dist-packages"} & set(Path(filename).relative_to(_PYTHON).parts):
        return True
    return Path(__file__).parents[2] in folders or (numpy is not None and Path(numpy).parent in folders)


_MOST_REACHED = 20_000  # objects; beyond that a search of the heap is quicker
_FINDS_BY_NAME = {"globals", "eval", "exec", "modules", "import_module", "__import__", "_getframe", "currentframe"}
_TALKS_TO_THREADS = (threading.Thread, threading.Condition, queue.SimpleQueue)
_SOURCES = ("random", "secrets", "os", "numpy.random", "numpy.random.mtrand", "numpy.random.bit_generator")


class Binding(NamedTuple):
    """A variable that holds a generator's method or `os.urandom`, as `from random import random` makes one."""

    holder: dict[str, Any] | CellType
    name: str  # in a namespace; a cell has none

    def get(self) -> Any:
        try:
            return self.holder.cell_contents if isinstance(self.holder, CellType) else self.holder[self.name]
        except (KeyError, ValueError):
            return None

    def set(self, value: Any) -> None:
        if isinstance(self.holder, CellType):
            self.holder.cell_contents = value
        else:
            self.holder[self.name] = value


class Survey(NamedTuple):
    generators: list[Any]  # Python's, and NumPy's bit generators
    bindings: list[Binding]
    may_use_threads: bool  # whether the function could have a thread that is already running draw for it


def survey(function: Callable[..., Any], takes_rng: bool) -> Survey:
    """Look at what a function that takes its generator can reach. For any other, look at the whole heap."""
    if "numpy" in sys.modules:
        import numpy.random  # noqa: F401  (NumPy loads it on first use, which must not be in the middle of a proof)
    reached = _reached(function)
    may_use_threads = reached is None or any(issubclass(type(thing), _TALKS_TO_THREADS) for thing in reached)
    if takes_rng and reached is not None:
        namespaces = [vars(sys.modules[name]) for name in _SOURCES if name in sys.modules]
        namespaces += [thing.__globals__ for thing in reached if type(thing) is FunctionType]
        values = [value for namespace in namespaces for value in list(namespace.values())]
        things = [*reached, *namespaces, *values, *_behind(values)]
    else:
        things = heap()
    return Survey(*_found_among(things), may_use_threads)


def _found_among(things: list[Any]) -> tuple[list[Any], list[Binding]]:
    numpy = sys.modules.get("numpy.random")
    stateful = _with_subclasses(_random.Random, *([numpy.BitGenerator] if numpy else []))
    drawn_from = stateful | _with_subclasses(*([numpy.Generator, numpy.RandomState] if numpy else []))
    wanted = {*stateful, MethodType, BuiltinMethodType, CellType, dict}
    found = list({id(thing): thing for thing in things if type(thing) in wanted}.values())
    methods = [each for each in found if type(each) in (MethodType, BuiltinMethodType)]
    sources = {id(each) for each in methods if type(each.__self__) in drawn_from} | set(map(id, system_sources()))
    variables = [Binding(each, "") for each in found if type(each) is CellType]
    for each in found:
        if type(each) is dict and "__builtins__" in each and not sources.isdisjoint(map(id, list(each.values()))):
            variables += [Binding(each, name) for name in list(each)]
    return [each for each in found if type(each) in stateful], [v for v in variables if id(v.get()) in sources]


def system_sources() -> list[Callable[..., Any]]:
    """The functions that read the system's randomness."""
    return [getattr(os, name) for name in ("urandom", "getrandom") if hasattr(os, name)]


def _with_subclasses(*kinds: type) -> set[type]:
    return set(kinds).union(*(_with_subclasses(*type.__subclasses__(kind)) for kind in kinds))


def _behind(values: Iterable[Any]) -> list[Any]:
    """The owners of bound methods, and what those hold: `numpy.random.randint` leads to a bit generator."""
    owners = [value.__self__ for value in values if type(value) in (MethodType, BuiltinMethodType)]
    return owners + gc.get_referents(*owners)


def _reached(function: Callable[..., Any]) -> list[Any] | None:
    """Every object that the function's own code can get to. None if that is much, or cannot be told."""
    reached: dict[int, Any] = {}
    waiting = [function]
    while waiting:
        thing = waiting.pop()
        if id(thing) not in reached:
            reached[id(thing)] = thing
            if type(thing) is FunctionType and _can_reach_anything(thing):
                return None
            waiting += _referents(thing)
            if len(reached) + len(waiting) > _MOST_REACHED:
                return None
    return list(reached.values())


def _referents(thing: Any) -> list[Any]:
    """What an object leads to. A library leads nowhere, and a function only to the globals that it names."""
    kind = type(thing)
    if issubclass(kind, ModuleType):
        return [] if _is_library_module(thing) else [vars(thing), *_without_builtins(vars(thing))]
    if kind is dict and "__builtins__" in thing:
        return _without_builtins(thing)
    if issubclass(kind, type) and _is_library_module(sys.modules.get(thing.__module__, thing)):
        return []
    if kind is not FunctionType:
        return gc.get_referents(thing)
    held = [thing.__defaults__, thing.__kwdefaults__, thing.__closure__, vars(thing)]
    if is_library(thing.__code__.co_filename):
        return held
    names = {name for code in _codes_in(thing.__code__) for name in code.co_names}
    return held + [thing.__globals__[name] for name in names if name in thing.__globals__]


def _without_builtins(namespace: dict[str, Any]) -> list[Any]:
    return [value for name, value in list(namespace.items()) if name not in ("__builtins__", "__loader__", "__spec__")]


def _is_library_module(module: Any) -> bool:
    filename = vars(module).get("__file__")
    return is_library(filename) if filename else vars(module).get("__name__") in sys.stdlib_module_names


def _can_reach_anything(function: FunctionType) -> bool:
    """Whether the function looks things up by name, or imports what is not in the standard library."""
    if is_library(function.__code__.co_filename):
        return False
    codes = list(_codes_in(function.__code__))
    imports = {step.argval for code in codes for step in dis.get_instructions(code) if step.opname == "IMPORT_NAME"}
    return any(_FINDS_BY_NAME.intersection(code.co_names) for code in codes) or not imports <= sys.stdlib_module_names


def _codes_in(code: CodeType) -> Iterator[CodeType]:
    """The code itself, and that of its inner functions and comprehensions."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes_in(constant)
