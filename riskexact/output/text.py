"""An answer as plain ASCII text for a terminal."""

import textwrap
from collections.abc import Iterable, Iterator

from riskexact.model.values import Value, exact
from riskexact.model.writing import in_full, in_short
from riskexact.output import formulas, numbers
from riskexact.output.document import Document, Pen, Sheet, Style, Table, printable, row_name, write_cells

_WIDTH = 100
_WIDEST_CELL = 70
_HINT = "Long fractions are shortened. --numbers fraction prints them whole."


def render(document: Document, style: Style) -> str:
    tables = [table_text(table, style) for table in document.tables]
    blocks = [printable(document.title), _wrapped(document.lead), _wrapped(document.setting), *tables]
    if any(" digits)" in table for table in tables):
        blocks.append(_HINT)
    return "\n\n".join(filter(None, blocks)) + "\n"


def table_text(table: Table, style: Style) -> str:
    def exactly(value: Value) -> str:
        if numbers.is_number(value):
            return in_full(value) if style.numbers in ("fraction", "both") else in_short(value)
        return "\n".join(f"{when}:  {in_full(piece)}".lstrip(": ") for piece, when in formulas.cases(exact(value)))

    sheet = write_cells(table, style, Pen(printable, str, exactly, numbers.guarded))
    values = (cell for row in sheet.rows for cell, words in zip(row, sheet.is_words) if not words)
    is_long = any(len(cell) > _WIDEST_CELL or "\n" in cell for cell in values)
    return "\n".join(filter(None, [table.title, *(_listed(sheet) if is_long else _aligned(sheet))]))


def _wrapped(sentences: Iterable[str]) -> str:
    wrapper = textwrap.TextWrapper(_WIDTH, break_long_words=False, break_on_hyphens=False)
    return "\n".join(wrapper.fill(printable(sentence)) for sentence in sentences)


def _aligned(sheet: Sheet[str]) -> Iterator[str]:
    """By hand, since tabulate takes longer over a large grid than the grid takes to compute."""
    rows = [[column.heading for column in sheet.columns], *sheet.rows]
    widths = [max(map(len, cells)) for cells in zip(*rows)]
    layout = "  ".join(f"{{:{'<' if words else '>'}{width}}}" for width, words in zip(widths, sheet.is_words))
    rows.insert(1, ["-" * width for width in widths])
    return (layout.format(*row).rstrip() for row in rows)


def _listed(sheet: Sheet[str]) -> Iterator[str]:
    """One entry after another, for values too long for a column."""
    several = len(sheet.columns) - sheet.labels > 1
    for row in sheet.rows:
        yield row_name(sheet.columns, row, sheet.labels) + ":"
        for column, cell in list(zip(sheet.columns, row))[sheet.labels :]:
            for line in cell.splitlines():
                yield (f"  {column.heading}: " if several else "  ") + line
