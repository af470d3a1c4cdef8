"""Calling a user's function, with a generator if it takes one."""

import inspect
from collections.abc import Callable
from inspect import Parameter
from random import Random
from typing import Any, NamedTuple

from riskexact.core.errors import RiskError, quoted
from riskexact.game.armies import State

_BY_POSITION = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)


class WithGenerator(NamedTuple):
    """A function of no armies, as one of a generator, whether it takes one or not."""

    call: Callable[[Random], Any]
    takes_rng: bool


class WithArmies(NamedTuple):
    """A function of the attackers and defenders. `given(armies)` is a function of a generator."""

    given: Callable[[State], Callable[[Random], Any]]
    takes_rng: bool


def with_generator(function: Callable[..., Any]) -> WithGenerator:
    parameters = parameters_of(function)
    required = [p for p in parameters if p.default is p.empty and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    if len(required) > 1:
        raise RiskError("the function must take no argument, or one random.Random; wrap it in a lambda")
    taken = next(iter(required or [p for p in parameters if p.name == "rng"]), None)
    if taken is None:
        return WithGenerator(lambda rng: function(), False)
    if taken.kind is taken.POSITIONAL_ONLY:
        return WithGenerator(function, True)
    return WithGenerator(lambda rng: function(**{taken.name: rng}), True)


def with_armies(function: Callable[..., Any]) -> WithArmies:
    parameters = [p for p in parameters_of(function) if not (p.name == "rng" and _is_numpys(p.default))]
    positions = [p.name for p in parameters if p.kind in _BY_POSITION][:3]
    place = positions.index("rng") if "rng" in positions else None
    by_name = place is None and any(p.name == "rng" for p in parameters)

    def given(armies: State) -> Callable[[Random], Any]:
        attackers, defenders = armies
        if place is not None:
            before, after = armies[:place], armies[place:]
            return lambda rng: function(*before, rng, *after)
        if by_name:
            return lambda rng: function(attackers, defenders, rng=rng)
        return lambda rng: function(attackers, defenders)

    try:
        if parameters or inspect.isfunction(function):
            inspect.signature(function).bind(*[1] * (2 + (place is not None)), **({"rng": 1} if by_name else {}))
    except TypeError as error:
        raise RiskError(
            f"the function must take the attackers and the defenders, and may take `rng`, but: {error}. "
            "Wrap it, as in lambda attackers, defenders: ..."
        ) from None
    return WithArmies(given, by_name or place is not None)


def _is_numpys(default: object) -> bool:
    """Whether this is a NumPy generator. One of Python's would not do in its place: its randint includes the end."""
    return (default.__name__ if inspect.ismodule(default) else type(default).__module__).startswith("numpy.random")


def parameters_of(function: Callable[..., Any]) -> list[Parameter]:
    if not callable(function):
        raise RiskError(f"a function is needed here, such as my_roll without brackets, not {quoted(function)}")
    try:
        return list(inspect.signature(function).parameters.values())
    except ValueError:  # a built-in without a signature
        return []
