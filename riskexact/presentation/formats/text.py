"""An answer as plain ASCII text for a terminal."""

import textwrap
from collections.abc import Iterable, Iterator

from riskexact.core import decimals
from riskexact.core.columns import aligned
from riskexact.core.values import Value, exact, is_number
from riskexact.core.writing import in_full, in_short
from riskexact.presentation.cells import CellWriter, WrittenTable, row_name, write_cells
from riskexact.presentation.document import Document, Table, printable
from riskexact.presentation.formats import formulas
from riskexact.presentation.output import Output

_WIDTH = 100
_WIDEST_CELL = 70
_HINT = "Long fractions are shortened. --numbers fraction prints them whole."


def write(document: Document, output: Output) -> str:
    tables = [_table(table, output) for table in document.tables]
    blocks = [printable(document.title), _wrapped(document.lead), _wrapped(document.setting), *tables]
    if any(" digits)" in table for table in tables):
        blocks.append(_HINT)
    return "\n\n".join(filter(None, blocks)) + "\n"


def _table(table: Table, output: Output) -> str:
    def exactly(value: Value) -> str:
        if is_number(value):
            return in_full(value) if output.numbers in ("fraction", "both") else in_short(value)
        return "\n".join(f"{when}:  {in_full(piece)}".lstrip(": ") for piece, when in formulas.cases(exact(value)))

    written = write_cells(table, output, CellWriter(printable, str, exactly, decimals.guarded))
    values = (cell for row in written.rows for cell, words in zip(row, written.is_words) if not words)
    is_long = any(len(cell) > _WIDEST_CELL or "\n" in cell for cell in values)
    headings = [printable(column.heading) for column in written.columns]
    lines = _listed(written) if is_long else aligned(headings, written.rows, written.is_words)
    return "\n".join(filter(None, [table.title, *lines]))


def _wrapped(sentences: Iterable[str]) -> str:
    wrapper = textwrap.TextWrapper(_WIDTH, break_long_words=False, break_on_hyphens=False)
    return "\n".join(wrapper.fill(printable(sentence)) for sentence in sentences)


def _listed(written: WrittenTable[str]) -> Iterator[str]:
    """One entry after another, for values too long for a column."""
    several = len(written.columns) - written.labels > 1
    for row in written.rows:
        yield row_name(written.columns, row, written.labels) + ":"
        for column, cell in list(zip(written.columns, row))[written.labels :]:
            for line in cell.splitlines():
                yield (f"  {column.heading}: " if several else "  ") + line
