"""The cells of a table of odds: its labels, and the chance that it claims for each battle."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from riskexact.core import inputs
from riskexact.core.errors import RiskError, quoted
from riskexact.files.readers import cells
from riskexact.files.readers.figures import Figure, figure_of
from riskexact.game.armies import State

_LABEL = re.compile(r"[^\d.,%/<>-]{0,20}?(\d{1,15})(?:\.0+)?[^\d.,%/]{0,20}")  # as in 3, D3, "3 defenders" or 3_decimal


class Cell(NamedTuple):
    line: int
    column: int
    armies: State
    figure: Figure


@dataclass(frozen=True)
class OddsTable:
    cells: list[Cell]
    remarks: list[str] = field(default_factory=list)
    doubt: str | None = None  # why it cannot pass, even if these cells are right
    names_its_sides: bool = False  # whether its labels say beyond doubt which side is which


def label_of(cell: str) -> int | None:
    if match := _LABEL.fullmatch(cell):
        return int(match[1])
    return cells.number_or_none(cell) if "e+" in cell.lower() else None  # as numpy.savetxt writes it


def armies_in(cell: str, line: int) -> int:
    if (armies := label_of(cell)) is None:
        raise RiskError(f"line {line}: {quoted(cell)} is not a number of armies")
    return inputs.armies(armies, f"the armies on line {line}")


def figure_in(cell: str, line: int, armies: State) -> Figure:
    if figure := figure_of(cell if armies.armies else "0"):  # 0 v 0 is dropped later, whatever it shows
        return figure
    found = f"is {quoted(cell)}, and no chance such as 0.656, 65.6% or 2/3" if cell else "is empty"
    raise RiskError("line {}: the cell for {} v {} {}".format(line, *armies, found))


def sides_in(text: str) -> str:
    """An "a" for each word that names the attackers, and a "d" for each that names the defenders."""
    return "".join(word[0] for word in re.findall(r"(?<![a-z])(?:a|att[a-z]*|atk|d|def[a-z]*)(?![a-z])", text.lower()))
