"""The one model of an answer, which every format renders."""

import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, NamedTuple, TypeAlias, TypeVar

from riskexact.model.progress import progress
from riskexact.model.values import Bounds, Value
from riskexact.output import numbers

T = TypeVar("T")


class Amount(NamedTuple):
    """An exact value that is not a chance, and so is never a percentage."""

    value: Value


Cell: TypeAlias = str | int | Amount | Value | None  # a bare Value is a chance


class Column(NamedTuple):
    key: str  # for programs
    heading: str  # for people


@dataclass(frozen=True)
class Table:
    key: str
    title: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]
    numbers: str = "both"  # how it shows values unless the reader says otherwise
    shape: Literal["records", "facts", "grid"] = "records"
    # Facts: the key of each row. A grid: the keys of a row's label, a column's label and a cell.
    keys: Sequence[str] = ()


def facts(key: str, title: str, rows: Sequence[tuple[str, str, Cell]]) -> Table:
    """Single results, each as (key, label, value). A dot in a key nests it in JSON."""
    columns = [Column("quantity", ""), Column("value", "exact")]
    return Table(key, title, columns, [row[1:] for row in rows], shape="facts", keys=[row[0] for row in rows])


@dataclass(frozen=True)
class Document:
    title: str
    tables: Sequence[Table]
    lead: Sequence[str] = ()  # the answer in words
    setting: Sequence[str] = ()  # the count, dice and rules that it is for
    data: Mapping[str, Any] = field(default_factory=dict)  # the same for programs
    main: str | None = None  # the table that CSV holds, if not the first

    @property
    def main_table(self) -> Table:
        return next((table for table in self.tables if table.key == self.main), self.tables[0])


@dataclass(frozen=True)
class Style:
    digits: int = 5
    numbers: str | None = None  # both, fraction, decimal or percent
    standalone: bool = False
    is_captioned: bool = False


@dataclass(frozen=True)
class Pen(Generic[T]):
    """How one format writes each kind of cell."""

    words: Callable[[str], T]
    figure: Callable[[str], T]  # a whole number or a decimal
    exact: Callable[[Value], T]
    chances: Callable[[int, bool], numbers.Formatter]  # by digits, and whether as a percentage


class Sheet(NamedTuple, Generic[T]):
    """A table with its cells written. The first `labels` columns say what a row is about."""

    columns: list[Column]
    rows: list[list[T]]
    is_words: list[bool]
    labels: int


def write_cells(table: Table, style: Style, pen: Pen[T]) -> Sheet[T]:
    """With both fractions and decimals, a column of numbers becomes two."""
    mode = style.numbers or table.numbers
    chance, amount = pen.chances(style.digits, mode == "percent"), numbers.plain(style.digits)

    def in_full(cell: Cell) -> T:
        if cell is None or isinstance(cell, str):
            return pen.words(cell or "")
        return pen.figure(str(cell)) if isinstance(cell, int) else pen.exact(value_of(cell))

    def rounded(cell: Cell, otherwise: Callable[[Cell], T] = in_full) -> T:
        if isinstance(cell, Bounds):  # first, since a grid has a million of them
            return pen.figure(numbers.written(chance, cell))
        if not _is_number(cell):
            return otherwise(cell)
        return pen.figure(numbers.written(amount if isinstance(cell, Amount) else chance, value_of(cell)))

    def beside(cell: Cell) -> T:
        return rounded(cell, lambda _: pen.words(""))

    parts: list[tuple[Column, list[T], bool]] = []
    by_column = list(zip(*table.rows))
    for column, cells in progress(list(zip(table.columns, by_column)), "writing"):
        first = in_full if mode in ("both", "fraction") else rounded
        is_words = all(cell is None or isinstance(cell, str) for cell in cells)
        heading = "value" if table.shape == "facts" and first is rounded and parts else column.heading
        parts.append((Column(column.key, heading), list(map(first, progress(cells, "writing"))), is_words))
        if mode == "both" and any(map(_is_number, cells)):
            decimals = Column(f"{column.key}_decimal", "decimal"), list(map(beside, cells)), False
            parts.insert(len(parts) - (table.shape == "facts"), decimals)  # next to its label, for the eye
    is_label = [all(cell is None or isinstance(cell, str | int) for cell in cells) for cells in by_column]
    labels = 1 if table.shape != "records" or all(is_label) else is_label.index(False)
    rows = [list(row) for row in zip(*(cells for _, cells, _ in parts))]
    return Sheet([column for column, _, _ in parts], rows, [words for _, _, words in parts], labels)


def row_name(columns: Sequence[Column], row: Sequence[str], labels: int) -> str:
    """A row's labels in one phrase, for a table that is written as a list."""
    return ", ".join(f"{column.heading} {cell}".strip() for column, cell in zip(columns[:labels], row) if cell)


def value_of(cell: Cell) -> Value:
    return cell.value if isinstance(cell, Amount) else cell


def _is_number(cell: Cell) -> bool:
    return not isinstance(cell, int) and numbers.is_number(value_of(cell))


def printable(text: str) -> str:
    """A user's text on one line, with control characters made visible."""
    return "".join(
        " " if c in "\n\r\t\u2028\u2029" else ascii(c)[1:-1] if unicodedata.category(c)[0] == "C" else c for c in text
    )
