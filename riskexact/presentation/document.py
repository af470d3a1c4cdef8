"""The one model of an answer, which every format writes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

from riskexact.core.values import Value


class Amount(NamedTuple):
    """An exact value that is not a chance, and so is never a percentage."""

    value: Value


class Numeral(str):
    """A decimal that is no exact value, such as an approximation's. It is set as a number and not as words."""


class Mathematics(str):
    """A name such as P_2, which a format that has mathematics sets by its `code`."""

    code: str

    def __new__(cls, text: str, code: str) -> "Mathematics":
        name = super().__new__(cls, text)
        name.code = code
        return name


class Faces(str):
    """A throw, with spaces between its faces. JSON has a list of numbers."""


Cell: TypeAlias = "str | int | Amount | Value | None"  # a bare Value is a chance


class Column(NamedTuple):
    key: str  # for programs
    heading: str  # for people


class Equation(NamedTuple):
    """A name, in LaTeX, and one or more formulas that it equals."""

    left: str
    sides: tuple[Any, ...]
    relation: str = "="
    decimal: str = ""  # the value, rounded
    condition: str = ""  # in LaTeX


class Passage(NamedTuple):
    """A sentence, with LaTeX between dollar signs, that leads to some equations. A label goes to the result."""

    sentence: str
    equations: Sequence[Equation] = ()
    is_result: bool = False


@dataclass(frozen=True)
class Table:
    """Records with a column for each field, single facts, or a grid with labels down and across."""

    key: str
    title: str
    columns: Sequence[Column]
    rows: Iterable[Sequence[Cell]]  # which a writer goes through once
    numbers: str = "both"  # how it shows values unless the reader says otherwise
    shape: Literal["records", "facts", "grid"] = "records"
    # Facts: the key of each row. A grid: the keys of a row's label, a column's label and a cell.
    keys: Sequence[str] = ()
    passages: Sequence[Passage] = ()  # the same for people. If there are any, only programs get the rows
    across: str = ""  # what the labels across a grid are
    marks: Mapping[str, str] | None = None  # of a grid that is a map: the character that plain text draws for a word

    @property
    def labels(self) -> list[int | str]:
        """The labels across a grid, as numbers where they are."""
        return [int(column.key) if column.key.isdecimal() else column.key for column in self.columns[1:]]


def facts(key: str, title: str, rows: Sequence[tuple[str, str, Cell]], passages: Sequence[Passage] = ()) -> Table:
    """Single results, each as (key, label, value). A dot in a key nests it in JSON."""
    columns = [Column("quantity", ""), Column("value", "exact")]
    return Table(
        key, title, columns, [row[1:] for row in rows], shape="facts", keys=[row[0] for row in rows], passages=passages
    )


@dataclass(frozen=True)
class Document:
    """A whole answer."""

    title: str
    tables: Sequence[Table]
    lead: Sequence[str] = ()  # the answer in words
    setting: Sequence[str] = ()  # the count, dice and rules that it is for
    data: Mapping[str, Any] = field(default_factory=dict)  # the same for programs
    main: str | None = None  # the table that CSV holds, if not the first
    typeset_title: str = ""  # the title with its variables between dollar signs, if it has any

    @property
    def main_table(self) -> Table:
        return next((table for table in self.tables if table.key == self.main), self.tables[0])


def value_of(cell: Cell) -> Value:
    """The exact value in a cell that holds one."""
    return cell.value if isinstance(cell, Amount) else cell  # type: ignore[return-value]
