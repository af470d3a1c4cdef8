"""A table of odds as a grid, with or without labels."""

from collections.abc import Sequence
from itertools import pairwise

from riskexact.core import inputs
from riskexact.core.errors import RiskError
from riskexact.files.readers.figures import figure_of
from riskexact.files.readers.odds_cells import Cell, OddsTable, armies_in, figure_in, label_of, sides_in
from riskexact.files.readers.odds_lines import Line
from riskexact.game.armies import State


def read_grid(above: list[Line], body: list[Line], between: list[Line], is_transposed: bool) -> list[OddsTable]:
    """The grid as its labels say. `between` is a line below the header that names the rows' side, if there is one."""
    header = above[-1].cells if above and labels_across(above[-1].cells) else []
    if len(body) > 1 and labels_across(body[0].cells) and not header:
        header, body = body[0].cells, body[1:]
    across, width = labels_across(header), max(len(line.cells) for line in body)
    corner = " ".join(header[: len(header) - len(across)])
    down = [label_of(line.cells[0]) for line in body]
    if 0 < len(across) < len(header):  # below a corner there are labels, even if the last column is empty
        width = max(width, len(across) + 1)
    if len(across) == width and across[0] == 0 and _count_up(down):
        across = across[1:]  # a 0 in the corner
    if across and width - len(across) not in (0, 1):
        raise RiskError(f"line {body[0].number}: the rows have {width} cells, but {len(across)} armies are named above")
    has_labels = width > len(across) if across else _count_up(down) or _are_named(body)
    if has_labels and (again := [line for line, label in zip(body[1:], down[1:]) if label == down[0] is not None]):
        raise RiskError(f"line {again[0].number}: the rows begin again; put each table in a file of its own")
    start = 0 if not across and not has_labels and _begins_with_no_armies(body) else 1
    across = across or list(range(start, start + width - has_labels))
    found = []
    for count, line in enumerate(body, start):
        attackers = armies_in(line.cells[0], line.number) if has_labels else count
        row = [*line.cells[has_labels:], *[""] * width]
        for column, defenders in enumerate(across):
            armies = State(attackers, inputs.armies(defenders, "defenders"))
            found.append(Cell(line.number, column, armies, figure_in(row[column], line.number, armies)))
    turned = [cell._replace(armies=State(*cell.armies[::-1])) for cell in found]
    ways = [
        _read_as(found, "attackers down, and defenders across"),
        _read_as(turned, "defenders down, and attackers across"),
    ]
    if is_transposed:
        return ways[1:]
    sides = sides_in(corner)
    of_rows = sides_in(between[0].cells[0] if between else body[0].cells[0] * has_labels)
    if of_rows or (of_columns := sides_in(header[-1] if header else "")):
        return ways[1:] if (of_rows == "d" if of_rows else of_columns == "a") else ways[:1]
    # `defenders` alone in the corner may head the column below it, or the row beside it.
    return ways[::-1] if sides == "d" else ways[1:] if sides == "da" else ways[:1]


def _read_as(found: list[Cell], layout: str) -> OddsTable:
    (least_a, most_a), (least_d, most_d) = ((min(side), max(side)) for side in zip(*(cell.armies for cell in found)))
    return OddsTable(found, [f"read as a grid with {layout}, from {least_a} v {least_d} to {most_a} v {most_d}"])


def labels_across(header: Sequence[str]) -> list[int]:
    """The armies that a header names, after any corner. None if they do not rise."""
    labels: list[int] = []
    for cell in header:
        if (label := label_of(cell)) is not None and (not labels or label > labels[-1] or "decimal" in cell):
            labels.append(label)
        elif labels and cell == "decimal":  # beside a column of fractions
            labels.append(labels[-1])
        elif labels or figure_of(cell):
            return []
    is_prose = len(header) - len(labels) > (4 if len(labels) > 1 else 1)
    return [] if is_prose else labels


def _count_up(labels: Sequence[int | None]) -> bool:
    return len(labels) > 1 and all(a is not None and b == a + 1 for a, b in pairwise(labels))


def _are_named(body: list[Line]) -> bool:
    return all(figure_of(line.cells[0]) is None for line in body)


def _begins_with_no_armies(body: list[Line]) -> bool:
    """Whether the grid is a program's whole array, with a row for no attackers and a column for no defenders."""
    row, column = map(figure_of, body[0].cells[1:]), (figure_of(line.cells[0]) for line in body[2:])
    return len(body) > 2 and all(f and f.value == 0 for f in row) and all(f and f.value in (1, 100) for f in column)
