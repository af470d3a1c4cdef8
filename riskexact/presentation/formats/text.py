"""An answer as plain ASCII text for a terminal."""

import textwrap
from collections.abc import Iterable, Iterator, Mapping

from riskexact.core import numerals
from riskexact.core.errors import printable
from riskexact.core.numerals import aligned, in_full, in_short
from riskexact.core.values import Value, exact, is_number
from riskexact.presentation.document import (
    CellWriter,
    Document,
    Equation,
    Passage,
    Table,
    WrittenTable,
    row_name,
    write_cells,
)
from riskexact.presentation.formats import formulas
from riskexact.presentation.output import Output

_WIDTH = 100
_WIDEST_CELL = 70
_HINT = "Long fractions are shortened. --numbers fraction prints them whole."


def write(document: Document, output: Output) -> str:
    tables = [_table(table, output) for table in document.tables]
    blocks = [printable(document.title), _wrapped(document.opening), _wrapped(document.setting), *tables]
    if any(" digits)" in table for table in tables):
        blocks.append(_HINT)
    return "\n\n".join(filter(None, blocks)) + "\n"


def _passage(passage: Passage) -> str:
    lines = [line for equation in passage.equations for line in _equation(equation)]
    return "\n\n".join(filter(None, [_wrapped([formulas.as_text(passage.sentence)]), "\n".join(lines)]))


def _equation(equation: Equation) -> Iterator[str]:
    """On one line if it fits, and else with a line for each side, case or long term."""
    left, relation, condition = map(formulas.as_text, (equation.left, equation.relation, equation.condition))
    parts = []
    for side in equation.sides:
        for piece, when in formulas.cases(side):
            is_long = len(in_full(piece)) > _WIDEST_CELL and piece.is_Add
            first, *later = map(in_full, piece.as_ordered_terms() if is_long else [piece])
            parts += [
                f"{relation} {first}",
                *(f"  - {term[1:]}" if term[0] == "-" else f"  + {term}" for term in later),
            ]
            parts[-1] += f"    {when}" * bool(when)
    parts[-1] += f" ~ {equation.decimal}" * bool(equation.decimal) + f"    for {condition}" * bool(condition)
    if len(left + " ".join(parts)) < _WIDTH - 5 and len(parts) == len(equation.sides):
        parts = [" ".join(parts)]
    yield from (f"    {left if place == 0 else ' ' * len(left)} {part}" for place, part in enumerate(parts))


def _table(table: Table, output: Output) -> str:
    if table.passages:
        return "\n\n".join(filter(None, map(_passage, table.passages)))

    if table.marks is not None:
        return "\n".join(filter(None, [table.title, *_map(table, table.marks)]))

    def exactly(value: Value) -> str:
        if is_number(value):
            return in_full(value) if output.numbers in ("fraction", "both") else in_short(value)
        return "\n".join(f"{when}:  {in_full(piece)}".lstrip(": ") for piece, when in formulas.cases(exact(value)))

    written = write_cells(table, output, CellWriter(printable, str, exactly, numerals.guarded))
    values = (cell for row in written.rows for cell, words in zip(row, written.is_words) if not words)
    is_long = any(len(cell) > _WIDEST_CELL or "\n" in cell for cell in values)
    headings = [printable(heading) for heading in written.headings(table)]
    lines = _listed(written) if is_long else aligned(headings, written.rows, written.is_words)
    return "\n".join(filter(None, [table.title, *lines]))


def _map(table: Table, marks: Mapping[str, str]) -> Iterator[str]:
    """A grid of marks. If the columns are too many to label each, every tenth label ends above its own."""
    rows = {name: [marks.get(str(cell), str(cell)) for cell in cells] for name, *cells in table.rows}
    labels, margin = list(map(str, table.labels)), len(str(len(rows)))
    widest = max((len(cell) for row in rows.values() for cell in row), default=1)
    width = max([widest, *map(len, labels)]) + 1
    if margin + width * len(labels) > _WIDTH:
        width = widest + (widest > 1)
        labels = [label.rjust(10 * width) for label in labels[9::10]]
    for name, cells in [("", labels), *rows.items()]:
        yield f"{name!s:>{margin}} " + "".join(cell.rjust(width) for cell in cells)
    used = {cell for row in rows.values() for cell in row}
    yield "    ".join(f"{mark} {word}" for word, mark in marks.items() if mark in used)


def _wrapped(sentences: Iterable[str]) -> str:
    wrapper = textwrap.TextWrapper(_WIDTH, break_long_words=False, break_on_hyphens=False)
    return "\n".join(wrapper.fill(printable(sentence)) for sentence in sentences)


def _listed(written: WrittenTable[str]) -> Iterator[str]:
    """One entry after another, for values too long for a column."""
    several = len(written.columns) - written.label_count > 1
    for row in written.rows:
        yield row_name(written.columns, row[: written.label_count]) + ":"
        for column, cell in list(zip(written.columns, row))[written.label_count :]:
            for line in cell.splitlines():
                yield (f"  {column.heading}: " if several else "  ") + line
