"""Routing the `random` module through a Chooser for a while, and watching every other generator."""

import _random
import gc
import os
import random
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from types import CellType
from typing import Any

from riskexact.verification.proofs.chooser import Chooser

_METHODS = ("random", "getrandbits", "choices", "sample", "seed", "getstate", "setstate")
_UNSEEN = "it uses randomness that a proof cannot see, such as a generator of its own, NumPy's or the system's"


@contextmanager
def intercepted() -> Iterator[tuple[Chooser, Callable[[], None]]]:
    """Yields the chooser, and a check that refuses if a generator has been drawn from behind its back."""
    hidden = vars(random)["_inst"]  # the generator behind the module's functions
    real = {name: getattr(random, name) for name in _METHODS} | {"_randbelow": hidden._randbelow}
    chooser = Chooser(real)
    with ExitStack() as undo:

        def forwarding(name: str) -> Callable[..., Any]:
            return lambda *args, **kwargs: getattr(chooser, name)(*args, **kwargs)

        def refusing(function: Callable[..., Any]) -> Callable[..., Any]:
            kept = [function]  # in a list, where `_rebind` does not find it
            return lambda *args, **kwargs: kept[0](*args, **kwargs) if chooser.is_released else chooser.refuse(_UNSEEN)

        swaps = [(real[name], forwarding(name)) for name in _METHODS]
        swaps += [(source, refusing(source)) for source in _other_sources()]
        undo.callback(hidden.setstate, hidden.getstate())
        undo.callback(chooser.release)
        hidden.seed()  # so that a seeding which slips past us still changes the state
        generators, holders = _survey()
        states = list(map(_state, generators))
        for name in real:
            setattr(hidden, name, forwarding(name))
            undo.callback(delattr, hidden, name)
        undo.callback(setattr, random.Random, "seed", random.Random.seed)
        random.Random.seed = refusing(random.Random.seed)  # type: ignore[method-assign]
        modules, changed = set(sys.modules), _rebind(holders, swaps)

        @undo.callback
        def restore() -> None:
            imported = [getattr(module, "__dict__", {}) for name, module in sys.modules.items() if name not in modules]
            _rebind(changed + imported, [(new, old) for old, new in swaps])

        def check() -> None:
            if list(map(_state, generators)) != states:
                chooser.refuse(_UNSEEN)

        yield chooser, check


def _other_sources() -> list[Callable[..., Any]]:
    """Where `secrets` and unseeded generators get their randomness, and where NumPy's are seeded."""
    numpy_random = sys.modules.get("numpy.random")
    return [os.urandom, *((numpy_random.default_rng, numpy_random.seed) if numpy_random else ())]


def _survey() -> tuple[list[Any], list[Any]]:
    """Every generator there is, and every namespace and closure cell that could hold a function."""
    kinds = {_random.Random}
    if numpy_random := sys.modules.get("numpy.random"):
        kinds.add(numpy_random.BitGenerator)
    while more := {child for kind in kinds for child in kind.__subclasses__()} - kinds:
        kinds |= more
    wanted = {*kinds, CellType, dict}
    found = [thing for thing in gc.get_objects() if type(thing) in wanted]
    holders = [x for x in found if type(x) is CellType or (type(x) is dict and "__builtins__" in x)]
    return [thing for thing in found if type(thing) in kinds], holders


def _rebind(holders: list[Any], swaps: list[tuple[Any, Any]]) -> list[Any]:
    """Replace functions wherever they are held, as after `from random import x`. Returns those places."""
    new = {id(old): replacement for old, replacement in swaps}
    changed = []
    for holder in holders:
        if type(holder) is CellType:
            try:
                holder.cell_contents = new[id(holder.cell_contents)]
            except (KeyError, ValueError):  # something else, or nothing yet
                continue
        elif new.keys().isdisjoint(map(id, holder.values())):
            continue
        else:
            holder.update({name: new[id(value)] for name, value in holder.items() if id(value) in new})
        changed.append(holder)
    return changed


def _state(generator: Any) -> object:
    if isinstance(generator, _random.Random):
        return _random.Random.getstate(generator)
    return repr(generator.state)
