"""The view for each kind of result.

A view stands in the module of this folder that is named like its result's module, or else in values.py. That is
imported only when such a result is shown, so that to show a roll does not import what battles need.
"""

import inspect
from collections.abc import Mapping
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from riskexact.core.errors import RiskError, quoted
from riskexact.presentation.named_values import as_result
from riskexact.presentation.output import Output
from riskexact.presentation.views.base import VIEWS, View


def view_class(result: object) -> type[View[Any]]:
    """The view of the result's own class, or else of its nearest base class that has one."""
    for kind in type(result).__mro__:
        if kind not in VIEWS:
            home = f"{__package__}.{str(kind.__module__).rpartition('.')[2]}"
            import_module(home if find_spec(home) else f"{__package__}.values")
        if kind in VIEWS:
            return VIEWS[kind]
    raise RiskError(f"{quoted(result)} is not a result that can be shown, such as rx.roll(3, 2) or rx.battle(5, 3)")


def view_of(result: object, output: Output, details: Mapping[str, Any]) -> View[Any]:
    """The result's view, with the options that only its kind takes."""
    kind = view_class(result := as_result(result))
    known = list(inspect.signature(kind).parameters)[2:]
    if unknown := [name for name in details if name not in known]:
        own = f"; its own options are {', '.join(known)}" if known else ""
        raise RiskError(f"this result has no option {quoted(unknown[0])}{own}")
    return kind(result, output, **details)
