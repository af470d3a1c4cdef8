"""Routing Python's and NumPy's generators through a Director for a while, and putting everything back."""

import ctypes
import gc
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from riskexact.verification.proofs.director import Director
from riskexact.verification.proofs.obstacles import Obstacle
from riskexact.verification.proofs.python_random import PythonRandom
from riskexact.verification.proofs.survey import Binding, Survey, system_sources

# The generators' classes and the `random` module belong to the whole process, so checks take turns.
ONE_AT_A_TIME = threading.RLock()
_IMMUTABLE = 1 << 8  # Py_TPFLAGS_IMMUTABLETYPE
_ABSENT = object()


@contextmanager
def intercepted(survey: Survey) -> Iterator[Director]:
    """Inside the block, the director's script makes the random choices of the calls that it runs."""
    with ONE_AT_A_TIME, ExitStack() as undo:
        director = Director(survey.may_use_threads)
        undo.callback(director.close)
        replacements = [*PythonRandom(director).replacements(), _noting_threads(director)]
        if "numpy.random" in sys.modules:
            from riskexact.verification.proofs.numpy_random import NumpyRandom

            replacements += NumpyRandom(director).replacements()
        for owner, name, method in replacements:
            undo.callback(_set_method, owner, name, vars(owner).get(name, _ABSENT))
            _set_method(owner, name, method)
        _rebind(survey.bindings, {name for _, name, _ in replacements}, director, undo)
        director.generators.watch(survey.generators)  # last, since from here on other threads' draws are noticed
        yield director


def _set_method(owner: type, name: str, method: object) -> None:
    if owner.__flags__ & _IMMUTABLE:
        # NumPy's classes refuse setattr. The other way to reach a generator, wherever the program keeps
        # it, would be to swap it for a stand-in in every object, and that could not be fully undone.
        (attributes,) = gc.get_referents(vars(owner))
        replaced, attributes[name] = attributes[name], method
        ctypes.pythonapi.PyType_Modified(ctypes.py_object(owner))
        del replaced  # only now, since Python's caches pointed to it
    elif method is _ABSENT:
        delattr(owner, name)
    else:
        setattr(owner, name, method)


def _noting_threads(director: Director) -> tuple[type, str, Callable[..., Any]]:
    real = threading.Thread.start

    def start(thread: threading.Thread) -> None:
        if director.is_function():
            director.threads.add(thread)
        real(thread)

    return threading.Thread, "start", start


def _rebind(bindings: list[Binding], names: set[str], director: Director, undo: ExitStack) -> None:
    """Bind methods again where variables hold them, since those were bound before their class changed."""
    modules, of_the_system = set(sys.modules), system_sources()
    originals: dict[int, tuple[Any, Any]] = {}  # by the id of what replaced them, which is kept with them

    @undo.callback
    def restore() -> None:
        imported = [getattr(sys.modules.get(name), "__dict__", {}) for name in sys.modules.keys() - modules]
        for binding in bindings + [Binding(namespace, name) for namespace in imported for name in list(namespace)]:
            if id(binding.get()) in originals:
                binding.set(originals[id(binding.get())][0])

    for binding in bindings:
        held = binding.get()
        if isinstance(binding.holder, dict) and binding.holder.get("__name__") == "numpy.random.bit_generator":
            new = _fetching_entropy(director, held, of_the_system[0])
        elif any(held is source for source in of_the_system):
            new = _refusing(director, held)
        elif getattr(held, "__name__", None) in names and hasattr(held, "__self__"):
            new = getattr(held.__self__, held.__name__)
        else:
            continue
        originals[id(new)] = held, new
        binding.set(new)


def _fetching_entropy(
    director: Director, real: Callable[..., Any], urandom: Callable[[int], bytes]
) -> Callable[..., Any]:
    """NumPy's source of seeds for a generator that is given none. Those stay really random."""

    def randbits(bits: int) -> Any:
        if director.script is None or not director.is_function():
            return real(bits)
        director.generators.note_entropy("numpy")
        return int.from_bytes(urandom(bits // 8))

    return randbits


def _refusing(director: Director, real: Callable[..., Any]) -> Callable[..., Any]:
    def source(*args: Any, **kwargs: Any) -> Any:
        if director.script is not None and director.is_function():
            director.refuse(Obstacle(f"it reads the system's randomness with `os.{real.__name__}`"))
        return real(*args, **kwargs)

    return source
