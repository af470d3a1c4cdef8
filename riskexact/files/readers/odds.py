"""A table of win chances: a grid, or rows of attackers, defenders and chance."""

import re
from dataclasses import replace

from riskexact.core import budget
from riskexact.core.errors import RiskError
from riskexact.files.readers import cells
from riskexact.files.readers.choices import Choices
from riskexact.files.readers.figures import figure_of
from riskexact.files.readers.odds_cells import Cell, OddsTable, label_of, sides_in
from riskexact.files.readers.odds_grids import labels_across, read_grid
from riskexact.files.readers.odds_lines import Line
from riskexact.files.readers.odds_rows import columns_of_rows, read_rows


def read_odds(lines: list[Line], choices: Choices, is_transposed: bool, holds_means: bool) -> list[OddsTable]:
    """The table as it was most likely meant, and then any other reading that its labels allow."""
    above, body, notes = _parts(lines)
    # A data frame names its index on a line below its header.
    between = [
        note
        for note in notes[:1]
        if note.number < body[:2][-1].number and len(note.cells) == 1 and sides_in(note.cells[0])
    ]
    budget.held(sum(len(line.cells) for line in body), overhead=600).require("check a smaller table")
    header = above[-1].cells if above else []
    has_corner = len(body) > 1 and 0 < len(labels_across(body[0].cells)) < len(body[0].cells)
    if (choices.roles or not has_corner) and (places := columns_of_rows(header, body, choices, holds_means)):
        if is_transposed:
            raise RiskError("--transposed is for a grid, and these are rows; --column says which side is which")
        tables = read_rows(header, body, places, choices)
    elif choices.ignored:
        raise RiskError("--ignore is for rows of attackers, defenders and chance, and this is a grid")
    else:
        tables = read_grid(above, body, between, is_transposed)
    remarks = [
        f"line {note.number} is not a row of the table, and was not checked" for note in notes[len(between) : 20]
    ]
    return [
        replace(table, cells=_battles(table.cells, holds_means), remarks=table.remarks + remarks) for table in tables
    ]


def _parts(lines: list[Line]) -> tuple[list[Line], list[Line], list[Line]]:
    """The lines above the figures, the lines of figures, and any other lines."""

    def has_figures(line: Line) -> bool:
        figures = [figure for figure in map(figure_of, line.cells) if figure]
        has_chance = any(not figure.is_whole for figure in figures)
        if len(figures) == 1:  # as in "A1,0.417"
            return has_chance and len(line.cells) <= 3 and label_of(line.cells[0]) is not None
        is_wide_row = has_chance and len(figures) > 2 and len(line.cells) == len(lines[-1].cells) == len(lines[0].cells)
        return is_wide_row or 2 * len(figures) >= len(line.cells) + (not has_chance)

    first = next((place for place, line in enumerate(lines) if has_figures(line)), None)
    if first is None:
        raise RiskError(
            "no row of figures was found; a table of odds is a grid, or rows of attackers, defenders and chance"
        )
    width = len(lines[first].cells)

    def is_broken_row(line: Line) -> bool:
        """A row that should hold figures: it has some, or a label and then gaps or as many cells as the others."""
        has_chances = sum(bool(re.search(r"\d[.,/]\d|\d ?%", cell)) for cell in line.cells) > 1
        gaps = sum(map(cells.is_absent, line.cells))
        is_labelled = cells.number_or_none(line.cells[0]) is not None
        return (
            has_chances or gaps == len(line.cells) or (is_labelled and (gaps > 0 or len(line.cells) in (1, 2, width)))
        )

    while first and len(lines[first - 1].cells) == width and sum(map(cells.is_absent, lines[first - 1].cells)) > 1:
        first -= 1  # a first row of nan is no title
    is_row = [has_figures(line) or is_broken_row(line) or place == first for place, line in enumerate(lines)]
    body = [line for place, line in enumerate(lines) if place >= first and is_row[place]]
    return lines[:first], body, [line for place, line in enumerate(lines) if place > first and not is_row[place]]


def _battles(found: list[Cell], holds_means: bool) -> list[Cell]:
    """Without 0 v 0, which is no battle. Chances become percentages if they are so without saying it."""
    if not (found := [cell for cell in found if cell.armies.armies]):
        raise RiskError("the table has no battle, so there is nothing to check")
    above_one = sum(cell.figure.value > 1 and not cell.figure.is_percent for cell in found)
    if 10 * above_one > len(found) and not holds_means:
        if 10 * sum(cell.figure.value > 100 for cell in found) > len(found):
            raise RiskError(
                "the figures are neither chances nor percentages; divide counts of wins by their trials, "
                "or say which means they are, as with --of attacker-losses"
            )
        return [cell._replace(figure=cell.figure.as_percent()) for cell in found]
    return found
