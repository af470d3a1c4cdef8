"""A table of win chances: a grid, or rows of attackers, defenders and chance."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import NamedTuple

from riskexact.core import inputs, limits
from riskexact.core.errors import RiskError, quoted
from riskexact.game.armies import State
from riskexact.verification.readers import cells
from riskexact.verification.readers.choices import ODDS_ROLES, Choices, describe, option_for
from riskexact.verification.readers.figures import Figure, figure_of
from riskexact.verification.readers.headings import is_a_label
from riskexact.verification.readers.odds_lines import Line, lines_as_cells

_LABEL = re.compile(r"[^\d.,%/<>-]{0,20}?(\d{1,15})(?:\.0+)?[^\d.,%/]{0,20}")  # as in 3, D3, "3 defenders" or 3_decimal
_OF_A_SIDE = {
    "attackers": re.compile(
        r"(?:n|num|numberof)?(?:a|att|atk|attack|attackers?|attacking)(?:armies|units|troops|count)?"
    ),
    "defenders": re.compile(
        r"(?:n|num|numberof)?(?:d|def|defen[cs]e|defenders?|defending)(?:armies|units|troops|count)?"
    ),
}
_OF_A_WIN = re.compile(r"(?!.*(?:def|los|fail))(?:p|.*(?:win|prob|chance|odds|success|victory|conquer).*)")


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


def read_odds(lines: Iterator[str], choices: Choices) -> list[OddsTable]:
    """The table as it was most likely meant, and then any other reading that its labels allow."""
    above, body, notes = _parts(lines_as_cells(lines))
    # A data frame names its index on a line below its header.
    between = [
        note
        for note in notes[:1]
        if note.number < body[:2][-1].number and len(note.cells) == 1 and _side_in(note.cells[0])
    ]
    limits.TABLE_CELLS.check(sum(len(line.cells) - 1 for line in body) / 2)
    header = above[-1].cells if above else []
    has_corner = len(body) > 1 and 0 < len(_across(body[0].cells)) < len(body[0].cells)
    if (choices.roles or not has_corner) and (places := _columns_of_rows(header, body, choices)):
        tables = [_rows(header, body, places, choices)]
        names = _headings(header, body)
        if any(names) and not choices.roles and not _side_in(re.sub("(?i)^n(um)?", "", names[places["attackers"]])):
            swapped = places | {"attackers": places["defenders"], "defenders": places["attackers"]}
            options = " ".join(option_for(names, swapped[role], role) for role in _OF_A_SIDE)
            doubt = f"the chances are right if the defenders come first; say so with {options}"
            tables.append(replace(_rows(header, body, swapped, choices), doubt=doubt))
    elif choices.ignored:
        raise RiskError("--ignore is for rows of attackers, defenders and chance, and this is a grid")
    else:
        tables = _grid(above, body, between)
    remarks = [
        f"line {note.number} is not a row of the table, and was not checked" for note in notes[len(between) : 20]
    ]
    return [replace(table, cells=_scaled(table.cells), remarks=table.remarks + remarks) for table in tables]


def _parts(lines: list[Line]) -> tuple[list[Line], list[Line], list[Line]]:
    """The lines above the figures, the lines of figures, and any other lines."""

    def has_figures(line: Line) -> bool:
        figures = [figure for figure in map(figure_of, line.cells) if figure]
        has_chance = any(not figure.is_whole for figure in figures)
        if len(figures) == 1:  # as in "A1,0.417"
            return has_chance and len(line.cells) <= 3 and _label(line.cells[0]) is not None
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


def _columns_of_rows(header: list[str], body: list[Line], choices: Choices) -> dict[str, int] | None:
    """The columns of the attackers, the defenders and the chance, if the table is rows of those and no grid."""
    names = _headings(header, body)
    width = len(names)
    places = {role: place for role, (place,) in choices.places(names).items()}
    free = [place for place in range(width) if place not in {*places.values(), *choices.ignored_places(names)}]
    plain = {place: re.sub("[^a-z]", "", names[place].lower()) for place in free}
    for role, pattern in _OF_A_SIDE.items():
        found = [place for place in free if pattern.fullmatch(plain[place]) and _label(names[place]) is None]
        if role not in places and len(found) == 1:
            places[role] = found[0]
    free = [place for place in free if place not in places.values()]
    if not places.keys() >= _OF_A_SIDE.keys():
        are_whole = [
            all(_label(cell) is not None for line in body for cell in line.cells[n : n + 1]) for n in range(width)
        ]
        if width == 3 and not choices.roles and are_whole[:2] == [True, True] and _are_pairs(body, are_whole[2], names):
            return dict(zip(ODDS_ROLES, range(3)))
        if choices.roles:
            raise RiskError("give the columns of both sides, as in --column attackers=#1 --column defenders=#2")
        return None
    if "win" not in places:
        named = [place for place in free if _OF_A_WIN.fullmatch(plain[place])]
        free = [place for place in free if not re.search("def|los|fail", plain[place])]
        chances = [place for place in named or free if _holds_chances(body, place)] or named or free
        if len(chances) != 1:
            example = option_for(names, chances[0], "win") if chances else "--column win=#3"
            raise RiskError(f"say which column holds the attacker's win chance, as in {example}")
        places["win"] = chances[0]
    return places


def _headings(header: list[str], body: list[Line]) -> list[str]:
    """The line above as headings. A data frame's header has no cell for the index, and a title is no header."""
    width = max(len(line.cells) for line in body)
    if len(header) > width and all(any(map(side.fullmatch, map(str.lower, header))) for side in _OF_A_SIDE.values()):
        return header if not any(cell.endswith((",", ".", ":")) for cell in header) else [""] * width
    return [""] * (width - len(header)) + header if width - 1 <= len(header) <= width else [""] * width


def _are_pairs(body: list[Line], are_all_whole: bool, names: list[str]) -> bool:
    """Whether three columns, of which the first two are whole numbers, are armies and a chance."""
    if any(_label(name) is not None for name in names[1:]):
        return False
    pairs = [tuple(line.cells[:2]) for line in body]
    return not are_all_whole or (len(set(pairs)) == len(pairs) > len({pair[0] for pair in pairs}) and len(pairs) > 3)


def _holds_chances(body: list[Line], place: int) -> bool:
    figures = [figure_of(cell) for line in body[:200] for cell in line.cells[place : place + 1]]
    return any(figure and not figure.is_whole for figure in figures)


def _rows(header: list[str], body: list[Line], places: dict[str, int], choices: Choices) -> OddsTable:
    names, found = _headings(header, body), []
    for line in body:
        attackers, defenders, chance = ((line.cells[places[role] :] or [""])[0] for role in ODDS_ROLES)
        armies = State(_armies(attackers, line.number), _armies(defenders, line.number))
        found.append(Cell(line.number, 0, armies, _figure(chance, line.number, armies)))
    unread = sorted(set(range(len(names))).difference(places.values(), choices.ignored_places(names)))
    remarks = ["columns: " + "; ".join(f"{role} is {describe(names, places[role])}" for role in ODDS_ROLES)]
    remarks += [f"columns that were not read: {', '.join(describe(names, place) for place in unread[:20])}"] * bool(
        unread
    )
    for place in unread:
        is_named = re.search("win|prob|chance|odds|%", names[place], re.I)
        figures = [figure_of(cell) for line in body[:200] for cell in line.cells[place : place + 1]]
        are_chances = _holds_chances(body, place) and all(figure.value <= 100 for figure in figures if figure)
        if is_named or (are_chances and not is_a_label(names[place])):
            doubt = f"the column {describe(names, place)} may hold chances, which were not checked"
            return OddsTable(found, remarks, f"{doubt}; give {option_for(names, place)} if that is all right")
    return OddsTable(found, remarks)


def _grid(above: list[Line], body: list[Line], between: list[Line]) -> list[OddsTable]:
    header = above[-1].cells if above and _across(above[-1].cells) else []
    if len(body) > 1 and _across(body[0].cells) and not header:
        header, body = body[0].cells, body[1:]
    across, width = _across(header), max(len(line.cells) for line in body)
    corner = " ".join(header[: len(header) - len(across)])
    down = [_label(line.cells[0]) for line in body]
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
        attackers = _armies(line.cells[0], line.number) if has_labels else count
        row = [*line.cells[has_labels:], *[""] * width]
        for column, defenders in enumerate(across):
            armies = State(attackers, inputs.armies(defenders, "defenders"))
            found.append(Cell(line.number, column, armies, _figure(row[column], line.number, armies)))
    turned = [cell._replace(armies=State(*cell.armies[::-1])) for cell in found]
    ways = [
        _read_as(found, "attackers down, and defenders across"),
        _read_as(turned, "defenders down, and attackers across"),
    ]
    sides = _side_in(corner)
    of_rows = _side_in(between[0].cells[0] if between else body[0].cells[0] * has_labels)
    if of_rows or (of_columns := _side_in(header[-1] if header else "")):
        return ways[1:] if (of_rows == "d" if of_rows else of_columns == "a") else ways[:1]
    # `defenders` alone in the corner may head the column below it, or the row beside it.
    return ways[::-1] if sides == "d" else ways[1:] if sides == "da" else ways[:1]


def _side_in(text: str) -> str:
    """An "a" for each word that names the attackers, and a "d" for each that names the defenders."""
    return "".join(word[0] for word in re.findall(r"(?<![a-z])(?:a|att[a-z]*|atk|d|def[a-z]*)(?![a-z])", text.lower()))


def _read_as(found: list[Cell], layout: str) -> OddsTable:
    (least_a, most_a), (least_d, most_d) = ((min(side), max(side)) for side in zip(*(cell.armies for cell in found)))
    return OddsTable(found, [f"read as a grid with {layout}, from {least_a} v {least_d} to {most_a} v {most_d}"])


def _across(header: Sequence[str]) -> list[int]:
    """The armies that a header names, after any corner. None if they do not rise."""
    labels: list[int] = []
    for cell in header:
        if (label := _label(cell)) is not None and (not labels or label > labels[-1] or "decimal" in cell):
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


def _label(cell: str) -> int | None:
    if match := _LABEL.fullmatch(cell):
        return int(match[1])
    return cells.number_or_none(cell) if "e+" in cell.lower() else None  # as numpy.savetxt writes it


def _armies(cell: str, line: int) -> int:
    if (armies := _label(cell)) is None:
        raise RiskError(f"line {line}: {quoted(cell)} is not a number of armies")
    return inputs.armies(armies, f"the armies on line {line}")


def _figure(cell: str, line: int, armies: State) -> Figure:
    if figure := figure_of(cell if armies.armies else "0"):  # 0 v 0 is dropped later, whatever it shows
        return figure
    found = f"is {quoted(cell)}, and no chance such as 0.656, 65.6% or 2/3" if cell else "is empty"
    raise RiskError("line {}: the cell for {} v {} {}".format(line, *armies, found))


def _scaled(found: list[Cell]) -> list[Cell]:
    """Without 0 v 0, which is no battle, and as percentages if they are so without saying it."""
    if not (found := [cell for cell in found if cell.armies.armies]):
        raise RiskError("the table has no battle, so there is nothing to check")
    above_one = sum(cell.figure.value > 1 and not cell.figure.is_percent for cell in found)
    if 10 * above_one > len(found):
        if 10 * sum(cell.figure.value > 100 for cell in found) > len(found):
            raise RiskError("the figures are neither chances nor percentages; divide counts of wins by their trials")
        return [cell._replace(figure=cell.figure.as_percent()) for cell in found]
    return found
