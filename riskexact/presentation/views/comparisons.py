"""Several sets of rules side by side, with a column for each."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

from riskexact.core.values import Value
from riskexact.game.rules import Rules, require_numeric
from riskexact.presentation.comparisons import Comparison
from riskexact.presentation.document import Amount, Cell, Column, Table, value_of
from riskexact.presentation.setting import (
    Setting,
    count_in_words,
    dice_in_words,
    roll_in_words,
    rules_as_data,
    stop_as_data,
)
from riskexact.presentation.views.base import View
from riskexact.presentation.views.lookup import view_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class ComparisonView(View[Comparison]):
    @property
    def title(self) -> str:
        if self.result.kind == "Roll":
            return "One roll under several rules"
        return f"{view_of(self.result.results[0], self.output, {}).title}, under several rules"

    @cached_property
    def setting(self) -> Setting:
        first, sentences, data = self.result.results[0], [], {}
        if self.result.kind != "Roll":
            stop = first.question.stop if self.result.kind == "Battle" else first.path.stop
            sentences, data = [count_in_words(stop)], stop_as_data(stop)
        for name, result in self._columns.items():
            is_roll = self.result.kind == "Roll"
            has_policy = self.result.kind == "Battle" and result.question.policy is not None
            in_battles = (dice_in_words(rules, has_policy) for rules in self._rules(result))
            dice = [roll_in_words(result.question.matchup)] if is_roll else in_battles
            valid = f" Valid for {result.valid}." if getattr(result, "valid", "") else ""
            sentences.append(f"Under {name}: {'; then '.join(dice)}.{valid}")
        sentences += self._equal_columns()
        rules = {name: list(map(rules_as_data, self._rules(result))) for name, result in self._columns.items()}
        return Setting(sentences, {**data, "compared": rules})

    def tables(self) -> list[Table]:
        columns = [Column("quantity", ""), *(Column(name, name) for name in self._columns)]
        rows = [[label, *cells] for label, cells in self._rows()]
        return [Table("comparison", "", columns, rows, "decimal", "grid", ("quantity", "rules", "value"))]

    def draw(self, axes: "Axes") -> None:
        from riskexact.presentation import charts

        for result in self.result.results:
            require_numeric(self._rules(result)[0], "--plot")
        shown = {"Roll": "attacker's share of the pairs", "Battle": "attacker wins", "Need": "fewest attackers"}
        label = shown[self.result.kind]
        values: dict[str, Value] = dict(zip(self._columns, map(value_of, dict(self._rows())[label])))
        charts.labelled_bars(axes, values, "rules", label, is_chance=self.result.kind != "Need")

    @cached_property
    def _columns(self) -> dict[str, Any]:
        """Each result under the name of its rules. Equal names are numbered."""
        names = [" then ".join(str(rules.name) for rules in self._rules(result)) for result in self.result.results]
        times = Counter(names)
        return {
            name if times[name] == 1 else f"{name} ({names[: place + 1].count(name)})": result
            for place, (name, result) in enumerate(zip(names, self.result.results))
        }

    def _equal_columns(self) -> Iterator[str]:
        """A sentence on each column that answers the very question of an earlier one."""
        first: dict[object, str] = {}
        for name, result in self._columns.items():
            asked = result.path if self.result.kind == "Need" else getattr(result.question, "matchup", result.question)
            if (earlier := first.setdefault(asked, name)) != name:
                why = ", since a flag overrides what a name does" if self._rules(result)[0].name.is_changed else ""
                yield f"Here {name} comes to the same rules as {earlier}{why}."

    def _rules(self, result: Any) -> list[Rules]:
        if self.result.kind == "Need":
            return list(dict.fromkeys(territory.rules for territory in result.path.territories))
        return [result.question.rules]

    def _rows(self) -> Iterator[tuple[str, list[Cell]]]:
        results = self.result.results
        if self.result.kind == "Need":
            yield "fewest attackers", [each.attackers for each in results]
            yield "chance with that many", [each.chances[0] for each in results]
            yield "chance with one fewer", [each.chances[1] for each in results]
            return
        if self.result.kind == "Roll":
            for lost in sorted({lost for each in results for lost in each.splits_of_pairs}, key=lambda n: (sum(n), n)):
                cells: list[Cell] = [each[lost] if sum(lost) == each.pairs else None for each in results]
                yield "attacker loses {}, defender {}".format(*lost), cells
            yield "attacker's share of the pairs", [each.attacker_share for each in results]
        else:
            yield "attacker wins", [each.win_probability for each in results]
            if not all(each.question.rules.is_numeric for each in results):
                return
            if any(each.question.may_stop_short for each in results):
                yield "attacker stops", [each.stop_probability for each in results]
        for place, side in enumerate(("attacker", "defender")):
            yield f"expected losses, {side}", [Amount(each.expected_losses[place]) for each in results]
        if self.result.kind == "Battle":
            yield "expected rolls", [Amount(each.expected_rolls) for each in results]
