"""Routing Python's and NumPy's generators through a Director for a while, and putting everything back."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from riskexact.programs.proofs import immutable_types
from riskexact.programs.proofs.director import Director
from riskexact.programs.proofs.obstacles import Obstacle
from riskexact.programs.proofs.python_random import PythonRandom
from riskexact.programs.proofs.survey import Binding, Survey, system_sources

# The generators' classes and the `random` module belong to the whole process, so checks take turns.
ONE_AT_A_TIME = threading.RLock()
_ABSENT = object()


@contextmanager
def intercepted(survey: Survey, follows_numpy: bool) -> Iterator[Director]:
    """Inside the block, the director's script makes the random choices of the calls that it runs.

    Unless it `follows_numpy`, NumPy's classes are left alone, and its generators are only watched.
    """
    with ONE_AT_A_TIME, ExitStack() as undo:
        director = Director(survey.may_use_threads)
        undo.callback(director.close)
        replacements = [*PythonRandom(director).replacements(), _noting_threads(director)]
        if follows_numpy:
            replacements += _of_numpy(director)
        for owner, name, method in replacements:
            undo.callback(_set_method, owner, name, vars(owner).get(name, _ABSENT))
            _set_method(owner, name, method)
        _rebind(survey.bindings, {name for _, name, _ in replacements}, director, undo)
        if not follows_numpy:
            _notice_new_generators(director, undo)
        director.generators.watch(survey.generators)  # last, since from here on other threads' draws are noticed
        yield director


def _of_numpy(director: Director) -> list[tuple[type, str, Any]]:
    from numpy.random import default_rng

    from riskexact.programs.proofs.numpy_random import NumpyRandom

    if immutable_types.can_replace(default_rng(0), "integers"):
        return list(NumpyRandom(director).replacements())
    director.refuse(Obstacle("it draws from NumPy, whose generators cannot be followed safely on this Python"))
    return []


def _set_method(owner: type, name: str, method: object) -> None:
    if immutable_types.is_immutable(owner):
        immutable_types.replace_method(owner, name, method)
    elif method is _ABSENT:
        delattr(owner, name)
    else:
        setattr(owner, name, method)


def _notice_new_generators(director: Director, undo: ExitStack) -> None:
    """Each bit generator that NumPy makes, with a seed or without, fetches a lock through its module's variable."""
    namespace = getattr(sys.modules.get("numpy.random.bit_generator"), "__dict__", {})

    def noticing(real: Callable[[], Any]) -> Any:
        director.generators.has_made_numpys |= director.is_function()
        return real()

    for name in namespace.keys() & {"Lock", "RLock"}:
        undo.callback(namespace.__setitem__, name, namespace[name])
        namespace[name] = partial(noticing, namespace[name])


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
