"""The fewest attackers that a path needs.

A table of the fewest attackers.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from riskexact.battles.armies_needed import Need, NeedTable
from riskexact.core.errors import plural
from riskexact.presentation.document import Cell, Column, Table, facts
from riskexact.presentation.setting import (
    Setting,
    defenders_in_words,
    fighting_setting,
    in_percent,
    path_setting,
)
from riskexact.presentation.views.base import Asked, ComparableView

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class NeedView(ComparableView[Need], shows=[Need]):
    @property
    def title(self) -> str:
        return f"The fewest attackers against {defenders_in_words(self.result.path)}"

    @property
    def asked(self) -> Asked:
        return Asked(self.result.path.with_attackers(0).battles, self.result.wanted)

    @classmethod
    def side_by_side(cls, results: Sequence[Need]) -> Iterator[tuple[str, list[Cell]]]:
        yield "fewest attackers", [each.attackers for each in results]
        yield "chance with that many", [each.chances[0] for each in results]
        yield "chance with one fewer", [each.chances[1] for each in results]

    @cached_property
    def setting(self) -> Setting:
        return path_setting(self.result.path)

    def lead(self) -> list[str]:
        if not self.result.attackers:
            return ["It takes no attacker: this is a win already."]
        enough, too_few = map(self.percent, self.result.chances)
        attackers = plural(self.result.attackers, "attacker")
        return [f"It takes {attackers}, with a chance of {enough}. With one fewer it is {too_few}."]

    def tables(self) -> list[Table]:
        attackers, (enough, too_few) = self.result.attackers, self.result.chances
        rows: list[tuple[str, str, Cell]] = [
            ("attackers", "fewest attackers", attackers),
            ("win", f"chance with {attackers}", enough),
            ("win_with_one_fewer", f"chance with {attackers - 1}", too_few),
            ("wanted", "chance wanted", self.result.wanted),
        ]
        return [facts("summary", "", [row for row in rows if attackers or row[0] != "win_with_one_fewer"])]


class NeedTableView(ComparableView[NeedTable], shows=[NeedTable]):
    title = "The fewest attackers for each chance of winning"
    drawn_row = -1

    @property
    def asked(self) -> Asked:
        question = self.result.question
        return Asked([question.starting_at(0, question.start.defenders)], self.result.chances)

    @classmethod
    def side_by_side(cls, results: Sequence[NeedTable]) -> Iterator[tuple[str, list[Cell]]]:
        for defenders, chance in results[0]:
            label = f"against {defenders}, for {in_percent(chance)}"
            yield label, [each[defenders, chance] for each in results]

    @cached_property
    def setting(self) -> Setting:
        return fighting_setting(self.result.question.rules, self.result.question.tactics)

    def tables(self) -> list[Table]:
        chances, defenders = self.result.chances, range(1, self.result.question.start.defenders + 1)
        columns = [Column(name, name) for name in ("defenders", *map(in_percent, chances))]
        rows: list[list[Cell]] = [[d, *(self.result[d, chance] for chance in chances)] for d in defenders]
        keys = "defenders", "chance", "attackers"
        return [Table("need", "", columns, rows, "decimal", "grid", keys, across="chance")]

    def draw(self, axes: "Axes") -> None:
        from riskexact.presentation import charts

        lines: dict[str, dict[int, float]] = {in_percent(chance): {} for chance in self.result.chances}
        for (defenders, chance), attackers in self.result.items():
            lines[in_percent(chance)][defenders] = attackers
        charts.thresholds(axes, lines, {})
