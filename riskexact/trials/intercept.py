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

        def refusing(functions: list[Callable[..., Any]], reason: str) -> Callable[..., Any]:
            """The function comes in a list, where `_rebind` does not find it."""

            def stand_in(*args: Any, **kwargs: Any) -> Any:
                return functions[0](*args, **kwargs) if chooser.is_released else chooser.refuse(reason)

            return stand_in

        swaps = [(real[name], forwarding(name)) for name in _METHODS]
        swaps += [(source, refusing([source], _UNSEEN)) for source in _other_sources()]
        undo.callback(hidden.setstate, hidden.getstate())
        undo.callback(chooser.release)
        hidden.seed()  # so that a seeding which slips past us still changes the state
        generators = _generators()
        states = list(map(_state, generators))
        for name in real:
            setattr(hidden, name, forwarding(name))
            undo.callback(delattr, hidden, name)
        undo.callback(setattr, random.Random, "seed", random.Random.seed)
        random.Random.seed = refusing([random.Random.seed], _UNSEEN)  # type: ignore[method-assign]
        undo.callback(_rebind, [(new, old) for old, new in swaps])
        _rebind(swaps)

        def check() -> None:
            if list(map(_state, generators)) != states:
                chooser.refuse(_UNSEEN)

        yield chooser, check


def _other_sources() -> list[Callable[..., Any]]:
    """Where `secrets` and unseeded generators get their randomness, and where NumPy's are seeded."""
    numpy_random = sys.modules.get("numpy.random")
    return [os.urandom, *((numpy_random.default_rng, numpy_random.seed) if numpy_random else ())]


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
