"""The best defence, which opens with where to put the armies.

The fewest defenders that hold.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from riskexact.core.errors import listed, plural
from riskexact.core.values import Value
from riskexact.decisions.defence import Defence, Hold, Spread
from riskexact.presentation.document import Cell, Column, Table, facts
from riskexact.presentation.setting import Setting, fighting_setting, fronts_setting
from riskexact.presentation.views.base import Asked, ComparableView

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class DefenceView(ComparableView[Defence], shows=[Defence]):
    @property
    def title(self) -> str:
        attackers = [front.attackers for front in self.result.fronts]
        against = plural(attackers[0], "attacker") if len(attackers) == 1 else f"stacks of {listed(attackers)}"
        return f"The best places for {plural(self.result.armies, 'army')} against {against}"

    @property
    def asked(self) -> Asked:
        return Asked([battle for front in self.result.fronts for battle in front.battles], self.result.armies)

    @classmethod
    def side_by_side(cls, results: Sequence[Defence]) -> Iterator[tuple[str, list[Cell]]]:
        yield "every front holds, at best", [each.spreads[0].unreduced for each in results]
        yield "with the even spread", [each.even.unreduced for each in results]
        yield "the best defenders", [_by_front(each.defenders) for each in results]

    @cached_property
    def setting(self) -> Setting:
        fronts = self.result.fronts
        falls = "the attacker wins along its whole path" if fronts[0].tactics.until else "its whole path is taken"
        sentences = [f"A front holds unless {falls}. Fronts are independent."]
        if any(battle.rules.defender_chooses and not battle.policy for front in fronts for battle in front.battles):
            sentences.append("A defender who chooses picks the dice for each territory alone.")
        return fronts_setting(fronts, armies=self.result.armies).after(sentences)

    def lead(self) -> list[str]:
        wall, is_single = self.result, len(self.result.fronts) == 1
        if wall.is_safe_already:
            return ["Put the armies where you like: even now, the attackers cannot take a whole path."]
        best, even = (self.percent(spread.unreduced) for spread in (wall.spreads[0], wall.even))
        paths = [", ".join(map(str, defenders)) for defenders in wall.defenders]
        named = [f"{path} on front {number}" for number, path in enumerate(paths, 1)]
        where = f"{paths[0]} along the path" if is_single else "; ".join(named)
        holds = "The front then holds" if is_single else "All the fronts together then hold"
        comparison = f"holds {even}" if wall.even.unreduced != wall.spreads[0].unreduced else "is just as good"
        return [
            f"Bring your defenders up to {where}.",
            f"{holds} {best} of the time. To add the armies evenly {comparison}.",
        ]

    def tables(self) -> list[Table]:
        wall = self.result
        rows: list[list[Cell]] = [[name, *self._cells(spread)] for name, spread in self._named().items()]
        columns = [Column(name, name) for name in ("spread", "defenders", "added")]
        chances: list[tuple[str, str, Cell]] = [
            ("hold", "every front holds, at best", wall.spreads[0].unreduced),
            ("hold_even", "with the even spread", wall.even.unreduced),
        ]
        return [
            Table("spreads", "", [*columns, Column("hold", "chance")], rows, "decimal"),
            facts("summary", "", chances),
            *([self._fronts()] if len(wall.fronts) > 1 or "fronts" in self.output.table else []),
        ]

    def _fronts(self) -> Table:
        wall, columns = self.result, [Column(name, name) for name in ("front", "attackers", "defenders")]
        fronts = enumerate(zip(wall.fronts, wall.defenders, wall.hold_probabilities), 1)
        rows: list[list[Cell]] = [[n, front.attackers, _by_front([held]), p] for n, (front, held, p) in fronts]
        title = "Each front on its own, with the best spread"
        return Table("fronts", title, [*columns, Column("hold", "holds")], rows, "decimal")

    def draw(self, axes: "Axes") -> None:
        from riskexact.presentation import charts

        chances: dict[str, Value] = {
            f"{name}: {_by_front(spread.defenders)}": spread.unreduced for name, spread in self._named().items()
        }
        charts.labelled_bars(axes, chances, "defenders", "every front holds")

    def _named(self) -> dict[str, Spread]:
        return dict(zip(("best", "2nd", "3rd", "4th", "5th"), self.result.spreads)) | {"even": self.result.even}

    def _cells(self, spread: Spread) -> list[Cell]:
        fronts = zip(spread.defenders, self.result.fronts)
        added = [[now - before for now, before in zip(held, front.defenders)] for held, front in fronts]
        return [_by_front(spread.defenders), _by_front(added), spread.unreduced]


def _by_front(armies: Sequence[Sequence[int]]) -> str:
    return "; ".join(",".join(map(str, front)) for front in armies)


class HoldView(ComparableView[Hold], shows=[Hold]):
    @property
    def title(self) -> str:
        stacks = self.result.stacks
        attackers = f"stacks of {listed(stacks)}" if len(stacks) > 1 else plural(stacks[0], "attacker")
        return f"The fewest defenders against {attackers}"

    @property
    def asked(self) -> Asked:
        return Asked([self.result.question.starting_at(0, 1)], (self.result.stacks, self.result.wanted))

    @classmethod
    def side_by_side(cls, results: Sequence[Hold]) -> Iterator[tuple[str, list[Cell]]]:
        yield "fewest defenders", [each.defenders for each in results]
        yield "chance with that many", [each.chances[0] for each in results]
        yield "chance with one fewer", [each.chances[1] for each in results]

    @cached_property
    def setting(self) -> Setting:
        question, stacks = self.result.question, list(self.result.stacks)
        several = ["The attacker picks the best stack before each roll."] if len(stacks) > 1 else []
        return fighting_setting(question.rules, question.tactics, stacks=stacks).after(several)

    def lead(self) -> list[str]:
        (enough, too_few), defenders = map(self.percent, self.result.chances), self.result.defenders
        return [f"It takes {plural(defenders, 'defender')}, with a chance of {enough}. With one fewer it is {too_few}."]

    def tables(self) -> list[Table]:
        defenders, (enough, too_few) = self.result.defenders, self.result.chances
        rows: list[tuple[str, str, Cell]] = [
            ("defenders", "fewest defenders", defenders),
            ("hold", f"chance with {defenders}", enough),
            ("hold_with_one_fewer", f"chance with {defenders - 1}", too_few),
            ("wanted", "chance wanted", self.result.wanted),
        ]
        return [facts("summary", "", rows)]
