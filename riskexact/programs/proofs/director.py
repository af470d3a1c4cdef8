"""Deciding, draw by draw, whether the script answers or the real generator does."""

import sys
from collections.abc import Callable
from functools import wraps
from itertools import count
from threading import current_thread, get_ident
from typing import Any, NamedTuple

from riskexact.programs.proofs.generators import Generators
from riskexact.programs.proofs.obstacles import Kind, Obstacle
from riskexact.programs.proofs.scripts import Script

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
