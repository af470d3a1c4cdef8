"""An answer as Markdown, with formulas between dollar signs."""

import re
from functools import partial

from tabulate import tabulate

from riskexact.model.values import Value
from riskexact.model.writing import in_full
from riskexact.output import formulas, numbers
from riskexact.output.document import Document, Pen, Style, Table, printable, write_cells


def render(document: Document, style: Style) -> str:
    blocks = [f"## {escaped(document.title)}", *map(escaped, [*document.lead, *document.setting])]
    for table in document.tables:
        blocks += [table.title and f"**{escaped(table.title)}**", _table(table, style)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def escaped(text: str) -> str:
    marked = re.sub(r"[\\`*_\[\]|$#~]", r"\\\g<0>", printable(text))
    return marked.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _exactly(value: Value) -> str:
    return in_full(value) if numbers.is_number(value) else f"${formulas.latex(value)}$"


def _table(table: Table, style: Style) -> str:
    sheet = write_cells(table, style, Pen(escaped, str, _exactly, partial(numbers.guarded, distance=False)))
    headings = [escaped(column.heading) for column in sheet.columns]
    sides = ["left" if words else "right" for words in sheet.is_words]
    return tabulate(sheet.rows, headings, "pipe", colalign=sides, disable_numparse=True)
