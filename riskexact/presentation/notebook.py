"""TEMPORARY: serves the `equations` and display methods in other folders. Delete this file with them."""

from collections.abc import Sequence

from riskexact.core.values import Value
from riskexact.presentation import jupyter
from riskexact.presentation.document import Column, Table
from riskexact.presentation.output import JUPYTER_GRID
from riskexact.presentation.views.values import _outcome_latex

event, GRID_CORNER = _outcome_latex, JUPYTER_GRID + 1


def in_jupyters_markdown(text: str) -> str:
    return text.replace("```math", "$$").replace("```", "$$").replace("$`", "$").replace("`$", "$")


def _table(rows: Sequence[Sequence[Value]]) -> Table:
    columns = [Column("", "attackers"), *(Column("", str(d)) for d in range(1, len(rows[0]) + 1))]
    return Table("", "", columns, [[a, *row] for a, row in enumerate(rows, 1)], shape="grid", across="defenders")


def grid_in_full(rows: Sequence[Sequence[Value]]) -> str:
    return jupyter._array(table := _table(rows), [jupyter._row(row, jupyter._exactly) for row in table.rows], r"\\")


def grid_abbreviated(corner: Sequence[Sequence[Value]], attackers: int, defenders: int) -> str:
    return rf"$\displaystyle {jupyter._abbreviated(_table(corner))}$"
