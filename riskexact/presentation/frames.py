"""Any result as a pandas DataFrame."""

from typing import TYPE_CHECKING, Any

from riskexact.core.values import exact
from riskexact.presentation.document import Cell, value_of
from riskexact.presentation.output import Output, require_extra
from riskexact.presentation.views.base import view_of

if TYPE_CHECKING:
    from pandas import DataFrame


def to_pandas(result: object, table: str | None = None, **details: Any) -> "DataFrame":
    """One table of a result, with its exact values. It needs the extra `pandas`.

    Parameters
    ----------
    result
        Anything that `render` takes.
    table : str, optional
        The table's name. Left out, it is the one that CSV would hold.
    **details
        As `render` takes them.

    Returns
    -------
    pandas.DataFrame
        Chances and means are sympy values, which `.astype(float)` rounds. A grid has the attackers
        as its index and the defenders as its columns.

    Raises
    ------
    RiskError
        If pandas is missing, or the result has no such table.

    Examples
    --------
    >>> import riskexact as rx
    >>> to_pandas(rx.grid(3, 2)).loc[2, 1]
    1955/2592
    """
    require_extra("pandas", "pandas", "to_pandas")
    from pandas import DataFrame, Index

    found = (
        view_of(result, Output.read(None, is_graph=False, numbers="fraction", table=table), details)
        .document()
        .main_table
    )
    rows = [list(map(_entry, row)) for row in found.rows]
    if found.shape == "records":
        return DataFrame(rows, columns=[column.key for column in found.columns])
    values = [row[1:] for row in rows]
    if found.shape == "facts":
        return DataFrame(values, Index(list(found.keys), name="quantity"), ["value"], dtype=object)
    down, across, _ = found.keys
    return DataFrame(values, Index([row[0] for row in rows], name=down), Index(found.labels, name=across), dtype=object)


def _entry(cell: Cell) -> object:
    return cell if cell is None or isinstance(cell, str | int) else exact(value_of(cell))
