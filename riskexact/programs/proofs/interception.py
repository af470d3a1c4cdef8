"""Replacing a method of a class that is written in C. This is the only code that writes into CPython's types.

NumPy's classes refuse setattr. The other way to reach a generator, wherever the program keeps it,
would be to swap it for a stand-in in every object, and that could not be fully undone.

Scripted versions of the methods of `random.Random` and `SystemRandom`, which `random` and `secrets` call too.

Routing Python's and NumPy's generators through a Director for a while, and putting everything back.
"""

import _random
import ctypes
import gc
import operator
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from fractions import Fraction
from functools import partial
from itertools import pairwise
from random import Random, SystemRandom
from typing import Any, NoReturn

from riskexact.programs.proofs.director import Director
from riskexact.programs.proofs.paths import Obstacle, Script, draws_a_float, exactly
from riskexact.programs.proofs.survey import Binding, Survey, system_sources

_IMMUTABLE = 1 << 8  # Py_TPFLAGS_IMMUTABLETYPE


def is_immutable(owner: type) -> bool:
    return bool(owner.__flags__ & _IMMUTABLE)


def replace_method(owner: type, name: str, method: object) -> None:
    (attributes,) = gc.get_referents(vars(owner))
    replaced, attributes[name] = attributes[name], method
    ctypes.pythonapi.PyType_Modified(ctypes.py_object(owner))
    del replaced  # only now, since Python's caches pointed to it


def can_replace(instance: Any, name: str) -> bool:
    """Whether that is safe on this Python, and is seen to work and to be undone on this method."""
    has_one_lock = getattr(sys, "_is_gil_enabled", lambda: True)()  # or another thread could see half of the change
    if sys.implementation.name != "cpython" or not has_one_lock or not hasattr(ctypes, "pythonapi"):
        return False
    owner = type(instance)
    real, before = vars(owner)[name], getattr(instance, name)  # which fills the cache of methods
    if [type(each) for each in gc.get_referents(vars(owner))] != [dict]:
        return False
    replace_method(owner, name, property(lambda _: can_replace))
    is_replaced = getattr(instance, name) is can_replace
    replace_method(owner, name, real)
    return is_replaced and getattr(instance, name) == before


_OF_BOTH = ("_randbelow", "getrandbits", "random")  # SystemRandom has its own of these
_OF_RANDOM = ("randint", "randrange", "choice", "choices", "sample", "seed", "getstate", "setstate")
_SEED_BITS = 64  # so many from the system make a seed and no die


class PythonRandom:
    """Each method takes the script and the generator, and then the arguments of the method that it replaces."""

    def __init__(self, director: Director) -> None:
        self._director, self._generators = director, director.generators
        self._real = {name: getattr(Random, name) for name in _OF_RANDOM}
        self._is_stock: dict[type, bool] = {}

    def replacements(self) -> Iterator[tuple[type, str, Callable[..., Any]]]:
        """Each class, the name of a method, and what takes its place."""
        for owner, names in ((Random, _OF_BOTH + _OF_RANDOM), (SystemRandom, _OF_BOTH)):
            for name in names:
                yield owner, name, self._director.directing(getattr(owner, name), getattr(self, name))
        yield SystemRandom, "randbytes", self._director.directing(SystemRandom.randbytes, self.randbytes)

    def _randbelow(self, script: Script, generator: Random, n: int) -> Any:
        self._follow(generator)
        return script.number(0, operator.index(n))

    def getrandbits(self, script: Script, generator: Random, k: int) -> Any:
        if operator.index(k) < 0:
            raise ValueError("number of bits must be non-negative")
        if isinstance(generator, SystemRandom) and k >= _SEED_BITS:
            raise Obstacle(f"it takes {k} bits at once from the system's randomness")
        return self._randbelow(script, generator, 1 << operator.index(k))

    def randbytes(self, script: Script, generator: Random, n: int) -> Any:
        return self.getrandbits(script, generator, 8 * n).to_bytes(n, "little")

    # The library's own versions of the next five come down to `_randbelow` or `random`. These know the
    # faces, need no floats, and do not draw again until an item is new, which has no end of paths.

    def randint(self, script: Script, generator: Random, a: int, b: int) -> Any:
        if type(a) is type(b) is int and a <= b and self._follows_directly(generator):
            return script.number(a, b - a + 1)
        return self._real["randint"](generator, a, b)

    def randrange(self, script: Script, generator: Random, *args: Any, **kwargs: Any) -> Any:
        has_bounds = len(args) == 2 and not kwargs and type(args[0]) is type(args[1]) is int and args[0] < args[1]
        if has_bounds and self._follows_directly(generator):
            return script.number(args[0], args[1] - args[0])
        return self._real["randrange"](generator, *args, **kwargs)

    def choice(self, script: Script, generator: Random, seq: Sequence[Any]) -> Any:
        if len(seq) and self._follows_directly(generator):
            return script.items(seq, 1)[0]
        return self._real["choice"](generator, seq)

    def choices(
        self,
        script: Script,
        generator: Random,
        population: Sequence[Any],
        weights: Any = None,
        *,
        cum_weights: Any = None,
        k: int = 1,
    ) -> Any:
        given = list(weights) if isinstance(weights, Iterable) else weights
        self._real["choices"](generator, population, given, cum_weights=cum_weights, k=0)  # raises as the library does
        try:
            if len(population) and self._follows_directly(generator):
                if cum_weights is not None:
                    steps = [b - a for a, b in pairwise([Fraction(0), *map(exactly, cum_weights)])]
                    return script.items(population, k, steps)
                return script.items(population, k, given)
        except Obstacle as obstacle:  # not passed on, since `weights` may be an iterator that is used up
            self._director.refuse(obstacle)
        return self._real["choices"](generator, population, given, cum_weights=cum_weights, k=k)

    def sample(self, script: Script, generator: Random, population: Any, k: int, *, counts: Any = None) -> Any:
        is_plain = counts is None and isinstance(population, Sequence) and 0 <= k <= len(population)
        if is_plain and self._follows_directly(generator):
            return [population[index] for index in script.distinct_indices(len(population), k)]
        return self._real["sample"](generator, population, k, counts=counts)

    def random(self, script: Script, generator: Random) -> NoReturn:
        raise draws_a_float()

    def seed(self, script: Script, generator: Random, a: Any = None, version: int = 2) -> None:
        self._generators.note_seeding(generator)
        if a is None:
            self._generators.note_entropy("python")
        self._real["seed"](generator, a, version)

    def getstate(self, script: Script, generator: Random) -> NoReturn:
        raise Obstacle("it reads or copies its generator's state, and so could draw the same dice again")

    def setstate(self, script: Script, generator: Random, state: Any) -> None:
        self._generators.note_seeding(generator)
        self._real["setstate"](generator, state)

    def _follow(self, generator: Random) -> None:
        if id(generator) not in self._generators.followed and not isinstance(generator, SystemRandom):
            self._generators.follow(generator, lambda: _random.Random.getrandbits(generator, 128))

    def _follows_directly(self, generator: Random) -> bool:
        """Whether the generator's methods are all the library's. One that the program replaced must get to run."""
        kind = type(generator)
        if kind not in self._is_stock:
            own = [base for base in kind.__mro__ if base not in SystemRandom.__mro__]
            self._is_stock[kind] = all(vars(base).keys().isdisjoint(_OF_BOTH + _OF_RANDOM[:5]) for base in own)
        if not self._is_stock[kind] or (len(vars(generator)) > 1 and vars(generator).keys() & {*_OF_BOTH, *_OF_RANDOM}):
            return False
        if id(generator) not in self._generators.followed:  # a call costs much while the function is traced
            self._follow(generator)
        return True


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

    if can_replace(default_rng(0), "integers"):
        return list(NumpyRandom(director).replacements())
    director.refuse(Obstacle("it draws from NumPy, whose generators cannot be followed safely on this Python"))
    return []


def _set_method(owner: type, name: str, method: object) -> None:
    if is_immutable(owner):
        replace_method(owner, name, method)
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
