"""The best assault, which opens with the stack to roll from."""

from functools import cached_property
from typing import TYPE_CHECKING

from riskexact.core.errors import listed, plural
from riskexact.decisions.assault import Assault
from riskexact.presentation.document import Cell, Column, Table, facts
from riskexact.presentation.setting import Setting, fighting_setting
from riskexact.presentation.views.base import LOSSES, Asked
from riskexact.presentation.views.fights import FightView

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class AssaultView(FightView[Assault], shows=[Assault]):
    @property
    def title(self) -> str:
        stacks, defenders = self.result.stacks, plural(self.result.question.start.defenders, "defender")
        noun = "stacks" if len(stacks) > 1 else "a stack"
        return f"The best assault with {noun} of {listed(stacks)} against {defenders}"

    @property
    def asked(self) -> Asked:
        return Asked([self.result.question], self.result.stacks)

    @cached_property
    def setting(self) -> Setting:
        question = self.result.question
        data = {"stacks": list(self.result.stacks), "defenders": question.start.defenders}
        each = "Each roll is made by one stack alone, and the count holds for each stack."
        return fighting_setting(question.rules, question.tactics, **data).after([each])

    def lead(self) -> list[str]:
        assault = self.result
        first = assault.stack(assault.stacks, assault.question.start.defenders)
        if assault.question.is_won(assault.question.start):
            return ["Do not attack: this is a win already."]
        if first is None:
            return ["Do not attack: no stack is large enough to roll."]
        best, in_turn = map(self.percent, (assault.unreduced_win, assault.one_by_one))
        gain = f"wins {in_turn}" if assault.unreduced_win != assault.one_by_one else "is just as good"
        size = assault.stacks[first]
        article = "a" if assault.stacks.count(size) > 1 else "the"
        return [
            f"Roll first from {article} stack of {size}, and choose again after each roll.",
            f"The best choices win {best} of the time. To roll the stacks in turn, each for as long as it can, {gain}.",
        ]

    def tables(self) -> list[Table]:
        assault = self.result
        rows: list[tuple[str, str, Cell]] = [
            ("win", "attacker wins, at best", assault.unreduced_win),
            ("win_in_turn", "with the stacks in turn", assault.one_by_one),
            ("gain", "gain", assault.unreduced_win - assault.one_by_one),
        ]
        columns = [Column("stack", "stack no."), Column("attackers", "attackers"), Column("win", "attacker wins")]
        openings = [[number, *each] for number, each in enumerate(zip(assault.stacks, assault.openings), 1)]
        title = "If this stack makes the first roll, and the best one each later roll"
        first, statistics = Table("first", title, columns, openings, "decimal"), self.facts(but=["win"])
        heading = "With the best choices, for all the stacks together"
        return self.around(
            [facts("summary", "", rows), first, *self._second_roll(), facts("statistics", heading, statistics)]
        )

    def _second_roll(self) -> list[Table]:
        assault, defenders = self.result, self.result.question.start.defenders
        if (first := assault.stack(assault.stacks, defenders)) is None:
            return []
        rows: list[list[Cell]] = []
        roll = assault.process.roll(assault.stacks[first], defenders)
        for losses in roll.losses if roll else ():
            stacks = [size - losses.attacker * (index == first) for index, size in enumerate(assault.stacks)]
            left = defenders - losses.defender
            following = assault.stack(stacks, left)
            rows.append([*losses, ", ".join(map(str, stacks)), left, None if following is None else following + 1])
        state = [Column("stacks", "stacks left"), Column("defenders", "defenders left")]
        return [Table("second", "After the best first roll", [*LOSSES, *state, Column("next", "roll stack no.")], rows)]

    def draw(self, axes: "Axes") -> None:
        from riskexact.presentation import charts

        chances = {"the best stack each time": self.result.unreduced_win, "the stacks in turn": self.result.one_by_one}
        charts.labelled_bars(axes, chances, "way of rolling", "attacker wins")
