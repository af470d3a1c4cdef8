"""A table of odds as rows of attackers, defenders and chance."""

import re
from dataclasses import replace

from riskexact.core.errors import RiskError
from riskexact.evidence.names import ATTACKER, DEFENDER, what_name_says
from riskexact.files.readers.choices import ODDS_ROLES, Choices, describe, option_for
from riskexact.files.readers.figures import figure_of
from riskexact.files.readers.headings import is_a_label
from riskexact.files.readers.odds_cells import Cell, OddsTable, armies_in, figure_in, label_of, sides_in
from riskexact.files.readers.odds_lines import Line
from riskexact.game.armies import State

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
    raise RiskError(f"no column holds the {wanted}{others}; write rows of attackers, defenders and the {wanted}")


def _may_hold(heading: str, of: str) -> bool:
    """Return whether the heading allows its column to hold this quantity."""
    side, counted = says = what_name_says(heading)
    if of == "win":
        return says.allows(ATTACKER, "wins") and not re.search("hold|held|stop", heading, re.IGNORECASE)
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
