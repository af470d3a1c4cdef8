"""Making sure that each generator whose draws are scripted would really have given fresh ones, and no others.

A scripted draw leaves its generator as it is. So a generator whose state changes was drawn from, or
seeded, behind the proof's back. And one real number is taken from a generator when it is first met,
and again after each seeding: if such a number comes twice, the function's dice repeat themselves.

Deciding, draw by draw, whether the script answers or the real generator does.
"""

import _random
import pickle
import random
import sys
import threading
from collections.abc import Callable, Iterable
from functools import wraps
from itertools import count
from threading import current_thread, get_ident
from typing import Any, NamedTuple

from riskexact.programs.proofs.paths import Kind, Obstacle, Script

_MOST_HELD = 64  # of the generators that the function makes itself
_HOW = "as by setting its state, or through a method that is stored in an object or a default argument"


class _Watched(NamedTuple):
    generator: Any
    state: object


class Generators:
    """Watches Python's generators and NumPy's bit generators during one proof."""

    def __init__(self, refuse: Callable[[Obstacle], None]) -> None:
        self._refuse = refuse
        self.is_looking = False  # whether it is the proof that is reading a state
        self.has_made_numpys = False  # whether the function has made or copied one of NumPy's generators
        self._before: dict[int, _Watched] = {}  # each by its id, as in the sets below
        self._watched: dict[int, _Watched] = {}
        self._unseeded: set[int] = set()  # those that the function has neither made nor seeded
        self._changed_by_us: set[int] = set()
        self.followed: set[int] = set()  # those whose next draw needs no check
        self._first_numbers: dict[int, int] = {}  # and the run in which each came
        self._run, self._seeding_runs = 0, set[int]()
        self._entropy = {"python": 0, "numpy": 0}  # fresh seeds that this run has fetched, and not drawn from

    def watch(self, existing: Iterable[Any]) -> None:
        """Note the states of the generators that exist before the first run."""
        for generator in existing:
            self._unseeded.add(id(generator))
            now = self._before[id(generator)] = _Watched(generator, self._state(generator))
            if self._watched.setdefault(id(generator), now) is not now:  # another thread has drawn from it already
                self._before.pop(id(generator), None)

    def begin_run(self) -> None:
        self._run += 1
        if len(self._watched) > len(self._unseeded) + _MOST_HELD:
            made = self._watched.keys() - self._unseeded - self._before.keys()
            self._check(made)
            self._forget(made)

    def end_run(self) -> None:
        if self._entropy["numpy"]:
            self._refuse(Obstacle("it makes a NumPy generator, and uses it in a way that a proof cannot see"))
        self._entropy["python"] = 0

    def note_entropy(self, library: str) -> None:
        """A generator of "python" or of "numpy" is being seeded by the system."""
        self._entropy[library] += 1
        self.has_made_numpys |= library == "numpy"

    def note_seeding(self, generator: Any) -> None:
        """The generator is about to be seeded."""
        self._check({id(generator)} & self._watched.keys())
        self._changed_by_us |= {id(generator)} & self._before.keys()
        self._forget({id(generator)})

    def note_real_use(self, generator: Any) -> None:
        """The function really draws from the generator, whose state is to be put back."""
        self._changed_by_us.add(id(generator))

    def note_sharing(self, generator: Any) -> None:
        """Another thread draws from the generator, so its state says nothing, and must not be put back."""
        self._before.pop(id(generator), None)
        self._watched[id(generator)] = _Watched(generator, None)

    def follow(self, generator: Any, take_number: Callable[[], int]) -> None:
        """Check a generator before its first scripted draw. `take_number` really draws from it."""
        key = id(generator)
        self._check({key} & self._watched.keys())
        number, library = take_number(), "python" if isinstance(generator, _random.Random) else "numpy"
        if (earlier := self._first_numbers.get(number)) == self._run:
            self._refuse(Obstacle("it starts two generators from the same seed, so that they give the same dice"))
        elif earlier is not None:
            self._refuse(Obstacle("it seeds its generator with the same value on each call", Kind.FIXED_SEED))
        self._first_numbers[number] = self._run
        if key in self._unseeded:
            self._changed_by_us.add(key)
        elif self._entropy[library]:
            self._entropy[library] -= 1
        else:
            self._seeding_runs.add(self._run)
            if len(self._seeding_runs) > 2:  # a generator may well be made and seeded on first use
                self._refuse(Obstacle("it seeds a generator on each call, and a proof cannot see how good the seed is"))
        is_shared = key in self._watched and self._watched[key].state is None
        self._watched[key] = _Watched(generator, None if is_shared else self._state(generator))
        self.followed.add(key)

    def check(self) -> None:
        """Refuse if any generator has been used behind the proof's back."""
        self._check(list(self._watched))

    def has_numpy_drawn(self) -> bool:
        """Whether one of NumPy's generators has been made or has moved on, while they were only watched."""
        watched = [(key, each) for key, each in self._before.items() if not isinstance(each.generator, _random.Random)]
        moved = {key for key, each in watched if self._state(each.generator) != each.state}
        self._changed_by_us |= moved
        if any(not thread.daemon for thread in threading.enumerate() if thread is not threading.current_thread()):
            self._changed_by_us -= moved  # the draws may be another thread's, which must not get them again
        return self.has_made_numpys or bool(moved)

    def restore(self) -> None:
        """Put back the state of each generator that existed before, as far as the proof changed it."""
        for key in self._changed_by_us & self._before.keys():
            set_state(*self._before[key])

    def _check(self, keys: Iterable[int]) -> None:
        for key in keys:
            generator, state = self._watched[key]
            # Read again afterwards, since another thread may begin to share it in between.
            if state is not None and self._state(generator) != state and self._watched[key].state is not None:
                self._changed_by_us.add(key)
                self._refuse(Obstacle(f"it uses {_name(generator)} in a way that a proof cannot see, {_HOW}"))

    def _state(self, generator: Any) -> object:
        self.is_looking = True
        try:
            return state_of(generator)
        finally:
            self.is_looking = False

    def _forget(self, keys: set[int]) -> None:
        self.followed -= keys
        self._unseeded -= keys
        for key in keys:
            self._watched.pop(key, None)


def _name(generator: Any) -> str:
    if isinstance(generator, _random.Random):
        return "the `random` module" if generator is vars(random)["_inst"] else "its own `random.Random`"
    return "a NumPy generator"


def state_of(generator: Any) -> object:
    if isinstance(generator, random.SystemRandom):
        return None
    if isinstance(generator, _random.Random):
        return _random.Random.getstate(generator)
    return pickle.dumps(generator.state)  # it may hold arrays, which do not compare


def set_state(generator: Any, state: Any) -> None:
    if isinstance(generator, _random.Random):
        _random.Random.setstate(generator, state)
    else:
        generator.state = pickle.loads(state)


_ENDLESS = 1_000_000  # real draws in one call
_LINES_BETWEEN_LOOKS = 20_000


class Endless(BaseException):
    """Stops a call that does not end. It is no Exception, so that the function does not catch it."""


class Draws(NamedTuple):
    """A function's real draws: each generator by its id, and what they gave, as text."""

    generators: dict[int, Any]
    numbers: list[str]


class Director:
    """Holds the script of the current run, and the first obstacle that any run met.

    After an obstacle every draw is real again. So the call in progress ends as it would have, and
    leaves the program's own state whole.
    """

    def __init__(self, may_use_threads: bool) -> None:
        self.generators = Generators(self.refuse)
        self.script: Script | None = None
        self.obstacle: Obstacle | None = None
        self.threads: set[Any] = set()  # that the function has started
        self._own_thread, self._may_use_threads = get_ident(), may_use_threads
        self._is_open, self._is_running, self._real_draws = True, False, 0
        self._draws: Draws | None = None
        self.stops_at_numpy = False  # whether a long next call is to be stopped once it has drawn from NumPy

    def record(self) -> Draws:
        """The real draws from here on. Their generators are put back at the end, like those of scripted ones."""
        self._draws = Draws({}, [])
        return self._draws

    def run(self, script: Script | None, call: Callable[..., Any], *arguments: Any) -> Any:
        """What the call returns when the script makes its choices. Without a script, chance makes them."""
        self.generators.begin_run()
        self.script, self._is_running, self._real_draws = script, True, 0
        try:
            return self._until_numpy_draws(call, *arguments) if self.stops_at_numpy else call(*arguments)
        except Endless:
            self.obstacle = Obstacle(f"it does not end: one call drew {_ENDLESS:,} times", Kind.ENDLESS)
            raise self.obstacle from None
        finally:
            self.script, self._is_running = None, False
            self.generators.end_run()

    def _until_numpy_draws(self, call: Callable[..., Any], *arguments: Any) -> Any:
        """Draws that are only watched are not counted, so a call that makes them for ever must be stopped otherwise."""
        self.stops_at_numpy, lines, before = False, count(1), sys.gettrace()

        def trace(*event: Any) -> Any:
            if next(lines) % _LINES_BETWEEN_LOOKS == 0 and self.generators.has_numpy_drawn():
                raise Endless
            return trace

        sys.settrace(trace)
        try:
            return call(*arguments)
        finally:
            sys.settrace(before)
            (lambda: None)()  # a tracer that is written in C takes up its work again only at a call

    def refuse(self, obstacle: Obstacle) -> None:
        if self._is_open:
            self.obstacle, self.script = self.obstacle or obstacle, None

    def close(self) -> None:
        self._is_open = False
        self.generators.restore()

    def is_function(self) -> bool:
        """Whether the code that is asking belongs to a call of the function."""
        return self._is_running and (get_ident() == self._own_thread or current_thread() in self.threads)

    def directing(
        self, real: Callable[..., Any], scripted: Callable[..., Any], source: Callable[[Any], Any] = lambda same: same
    ) -> Callable[..., Any]:
        """A generator's method that calls `scripted(script, generator, ...)` in the place of `real(generator, ...)`.

        `scripted` raises Obstacle if it cannot answer. `source` gives the object that has the generator's state.
        """

        @wraps(real)
        def method(generator: Any, /, *args: Any, **kwargs: Any) -> Any:
            script = self.script
            if script is not None and (get_ident() == self._own_thread or self.is_function()):
                try:
                    return scripted(script, generator, *args, **kwargs)
                except Obstacle as obstacle:
                    self.refuse(obstacle)
            elif self._is_open:
                self._note_real_draw(source(generator))
                if self._draws is not None and self.is_function():
                    self.generators.note_real_use(source(generator))
                    drawn = real(generator, *args, **kwargs)
                    self._draws.generators[id(generator)] = generator
                    self._draws.numbers.append(repr(drawn))
                    return drawn
            return real(generator, *args, **kwargs)

        return method

    def _note_real_draw(self, generator: Any) -> None:
        if self.is_function():
            self._real_draws += 1
            if self._real_draws == _ENDLESS:
                raise Endless
        elif get_ident() != self._own_thread:
            self.generators.note_sharing(generator)
            if self._may_use_threads:
                self.refuse(Obstacle("another thread drew random numbers meanwhile, perhaps for this function"))
