"""Several sets of rules side by side, with a column for each."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from riskexact.core.values import Value
from riskexact.game.questions import BattleQuestion, Question, RollQuestion
from riskexact.game.rules import Rules, require_numeric
from riskexact.game.tactics import Aspect, Tactics
from riskexact.presentation.comparisons import Comparison
from riskexact.presentation.document import Column, Table, value_of
from riskexact.presentation.own_cells import name_of
from riskexact.presentation.setting import Setting, dice_in_words, roll_in_words, rules_as_data
from riskexact.presentation.views.base import ComparableView, View

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SHORTER = {
    "up to ": "",
    "sees the throw, then picks the best number of dice": "chooses",
    "sees the throw, then picks the number of dice": "chooses",
    "has to stop rather than roll fewer dice than the defender": "must match the dice",
}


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
            sentences.append(f"{self._called(name)}: {'; then '.join(dice)}.{valid}")
        rules = {name: list(map(rules_as_data, _rule_sets(view))) for name, view in self._columns.items()}
        return Setting([*sentences, *self._equal_columns()], {**data, "compared": rules})

    def was_read_from(self, path: str) -> bool:
        return any(view.was_read_from(path) for view in self.result.views)

    def tables(self) -> list[Table]:
        has_own_keys = self.result.labels and self.output.format != "json"
        columns = [Column("quantity", "")]
        columns += (Column(heading if has_own_keys else name, heading) for name, heading in self.headings.items())
        rows = [[label, *cells] for label, cells in self.result.views[0].side_by_side(self.result.results)]
        return [Table("comparison", "", columns, rows, "decimal", "grid", ("quantity", "rules", "value"))]

    def draw(self, axes: "Axes") -> None:
        from riskexact.presentation import charts

        for view in self.result.views:
            question = view.asked.questions[0]
            if isinstance(question, RollQuestion):
                question.require_numeric("--plot")
            require_numeric(question.rules, "--plot")
        label, cells = list(view.side_by_side(self.result.results))[view.drawn_row]
        values: dict[str, Value] = dict(zip(self.headings.values(), map(value_of, cells)))
        charts.labelled_bars(axes, values, "rules", label, is_chance=type(cells[0]) is not int)

    @cached_property
    def headings(self) -> dict[str, str]:
        """For each column's name, the user's label, or else what its rules have that the others do not all have."""
        if self.result.labels:
            return dict(zip(self._columns, map(name_of, self.result.labels)))
        phrases = {name: _phrases(view.asked.questions) for name, view in self._columns.items()}
        own = {
            name: [p for p in each if not all(p in other for other in phrases.values())]
            for name, each in phrases.items()
        }
        if len(set(map(len, own.values()))) > 1:  # so they are no variations of one rule, and the usual goes unsaid
            usual = _phrases([RollQuestion.read(None, None, None), BattleQuestion.read(1, 1, None, Tactics())])
            own = {name: [phrase for phrase in each if phrase not in usual] for name, each in own.items()}
        words = {
            name: "; ".join(each) or ("classic" if name == "classic" else "base rules") for name, each in own.items()
        }
        times = Counter(words.values())
        return {name: heading if times[heading] == 1 else name for name, heading in words.items()}

    def _called(self, name: str) -> str:
        """How a sentence names a column: by its heading, and by its editions if those say more."""
        heading = self.headings[name]
        if heading == name or self.output.format == "csv":
            return f"Under {heading if self.result.labels else name}"
        is_named = all(rules.name.editions and not rules.name.is_changed for rules in _rule_sets(self._columns[name]))
        return f"Under {name}" if is_named and not self.result.labels else f"The column '{heading}'"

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


def _phrases(questions: Sequence[Question]) -> list[str]:
    """Each rule of the dice, as briefly as a heading needs it."""
    text = "; ".join(map(_dice_in_words, questions))
    for long, short in _SHORTER.items():
        text = text.replace(long, short)
    return list(dict.fromkeys(text.split("; ")))
