"""Reading a table of odds: which battle each of its cells is about, and the figure that it claims.

A table of odds has one of two layouts. It is a grid, with one side's armies down and the other's across, or it is a
list, with a row of attackers, defenders and chance for each battle:

    A\\D      1      2          attackers  defenders    win
      1  0.417  0.106                  1          1  0.417
      2  0.754  0.363                  2          1  0.754

Neither need have labels or headings, and both may have titles above and notes below. So the reading has two steps.
`_sections` finds where the rows begin and end. Then `_read_grid` or `_read_list` works out the armies of each cell.

Two things can go wrong. First, a failed row, which has errors such as "#DIV/0!,#DIV/0!" in place of its figures, looks
like a title or a note. If it were skipped, the table could pass with that row unchecked. So a line next to the rows
counts as a row unless it is plainly something else. Second, a right table may be read with the attackers and the
defenders swapped. By default the attackers are a grid's rows, or a list's first column. Where the headings are
ambiguous, both readings are returned.

A figure is a chance or a mean as the table prints it: see cells.py. A label is a cell that gives a number of armies,
such as "3" or "D3". A grid's labels down begin its rows, and its labels across head its columns. Its corner is the text
to the left of the labels across.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import NamedTuple

from riskexact.core import budget, inputs, limits
from riskexact.core.errors import RiskError, quoted
from riskexact.evidence.names import ATTACKER, DEFENDER, what_name_says
from riskexact.files import cells
from riskexact.files.cells import Figure, figure_of
from riskexact.files.columns import ODDS_ROLES, Choices, counts_up, describe, is_a_label, option_for
from riskexact.files.tables import Row, read_table
from riskexact.game.rules import State

_SMALLER_TABLE = "check a smaller table"
_NO_BATTLE = "the table has no battle, so there is nothing to check"

# A ruled line, which only draws the table, in text, Markdown or LaTeX. A line such as "-,-,-" is not one: it is a row
# whose figures are missing.
_RULE = re.compile(r"[-=+_:|,;\s\u2500-\u257f]*|[A-Za-z][\s|]*[-=+]{5,}|\\(?:\w+rule|hline|begin|end)\b.*")
_ROW_OF_DASHES = re.compile(r"--?(?:[,;\s]+--?)+")
_R_LABEL = re.compile(r"\[(?=,|\d+,\]),?(\d+),?\]")  # [,1] and [1,], as R prints a matrix
_SENTENCE = re.compile(r"^(\d+) vs?\.? (\d+) ?[:=]? ")  # as in "3 vs 2: 65.6%"
_OWN_LIST = re.compile(r"attackers (\d+):")  # see `_own_list_as_rows`

_LABEL = re.compile(r"[^\d.,%/<>-]{0,20}?(\d{1,15})(?:\.0+)?[^\d.,%/]{0,20}")  # as in 3, D3, "3 defenders" or 3_decimal
_HEADING_OF_A_SIDE = {
    "attackers": re.compile(
        "(?:n|num|numberof)?(?:a|att|atk|attack|attackers?|attacking)(?:armies|units|troops|count)?"
    ),
    "defenders": re.compile(
        "(?:n|num|numberof)?(?:d|def|defen[cs]e|defenders?|defending)(?:armies|units|troops|count)?"
    ),
}
_HEADING_OF_A_CHANCE = re.compile(r"p|.*(?:win|prob|chance|odds|success|victory|conquer).*")
# What spreadsheets and programs write where a figure failed.
_FAILURE = re.compile(
    r"#\W?[A-Z/0]{3,}[!?]?|#{3,}|\?{2,}|^\.{3}$|\bErr:\d+|"
    r"(?i:\b(?:\w*error|\w*exception|err|fail\w*|nan|inf|n/a|todo|tbd|undefined|overflow|timed? ?out|traceback)\b)"
)


class Cell(NamedTuple):
    """The figure that a table claims for one battle, and where it stands."""

    line: int
    column: int  # the index among a grid's columns of figures; always 0 in a list
    armies: State
    figure: Figure


@dataclass(frozen=True)
class OddsTable:
    """One reading of a table of odds, that is, one way to assign its figures to battles."""

    cells: list[Cell]
    remarks: list[str] = field(default_factory=list)  # for the verdict, about how the table was read
    doubt: str | None = None  # why the table cannot pass, even if these cells are right
    names_its_sides: bool = False  # whether its labels say beyond doubt which side is which


def rows_of(lines: Iterator[str]) -> list[Row]:
    """Return the cells of every line that is neither blank nor a ruled line. Titles and notes are included.

    Empty cells at the end of a line are left out, and so is an empty margin on the left of the table. For JSON records,
    the first row holds their keys.
    """
    texts = _plain_lines(lines)
    numbers = range(1, max(texts, default=0) + 1)
    table = read_table((texts.get(number, "") + "\n" for number in numbers), is_value=figure_of)
    rows = list(table.ragged_rows())
    if table.header_line:  # only JSON has a header here, since `read_table` was given no `is_header`
        if table.titles or any(re.fullmatch(r"\d+( .*)?", key) for key in table.headings):
            raise RiskError(
                'JSON must be nothing but records such as {"attackers": 3, "defenders": 2, "win": 0.656}, '
                "since numbers for keys do not say which are the attackers; save it as records or as CSV"
            )
        return [Row(table.header_line, table.headings), *rows]
    rows = [Row(line, _trimmed(row)) for line, row in rows]
    margin = min((next(n for n, cell in enumerate(row) if cell) for _, row in rows if len(row) > 1), default=0)
    return [Row(line, row[margin:] if len(row) > 1 else row) for line, row in rows if row]


def read_odds(lines: list[Row], choices: Choices, is_transposed: bool, of: str) -> list[OddsTable]:
    """Return the table as it was most likely meant, and then any other reading that its labels allow.

    `lines` come from `rows_of`. `is_transposed` says that a grid has the defenders down. `of` is the quantity that the
    table is said to hold: "win", "attacker_losses", "defender_losses" or "rolls".
    """
    header, side_of_rows, body, notes = _sections(lines)
    budget.held(sum(len(row.cells) for row in body), overhead=600).require(_SMALLER_TABLE)
    headings = _headings_of_list(header, body)
    has_corner = len(body) > 1 and 0 < len(_labels_across(body[0].cells)) < len(body[0].cells)
    places = _places_in_list(headings, body, choices, of) if choices.roles or not has_corner else None
    if places and is_transposed:
        raise RiskError("--transposed is for a grid, and these are rows; --column says which side is which")
    if not places and choices.ignored:
        raise RiskError("--ignore is for rows of attackers, defenders and chance, and this is a grid")
    if places:
        tables = _read_list(headings, body, places, choices)
    else:
        tables = _read_grid(header, side_of_rows, body, is_transposed)
    remarks = [f"line {note.line} was taken for a note below the table" for note in notes[:20]]
    return [replace(table, cells=_battles(table.cells, of), remarks=table.remarks + remarks) for table in tables]


def _plain_lines(lines: Iterator[str]) -> dict[int, str]:
    """Return the text of each line by its number, simplified so that it can be split into cells.

    Blank and ruled lines are dropped, and so is the markup of LaTeX and R. A row that was printed over several lines is
    put on one.
    """
    texts, size = {}, 0
    for number, line in enumerate(lines, 1):
        text = line.strip("\n ")
        if _RULE.fullmatch(text) and not _ROW_OF_DASHES.fullmatch(text):
            continue
        text = text.removesuffix("\\\\").replace("\u2502", "|").replace("\u00a0", " ")
        texts[number] = _SENTENCE.sub(r"\1 \2 ", _R_LABEL.sub(r"\1", text))
        size += 1_000 + 5 * len(text)  # in bytes, once the line is split into cells
        limits.MEMORY.check(size / 1e6, _SMALLER_TABLE)
    if next(iter(texts.values()), "").startswith("[["):
        return _unwrapped(texts)
    return dict(_own_list_as_rows(texts)) if any(map(_OWN_LIST.fullmatch, texts.values())) else texts


def _unwrapped(texts: dict[int, str]) -> dict[int, str]:
    """Return a printed NumPy array with each of its rows on one line. NumPy wraps a long row over several."""
    rows: dict[int, str] = {}
    for number, text in texts.items():
        if text.startswith("["):
            start = number
        rows[start] = f"{rows.get(start, '')} {text}"
    return rows


def _own_list_as_rows(texts: dict[int, str]) -> Iterator[tuple[int, str]]:
    """Convert riskexact's own output for very long fractions into a list of battles, and yield its numbered lines.

    Such fractions do not fit in columns. So the output has a line such as "attackers 3:", and below it a line such as
    "2: 6610505/10077696" for each number of defenders.
    """
    attackers, defenders = None, "1"
    for number, text in texts.items():
        if match := _OWN_LIST.fullmatch(text):
            if attackers is None:
                yield number, "\t".join(ODDS_ROLES)
            attackers = match[1]
        elif attackers is not None:
            label, _, figure = text.rpartition(": ")
            if label not in ("", "decimal", "exact"):
                defenders = label
            yield number, f"{attackers}\t{defenders}\t{figure}"


def _trimmed(row: list[str]) -> list[str]:
    """Return the cells without the spaces and quotes around them, and without the empty cells at the end."""
    row = list(map(cells.bare, row))
    while row and not row[-1]:
        row.pop()
    return row


class _Sections(NamedTuple):
    """The lines of a file, sorted into the parts of a table."""

    header: list[str]  # the cells of the last line above the body, which may turn out to be only a title
    side_of_rows: str  # a line that only names the side of the rows, as pandas prints below its header, or ""
    body: list[Row]  # the rows. If the labels across are plain numbers, their line looks like a row, and comes first
    notes: list[Row]


def _sections(lines: list[Row]) -> _Sections:
    """Return the parts of the table. Every line from its first row to its last is a row, whatever the line holds."""
    full_width = len(lines[0].cells) if lines and len(lines[0].cells) == len(lines[-1].cells) else None
    with_figures = [index for index, line in enumerate(lines) if _has_figures(line.cells, full_width)]
    if not with_figures:
        raise RiskError(
            "no row of figures was found; a table of odds is a grid, or rows of attackers, defenders and chance"
        )
    first, last = with_figures[0], with_figures[-1]
    # The first real row is the model with which doubtful lines are compared.
    typical = lines[min(first + 1, len(lines) - 1) if _labels_across(lines[first].cells) else first]
    while first and _is_failed_row(lines[first - 1], typical):
        first -= 1
    for index in range(last + 1, len(lines)):
        stands_apart = index - 1 > last or lines[index].line > lines[index - 1].line + 1  # after a note, or a gap
        if not _is_note(lines[index], typical, stands_apart):
            last = index
    body, side_of_rows = lines[first : last + 1], ""
    if len(body) > 1 and len(body[1].cells) == 1 and _sides_in(body[1].cells[0]) and _label(body[1].cells[0]) is None:
        side_of_rows = body.pop(1).cells[0]
    for row in body:
        if _is_in_words(row, typical):
            raise RiskError(
                f"line {row.line}: {quoted(' '.join(row.cells))} stands where a row of figures should; "
                "mend the row, or if it is a note, put it below the table and begin it with '# '"
            )
    return _Sections(lines[first - 1].cells if first else [], side_of_rows, body, lines[last + 1 :])


def _has_figures(row: list[str], full_width: int | None) -> bool:
    """Return whether a line has enough figures to be part of the table, unlike a title that mentions some numbers.

    `full_width` is the number of cells in the file's first line if its last line has as many, and otherwise None.
    """
    figures = [figure for figure in map(figure_of, row) if figure]
    has_chance = any(not figure.is_whole for figure in figures)
    if len(figures) == 1:  # as in "A1,0.417"
        return has_chance and len(row) <= 3 and _label(row[0]) is not None
    if not has_chance:
        return 2 * len(figures) > len(row)
    return 2 * len(figures) >= len(row) or (len(figures) > 2 and len(row) == full_width)  # a list may have many words


def _is_failed_row(line: Row, typical: Row) -> bool:
    """Return whether a line above the first figures is a row whose figures failed, rather than a title or a header.

    `typical` is a real row of the table, for comparison.
    """
    first, *others = line.cells
    if _labels_across(line.cells):
        return False
    if _is_labelled_alike(line, typical) and (_label(first) or 0) <= (_label(typical.cells[0]) or 0):
        return True
    repeats_one_word = len(line.cells) == len(typical.cells) > 1 and len(set(line.cells)) == 1
    return repeats_one_word or all(_FAILURE.fullmatch(cell) or cells.is_absent(cell) for cell in others or [first])


def _is_note(line: Row, typical: Row, stands_apart: bool) -> bool:
    """Return whether a line below the last figures is plainly a note, rather than a row whose figures failed.

    A line is a note if it is marked as one, as "# made in 2026" and "Source: my program" are. It is also a note if it
    `stands_apart` from the rows, after a gap or another note, and neither resembles the `typical` row nor mentions a
    failure.
    """
    text = " ".join(line.cells)
    if re.match(r"(?:#|\*|//|(?:source|notes?):) ", text, re.I):
        return True
    has_chances = sum(bool(re.search(r"\d[.,/]\d|\d ?%", cell)) for cell in line.cells) > 1
    if has_chances or _is_labelled_alike(line, typical) or _FAILURE.search(text):
        return False
    words = text.split()
    is_filler = 2 * len(set(words)) <= len(words) or all(map(cells.is_absent, line.cells))  # as in "later later later"
    return stands_apart and not is_filler


def _is_labelled_alike(line: Row, typical: Row) -> bool:
    """Return whether the line begins with a label of the same form as the typical row's, as A3 has the form of A1."""
    labels = line.cells[0], typical.cells[0]
    return None not in map(_label, labels) and len({re.sub(r"\d+", "", label) for label in labels}) == 1


def _is_in_words(row: Row, typical: Row) -> bool:
    """Return whether a line among the rows is a sentence or an error message, rather than a row of cells."""
    if len(row.cells) > len(typical.cells) and _FAILURE.search(" ".join(row.cells)):
        return True
    return not any(figure_of(cell) or cells.is_absent(cell) or _label(cell) is not None for cell in row.cells)


def _read_grid(header: list[str], side_of_rows: str, body: list[Row], is_transposed: bool) -> list[OddsTable]:
    """Return the readings of a grid. There is usually one, with the attackers down unless something says otherwise.

    The defenders are down if `is_transposed` is true or the labels say so. There are two readings only if the corner
    names the defenders alone, and nothing else says which side is which.
    """
    if not _labels_across(header):  # so the line above is a title, and the labels across may be the first row
        header = []
        if len(body) > 1 and _labels_across(body[0].cells):
            header, body = body[0].cells, body[1:]
    down, across, has_labels_down = _axes(header, body)
    found, remarks = _cells_of_grid(body, down, across, has_labels_down)

    if has_labels_down and not side_of_rows:
        side_of_rows = body[0].cells[0]
    of_rows, of_columns = _sides_in(side_of_rows), _sides_in(header[-1] if header else "")
    of_corner = _sides_in(" ".join(header[: len(header) - len(_labels_across(header))]))
    names_its_sides = bool(of_rows or of_columns or len(of_corner) > 1)

    def reading(layout: str, found: list[Cell]) -> OddsTable:
        attackers, defenders = zip(*(cell.armies for cell in found))
        span = f"from {min(attackers)} v {min(defenders)} to {max(attackers)} v {max(defenders)}"
        return OddsTable(found, [f"read as a grid with {layout}, {span}", *remarks], names_its_sides=names_its_sides)

    turned = [cell._replace(armies=State(*cell.armies[::-1])) for cell in found]
    attackers_down = reading("attackers down, and defenders across", found)
    defenders_down = reading("defenders down, and attackers across", turned)
    # The user's option decides first, then the labels of the rows, then those of the columns, and last the corner.
    if is_transposed:
        return [defenders_down]
    if of_rows:
        return [defenders_down if of_rows == "d" else attackers_down]
    if of_columns:
        return [defenders_down if of_columns == "a" else attackers_down]
    if of_corner == "d":  # `defenders` alone in the corner may head the column below it, or the row beside it
        return [defenders_down, attackers_down]
    return [defenders_down if of_corner == "da" else attackers_down]


def _axes(header: list[str], body: list[Row]) -> tuple[Sequence[int], Sequence[int], bool]:
    """Return the armies of a grid's rows, those of its columns, and whether each row begins with its label.

    If there are labels across, the rows have labels exactly when they are one cell wider. Otherwise they have labels
    if their first cells count up by one, or are all words such as "A1".
    """
    across, width = _labels_across(header), max(len(row.cells) for row in body)
    first_cells = [row.cells[0] for row in body]
    labels = list(map(_label, first_cells))
    if 0 < len(across) < len(header):  # below a corner there are labels, even if the last column is empty
        width = max(width, len(across) + 1)
    if len(across) == width and across[0] == 0 and counts_up(labels):  # the 0 stands in the corner
        across = across[1:]
    if across and width - len(across) not in (0, 1):
        raise RiskError(f"line {body[0].line}: the rows have {width} cells, but {len(across)} armies are named above")
    are_words = not any(figure_of(cell) or cells.is_absent(cell) for cell in first_cells)
    has_labels = width > len(across) if across else counts_up(labels) or are_words
    if has_labels:
        if labels[0] is not None and labels[0] in labels[1:]:
            line = body[labels.index(labels[0], 1)].line
            raise RiskError(f"line {line}: the rows begin again; put each table in a file of its own")
        return [_armies_in(row.cells[0], row.line) for row in body], across or range(1, width), True
    if across and across != list(range(width)):  # pandas numbers columns that have no names from 0
        return range(1, len(body) + 1), across, False
    first_down, first_across = _first_armies(body)
    return range(first_down, first_down + len(body)), range(first_across, first_across + width), False


def _labels_across(header: Sequence[str]) -> list[int]:
    """Return the armies that a line names for the columns of a grid, or [] if it is not a line of such labels.

    The labels must increase, and only a few words in the corner may come before them. A label may repeat where
    riskexact prints a column of decimals beside each column of fractions.
    """
    labels: list[int] = []
    for cell in header:
        label = _label(cell)
        if label is not None and (not labels or label > labels[-1] or "decimal" in cell):
            labels.append(label)
        elif labels and cell == "decimal":
            labels.append(labels[-1])
        elif labels or figure_of(cell):
            return []
    most_words_in_the_corner = 4 if len(labels) > 1 else 1
    return labels if len(header) - len(labels) <= most_words_in_the_corner else []


def _first_armies(body: list[Row]) -> tuple[int, int]:
    """Return the armies of the first row and of the first column in a grid without labels. Each is 0 or 1.

    A program that prints its whole array starts at 0 armies, and that can be seen in two ways. A first row or column of
    nothing but certain wins must be the one for 0 defenders. And if the first row and the first column each repeat a
    single value that is 0, 1, 100 or missing, then both sides start at 0.
    """

    def values(texts: list[str]) -> set[Fraction | None]:
        return {figure.value if figure else None for figure in map(figure_of, texts)}

    if len(body) < 3 or len(body[0].cells) < 3:
        return 1, 1
    # The first two cells of the row and of the column are left out. They may be 0 v 0 and 1 v 0, and programs differ on
    # those: a lone attacker who has to stay at home may be given 0 or 1.
    row, column = values(body[0].cells[2:]), values([each.cells[0] for each in body[2:]])
    if all(len(line) == 1 and line <= {0, 1, 100, None} for line in (row, column)):
        return 0, 0
    return (0 if row <= {1, 100} else 1), (0 if column <= {1, 100} else 1)


def _cells_of_grid(
    body: list[Row], down: Sequence[int], across: Sequence[int], has_labels: bool
) -> tuple[list[Cell], list[str]]:
    """Return a grid's cells, taking the rows to be the attackers, and a list of remarks for the verdict.

    `down` and `across` are the armies of the rows and of the columns. `has_labels` says whether each row begins with
    its label.
    """
    entries = []
    for (line, row), attackers in zip(body, down):
        texts = (row[1:] if has_labels else row) + [""] * len(across)
        for column, defenders in enumerate(across):
            entries.append((line, column, State(attackers, inputs.armies(defenders, "defenders")), texts[column]))
    # A program may never fill in the row and the column of its array in which a side has no armies.
    at_the_edge, remarks = [text for _, _, armies, text in entries if 0 in armies], []
    if at_the_edge and all(map(_is_unfilled, at_the_edge)):
        entries = [(line, column, armies, text) for line, column, armies, text in entries if 0 not in armies]
        remarks.append("the cells for a side with no armies were never filled in, and were passed over")
    if not entries:
        raise RiskError(_NO_BATTLE)
    return [_cell(*entry) for entry in entries], remarks


def _is_unfilled(cell: str) -> bool:
    """Return whether the cell holds 0 or nothing, as an array does in a place that its program never fills in."""
    figure = figure_of(cell)
    return figure.value == 0 if figure else cells.is_absent(cell)


def _headings_of_list(header: list[str], body: list[Row]) -> list[str]:
    """Return one heading for each column, supposing that the table is a list. A column without one gets ""."""
    width = max(len(row.cells) for row in body)
    # If the last columns are empty, the header is wider than the rows. So is a title, but that has punctuation.
    names_both_sides = all(any(map(side.fullmatch, map(str.lower, header))) for side in _HEADING_OF_A_SIDE.values())
    if names_both_sides and not any(cell.endswith((",", ".", ":")) for cell in header):
        width = max(width, len(header))
    missing = width - len(header)  # a data frame has no heading over its index
    return [""] * missing + header if missing in (0, 1) else [""] * width


def _places_in_list(headings: list[str], body: list[Row], choices: Choices, of: str) -> dict[str, int] | None:
    """Return the index of the columns "attackers", "defenders" and "win", or None if the table is not a list."""
    places = {role: place for role, (place,) in choices.places(headings).items()}
    free = sorted(set(range(len(headings))).difference(places.values(), choices.ignored_places(headings)))
    for role, pattern in _HEADING_OF_A_SIDE.items():
        # With a number in it, a heading such as "D1" labels a column of a grid.
        found = [n for n in free if pattern.fullmatch(_letters(headings[n])) and _label(headings[n]) is None]
        if role not in places and len(found) == 1:
            places[role] = found[0]
    free = [place for place in free if place not in places.values()]
    if "attackers" not in places or "defenders" not in places:
        is_plain = _is_plain_list(headings, body)
        if choices.roles and not (is_plain and choices.roles.keys() == {"win"} and places["win"] == 2):
            raise RiskError("give the columns of both sides, with --column attackers=NAME --column defenders=NAME")
        if not is_plain:
            return None
        is_defender_first = places.get("defenders") == 0 or places.get("attackers") == 1
        places["attackers"], places["defenders"] = (1, 0) if is_defender_first else (0, 1)
        free = [2]
    if "win" not in places:
        places["win"] = _place_of_figures(headings, body, free, of)
    return places


def _is_plain_list(headings: list[str], body: list[Row]) -> bool:
    """Return whether the table is just two columns of armies and then one of chances.

    This recognises a list whose headings do not name both sides.
    """
    if len(headings) != 3 or any(_label(heading) is not None for heading in headings[1:]):
        return False
    are_whole = [all(_label(cell) is not None for row in body for cell in row.cells[n : n + 1]) for n in range(3)]
    if not (are_whole[0] and are_whole[1]):
        return False
    # Three columns of whole numbers may also be a grid of percentages. A list has several battles for one label.
    pairs = [tuple(row.cells[:2]) for row in body]
    return not are_whole[2] or (len(set(pairs)) == len(pairs) > len({pair[0] for pair in pairs}) and len(pairs) > 3)


def _place_of_figures(headings: list[str], body: list[Row], free: list[int], of: str) -> int:
    """Return the index of the column that holds the quantity `of`, among the `free` columns, which have no role yet.

    A column whose heading names something else is never chosen. Raises RiskError unless exactly one column stands out.
    """
    possible = [place for place in free if _may_hold(headings[place], of)]
    if of == "win":
        named = [place for place in possible if _HEADING_OF_A_CHANCE.fullmatch(_letters(headings[place]))]
    else:
        named = [place for place in possible if what_name_says(headings[place]).counted]
    candidates = named or possible
    found = [place for place in candidates if not all(f.is_whole for f in _first_figures(body, place))] or candidates
    if len(found) == 1:
        return found[0]
    wanted = "attacker's win chance" if of == "win" else f"mean of {of.replace('_', ' ')}"
    if found:
        several = describe(headings, *found[:5])
        raise RiskError(f"the columns {several} could each hold the {wanted}; say which, with --column win=NAME")
    others = f", since {describe(headings, free[0])} is named as something else" if free else ""
    raise RiskError(f"no column holds the {wanted}{others}; add one that does, under a heading that says so")


def _may_hold(heading: str, of: str) -> bool:
    """Return whether the heading allows its column to hold the quantity `of`."""
    says = what_name_says(heading)
    if of == "win":
        return says.allows(ATTACKER, "wins")
    if of == "rolls":
        return says.side is None and says.counted in (None, "dice")
    return says.counted != "wins" and says.allows(ATTACKER if of == "attacker_losses" else DEFENDER, "losses")


def _read_list(headings: list[str], body: list[Row], places: dict[str, int], choices: Choices) -> list[OddsTable]:
    """Return the readings of a list. The first reading uses the columns at `places`.

    A second reading, with the sides swapped, follows if the list has headings, the user gave no roles, and the heading
    of the attackers' column names no side. That second reading has a doubt, so it never passes. It only keeps a right
    table from being called inconsistent.
    """

    def reading(places: dict[str, int], doubt: str | None) -> OddsTable:
        found = []
        for line, row in body:
            attackers, defenders, chance = (row[places[role]] if places[role] < len(row) else "" for role in ODDS_ROLES)
            found.append(_cell(line, 0, State(_armies_in(attackers, line), _armies_in(defenders, line)), chance))
        remarks = ["columns: " + "; ".join(f"{role} is {describe(headings, places[role])}" for role in ODDS_ROLES)]
        if unread:
            remarks.append(f"columns that were not read: {describe(headings, *unread)}")
        return OddsTable(found, remarks, doubt)

    unread = sorted(set(range(len(headings))).difference(places.values(), choices.ignored_places(headings)))
    tables = [reading(places, _doubt_about_unread(headings, body, unread))]
    if (
        any(headings)
        and not choices.roles
        and not _sides_in(re.sub("(?i)^n(um(ber_?of)?)?", "", headings[places["attackers"]]))
    ):
        swapped = places | {"attackers": places["defenders"], "defenders": places["attackers"]}
        options = " ".join(option_for(headings, swapped[role], role) for role in ("attackers", "defenders"))
        tables.append(reading(swapped, f"the chances are right if the defenders come first; say so with {options}"))
    return tables


def _doubt_about_unread(headings: list[str], body: list[Row], unread: list[int]) -> str | None:
    """Return a doubt if one of a list's unread columns seems to hold chances too, by its heading or by its figures."""
    for place in unread:
        figures = _first_figures(body, place)
        are_chances = not all(figure.is_whole for figure in figures) and all(figure.value <= 100 for figure in figures)
        is_named = re.search("win|prob|chance|odds|%", headings[place], re.I)
        if is_named or (are_chances and not is_a_label(headings[place])):
            doubt = f"the column {describe(headings, place)} may hold chances, which were not checked"
            return f"{doubt}; give {option_for(headings, place)} if that is all right"
    return None


def _first_figures(body: list[Row], place: int) -> list[Figure]:
    """Return the figures that the first rows have in this column."""
    figures = (figure_of(row.cells[place]) for row in body[:200] if place < len(row.cells))
    return [figure for figure in figures if figure]


def _battles(found: list[Cell], of: str) -> list[Cell]:
    """Return the cells without 0 v 0, which is not a battle.

    If over a tenth of a table's win chances are above 1 and have no percent sign, all are read as percentages.
    """
    found = [cell for cell in found if any(cell.armies)]
    if not found:
        raise RiskError(_NO_BATTLE)
    above_one = sum(cell.figure.value > 1 and not cell.figure.is_percent for cell in found)
    if of != "win" or 10 * above_one <= len(found):
        return found
    if 10 * sum(cell.figure.value > 100 for cell in found) > len(found):
        raise RiskError(
            "the figures are neither chances nor percentages; divide counts of wins by their trials, "
            "or if they are mean losses or mean numbers of rolls, say which with --of"
        )
    return [cell._replace(figure=cell.figure.as_percent()) for cell in found]


def _cell(line: int, column: int, armies: State, text: str) -> Cell:
    """Return the Cell for this text. Raises RiskError if the text is not a figure."""
    figure = figure_of(text if any(armies) else "0")  # 0 v 0 is dropped later, whatever it shows
    if figure is None:
        found = f"is {quoted(text)}, and not a chance such as 0.656, 65.6% or 2/3" if text else "is empty"
        raise RiskError(f"line {line}: the cell for {armies.attackers} v {armies.defenders} {found}")
    return Cell(line, column, armies, figure)


def _label(cell: str) -> int | None:
    """Return the number of armies in a label such as "3" or "D3", or None if the cell is no label."""
    if match := _LABEL.fullmatch(cell):
        return int(match[1])
    return cells.number_or_none(cell) if "e+" in cell.lower() else None  # as numpy.savetxt writes a whole number


def _armies_in(cell: str, line: int) -> int:
    """Return the number of armies in a label. Raises RiskError if the cell is no label, or the number too large."""
    armies = _label(cell)
    if armies is None:
        raise RiskError(f"line {line}: {quoted(cell)} is not a number of armies")
    return inputs.armies(armies, f"the armies on line {line}")


def _sides_in(text: str) -> str:
    """Return a letter for each word that names a side: "a" for the attackers and "d" for the defenders.

    For example, "attackers / defenders" gives "ad".
    """
    return "".join(word[0] for word in re.findall(r"(?<![a-z])(?:a|att[a-z]*|atk|d|def[a-z]*)(?![a-z])", text.lower()))


def _letters(heading: str) -> str:
    return re.sub("[^a-z]", "", heading.lower())
