"""The fewest attackers that a path needs."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from riskexact.battles.armies_needed import Need
from riskexact.core.words import plural
from riskexact.presentation.document import Cell, Table, facts
from riskexact.presentation.setting import (
    Setting,
    defenders_in_words,
    path_setting,
)
from riskexact.presentation.views.base import Asked, ComparableView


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
