"""The fewest defenders that hold."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from riskexact.core.words import listed, plural
from riskexact.decisions.holding import Hold
from riskexact.presentation.document import Cell, Table, facts
from riskexact.presentation.setting import Setting, fighting_setting
from riskexact.presentation.views.base import Asked, ComparableView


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
