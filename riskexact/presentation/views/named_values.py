"""An author's own results: named equations, macros for running text, or a table."""

import re
from collections.abc import Hashable, Mapping
from typing import Any

from riskexact.core import numerals
from riskexact.core.errors import RiskError, quoted
from riskexact.core.values import exact, is_number
from riskexact.presentation.document import Amount, Cell, Column, Equation, Mathematics, Passage, Table, value_of
from riskexact.presentation.formats.latex_tables import in_running_text
from riskexact.presentation.formats.latex_text import escaped
from riskexact.presentation.named_values import NamedValues, OwnTable
from riskexact.presentation.notebook import event
from riskexact.presentation.output import Output
from riskexact.presentation.own_cells import column_of, label_of, name_of
from riskexact.presentation.views.base import View


class NamedValuesView(View[NamedValues], shows=[NamedValues]):
    title = ""

    def tables(self) -> list[Table]:
        cells = self._cells()
        rows = [[label_of(name), cell] for name, cell in cells.items()]
        passages = equations({name_of(name): cell for name, cell in cells.items()}, self.output)
        return [Table("values", "", [Column("name", "name"), Column("value", "value")], rows, passages=passages)]

    def own_layout(self) -> str | None:
        if self.output.format != "macros":
            return None
        for name in self.result.values:
            if not (isinstance(name, str) and re.fullmatch("(?!end)[A-Za-z]+", name)):
                raise RiskError(
                    f"a macro's name has only letters, as in winTen, and does not begin with 'end': not {quoted(name)}"
                )
        macros = ((name, in_running_text(cell, self.output)) for name, cell in self._cells().items())
        return "".join(f"\\newcommand{{\\{name}}}{{{code}}}\n" for name, code in macros)

    def _cells(self) -> dict[Hashable, Cell]:
        return {name: column_of([value])[0] for name, value in self.result.values.items()}


class OwnTableView(View[OwnTable], shows=[OwnTable]):
    title = ""

    def tables(self) -> list[Table]:
        headings, rows, labels, across = self.result
        columns = [Column(str(name_of(heading)) or "name", name_of(heading)) for heading in headings]
        if len({column.key for column in columns}) < len(columns):
            raise RiskError("two columns have the same name; give each its own")
        by_column = list(zip(*rows))
        cells = [*([*map(label_of, each)] for each in by_column[:labels]), *map(column_of, by_column[labels:])]
        numbers = "both" if len(columns) - labels == 1 else "decimal"
        return [Table("values", "", columns, list(zip(*cells)), numbers, across=name_of(across) if labels == 1 else "")]


def equations(cells: Mapping[str, Any], output: Output) -> list[Passage]:
    """The values as displayed equations, in a format that has those. Text, or decimals alone, need a table."""
    has_text = any(cell is None or isinstance(cell, str) for cell in cells.values())
    if output.format not in ("latex", "markdown") or output.numbers in ("decimal", "percent") or has_text:
        return []
    return [Passage("", [_equation(name, cell, output) for name, cell in cells.items()], is_result=True)]


def _equation(name: str, cell: Cell, output: Output) -> Equation:
    value, decimal = exact(value_of(cell)), ""
    if value.is_number and not value.is_Integer and output.numbers != "fraction":
        is_chance = is_number(value) and not isinstance(cell, Amount)
        write = numerals.guarded(output.digits, distance=False) if is_chance else numerals.plain(output.digits)
        decimal = numerals.written(write, value)
        decimal = "" if decimal[0] in "<>" else decimal
    if isinstance(name, Mathematics) or not name:
        return Equation(getattr(name, "code", ""), (value,), "=" if name else "", decimal)
    return Equation(rf"\text{{{escaped(name)}}}" if output.format == "latex" else event(name), (value,), "=", decimal)
