"""A table of odds as a grid, with or without labels."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise

from riskexact.core import inputs
from riskexact.core.errors import RiskError
from riskexact.files.readers import cells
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
    first_down, first_across = (1, 1) if across or has_labels else _first_armies(body)
    across = across or list(range(first_across, first_across + width - has_labels))
    texts = []
    for count, line in enumerate(body, first_down):
        attackers = armies_in(line.cells[0], line.number) if has_labels else count
        row = [*line.cells[has_labels:], *[""] * width]
        for column, defenders in enumerate(across):
            armies = State(attackers, inputs.armies(defenders, "defenders"))
            texts.append((line.number, column, armies, row[column]))
    unfilled = [_is_unfilled(text) for _, _, armies, text in texts if not all(armies)]
    has_gaps = bool(unfilled) and all(unfilled)
    found = [
        Cell(number, column, armies, figure_in(text, number, armies))
        for number, column, armies, text in texts
        if all(armies) or not has_gaps
    ]
    if not found:
        raise RiskError("the table has no battle, so there is nothing to check")
    sides = sides_in(corner)
    of_rows = sides_in(between[0].cells[0] if between else body[0].cells[0] if has_labels else "")
    of_columns = sides_in(header[-1] if header else "")
    are_named = bool(of_rows or of_columns or len(sides) > 1)
    turned = [cell._replace(armies=State(*cell.armies[::-1])) for cell in found]
    ways = [
        _read_as(found, "attackers down, and defenders across", are_named, has_gaps),
        _read_as(turned, "defenders down, and attackers across", are_named, has_gaps),
    ]
    if is_transposed:
        return ways[1:]
    if of_rows or of_columns:
        return ways[1:] if (of_rows == "d" if of_rows else of_columns == "a") else ways[:1]
    # `defenders` alone in the corner may head the column below it, or the row beside it.
    return ways[::-1] if sides == "d" else ways[1:] if sides == "da" else ways[:1]


def _read_as(found: list[Cell], layout: str, names_its_sides: bool, has_gaps: bool) -> OddsTable:
    (least_a, most_a), (least_d, most_d) = ((min(side), max(side)) for side in zip(*(cell.armies for cell in found)))
    remarks = [f"read as a grid with {layout}, from {least_a} v {least_d} to {most_a} v {most_d}"]
    if has_gaps:
        remarks.append("the cells for a side with no armies were never filled in, and were passed over")
    return OddsTable(found, remarks, names_its_sides=names_its_sides)


def _is_unfilled(cell: str) -> bool:
    """Return whether the cell holds what an array has in a place that its program never fills in."""
    figure = figure_of(cell)
    return figure.value == 0 if figure else cells.is_absent(cell)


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
    return all(figure_of(line.cells[0]) is None and not cells.is_absent(line.cells[0]) for line in body)


def _first_armies(body: list[Line]) -> tuple[int, int]:
    """Return the armies of the first row and of the first column in a grid without labels.

    A program's whole array starts at 0 armies. That shows in a line of certain wins, which no real battles give,
    or in a first row and a first column that both hold no real chances.
    """

    def values(texts: list[str]) -> set[Fraction | None]:
        return {figure.value if (figure := figure_of(text)) else None for text in texts}

    if len(body) < 3 or len(body[0].cells) < 3:
        return 1, 1
    # The second place is left out, since a lone attacker who has to stay at home may be given 0 or 1.
    row, column = values(body[0].cells[2:]), values([line.cells[0] for line in body[2:]])
    if all(len(line) == 1 and line <= {0, 1, 100, None} for line in (row, column)):
        return 0, 0
    return (0 if row <= {1, 100} else 1), (0 if column <= {1, 100} else 1)
