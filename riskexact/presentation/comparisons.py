"""Answers to one question under several sets of rules, to show side by side."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from riskexact.core.display import Displayed
from riskexact.core.errors import RiskError, quoted
from riskexact.core.values import Value

_KINDS = ("Roll", "Battle", "Need")  # by name, so that comparing rolls does not import what battles need


def compare(*results: Any) -> "Comparison":
    """Several rolls, battles or results of `need` side by side, as `--compare` sets them, to `render`.

    Parameters
    ----------
    *results
        Two or more of one kind, or one list of them. Battles must have the same armies, and results
        of `need` the same defenders and chance. Each is a column, under the name of its rules.

    Returns
    -------
    Comparison
        It has the `results`.

    Raises
    ------
    RiskError
        If the results are not answers to one question.

    Examples
    --------
    >>> import riskexact as rx
    >>> both = compare(rx.battle(5, 5), rx.battle(5, 5, "capital"))
    >>> rx.render(both, "csv", digits=3).splitlines()[:2]
    ['quantity,classic,capital', 'attacker wins,0.506,0.278']
    """
    given = tuple(results[0]) if len(results) == 1 and isinstance(results[0], list | tuple) else results
    kinds = set(map(_kind, given))
    if len(given) < 2 or len(kinds) > 1 or None in kinds:
        raise RiskError(f"compare takes two or more rolls, battles or results of need, not {quoted(given)}")
    kind = str(kinds.pop())
    if len(set(_questions(kind, given))) > 1:
        raise RiskError("the results must differ only in their rules, and not in the armies, the count or the chance")
    return Comparison(kind, given)


@dataclass(frozen=True, repr=False)
class Comparison(Displayed):
    """Results of one kind, each under its own rules."""

    kind: str
    results: tuple[Any, ...]

    def equations(self) -> list[tuple[str, Value]]:
        from riskexact.presentation.notebook import event

        def rules(result: Any) -> str:
            first = result.path.territories[0] if self.kind == "Need" else result.question
            return event(str(first.rules.name))

        return [(rf"{rules(each)}\colon\ {name}", value) for each in self.results for name, value in each.equations()]

    def __repr__(self) -> str:
        from riskexact.presentation.rendering import render

        return render(self)


def _kind(result: object) -> str | None:
    names = (kind.__name__ for kind in type(result).__mro__ if kind.__module__.startswith("riskexact."))
    return next((name for name in names if name in _KINDS), None)


def _questions(kind: str, results: Iterable[Any]) -> Iterable[object]:
    """Each result's question without its rules."""
    if kind == "Battle":
        return ((each.question.start, each.question.stop) for each in results)
    if kind == "Need":
        return (
            (*(place.defenders for place in each.path.territories), each.path.stop, each.wanted) for each in results
        )
    return ()
