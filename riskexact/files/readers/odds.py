"""A table of win chances: a grid, or rows of attackers, defenders and chance."""

import re
from dataclasses import replace

from riskexact.core import budget
from riskexact.core.errors import RiskError, quoted
from riskexact.files.readers import cells
from riskexact.files.readers.choices import Choices
from riskexact.files.readers.figures import figure_of
from riskexact.files.readers.odds_cells import Cell, OddsTable, label_of, sides_in
from riskexact.files.readers.odds_grids import labels_across, read_grid
from riskexact.files.readers.odds_lines import Line
from riskexact.files.readers.odds_rows import columns_of_rows, read_rows

# What spreadsheets and programs write where a figure failed.
_FAILURE = re.compile(
    r"#[A-Z/0]{3,}[!?]?|#{3,}|\?{2,}|^\.{3}$|\bErr:\d+|"
    r"(?i:\b(?:\w*error|\w*exception|err|fail\w*|nan|inf|n/a|todo|tbd|undefined|overflow|timed? ?out|traceback)\b)"
)


def read_odds(lines: list[Line], choices: Choices, is_transposed: bool, of: str) -> list[OddsTable]:
    """The table as it was most likely meant, and then any other reading that its labels allow."""
    above, body, between, notes = _parts(lines)
    budget.held(sum(len(line.cells) for line in body), overhead=600).require("check a smaller table")
    header = above[-1].cells if above else []
    has_corner = len(body) > 1 and 0 < len(labels_across(body[0].cells)) < len(body[0].cells)
    if (choices.roles or not has_corner) and (places := columns_of_rows(header, body, choices, of)):
        if is_transposed:
            raise RiskError("--transposed is for a grid, and these are rows; --column says which side is which")
        tables = read_rows(header, body, places, choices)
    elif choices.ignored:
        raise RiskError("--ignore is for rows of attackers, defenders and chance, and this is a grid")
    else:
        tables = read_grid(above, body, between, is_transposed)
    remarks = [f"line {note.number} was taken for a note below the table" for note in notes[:20]]
    return [replace(table, cells=_battles(table.cells, of), remarks=table.remarks + remarks) for table in tables]


def _parts(lines: list[Line]) -> tuple[list[Line], list[Line], list[Line], list[Line]]:
    """Return the lines above the table, its rows, a line that names its index, and the notes below it.

    Every line from the first row to the last is a row, whatever it holds, so that none can go unjudged.
    """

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
    usual = lines[min(first + 1, len(lines) - 1) if labels_across(lines[first].cells) else first]
    while first and _is_failed_row(lines[first - 1], usual):
        first -= 1
    last = max(place for place, line in enumerate(lines) if has_figures(line))
    for place in range(last + 1, len(lines)):
        if not _is_note(lines[place], lines[place - 1], usual, follows_a_note=place - 1 > last):
            last = place
    body = lines[first : last + 1]
    # A data frame names its index on a line below its header.
    between = [line for line in body[1:2] if len(line.cells) == 1 and _names_a_side(line.cells[0])]
    body = [line for line in body if line not in between]
    if stray := next((line for line in body if _is_in_words(line)), None):
        raise RiskError(
            f"line {stray.number}: {quoted(' '.join(stray.cells))} stands where a row of figures should; "
            "mend the row, or if it is a note, put it below the table after an empty line"
        )
    return lines[:first], body, between, lines[last + 1 :]


def _is_failed_row(line: Line, usual: Line) -> bool:
    """Return whether a line above the first figures is a row whose figures failed, and no title or header."""
    first, *others = line.cells
    if labels_across(line.cells):
        return False
    if _is_labelled_alike(line, usual) and (label_of(first) or 0) < (label_of(usual.cells[0]) or 0):
        return True
    are_alike = len(line.cells) == len(usual.cells) > 1 and len(set(line.cells)) == 1
    return are_alike or all(_FAILURE.fullmatch(cell) or cells.is_absent(cell) for cell in others or [first])


def _is_note(line: Line, before: Line, usual: Line, follows_a_note: bool) -> bool:
    """Return whether a line below the last figures is plainly a note, and no row whose figures failed.

    A note is a few words that do not speak of a failure. It stands apart from the rows, or it is marked as
    a note, as "Source: my program" is.
    """
    text = " ".join(line.cells)
    has_chances = sum(bool(re.search(r"\d[.,/]\d|\d ?%", cell)) for cell in line.cells) > 1
    if has_chances or _is_labelled_alike(line, usual) or _FAILURE.search(text):
        return False
    words = text.split()
    if 2 * len(set(words)) <= len(words) or all(map(cells.is_absent, line.cells)):  # as in "todo todo todo"
        return False
    is_apart = follows_a_note or line.number > before.number + 1
    return is_apart or bool(re.match(r"#|\*|//|[^\W\d][\w ]*: ", text))


def _is_labelled_alike(line: Line, usual: Line) -> bool:
    """Return whether the line begins with a number of armies that is written as those of the rows are."""
    labels = [each.cells[0] for each in (line, usual)]
    return None not in map(label_of, labels) and len({re.sub(r"\d+", "", label) for label in labels}) == 1


def _is_in_words(line: Line) -> bool:
    return not any(figure_of(cell) or cells.is_absent(cell) or label_of(cell) is not None for cell in line.cells)


def _names_a_side(cell: str) -> bool:
    return bool(sides_in(cell)) and label_of(cell) is None


def _battles(found: list[Cell], of: str) -> list[Cell]:
    """Without 0 v 0, which is no battle. Chances become percentages if they are so without saying it."""
    if not (found := [cell for cell in found if cell.armies.armies]):
        raise RiskError("the table has no battle, so there is nothing to check")
    above_one = sum(cell.figure.value > 1 and not cell.figure.is_percent for cell in found)
    if 10 * above_one > len(found) and of == "win":
        if 10 * sum(cell.figure.value > 100 for cell in found) > len(found):
            raise RiskError(
                "the figures are neither chances nor percentages; divide counts of wins by their trials, "
                "or if they are mean losses or mean numbers of rolls, say which with --of"
            )
        return [cell._replace(figure=cell.figure.as_percent()) for cell in found]
    return found
