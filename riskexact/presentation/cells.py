"""A table's cells written out, as fractions, decimals or both, in the way that one format needs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

from riskexact.core import numerals
from riskexact.core.progress import progress
from riskexact.core.values import Enclosure, Value, is_number
from riskexact.presentation.document import Amount, Cell, Column, Numeral, Table, value_of
from riskexact.presentation.output import Output

T = TypeVar("T")


@dataclass(frozen=True)
class CellWriter(Generic[T]):
    """How one format writes each kind of cell."""

    words: Callable[[str], T]
    figure: Callable[[str], T]  # a whole number or a decimal
    exact: Callable[[Value], T]
    chances: Callable[[int, bool], numerals.Formatter]  # given the digits, and whether to show a percentage


class WrittenTable(NamedTuple, Generic[T]):
    """A table with its cells written. The first `labels` columns say what a row is about."""

    columns: list[Column]
    rows: list[list[T]]
    is_words: list[bool]
    labels: int


def write_cells(table: Table, output: Output, writer: CellWriter[T]) -> WrittenTable[T]:
    """The table's cells as text. With both fractions and decimals, a column of numbers becomes two."""
    style = output.numbers or table.numbers
    chance, amount = writer.chances(output.digits, style == "percent"), numerals.plain(output.digits)

    def in_full(cell: Cell) -> T:
        if isinstance(cell, Numeral):
            return writer.figure(cell)
        if cell is None or isinstance(cell, str):
            return writer.words(cell or "")
        return writer.figure(str(cell)) if isinstance(cell, int) else writer.exact(value_of(cell))

    def rounded(cell: Cell, otherwise: Callable[[Cell], T] = in_full) -> T:
        if isinstance(cell, Enclosure):  # first, since a grid has a million of them
            return writer.figure(numerals.written(chance, cell))
        if not has_decimal(cell):
            return otherwise(cell)
        return writer.figure(numerals.written(amount if isinstance(cell, Amount) else chance, value_of(cell)))

    def beside(cell: Cell) -> T:
        return rounded(cell, lambda _: writer.words(""))

    if isinstance(table.rows, Iterator) and style in ("decimal", "percent"):  # a grid of numbers, a row at a time
        rows = [list(map(rounded, row)) for row in table.rows]
        return WrittenTable(list(table.columns), rows, [False] * len(table.columns), labels=1)
    parts: list[tuple[Column, list[T], bool]] = []
    by_column = list(zip(*table.rows))
    for column, cells in progress(list(zip(table.columns, by_column)), "writing"):
        first = in_full if style in ("both", "fraction") else rounded
        is_words = all(cell is None or (isinstance(cell, str) and not isinstance(cell, Numeral)) for cell in cells)
        heading = "value" if table.shape == "facts" and first is rounded and parts else column.heading
        parts.append((Column(column.key, heading), list(map(first, progress(cells, "writing"))), is_words))
        if style == "both" and any(map(has_decimal, cells)):
            added = Column(f"{column.key}_decimal", "decimal"), list(map(beside, cells)), False
            parts.insert(len(parts) - (table.shape == "facts"), added)  # next to its label, for the eye
    is_label = [all(cell is None or isinstance(cell, str | int) for cell in cells) for cells in by_column]
    labels = 1 if table.shape != "records" or all(is_label) else is_label.index(False)
    rows = [list(row) for row in zip(*(cells for _, cells, _ in parts))]
    return WrittenTable([column for column, _, _ in parts], rows, [words for _, _, words in parts], labels)


def headings_of(written: WrittenTable[Any], table: Table) -> list[str]:
    """The columns' headings. If no title says what a grid has across, its corner does."""
    corner, *others = (column.heading for column in written.columns)
    return [f"{corner} \\ {table.across}" if table.across and not table.title else corner, *others]


def row_name(columns: Sequence[Column], row: Sequence[str], labels: int) -> str:
    """A row's labels in one phrase, for a table that is written as a list."""
    return ", ".join(f"{column.heading} {cell}".strip() for column, cell in zip(columns[:labels], row) if cell)


def has_decimal(cell: Cell) -> bool:
    """Whether it holds an exact number, other than a count. A chance is never irrational."""
    if cell is None or isinstance(cell, str | int):
        return False
    return is_number(value_of(cell)) or (isinstance(cell, Amount) and numerals.is_irrational(cell.value))
