"""A table of the fewest attackers."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from riskexact.battles.need_tables import NeedTable
from riskexact.presentation.document import Cell, Column, Table
from riskexact.presentation.setting import (
    Setting,
    fighting_setting,
    in_percent,
)
from riskexact.presentation.views.base import Asked, ComparableView

if TYPE_CHECKING:
    from matplotlib.axes import Axes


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
