"""A campaign along a path of territories, and the fewest attackers that it needs."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

from riskexact.battles.armies_needed import Need
from riskexact.battles.campaigns import Campaign
from riskexact.battles.need_tables import NeedTable
from riskexact.core import inputs
from riskexact.core.values import Value
from riskexact.estimates.battles import campaign_bits
from riskexact.game.paths import Path
from riskexact.presentation.document import Amount, Cell, Column, Table, facts
from riskexact.presentation.output import Output
from riskexact.presentation.setting import Setting, fighting_setting, in_percent, path_setting, plural
from riskexact.presentation.views.base import CHANCE, View

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class CampaignView(View[Campaign]):
    def __init__(self, result: Campaign, output: Output, left: Any = ()) -> None:
        super().__init__(result, output)
        self._left = [inputs.written_whole(count, "--left") for count in inputs.one_or_many(left)]
        bits = campaign_bits(result.path.battles(result.attackers))
        self._survivors_style = self.list_style("survivors", result.attackers, bits)

    @property
    def title(self) -> str:
        return f"{plural(self.result.attackers, 'attacker')} against {_in_words(self.result.path)}"

    @cached_property
    def setting(self) -> Setting:
        return path_setting(self.result.path, attackers=self.result.attackers)

    def lead(self) -> list[str]:
        return [f"The attacker takes the whole path {self.percent(self.result.win_probability)} of the time."]

    def tables(self) -> list[Table]:
        steps = enumerate(zip(self.result.path.territories, self.result.step_probabilities), 1)
        rows: list[list[Cell]] = [[n, defenders, str(rules.name), chance] for n, ((defenders, rules), chance) in steps]
        columns = [Column(name, name) for name in ("step", "defenders", "rules")]
        lost = self.result.expected_losses._asdict().items()
        means = [(f"expected_losses.{side}", f"expected losses, {side}", Amount(mean)) for side, mean in lost]
        tables = [
            Table("steps", "", [*columns, Column("probability", "chance of getting past it")], rows, "decimal"),
            facts("summary", "", [("win", "attacker takes them all", self.result.win_probability), *means]),
        ]
        if self._left:
            asked = [(count, self.result.chance_of_winning_with(count)) for count in self._left]
            tables.insert(0, Table("left", "", [Column("at_least", "takes them all with at least"), CHANCE], asked))
        if left := self._left_after_a_win():
            title = "The chance of taking the whole path with so many left"
            columns = [Column("attackers", "attackers left"), CHANCE]
            tables.append(Table("survivors", title, columns, list(left.items()), self._survivors_style))
        return tables

    def draw(self, axes: "Axes") -> None:
        from riskexact.presentation import charts

        across = "attackers left after taking the whole path"
        charts.grouped_bars(axes, {"": self._left_after_a_win() or {0: self.result.win_probability}}, across)

    def _left_after_a_win(self) -> dict[int, Value]:
        return {end.attackers: chance for end, chance in self.result.survivors.unreduced.items() if not end.defenders}


class NeedView(View[Need]):
    @property
    def title(self) -> str:
        return f"The fewest attackers against {_in_words(self.result.path)}"

    @cached_property
    def setting(self) -> Setting:
        return path_setting(self.result.path)

    def lead(self) -> list[str]:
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
        return [facts("summary", "", rows)]


class NeedTableView(View[NeedTable]):
    title = "The fewest attackers for each chance of winning"

    @cached_property
    def setting(self) -> Setting:
        return fighting_setting(self.result.question.rules, self.result.question.stop)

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


def _in_words(path: Path) -> str:
    first, *later = (territory.defenders for territory in path.territories)
    return ", ".join(map(str, [first, *later])) + " defenders in turn" if later else plural(first, "defender")
