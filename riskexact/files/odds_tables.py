"""The cells of a table of odds: its labels, and the chance that it claims for each battle.

A table of odds as a grid, with or without labels.

A table of odds as rows of attackers, defenders and chance.

A table of win chances: a grid, or rows of attackers, defenders and chance.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from riskexact.core import budget, inputs
from riskexact.core.errors import RiskError, quoted
from riskexact.evidence.names import ATTACKER, DEFENDER, what_name_says
from riskexact.files import cells
from riskexact.files.cells import Figure, figure_of
from riskexact.files.choices import ODDS_ROLES, Choices, describe, is_a_label, option_for
from riskexact.files.tables import Line
from riskexact.game.rules import State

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
    if not has_labels and across == list(range(width)):  # pandas numbers the columns so if they have no names
        across = []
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


_OF_A_SIDE = {
    "attackers": re.compile(
        r"(?:n|num|numberof)?(?:a|att|atk|attack|attackers?|attacking)(?:armies|units|troops|count)?"
    ),
    "defenders": re.compile(
        r"(?:n|num|numberof)?(?:d|def|defen[cs]e|defenders?|defending)(?:armies|units|troops|count)?"
    ),
}
_OF_A_WIN = re.compile(r"p|.*(?:win|prob|chance|odds|success|victory|conquer).*")


def columns_of_rows(header: list[str], body: list[Line], choices: Choices, of: str) -> dict[str, int] | None:
    """The columns of the attackers, the defenders and the chance, if the table is rows of those and no grid."""
    names = _headings(header, body)
    width = len(names)
    places = {role: place for role, (place,) in choices.places(names).items()}
    free = [place for place in range(width) if place not in {*places.values(), *choices.ignored_places(names)}]
    plain = {place: re.sub("[^a-z]", "", names[place].lower()) for place in free}
    for role, pattern in _OF_A_SIDE.items():
        found = [place for place in free if pattern.fullmatch(plain[place]) and label_of(names[place]) is None]
        if role not in places and len(found) == 1:
            places[role] = found[0]
    free = [place for place in free if place not in places.values()]
    if not places.keys() >= _OF_A_SIDE.keys():
        are_whole = [
            all(label_of(cell) is not None for line in body for cell in line.cells[n : n + 1]) for n in range(width)
        ]
        are_pairs = width == 3 and are_whole[:2] == [True, True] and _are_pairs(body, are_whole[2], names)
        if choices.roles and not (are_pairs and choices.roles.keys() == {"win"} and places["win"] == 2):
            raise RiskError("give the columns of both sides, with --column attackers=NAME --column defenders=NAME")
        if not are_pairs:
            return None
        is_defender_first = places.get("defenders") == 0 or places.get("attackers") == 1
        places |= dict(zip(_OF_A_SIDE, (1, 0) if is_defender_first else (0, 1)))
        free = [2]
    if "win" not in places:
        places["win"] = _column_of_figures(names, body, free, of)
    return places


def _column_of_figures(names: list[str], body: list[Line], free: list[int], of: str) -> int:
    """Return the one free column that holds the quantity `of`. A column is never read against its heading."""
    possible = [place for place in free if _may_hold(names[place], of)]
    if of == "win":
        named = [place for place in possible if _OF_A_WIN.fullmatch(re.sub("[^a-z]", "", names[place].lower()))]
    else:
        named = [place for place in possible if what_name_says(names[place]).counted]
    found = [place for place in named or possible if _holds_chances(body, place)] or named or possible
    if len(found) == 1:
        return found[0]
    wanted = "attacker's win chance" if of == "win" else f"mean of {of.replace('_', ' ')}"
    if found:
        listed = ", ".join(describe(names, place) for place in found[:5])
        raise RiskError(f"the columns {listed} could each hold the {wanted}; say which, with --column win=NAME")
    others = f", since {describe(names, free[0])} is named as something else" if free else ""
    raise RiskError(f"no column holds the {wanted}{others}; add one that does, under a heading that says so")


def _may_hold(heading: str, of: str) -> bool:
    """Return whether the heading allows its column to hold this quantity."""
    side, counted = says = what_name_says(heading)
    if of == "win":
        return says.allows(ATTACKER, "wins")
    if of == "rolls":
        return side is None and counted in (None, "dice")
    return counted != "wins" and says.allows(ATTACKER if of == "attacker_losses" else DEFENDER, "losses")


def read_rows(header: list[str], body: list[Line], places: dict[str, int], choices: Choices) -> list[OddsTable]:
    """The rows as they stand. If their headings do not name the sides, also with the defenders first."""
    tables = [_rows(header, body, places, choices)]
    names = _headings(header, body)
    if any(names) and not choices.roles and not sides_in(re.sub("(?i)^n(um)?", "", names[places["attackers"]])):
        swapped = places | {"attackers": places["defenders"], "defenders": places["attackers"]}
        options = " ".join(option_for(names, swapped[role], role) for role in _OF_A_SIDE)
        doubt = f"the chances are right if the defenders come first; say so with {options}"
        tables.append(replace(_rows(header, body, swapped, choices), doubt=doubt))
    return tables


def _headings(header: list[str], body: list[Line]) -> list[str]:
    """The line above as headings. A data frame's header has no cell for the index, and a title is no header."""
    width = max(len(line.cells) for line in body)
    if len(header) > width and all(any(map(side.fullmatch, map(str.lower, header))) for side in _OF_A_SIDE.values()):
        return header if not any(cell.endswith((",", ".", ":")) for cell in header) else [""] * width
    return [""] * (width - len(header)) + header if width - 1 <= len(header) <= width else [""] * width


def _are_pairs(body: list[Line], are_all_whole: bool, names: list[str]) -> bool:
    """Whether three columns, of which the first two are whole numbers, are armies and a chance."""
    if any(label_of(name) is not None for name in names[1:]):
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
        armies = State(armies_in(attackers, line.number), armies_in(defenders, line.number))
        found.append(Cell(line.number, 0, armies, figure_in(chance, line.number, armies)))
    unread = sorted(set(range(len(names))).difference(places.values(), choices.ignored_places(names)))
    remarks = ["columns: " + "; ".join(f"{role} is {describe(names, places[role])}" for role in ODDS_ROLES)]
    if unread:
        remarks.append(f"columns that were not read: {', '.join(describe(names, place) for place in unread[:20])}")
    for place in unread:
        is_named = re.search("win|prob|chance|odds|%", names[place], re.I)
        figures = [figure_of(cell) for line in body[:200] for cell in line.cells[place : place + 1]]
        are_chances = _holds_chances(body, place) and all(figure.value <= 100 for figure in figures if figure)
        if is_named or (are_chances and not is_a_label(names[place])):
            doubt = f"the column {describe(names, place)} may hold chances, which were not checked"
            return OddsTable(found, remarks, f"{doubt}; give {option_for(names, place)} if that is all right")
    return OddsTable(found, remarks)


# What spreadsheets and programs write where a figure failed.
_FAILURE = re.compile(
    r"#\W?[A-Z/0]{3,}[!?]?|#{3,}|\?{2,}|^\.{3}$|\bErr:\d+|"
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
    if stray := next((line for line in body if _is_in_words(line, usual)), None):
        raise RiskError(
            f"line {stray.number}: {quoted(' '.join(stray.cells))} stands where a row of figures should; "
            "mend the row, or if it is a note, put it below the table and begin it with '# '"
        )
    return lines[:first], body, between, lines[last + 1 :]


def _is_failed_row(line: Line, usual: Line) -> bool:
    """Return whether a line above the first figures is a row whose figures failed, and no title or header."""
    first, *others = line.cells
    if labels_across(line.cells):
        return False
    if _is_labelled_alike(line, usual) and (label_of(first) or 0) <= (label_of(usual.cells[0]) or 0):
        return True
    are_alike = len(line.cells) == len(usual.cells) > 1 and len(set(line.cells)) == 1
    return are_alike or all(_FAILURE.fullmatch(cell) or cells.is_absent(cell) for cell in others or [first])


def _is_note(line: Line, before: Line, usual: Line, follows_a_note: bool) -> bool:
    """Return whether a line below the last figures is plainly a note, and no row whose figures failed.

    A note is marked as one, as "# made in 2026" and "Source: my program" are. Or it stands apart from the rows,
    and is a few words that do not speak of a failure.
    """
    text = " ".join(line.cells)
    if re.match(r"(?:#|\*|//|(?:source|notes?):) ", text, re.IGNORECASE):
        return True
    has_chances = sum(bool(re.search(r"\d[.,/]\d|\d ?%", cell)) for cell in line.cells) > 1
    if has_chances or _is_labelled_alike(line, usual) or _FAILURE.search(text):
        return False
    words = text.split()
    if 2 * len(set(words)) <= len(words) or all(map(cells.is_absent, line.cells)):  # as in "todo todo todo"
        return False
    return follows_a_note or line.number > before.number + 1


def _is_labelled_alike(line: Line, usual: Line) -> bool:
    """Return whether the line begins with a number of armies that is written as those of the rows are."""
    labels = [each.cells[0] for each in (line, usual)]
    return None not in map(label_of, labels) and len({re.sub(r"\d+", "", label) for label in labels}) == 1


def _is_in_words(line: Line, usual: Line) -> bool:
    if len(line.cells) > len(usual.cells) and _FAILURE.search(" ".join(line.cells)):
        return True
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
