"""Answers to one question under several sets of rules, to show side by side."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from riskexact.core.errors import RiskError, quoted
from riskexact.core.results import Displayed
from riskexact.core.values import Value
from riskexact.game.questions import BattleQuestion
from riskexact.game.tactics import Aspect
from riskexact.presentation.output import Output
from riskexact.presentation.views.base import Asked, ComparableView
from riskexact.presentation.views.lookup import view_class


def compare(*results: Any, labels: Sequence[str] | None = None) -> "Comparison":
    """Several results side by side, as `--compare` sets them, to `render`.

    Parameters
    ----------
    *results
        Two or more of one kind, or one list of them: rolls, battles, campaigns, best decisions, or
        results of `need` or `need_table`. They may differ only in their rules. Each is a column,
        which is headed by what differs.
    labels : sequence of str, optional
        Your own heading for each column. JSON keeps the names of the rules as its keys.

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
    try:
        (kind,) = set(map(view_class, given))
    except ValueError:  # there are several kinds, or something is no result
        kind = None
    if len(given) < 2 or kind is None or not issubclass(kind, ComparableView):
        raise RiskError(
            f"compare takes two or more rolls, battles, campaigns, decisions or results of need, not {quoted(given)}"
        )
    if labels is not None:
        are_texts = isinstance(labels, list | tuple) and all(isinstance(label, str) and label for label in labels)
        if not are_texts or not len(labels) == len(set(labels)) == len(given):
            raise RiskError(f"labels needs a different text for each of the {len(given)} results, not {quoted(labels)}")
    comparison = Comparison(given, tuple(labels or ()))
    if len({_but_for_rules(view.asked) for view in comparison.views}) > 1:
        raise RiskError("the results must differ only in their rules, and not in the armies, the count or the chance")
    return comparison


@dataclass(frozen=True, repr=False)
class Comparison(Displayed):
    """Results of one kind, each under its own rules."""

    results: tuple[Any, ...]
    labels: tuple[str, ...] = ()

    @cached_property
    def views(self) -> list[ComparableView[Any]]:
        kind = view_class(self.results[0])
        assert issubclass(kind, ComparableView)
        return [kind(result, Output()) for result in self.results]

    def equations(self) -> list[tuple[str, Value]]:
        from riskexact.presentation.notebook import event
        from riskexact.presentation.views.comparisons import ComparisonView

        return [
            (rf"{event(heading)}\colon\ {name}", value)
            for heading, view in zip(ComparisonView(self, Output()).headings.values(), self.views)
            for name, value in view.result.equations()
        ]

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return Comparison, (self.results, self.labels)

    def __repr__(self) -> str:
        from riskexact.presentation.rendering import render

        return render(self)


def _but_for_rules(asked: Asked) -> object:
    """What compared results must share. A stop rule's table may depend on the rules, so its text counts."""

    def essentials(battle: BattleQuestion) -> object:
        tactics, condition = battle.tactics.without(Aspect.POLICY), battle.tactics.stop_when
        if condition and condition.text:
            return battle.start, replace(tactics, stop_when=None), condition.text
        return battle.start, tactics

    return asked.more, *(essentials(each) for each in asked.questions if isinstance(each, BattleQuestion))
