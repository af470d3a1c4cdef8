"""Several sets of rules side by side, with a column for each."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

from riskexact.core.values import Value
from riskexact.game.questions import Question, RollQuestion
from riskexact.game.rules import Rules, require_numeric
from riskexact.game.tactics import Aspect
from riskexact.presentation.comparisons import Comparison
from riskexact.presentation.document import Column, Table, value_of
from riskexact.presentation.setting import Setting, dice_in_words, roll_in_words, rules_as_data
from riskexact.presentation.views.base import ComparableView, View

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class ComparisonView(View[Comparison], shows=[Comparison]):
    @property
    def title(self) -> str:
        first = self.result.views[0]
        return f"{first.title}, under several rules" if first.asked.tactics else "One roll under several rules"

    @cached_property
    def setting(self) -> Setting:
        sentences, data = [], {}
        if tactics := self.result.views[0].asked.tactics:
            tactics = tactics.without(Aspect.POLICY)  # which may differ, and is told with the dice
            sentences, data = [tactics.in_words()], tactics.as_data()
        for name, view in self._columns.items():
            dice = dict.fromkeys(map(_dice_in_words, view.asked.questions))
            valid = f" Valid for {view.result.valid}." if getattr(view.result, "valid", "") else ""
            sentences.append(f"Under {name}: {'; then '.join(dice)}.{valid}")
        rules = {name: list(map(rules_as_data, _rule_sets(view))) for name, view in self._columns.items()}
        return Setting([*sentences, *self._equal_columns()], {**data, "compared": rules})

    def tables(self) -> list[Table]:
        columns = [Column("quantity", ""), *(Column(name, name) for name in self._columns)]
        rows = [[label, *cells] for label, cells in self.result.views[0].side_by_side(self.result.results)]
        return [Table("comparison", "", columns, rows, "decimal", "grid", ("quantity", "rules", "value"))]

    def draw(self, axes: "Axes") -> None:
        from riskexact.presentation import charts

        for view in self.result.views:
            require_numeric(_rule_sets(view)[0], "--plot")
        label, cells = list(view.side_by_side(self.result.results))[view.drawn_row]
        values: dict[str, Value] = dict(zip(self._columns, map(value_of, cells)))
        charts.labelled_bars(axes, values, "rules", label, is_chance=type(cells[0]) is not int)

    @cached_property
    def _columns(self) -> dict[str, ComparableView[Any]]:
        """Each result's view under the name of its rules. Equal names are numbered."""
        names = [" then ".join(str(rules.name) for rules in _rule_sets(view)) for view in self.result.views]
        times = Counter(names)
        return {
            name if times[name] == 1 else f"{name} ({names[: place + 1].count(name)})": view
            for place, (name, view) in enumerate(zip(names, self.result.views))
        }

    def _equal_columns(self) -> Iterator[str]:
        """A sentence on each column that answers the very question of an earlier one."""
        first: dict[object, str] = {}
        for name, view in self._columns.items():
            asked = tuple(getattr(question, "matchup", question) for question in view.asked.questions)
            if (earlier := first.setdefault(asked, name)) != name:
                why = ", since a flag overrides what a name does" if _rule_sets(view)[0].name.is_changed else ""
                yield f"Here {name} comes to the same rules as {earlier}{why}."


def _rule_sets(view: ComparableView[Any]) -> list[Rules]:
    return list(dict.fromkeys(question.rules for question in view.asked.questions))


def _dice_in_words(question: Question) -> str:
    if isinstance(question, RollQuestion):
        return roll_in_words(question.matchup)
    return dice_in_words(question.rules, has_policy=question.policy is not None)
