"""The checked five-decimal table."""

from functools import cached_property
from typing import TYPE_CHECKING

from riskexact.core import inputs, numerals
from riskexact.core.numerals import in_full
from riskexact.core.values import Ratio
from riskexact.presentation.document import Cell, Column, Table, value_of
from riskexact.presentation.output import Output
from riskexact.presentation.setting import Setting, roll_in_words, roll_label, roll_setting
from riskexact.presentation.views.base import View
from riskexact.reports import Report

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_EXACT_ROW, _FRACTIONS_ROW = "Probability", "Exact"


class ReportView(View[Report], shows=[Report]):
    title = "Simulated and exact chances of one roll"

    def __init__(self, result: Report, output: Output, exact: bool = False) -> None:
        super().__init__(result, output)
        self._has_fractions = inputs.switch(exact, "exact") and output.format != "json"  # which has them anyway
        question = result.roll.question
        self.remarks = [
            f"Checked ({roll_in_words(question.matchup)}; rules: {roll_label(question)}): {result.checked}."
        ]

    @cached_property
    def setting(self) -> Setting:
        trials = [counts.total() for counts in self.result.counts]
        return roll_setting(self.result.roll.question, seed=self.result.seed, trials=trials)

    def tables(self) -> list[Table]:
        report = self.result
        rows: list[list[Cell]] = [
            [f"{counts.total()} experiments", *(Ratio(counts[losses], counts.total()) for losses in report.columns)]
            for counts in report.counts
        ]
        chances = [report.roll[losses] for losses in report.columns]
        rows.append([_EXACT_ROW, *chances])
        if self._has_fractions:
            rows.append([_FRACTIONS_ROW, *map(in_full, chances)])
        columns = [Column("row", ""), *(Column(name.lower(), name) for name in report.columns.values())]
        return [Table("rows", "", columns, rows, "decimal")]

    def own_layout(self) -> str | None:
        """As plain text the table has a fixed layout, which `verify` reads back."""
        if self.output.format != "text" or self.output.numbers is not None or self.output.caption is not None:
            return None
        table, digits = self.document().main_table, self.output.digits
        headings = [column.heading for column in table.columns[1:]]
        lines = [("", headings)]
        for name, *cells in list(table.rows)[: -1 if self._has_fractions else None]:
            formatter = numerals.guarded(digits) if name == _EXACT_ROW else numerals.plain(digits)
            lines.append((str(name), [numerals.written(formatter, value_of(cell)) for cell in cells]))
        margin = max(len(name) for name, _ in lines) + 2
        widths = [max(len(head) + 2, *(len(row[i]) + 3 for _, row in lines[1:])) for i, head in enumerate(headings)]
        text = [name.ljust(margin) + "".join(map(str.ljust, row, widths)).rstrip() for name, row in lines]
        if self._has_fractions:
            text.append(_FRACTIONS_ROW.ljust(margin) + "   ".join(map(str, list(table.rows)[-1][1:])))
        return "\n".join(text) + "\n"

    def draw(self, axes: "Axes") -> None:
        from riskexact.presentation import charts

        report, run = self.result, max(self.result.runs, key=len)
        counts = {name: [tally[losses] for tally in run] for losses, name in report.columns.items()}
        chances = {name: report.roll[losses] for losses, name in report.columns.items()}
        charts.convergence(axes, [tally.total() for tally in run], counts, chances)
