"""An answer as Markdown, with formulas between dollar signs."""

import re
from collections.abc import Iterator
from functools import partial

from riskexact.core import numerals
from riskexact.core.errors import printable
from riskexact.core.numerals import in_full
from riskexact.core.values import Value, exact, is_number
from riskexact.presentation.document import CellWriter, Document, Mathematics, Passage, Table, write_cells
from riskexact.presentation.formats import formulas
from riskexact.presentation.formats.displays import Names, displays
from riskexact.presentation.output import Output


def write(document: Document, output: Output) -> str:
    blocks = [document.title and f"## {escaped(document.title)}", *map(escaped, [*document.opening, *document.setting])]
    names = Names([each for table in document.tables for passage in table.passages for each in passage.equations])
    for table in document.tables:
        blocks.append(table.title and f"**{escaped(table.title)}**")
        blocks += [block for each in table.passages for block in _passage(each, names)] or [_table(table, output)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def escaped(text: str) -> str:
    if isinstance(text, Mathematics):
        return _inline(text.code)
    marked = re.sub(r"[\\`*_\[\]|$#~]", r"\\\g<0>", printable(text))
    return marked.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _exactly(value: Value) -> str:
    """A fraction as text, and a formula as mathematics."""
    if is_number(value):
        return in_full(value)
    return _inline(formulas.latex(exact(value)))


def _inline(latex: str) -> str:
    code = latex.replace("|", r"\vert ").replace("`", "'")
    # GitHub applies Markdown's escapes and emphasis before it looks for dollar signs, except inside
    # backticks. Not every renderer knows that form, so it is used only where it is needed.
    return f"$`{code}`$" if re.search(r"\\[^A-Za-z]|[*_<>&~\[\]$]", code) else f"${code}$"


def _passage(passage: Passage, names: Names) -> Iterator[str]:
    """A fenced block of mathematics is the one form that Markdown's escapes leave alone."""
    yield "".join((_inline if place % 2 else escaped)(part) for place, part in enumerate(passage.sentence.split("$")))
    main, definitions = displays(passage.equations, names)
    yield from (f"```math\n{display.code}\n```" for display in main)
    yield "where" * bool(definitions)
    yield from (f"```math\n{display.code}\n```" for display in definitions)


def _table(table: Table, output: Output) -> str:
    written = write_cells(table, output, CellWriter(escaped, str, _exactly, partial(numerals.guarded, distance=False)))
    rows = [list(map(escaped, written.headings(table))), *written.rows]
    widths = [max(2, *map(len, cells)) for cells in zip(*rows)]
    layout = " | ".join(f"{{:{'<' if words else '>'}{width}}}" for width, words in zip(widths, written.is_words))
    rule = "|".join(":" + "-" * (n + 1) if words else "-" * (n + 1) + ":" for n, words in zip(widths, written.is_words))
    heading, *lines = (f"| {layout.format(*row)} |" for row in rows)
    return "\n".join([heading, f"|{rule}|", *lines])
