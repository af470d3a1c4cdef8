"""Calling a user's function, and deciding what it gets for its `rng`.

The kind of generator is part of the dice: `randint(1, 6)` has six values with Python's, and five with
NumPy's. So a function that can choose its own generator is left to do that.
"""

import inspect
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from inspect import Parameter
from random import Random
from typing import Any

from riskexact.core.errors import RiskError, quoted
from riskexact.programs.proofs.prover import Call, Observation, Prover

ONLY = "If it is meant for one match-up alone, say so, as with only=[(3, 2)]."
_BY_POSITION = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)


@dataclass(frozen=True)
class Program:
    """A user's function of some armies, or of none, and the way in which it is called."""

    function: Callable[..., Any]
    rng: Parameter | None  # its parameter for a generator
    place: int | None  # of that parameter among the armies, unless it is passed by name
    argument: Any = Random  # for it: this class for the check's own generator, the default, or one of NumPy's
    reason: str = ""  # why it is not called with its default
    generators: Sequence[Any] | None = None  # those that it draws from in the place of the check's own
    takes_armies: bool = True

    def given(self, armies: Sequence[int] = ()) -> Callable[[Random], Any]:
        """The call with these armies, as a function of the check's own generator."""
        function, argument, armies = self.function, self.argument, armies if self.takes_armies else ()
        if self.rng is None or (argument is self.rng.default and self.place in (None, len(armies))):
            return lambda rng: function(*armies)
        if self.place is None:
            name = self.rng.name
            return lambda rng: function(*armies, **{name: rng if argument is Random else argument})
        before, after = armies[: self.place], armies[self.place :]
        return lambda rng: function(*before, rng if argument is Random else argument, *after)

    @property
    def gets_python_generator(self) -> bool:
        return self.rng is not None and self.argument is Random

    def prover(self) -> Prover:
        return Prover(self.function, self.gets_python_generator)

    @property
    def in_words(self) -> str:
        """Which call is judged. Empty for a function that has only one."""
        if self.rng is None:
            return ""
        if self.argument is self.rng.default:
            return f"Judged as it is called by default, without `{self.rng.name}`."
        kind = "random.Random" if self.argument is Random else f"numpy.random.{type(self.argument).__name__}"
        return f"Judged with a {kind} as `{self.rng.name}`" + (f", since {self.reason}." if self.reason else ".")

    def as_judged(self, armies: Sequence[int], read: Callable[[Any], Any]) -> "Program":
        """The default call, unless that shows no dice. Then the function gets a generator of the kind that it uses."""
        if self.rng is None:
            return self
        declared = _declared_kind(self.rng)
        if self.rng.default is self.rng.empty:
            return self._with_generator(declared, "")
        default = replace(self, argument=self.rng.default)

        def observed(program: Program) -> Observation:
            return program.prover().observe(Call(program.given(armies), read))

        if (seen := observed(default)).error:
            given = self._with_generator(declared, f"without one it raises {type(seen.error).__name__}")
            return default if observed(given).error else given
        if seen.varies:
            return replace(default, generators=seen.generators)
        kinds = {_kind_of(generator) for generator in seen.generators} or {declared}
        if len(kinds) > 1:  # so nothing shows which of them `rng` stands for
            return default
        return self._with_generator(kinds.pop(), "without one its dice never change")

    def _with_generator(self, kind: str, reason: str) -> "Program":
        if kind == "Random":
            return replace(self, reason=reason)
        from numpy.random import RandomState, default_rng

        generator = RandomState(0) if kind == "RandomState" else default_rng(0)
        return replace(self, argument=generator, reason=reason, generators=[generator])


def without_armies(function: Callable[..., Any]) -> Program:
    """A function of no argument, or of a generator under any name."""
    parameters = _parameters(function)
    required = [p for p in parameters if p.default is p.empty and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    if len(required) > 1:
        raise RiskError("the function must take no argument, or one random.Random; wrap it in a lambda")
    rng = next(iter(required or [p for p in parameters if p.name == "rng"]), None)
    return Program(function, rng, 0 if rng and rng.kind is rng.POSITIONAL_ONLY else None, takes_armies=False)


@contextmanager
def naming_its_argument(program: Program) -> Iterator[None]:
    """A function of one argument gets a generator. If it wanted a number of trials, its error says so."""
    try:
        yield
    except TypeError as error:
        if program.gets_python_generator and program.rng and program.rng.name != "rng":
            error.add_note(
                f"Its `{program.rng.name}` was a random.Random. If the function makes many trials, call it yourself: "
                "assert_matches(f(N), expected, trials=N)."
            )
        raise


def with_armies(function: Callable[..., Any], has_one_case: bool = False) -> Program:
    """A function of the attackers and the defenders, with `rng` anywhere or nowhere. One case needs no armies."""
    parameters = _parameters(function)
    rng = next((p for p in parameters if p.name == "rng"), None)
    positions = [p for p in parameters if p.kind in _BY_POSITION][:3]
    place = positions.index(rng) if rng is not None and rng in positions else None
    try:
        if parameters or inspect.isfunction(function):
            by_name = {"rng": 1} if rng and place is None else {}
            inspect.Signature(parameters).bind(*[1] * (2 if place is None else 3), **by_name)
    except TypeError as error:
        needs_nothing = all(p is rng or p.default is not p.empty or p.kind is p.VAR_KEYWORD for p in parameters)
        if needs_nothing and has_one_case:
            return without_armies(function)
        way = ONLY if needs_nothing else "Wrap it, as in lambda attackers, defenders: ..."
        raise RiskError(
            f"the function must take the attackers and the defenders, and may take `rng`, but: {error}. {way}"
        ) from None
    return Program(function, rng, place)


def _kind_of(generator: object) -> str:
    """The name of the library's class that this generator belongs to."""
    if isinstance(generator, Random):
        return "Random"
    return "RandomState" if isinstance(generator, sys.modules["numpy.random"].RandomState) else "Generator"


def _declared_kind(rng: Parameter) -> str:
    """The class of NumPy's that the parameter's annotation names, unless it allows Python's too."""
    names = re.findall(r"\b(?:Random|RandomState|Generator)\b", str(rng.annotation))
    return names[0] if names and "Random" not in names else "Random"


def _parameters(function: Callable[..., Any]) -> list[Parameter]:
    if not callable(function):
        raise RiskError(f"a function is needed here, such as my_roll without brackets, not {quoted(function)}")
    options: dict[str, Any] = {}
    if sys.version_info >= (3, 14):  # where an annotation may name what was never imported
        from annotationlib import Format

        options = {"annotation_format": Format.FORWARDREF}
    try:
        return list(inspect.signature(function, **options).parameters.values())
    except ValueError:  # a built-in without a signature
        return []
