"""Routing the `random` module through a Chooser for a while, and watching every other generator."""

import _random
import gc
import os
import random
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from types import CellType
from typing import Any

from riskexact.trials.chooser import Chooser

_METHODS = ("random", "getrandbits", "choices", "sample", "seed", "getstate", "setstate")


@contextmanager
def intercepted(chooser: Chooser) -> Iterator[Callable[[], None]]:
    """Yields a check, which refuses if a generator has been drawn from behind the chooser's back."""
    hidden = vars(random)["_inst"]  # the generator behind the module's functions
    swaps = [(getattr(random, name), getattr(chooser, name)) for name in _METHODS]
    swaps.append((os.urandom, chooser.urandom))
    with ExitStack() as undo:
        undo.callback(hidden.setstate, hidden.getstate())
        hidden.seed()  # so that a seeding which slips past us still changes the state
        generators = _generators()
        states = list(map(_state, generators))
        for name in (*_METHODS, "_randbelow"):
            setattr(hidden, name, getattr(chooser, name))
            undo.callback(delattr, hidden, name)
        undo.callback(setattr, random.Random, "seed", random.Random.seed)
        random.Random.seed = chooser.seed  # type: ignore[method-assign]
        undo.callback(_rebind, [(new, old) for old, new in swaps])
        _rebind(swaps)

        def check() -> None:
            if list(map(_state, generators)) != states:
                chooser.refuse("it draws from a generator that a proof cannot see, such as its own or NumPy's")

        yield check


def _rebind(swaps: list[tuple[Any, Any]]) -> None:
    """Replace functions wherever a module or a closure holds them, as after `from random import x`."""
    new = {id(old): (replacement,) for old, replacement in swaps}
    for holder in gc.get_referrers(*(old for old, _ in swaps)):
        if type(holder) is dict and "__builtins__" in holder:
            holder.update({name: new[id(value)][0] for name, value in holder.items() if id(value) in new})
        elif type(holder) is CellType:
            with suppress(KeyError):
                holder.cell_contents = new[id(holder.cell_contents)][0]


def _generators() -> list[Any]:
    kinds: tuple[type, ...] = (_random.Random,)
    if numpy_random := sys.modules.get("numpy.random"):
        kinds += (numpy_random.BitGenerator,)
    found = {kind for kind in set(map(type, gc.get_objects())) if issubclass(kind, kinds)}
    return [thing for thing in gc.get_objects() if type(thing) in found]


def _state(generator: Any) -> object:
    if isinstance(generator, _random.Random):
        return _random.Random.getstate(generator)
    return repr(generator.state)
