"""A campaign along a path of territories."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

from riskexact.battles.campaigns import Campaign, campaign_bits
from riskexact.core.errors import plural
from riskexact.core.values import Value
from riskexact.presentation.document import Cell, Column, Table, facts
from riskexact.presentation.output import Output
from riskexact.presentation.setting import (
    Setting,
    defenders_in_words,
    path_setting,
)
from riskexact.presentation.views.base import CHANCE, Asked
from riskexact.presentation.views.fights import FightView

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class CampaignView(FightView[Campaign], shows=[Campaign]):
    def __init__(
        self,
        result: Campaign,
        output: Output,
        outcomes: bool = False,
        lose: Any = (),
        left: Any = (),
        quantile: Any = (),
    ) -> None:
        super().__init__(result, output, outcomes, lose, left, quantile)
        self._takes_all = not result.path.tactics.until
        if self._takes_all:
            self.winning_with = "takes them all with at least"
        self._survivors_style = self.list_style("survivors", result.attackers, campaign_bits(result.path))

    @property
    def asked(self) -> Asked:
        return Asked(self.result.path.battles)

    @property
    def title(self) -> str:
        return f"{plural(self.result.attackers, 'attacker')} against {defenders_in_words(self.result.path)}"

    @cached_property
    def setting(self) -> Setting:
        return path_setting(self.result.path, attackers=self.result.attackers)

    def lead(self) -> list[str]:
        wins = "takes the whole path" if self._takes_all else "wins"
        return [f"The attacker {wins} {self.percent(self.result.win_probability)} of the time."]

    def tables(self) -> list[Table]:
        win, *others = self.facts()
        means = [row for row in others if row[0].startswith("expected_losses.")]
        steps = enumerate(zip(self.result.path.battles, self.result.step_probabilities), 1)
        rows: list[list[Cell]] = [[n, battle.start.defenders, str(battle.rules.name), p] for n, (battle, p) in steps]
        columns = [Column(name, name) for name in ("step", "defenders", "rules")]
        tables = [
            Table("steps", "", [*columns, Column("probability", "chance of getting past it")], rows, "decimal"),
            facts("summary", "", [("win", "attacker takes them all", win[2]) if self._takes_all else win, *means]),
            facts("statistics", "", self.facts(but=["win", "expected_losses"])),
        ]
        if left := self._left_after_a_win():
            title = f"The chance of {self._winning} with so many left"
            columns = [Column("attackers", "attackers left"), CHANCE]
            tables.append(Table("survivors", title, columns, list(left.items()), self._survivors_style))
        return self.around(tables)

    def draw(self, axes: "Axes") -> None:
        from riskexact.presentation import charts

        chances = self._left_after_a_win() or {0: self.result.win_probability}
        charts.grouped_bars(axes, {"": chances}, f"attackers left after {self._winning}")

    @property
    def _winning(self) -> str:
        return "taking the whole path" if self._takes_all else "winning"

    def _left_after_a_win(self) -> dict[int, Value]:
        chain = self.result.process
        chances = self.result.solution.sums(
            lambda end: [(chain.survivors(end).attackers, 1)] if chain.is_won(end) else ()
        )
        return {left: chances[left] for left in sorted(chances, reverse=True)}
