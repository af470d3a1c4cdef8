"""One roll with the working behind it, and the table of all rolls."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from riskexact.core import inputs
from riskexact.core.errors import LimitError, RiskError
from riskexact.presentation.document import Amount, Cell, Column, Faces, Table, facts
from riskexact.presentation.output import Output
from riskexact.presentation.setting import (
    Setting,
    roll_setting,
    rules_as_data,
    rules_sentence,
)
from riskexact.presentation.views.base import CHANCE, LOSSES, Asked, ComparableView, View
from riskexact.rolls.roll import Roll, RollTable
from riskexact.simulation.referee import every_case, listing_cost

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PAIRS_OF_SHORT_FORMULAS = 3


class RollView(ComparableView[Roll], shows=[Roll]):
    drawn_row = -3  # the attacker's share

    def __init__(self, result: Roll, output: Output, by_throw: bool = False, cases: bool = False) -> None:
        super().__init__(result, output)
        if inputs.switch(cases, "cases") or "cases" in output.table:
            result.question.require_numeric("a list of the cases")
            listing_cost(result.question.matchup).require("use fewer dice or faces, or --by-throw")
            self.main_table = "cases"
        self._shows_working = inputs.switch(by_throw, "by_throw") or "by_throw" in output.table

    @property
    def title(self) -> str:
        return f"One roll: {self.result.question.matchup.attack} against {self.result.question.matchup.defend}"

    @property
    def asked(self) -> Asked:
        return Asked([self.result.question])

    @classmethod
    def side_by_side(cls, results: Sequence[Roll]) -> Iterator[tuple[str, list[Cell]]]:
        for lost in sorted({lost for each in results for lost in each.splits_of_pairs}, key=lambda n: (sum(n), n)):
            cells: list[Cell] = [each[lost] if sum(lost) == each.pairs else None for each in results]
            yield "attacker loses {}, defender {}".format(*lost), cells
        yield "attacker's share of the pairs", [each.attacker_share for each in results]
        for place, side in enumerate(("attacker", "defender")):
            yield f"expected losses, {side}", [Amount(each.expected_losses[place]) for each in results]

    @cached_property
    def setting(self) -> Setting:
        return roll_setting(self.result.question).valid_for(self.result.valid)

    def tables(self) -> list[Table]:
        roll, wanted = self.result, self.output.table
        tables = [self._working()] if self._shows_working else []
        has_cases = bool(roll.cases)
        tables += [Table("outcomes", "", _outcome_columns(has_cases), _outcome_rows(roll, has_cases)), self._means()]
        if roll.limit:
            rows = [[*losses, chance] for losses, chance in roll.limit.items()]
            title = f"As the number of {'dice' if roll.question.letters else 'sides'} grows"
            tables.append(Table("limits", title, [*LOSSES, Column("limit", "limit")], rows))
        for key, make in (("pair_chances", self._pair_chances), ("independent", self._independent)):
            if key in wanted:
                tables.append(make())
            elif not wanted and key == "independent" and roll.pairs > 1 and self._has_long_formulas:
                self.remarks.append("The formulas for independent pairs are long; --table independent asks for them.")
            elif not wanted and roll.pairs > 1:
                try:
                    tables.append(make())
                except LimitError as error:
                    self.remarks.append(f"The table {key} is left out: {error}.")
        return [*tables, self._cases()] if self.main_table else tables

    def draw(self, axes: "Axes") -> None:
        from riskexact.presentation import charts

        self.result.question.require_numeric("--plot")
        bars = {f"{lost}, {won}": chance for (lost, won), chance in self.result.items()}
        charts.labelled_bars(axes, bars, "armies lost: attacker, defender")

    @property
    def _has_long_formulas(self) -> bool:
        """Whether products of the chances are too long to show unasked."""
        roll = self.result
        return bool(roll.question.letters or (roll.valid and roll.pairs > _PAIRS_OF_SHORT_FORMULAS))

    def _means(self) -> Table:
        mean = self.result.expected_losses
        rows: list[tuple[str, str, Cell]] = [
            ("expected_losses.attacker", "expected losses, attacker", Amount(mean.attacker)),
            ("expected_losses.defender", "expected losses, defender", Amount(mean.defender)),
            *self._variances(),
            ("attacker_share", "attacker's share of the pairs", self.result.attacker_share),
        ]
        return facts("summary", "", rows)

    def _variances(self) -> list[tuple[str, str, Cell]]:
        if self._has_long_formulas:
            return []
        variances = self.result.loss_variance._asdict().items()
        return [(f"loss_variance.{side}", f"variance of losses, {side}", Amount(value)) for side, value in variances]

    def _pair_chances(self) -> Table:
        columns = [Column("pair", "pair"), Column("attacker_wins", "attacker wins")]
        rows = list(enumerate(self.result.pair_chances, 1))
        return Table("pair_chances", "Each pair on its own, highest first", columns, rows)

    def _independent(self) -> Table:
        rows = [[*losses, chance] for losses, chance in self.result.if_independent.items()]
        title = "If the pairs were independent, which they are not"
        return Table("independent", title, [*LOSSES, Column("if_independent", "would be")], rows)

    def _cases(self) -> Table:
        cases = list(every_case(self.result.question.matchup))
        are_alike = all(case.weight == 1 for case in cases)
        columns = [Column("attacker_dice", "attacker's dice"), Column("defender_dice", "defender's dice"), *LOSSES]
        rows: list[list[Cell]] = [
            [*(Faces(" ".join(map(str, throw))) for throw in (attack, defend)), *losses, *([] if are_alike else [n])]
            for attack, defend, losses, n in cases
        ]
        return Table("cases", "Every case", columns if are_alike else [*columns, Column("count", "count")], rows)

    def _working(self) -> Table:
        splits, matchup = self.result.by_throw(), self.result.question.matchup
        products = [[split.ways * ways for ways in split.defender_ways] for split in splits]
        totals = [sum(column) for column in zip(*products)]
        rows: list[list[Cell]] = [
            [",".join(map(str, split.throw)), split.ways, *split.defender_ways, *cases]
            for split, cases in zip(splits, products)
        ]
        rows.append(["total", sum(split.ways for split in splits), *[None] * len(totals), *totals])
        what = "throw" if matchup.pairs > 1 else "highest die"
        columns = [Column("throw", what + (" after bonuses" if matchup.attack.bonus else "")), Column("ways", "ways")]
        columns += [Column(f"split_{won}", f"split {won}") for won in range(len(totals))]
        columns += [Column(f"cases_{won}", f"cases {won}") for won in range(len(totals))]
        title = (
            f"Split n: of the defender's {sum(splits[0].defender_ways)} throws, those that lose n armies. "
            f"Cases n: ways times split, of {sum(totals)} in all."
        )
        return Table("by_throw", title, columns, rows)


class RollTableView(View[RollTable], shows=[RollTable]):
    title = "Every roll"

    @cached_property
    def setting(self) -> Setting:
        rules, largest = self.result.largest.rules, self.result[self.result.largest.dice]
        return (
            Setting([rules_sentence(rules)], {"rules": rules_as_data(rules)})
            .noting(rules.dice)
            .valid_for(largest.valid)
        )

    def tables(self) -> list[Table]:
        has_cases = all(roll.cases for roll in self.result.values())
        outcomes: list[list[Cell]] = []
        means: list[list[Cell]] = []
        for roll in self.result.values():
            pools = [str(roll.question.matchup.attack), str(roll.question.matchup.defend)]
            outcomes += [[*pools, *row] for row in _outcome_rows(roll, has_cases)]
            means.append([*pools, *map(Amount, roll.expected_losses), roll.attacker_share])
        dice = [Column("attack", "attack"), Column("defend", "defence")]
        sides = [Column("attacker_loses", "attacker"), Column("defender_loses", "defender")]
        title = "Expected losses, and the attacker's share of the pairs"
        return [
            Table("rolls", "", [*dice, *_outcome_columns(has_cases)], outcomes),
            Table("means", title, [*dice, *sides, Column("attacker_share", "share")], means),
        ]

    def draw(self, axes: "Axes") -> None:
        raise RiskError("a table of rolls has no picture; 'roll 3 2 --plot FILE' draws one roll")


def _outcome_columns(has_cases: bool) -> list[Column]:
    return [*LOSSES, *([Column("cases", "cases")] if has_cases else []), CHANCE]


def _outcome_rows(roll: Roll, has_cases: bool) -> list[list[Cell]]:
    return [
        [*losses, *([f"{roll[losses] * roll.cases} of {roll.cases}"] if has_cases and roll.cases else []), roll[losses]]
        for losses in roll.splits_of_pairs
    ]
