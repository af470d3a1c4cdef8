"""A grid of battles, attackers down and defenders across."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from riskexact.battles.grids import SMALLER_TABLE, Grid, grid_cost
from riskexact.core import inputs
from riskexact.core.values import Value
from riskexact.presentation.document import Amount, Column, Table
from riskexact.presentation.output import Output
from riskexact.presentation.setting import Setting, battle_setting
from riskexact.presentation.views.base import View

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class GridView(View[Grid], shows=[Grid]):
    figure_size = 4.75, 3.7

    def __init__(self, result: Grid, output: Output, curves: bool = False) -> None:
        super().__init__(result, output)
        self._has_curves = inputs.switch(curves, "curves")
        if self._has_curves:
            self.figure_size = View.figure_size
        self._is_chance = result.of == "win"
        grid_cost(result.question, output.digits).require(SMALLER_TABLE)
        if output.wants_fractions:
            result.require_fractions()

    @property
    def title(self) -> str:
        if self._is_chance:
            return "The attacker's chance of winning a battle"
        return f"The {self.result.quantity.meaning} in a battle"

    @cached_property
    def setting(self) -> Setting:
        return battle_setting(self.result.question, with_armies=False)

    def tables(self) -> list[Table]:
        defenders = range(1, self.result.question.start.defenders + 1)
        columns = [Column("attackers", "attackers"), *(Column(str(d), str(d)) for d in defenders)]
        # A million cells would fill the memory, so each row is worked out as it is written.
        rows = ([a, *(row if self._is_chance else map(Amount, row))] for a, row in enumerate(self._rows(), 1))
        keys = "attackers", "defenders", self.result.of
        return [
            Table(
                "battles",
                "Attackers down, defenders across",
                columns,
                rows,
                "decimal",
                "grid",
                keys,
                across="defenders",
            )
        ]

    def draw(self, axes: "Axes") -> None:
        from riskexact.presentation import charts

        chart = charts.curves if self._has_curves else charts.heat_map
        chart(axes, self.result.rows_to_round(0, resolves_tails=False), self.result.quantity.meaning, self._is_chance)

    def _rows(self) -> Iterable[Sequence[Value]]:
        if self.output.wants_fractions:
            return self.result.rows()
        return self.result.rows_to_round(self.output.digits, resolves_tails=self.output.format != "csv")
