"""A function whose `rng` is optional, and may have been written for one of NumPy's generators.

It gets a `random.Random`, like any other, for as long as that means the same to it. A missing method shows itself
by an error. `randint` does not: Python's includes its upper end and NumPy's leaves it out, so the verdict would be
on dice with one more side than the function has.
"""

import dis
import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial, wraps
from importlib import import_module
from itertools import chain
from random import Random
from types import CodeType, MethodType
from typing import Any, NoReturn, TypeVar

from riskexact.verification.programs.calls import parameters_of
from riskexact.verification.proofs.survey import codes_in

T = TypeVar("T")
_HELPER_DEPTH = 3  # how many calls deep the function's own generator is looked for


def or_without_rng(check: Callable[[Callable[..., Any]], T], function: Callable[..., Any]) -> T:
    """What `check(function)` returns. If an optional `rng` must be NumPy's, the function is left to make its own.

    That shows only once the function tries to use a `random.Random`. Any other such error comes again.
    """
    __tracebackhide__ = True
    rng = next((p for p in parameters_of(function) if p.name == "rng"), None)
    if rng is None or rng.default is rng.empty:
        return check(function)
    may_mean_numpys = any(map(_has_numpys_randint, [rng.default, *_named_by(function, _HELPER_DEPTH)]))
    try:
        return check(_denied_randint(function) if may_mean_numpys else function)
    except (AttributeError, TypeError):
        if "numpy" not in sys.modules:
            raise
    return check(lambda *armies: function(*armies))


class _WithoutRandint:
    """A `random.Random` whose `randint` raises TypeError."""

    def __init__(self, rng: Random) -> None:
        self._rng = rng

    def __getattr__(self, name: str) -> Any:
        return getattr(self._rng, name)

    def randint(self, *bounds: object, **options: object) -> NoReturn:
        raise TypeError("Python's randint cannot stand in for NumPy's")


def _denied_randint(function: Callable[..., Any]) -> Callable[..., Any]:
    def guarded(argument: object) -> object:
        return _WithoutRandint(argument) if isinstance(argument, Random) else argument

    @wraps(function)
    def denied(*arguments: object, **named: object) -> Any:
        return function(*map(guarded, arguments), **{name: guarded(value) for name, value in named.items()})

    return denied


def _has_numpys_randint(value: object) -> bool:
    """Whether this is the module `numpy.random`, its `randint`, its class `RandomState`, or one of that class."""
    if (module := sys.modules.get("numpy.random")) is None:
        return False
    is_named = any(value is known for known in (module, module.randint, module.RandomState))
    return is_named or issubclass(type(value), module.RandomState)


def _named_by(function: Any, depth: int) -> Iterator[object]:
    """The objects that a function's code names, and those that its helpers name. Nothing is called."""
    if isinstance(function, partial):
        yield from _named_by(function.func, depth)
    elif inspect.isfunction(function.__func__ if inspect.ismethod(function) else function):
        scope = _scope(function)
        for value in chain.from_iterable(_dotted_names(code, scope) for code in codes_in(function.__code__)):
            yield value
            if depth:
                yield from _named_by(value, depth - 1)
    elif inspect.isfunction(call := inspect.getattr_static(type(function), "__call__", None)):
        yield from _named_by(MethodType(call, function), depth)


def _scope(function: Any) -> dict[str, object]:
    """The names that have a value before the function runs. NumPy's usual ones serve for an import inside it."""
    code, numpy = function.__code__, sys.modules.get("numpy")
    scope = {"np": numpy, "numpy": numpy, **function.__globals__}
    for name, cell in zip(code.co_freevars, function.__closure__ or ()):
        with suppress(ValueError):  # not yet assigned
            scope[name] = cell.cell_contents
    if inspect.ismethod(function) and code.co_argcount:
        scope[code.co_varnames[0]] = function.__self__
    return scope


def _dotted_names(code: CodeType, scope: dict[str, object]) -> Iterator[object]:
    """The value of each whole dotted name: `np.random.shuffle` gives that function, and not its module."""
    value: object = None
    for instruction in dis.get_instructions(code):
        operation, name = instruction.opname, instruction.argval
        # Where two branches meet, a name has ended, as `np.random` has in `(rng or np.random).randint`.
        if operation in ("LOAD_ATTR", "LOAD_METHOD") and not instruction.is_jump_target:
            value = _attribute(value, name)
        elif operation != "EXTENDED_ARG":
            if value is not None:
                yield value
            value = scope.get(name) if operation.startswith(("LOAD_GLOBAL", "LOAD_DEREF", "LOAD_FAST")) else None


def _attribute(owner: object, name: str) -> object:
    """The attribute, or None, without running a property."""
    if owner is None:
        return None
    if name == "random" and owner is sys.modules.get("numpy"):
        return import_module("numpy.random")  # NumPy loads it only on request
    return inspect.getattr_static(owner, name, None)
