"""Sweeps: the exact values of a formula or a function, tabulated over one or two parameters."""

import inspect
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from itertools import product
from math import prod
from numbers import Number, Rational
from typing import Any

import sympy
from sympy import Expr

from riskexact.core.errors import RiskError, quoted
from riskexact.core.progress import progress
from riskexact.core.results import Displayed, FrozenMapping
from riskexact.core.values import exact_expression
from riskexact.formulas.closed_forms import Formula
from riskexact.formulas.methods import counted_sweep_values, require_sweep


def sweep(formula: object, /, **parameters: Iterable[Any]) -> "Sweep":
    """Return the exact values of a formula or a function, to `render`, `plot` or make a DataFrame of.

    Parameters
    ----------
    formula : sympy expression, result of `formula`, or callable
        A function is given the parameters by name, and must return an exact number or formula.
    **parameters
        One or two parameters, each with its values, such as `n=range(2, 21)`. It is not checked that
        the formula is valid for these values.

    Returns
    -------
    mapping
        A sympy value for each value of the parameter, or for each pair of values if there are two parameters.

    Raises
    ------
    RiskError
        If a parameter is unknown, a value is a float, or the formula is undefined at one of the values.

    Examples
    --------
    >>> import riskexact as rx
    >>> dict(sweep(rx.roll("1dn", "1dn")[0, 1], n=[2, 6]))
    {2: 1/4, 6: 5/12}
    >>> sweep(lambda a, d: rx.battle(a, d).win_probability, a=range(1, 4), d=[1, 2])[2, 1]
    1955/2592
    """
    if len(parameters) not in (1, 2):
        raise RiskError("a sweep takes one or two parameters, each with its values, as in n=range(2, 21)")
    axes = {name: _read_values(name, values) for name, values in parameters.items()}
    require_sweep(prod(map(len, axes.values())))
    function, values = _as_function(formula, list(axes)), {}
    for point in progress(list(product(*axes.values())), "values"):
        named = dict(zip(axes, point))
        value = function(**named)
        if isinstance(value, Expr) and value.has(sympy.nan, sympy.zoo):
            where = ", ".join(f"{name} = {each}" for name, each in named.items())
            raise RiskError(f"the formula is undefined at {where}; leave that out")
        values[point if len(axes) > 1 else point[0]] = exact_expression(value)
    return Sweep(axes, values)


class Sweep(FrozenMapping[Any, Expr], Displayed):
    """The exact value at each point, as `sweep` returns it. `parameters` maps each parameter's name to its values."""

    def __init__(self, parameters: Mapping[str, tuple[Any, ...]], values: Mapping[Hashable, Expr]) -> None:
        self.parameters, self._values = parameters, values

    def __getitem__(self, point: Any) -> Expr:
        return self._values[point]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return f"<Sweep of {len(self):,} values over {' and '.join(self.parameters)}>"


def _read_values(name: str, given: Any) -> tuple[Any, ...]:
    """Return the values that a user gave for the parameter `name`, checked and without repeats."""
    if not isinstance(given, Iterable) or isinstance(given, str):
        raise RiskError(f"give {name} a list or a range of values, as in {name}=range(2, 21), not {quoted(given)}")
    listed = given.tolist() if hasattr(given, "tolist") else given  # NumPy's integers would overflow
    values = tuple(counted_sweep_values(listed))
    for value in values:
        if not isinstance(value, Hashable) or (isinstance(value, Number) and not isinstance(value, Rational)):
            raise RiskError(
                f"{name} = {quoted(value)} is not an exact value; use whole numbers, or sympy.Rational(1, 10)"
            )
    if not values:
        raise RiskError(f"{name} has no values")
    return tuple(dict.fromkeys(values))


def _as_function(given: Any, names: list[str]) -> Callable[..., Any]:
    """Return the user's formula or function as a function that takes the parameters `names` as keywords."""
    if callable(given) and not isinstance(given, Expr):
        try:
            inspect.signature(given).bind(**dict.fromkeys(names))
        except (TypeError, ValueError):
            listed = ", ".join(names)
            raise RiskError(f"the function must take the parameters by name, as lambda {listed}: ... does") from None
        return given
    formula = given.expression if isinstance(given, Formula) else given
    symbols = formula.free_symbols if isinstance(formula, Expr) else exact_expression(formula).free_symbols
    known = sorted(map(str, symbols))
    for name in names:
        if name not in known:
            raise RiskError(f"the formula has no {name}, but only {', '.join(known) or 'numbers'}")

    def value(**point: Any) -> Any:
        return formula.subs({each: exact_expression(point[str(each)]) for each in symbols if str(each) in point}).doit()

    return value
