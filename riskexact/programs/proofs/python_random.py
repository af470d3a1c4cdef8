"""Scripted versions of the methods of `random.Random` and `SystemRandom`, which `random` and `secrets` call too."""

import _random
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import pairwise
from random import Random, SystemRandom
from typing import Any, NoReturn

from riskexact.programs.proofs.director import Director
from riskexact.programs.proofs.obstacles import Obstacle, draws_a_float
from riskexact.programs.proofs.scripts import Script, exactly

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
