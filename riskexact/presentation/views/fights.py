"""What is shown of any fight: its statistics, the chances that were asked for, and its ends."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any, TypeVar

from riskexact.battles.fights import End, Fight
from riskexact.core import inputs
from riskexact.presentation.document import Amount, Cell, Column, Table
from riskexact.presentation.output import Output
from riskexact.presentation.views.base import ARMIES_LEFT, CHANCE, LOSSES, ComparableView

F = TypeVar("F", bound=Fight)
Fact = tuple[str, str, Cell]


class FightView(ComparableView[F]):
    winning_with = "attacker wins with at least"

    def __init__(
        self, result: F, output: Output, outcomes: bool = False, lose: Any = (), left: Any = (), quantile: Any = ()
    ) -> None:
        super().__init__(result, output)
        self.levels = [inputs.chance(level, "--quantile") for level in inputs.one_or_many(quantile)]
        self._lose = [inputs.written_whole(count, "--lose") for count in inputs.one_or_many(lose)]
        self._left = [inputs.written_whole(count, "--left") for count in inputs.one_or_many(left)]
        if inputs.switch(outcomes, "outcomes") or "outcomes" in output.table:
            self.main_table = "outcomes"
            self._outcomes_style = self.list_style("outcomes", *result.extent)
            result.require_ends()

    def around(self, tables: list[Table]) -> list[Table]:
        """The view's own tables, after the answers to `lose`, `left` and `quantile`, and before the ends."""
        return [*self._asked(), *tables, *([self._outcomes()] if self.main_table == "outcomes" else [])]

    def facts(self, but: Sequence[str] = ()) -> list[Fact]:
        """The statistics, without those whose keys are given."""
        fight = self.result
        wiped_out = fight.wipeout_probability  # first, since a large fight's run for it gives the win chance too
        rows: list[Fact] = [("win", "attacker wins", fight.win_probability)]
        rows.append(("wiped_out", "attacker is wiped out", wiped_out))
        if fight.may_stop_short:
            rows.append(("stopped", "attacker stops", fight.stop_probability))
        for key, name, pair in (
            ("expected_losses", "expected losses", fight.expected_losses),
            ("loss_variance", "variance of losses", fight.loss_variance),
        ):
            rows += [(f"{key}.{side}", f"{name}, {side}", Amount(value)) for side, value in pair._asdict().items()]
        if fight.win_probability:
            given_win = Amount(fight.expected_losses_given_win.attacker)
            rows.append(("expected_losses_given_win.attacker", "expected losses, given a win", given_win))
        rows.append(("expected_rolls", "expected rolls", Amount(fight.expected_rolls)))
        return [row for row in rows if row[0].partition(".")[0] not in but]

    @classmethod
    def side_by_side(cls, results: Sequence[F]) -> Iterator[tuple[str, list[Cell]]]:
        yield "attacker wins", [each.win_probability for each in results]
        if not all(each.win_probability.is_Rational for each in results):
            return
        if any(each.may_stop_short for each in results):
            yield "attacker stops", [each.stop_probability for each in results]
        for place, side in enumerate(("attacker", "defender")):
            yield f"expected losses, {side}", [Amount(each.expected_losses[place]) for each in results]
        yield "expected rolls", [Amount(each.expected_rolls) for each in results]

    def quantiles(self) -> dict[Fraction, int]:
        return dict(zip(self.levels, self.result.loss_quantiles(self.levels)))

    def _asked(self) -> list[Table]:
        tables = [
            Table(key, "", [Column("at_least", name), CHANCE], list(zip(counts, chances(counts))))
            for key, name, counts, chances in (
                ("lose", "attacker loses at least", self._lose, self.result.chances_of_losing),
                ("left", self.winning_with, self._left, self.result.chances_of_winning_with),
            )
            if counts
        ]
        if self.levels:
            columns = [Column("attacker_loses", "attacker loses at most"), Column("level", "with a chance of at least")]
            quantiles = self.quantiles()
            tables.append(Table("quantiles", "", columns, [(quantiles[p], p) for p in self.levels], "percent"))
        return tables

    def _outcomes(self) -> Table:
        rows = [[_result(end), *end.survivors, *end.losses, p] for end, p in self.result.ends.unreduced.items()]
        columns = [Column("result", "result"), *ARMIES_LEFT, *LOSSES, CHANCE]
        return Table("outcomes", "Every end", columns, rows, self._outcomes_style)


def _result(end: End) -> str:
    return "wins" if end.is_won else "stops" if end.survivors.attackers else "wiped out"
