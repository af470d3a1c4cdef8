"""Scripted versions of the integer draws of NumPy's generators, which the functions of `numpy.random` call too.

This module is imported only if the program under proof has imported NumPy.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Any, NoReturn

import numpy as np
from numpy.random import BitGenerator, Generator, RandomState

from riskexact.programs.proofs.director import Director
from riskexact.programs.proofs.paths import MOST_FORKS, Obstacle, Script, too_many_at_once
from riskexact.programs.proofs.symbolic_dice import HiddenDie

_PLAIN = {int, np.int64, bool, type, type(None)}  # arguments with which a call's example can be remembered
_FLOATS = {"random", "random_sample", "rand", "randn", "uniform", "normal", "standard_normal"}


class NumpyRandom:
    """Each method takes the script and the generator, and then the arguments of the method that it replaces.

    It first makes the same call on a spare generator. That raises as NumPy does, and shows the
    shape and the type that the result must have.
    """

    def __init__(self, director: Director) -> None:
        self._director, self._generators = director, director.generators
        self._spares = {Generator: np.random.default_rng(0), RandomState: RandomState(0)}
        self._real = {(owner, name): method for owner in self._spares for name, method in vars(owner).items()}
        self._random_raw, self._sort = BitGenerator.random_raw, np.ndarray.sort
        self._examples: dict[tuple[Any, ...], Any] = {}

    def replacements(self) -> Iterator[tuple[type, str, Any]]:
        """Each class, the name of a method, and what takes its place."""
        followed = {name: getattr(self, name) for name in ("integers", "randint", "choice", "seed")}
        for (owner, name), real in self._real.items():
            if callable(real) and not name.startswith("_") and name != "random_integers":  # that one calls randint
                scripted = followed.get(name, partial(_refuse, name))
                yield owner, name, self._director.directing(real, self._sparing(real, scripted), _bit_generator)
        yield BitGenerator, "random_raw", self._director.directing(self._random_raw, partial(_refuse, "random_raw"))
        for owner in (np.random.MT19937, np.random.PCG64, np.random.PCG64DXSM, np.random.Philox, np.random.SFC64):
            yield owner, "state", self._state(vars(owner)["state"])
        yield np.ndarray, "sort", self._sorting()

    def _sorting(self) -> Callable[..., None]:
        """An array's `sort`, which leaves hidden dice to `sorted`. NumPy's own would ask for every order and tie."""

        def sort(array: Any, /, axis: Any = -1, *args: Any, **kwargs: Any) -> None:
            is_plain = type(axis) is int and axis in (0, -1) and not any((*args, *kwargs.values()))
            if is_plain and array.ndim == 1 and array.dtype == object and set(map(type, array)) == {HiddenDie}:
                array[:] = np.fromiter(sorted(array), object)
            else:
                self._sort(array, axis, *args, **kwargs)

        return sort

    def _state(self, real: Any) -> property:
        """A bit generator's state, which the function may not read: a copy of it would repeat the dice."""

        def scripted(script: Script, generator: Any) -> Any:
            if self._generators.is_looking:
                return real.__get__(generator)
            raise Obstacle("it reads or copies the state of a NumPy generator, and so could draw the same dice again")

        return property(self._director.directing(real.__get__, scripted), real.__set__)

    def integers(
        self,
        script: Script,
        generator: Any,
        low: Any,
        high: Any = None,
        size: Any = None,
        dtype: Any = np.int64,
        endpoint: bool = False,
    ) -> Any:
        like = self._example(generator, "integers", low, high, size, dtype, endpoint)
        return _numbers(script, like, low, high, bool(endpoint))

    def randint(
        self, script: Script, generator: Any, low: Any, high: Any = None, size: Any = None, dtype: Any = int
    ) -> Any:
        return _numbers(script, self._example(generator, "randint", low, high, size, dtype), low, high, False)

    def choice(
        self,
        script: Script,
        generator: Any,
        a: Any,
        size: Any = None,
        replace: bool = True,
        p: Any = None,
        *args: Any,
        **kwargs: Any,
    ) -> Any:
        like = self._example(generator, "choice", a, size, replace, p, *args, **kwargs)
        population, times = np.asarray(a), 1 if size is None else like.size
        weights = None if p is None or len(set(p)) == 1 else list(p)
        if population.ndim > 1 or args or kwargs or (weights and not replace):
            raise Obstacle("it uses NumPy's `choice` on rows, with `axis` or `shuffle`, or with `p` and no replacement")
        items: Any = population if population.ndim else range(int(a))
        if not replace:
            return _shaped([items[index] for index in script.distinct_indices(len(items), times)], like, size is None)
        if isinstance(items, range) or population.dtype.kind in "iu":
            kind, faces = _kind(like), items if isinstance(items, range) else population.tolist()
            return _shaped(script.items(faces, times, weights, kind), like, size is None)
        return _shaped(script.items(items, times, weights), like, size is None)

    def seed(self, script: Script, generator: Any, seed: Any = None) -> None:
        self._generators.note_seeding(_bit_generator(generator))
        self._real[RandomState, "seed"](generator, seed)

    def _example(self, generator: Any, name: str, *args: Any, **kwargs: Any) -> Any:
        owner = Generator if isinstance(generator, Generator) else RandomState
        if name == "choice" and type(generator) is not owner:
            raise Obstacle(f"it uses `choice` of its own subclass of NumPy's {owner.__name__}")
        if kwargs or not _PLAIN.issuperset(kinds := tuple(map(type, args))):
            like = self._real[owner, name](self._spares[owner], *args, **kwargs)
        elif (like := self._examples.get(call := (owner, name, args, kinds))) is None:
            like = self._examples[call] = self._real[owner, name](self._spares[owner], *args)
        if isinstance(like, np.ndarray) and like.size > MOST_FORKS:
            raise too_many_at_once()
        source = _bit_generator(generator)
        if id(source) not in self._generators.followed:
            self._generators.follow(source, lambda: hash(tuple(self._random_raw(source, 3).tolist())))
        return like

    def _sparing(self, real: Callable[..., Any], scripted: Callable[..., Any]) -> Callable[..., Any]:
        """The scripted method, except for the spares: NumPy's `choice` calls its generator's other methods."""
        spares = set(map(id, self._spares.values()))

        def method(script: Script, generator: Any, /, *args: Any, **kwargs: Any) -> Any:
            if id(generator) in spares:
                return real(generator, *args, **kwargs)
            return scripted(script, generator, *args, **kwargs)

        return method


def _numbers(script: Script, like: Any, low: Any, high: Any, endpoint: bool) -> Any:
    """Integers from low up to high, in the shape and type of `like`. The bounds may be arrays."""
    low, high, kind = (0, low, _kind(like)) if high is None else (low, high, _kind(like))
    if type(low) is type(high) is int:
        drawn = [script.number(low, high - low + endpoint, kind) for _ in range(getattr(like, "size", 1))]
    else:
        bounds = islice(np.broadcast(low, high, like), np.size(like))  # they may have more axes than the result
        drawn = [script.number(int(first), int(last) - int(first) + endpoint, kind) for first, last, _ in bounds]
    return _shaped(drawn, like, not isinstance(like, np.ndarray))


def _kind(like: Any) -> type:
    kind: type = like.dtype.type if isinstance(like, np.ndarray) else type(like)
    return kind


def _shaped(drawn: list[Any], like: Any, is_single: bool) -> Any:
    if is_single:
        return drawn[0]
    are_hidden = drawn and type(drawn[0]) is HiddenDie
    return np.fromiter(drawn, object if are_hidden else like.dtype, len(drawn)).reshape(like.shape)


def _bit_generator(generator: Any) -> Any:
    return generator._bit_generator


def _refuse(name: str, *args: Any, **kwargs: Any) -> NoReturn:
    if name in _FLOATS:
        raise Obstacle(f"it draws a float with NumPy's `{name}`, and floats have too many values to follow")
    raise Obstacle(f"it uses NumPy's `{name}`, and of NumPy's draws a proof follows `integers`, `randint` and `choice`")
