"""A table in LaTeX that needs only amsmath and booktabs, and stays inside the page.

Without graphicx or longtable nothing can be scaled or broken for us. So a wide table is cut into
blocks of columns, a long one into blocks of rows, and values too wide for any column are listed
as paragraphs. Widths are estimated in digits, for the standard article class at 10 to 12 points.
"""

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from sympy import Add, Expr

from riskexact.core import numerals
from riskexact.core.values import Value, exact
from riskexact.presentation.document import (
    Cell,
    CellWriter,
    Column,
    Equation,
    Mathematics,
    Table,
    WrittenTable,
    row_name,
    write_cells,
)
from riskexact.presentation.formats import formulas
from riskexact.presentation.formats.display_printer import code_of
from riskexact.presentation.formats.displays import Names, displayed
from riskexact.presentation.formats.latex_text import escaped, paragraph
from riskexact.presentation.output import Output

_PAGE_WIDTH = 69  # in the digits of \small
PAGE_LINES = 36


class Block(NamedTuple):
    """A part of a table, and its height in lines. A listed value can be of any height, and so has none."""

    code: str
    lines: float | None


class Fit(NamedTuple):
    """A size of type, the points on each side of a column, and in digits the page's width and a column's gap."""

    size: str
    points: int
    width: float
    gap: float


_ROOMY = Fit("small", 6, _PAGE_WIDTH, 2.7)
_FITS = (_ROOMY, Fit("small", 4, _PAGE_WIDTH, 1.8), Fit("footnotesize", 4, 77, 1.9))


class Box(NamedTuple):
    """A cell: its LaTeX, its size, and the value itself if it could be set over several lines."""

    code: str
    width: float
    lines: float = 1
    value: Expr | None = None


def _words(text: str) -> Box:
    return Box(escaped(text), sum(1.55 if c.isupper() or c in "mw+<>=%" else 1 for c in text))


def _figure(text: str) -> Box:
    code = text.replace("%", r"\%").replace("<", "{<}").replace(">", "{>}")
    if len(text) > _PAGE_WIDTH / 2:
        code = re.sub(r"\d{20}", r"\g<0>\\allowbreak{}", code)
    size = len(text) - 0.44 * ("." in text) + 0.7 * sum(c in "<>%-" for c in text)
    return Box(f"${code}$" if text[0] in "<>-" else code, size)


def _exactly(value: Value) -> Box:
    formula = exact(value)
    size = formulas.width(formula)
    if size > _PAGE_WIDTH:
        return Box("", size, value=formula)
    lines = 1 if formula.is_Integer else 2.3 * len(formulas.cases(formula))
    return Box(rf"$\displaystyle {formulas.latex(formula)}$", size, lines, formula)


_WRITER = CellWriter(_words, _figure, _exactly, partial(numerals.guarded, distance=False))


def in_running_text(cell: Cell, output: Output) -> str:
    """A decimal unless a fraction is asked for, in a form that serves both in a sentence and in mathematics."""
    output = replace(output, numbers="fraction" if output.numbers == "both" else output.numbers)
    ((box,),) = write_cells(Table("", "", [Column("", "")], [[cell]], "decimal"), output, _WRITER).rows
    if box.value is not None:
        return rf"\ensuremath{{{code_of(box.value)}}}"
    return rf"\ensuremath{{{box.code[1:-1]}}}" if re.fullmatch(r"\$[^$]*\$", box.code) else box.code


def blocks(table: Table, output: Output) -> Iterator[Block]:
    """The table in pieces that each fit on a page."""
    written = write_cells(table, output, _WRITER)
    widths = [
        max(*(box.width for box in boxes), *(_words(word).width for word in column.heading.split() or [""]))
        for column, boxes in zip(written.columns, zip(*written.rows))
    ]
    whole = next((fit for fit in _FITS if sum(widths) + fit.gap * (len(widths) - 1) <= fit.width), None)
    fit = whole or _ROOMY
    room = fit.width + fit.gap - sum(width + fit.gap for width in widths[: written.label_count])
    rest = [width + fit.gap for width in widths[written.label_count :]]
    can_be_cut = max(rest, default=0) <= room and (table.shape == "grid" or max(rest, default=0) < 20)
    if any(box.lines > 3 for row in written.rows for box in row) or not (whole or (can_be_cut and rest)):
        yield from (Block(code, None) for code in _listed(written))
        return
    heights = [max(box.lines for box in row) for row in written.rows]
    for columns in _even_runs(rest, room + 1e-9):
        chosen = [*range(written.label_count), *(written.label_count + index for index in columns)]
        for rows in _runs(heights, PAGE_LINES - 2 * bool(table.across)):
            code = _tabular(written, rows, {index: widths[index] for index in chosen}, fit, table.across)
            yield Block(code, sum(heights[row] for row in rows) + 4 + 2 * bool(table.across))


def _even_runs(sizes: Sequence[float], room: float) -> list[range]:
    """As few runs as fit, of about the same size, so that no block is left with one column."""
    fewest = len(list(_runs(sizes, room)))
    tries = (list(_runs(sizes, room * share / 20)) for share in range(10, 21))
    return next(runs for runs in tries if len(runs) == fewest)


def _runs(sizes: Sequence[float], room: float) -> Iterator[range]:
    start, used = 0, 0.0
    for index, size in enumerate(sizes):
        if used + size > room and index > start:
            yield range(start, index)
            start, used = index, 0.0
        used += size
    yield range(start, len(sizes))


def _tabular(written: WrittenTable[Box], rows: range, columns: dict[int, float], fit: Fit, across: str) -> str:
    sides = ["l" if written.is_words[index] else "r" for index in columns]
    spare = max(0, (fit.width - sum(columns.values())) / len(columns) - fit.gap)
    headings = [
        _stacked(written.columns[index].heading, width + spare, side)
        for (index, width), side in zip(columns.items(), sides)
    ]
    tall = any(written.rows[row][index].lines > 1 for row in rows for index in columns)
    lines = [" & ".join(written.rows[row][index].code for index in columns) + r" \\" for row in rows]
    return "\n".join(
        [
            rf"\par\medskip{{\centering\{fit.size}\setlength{{\tabcolsep}}{{{fit.points}pt}}",
            rf"\begin{{tabular}}{{@{{}}{''.join(sides)}@{{}}}}",
            r"\toprule",
            *[rf" & \multicolumn{{{len(sides) - 1}}}{{c}}{{{escaped(across)}}} \\ \cmidrule(l){{2-{len(sides)}}}"]
            * bool(across),
            " & ".join(headings) + r" \\",
            r"\midrule",
            (" \\addlinespace\n" if tall else "\n").join(lines),
            r"\bottomrule",
            r"\end{tabular}\par}\bigskip",
        ]
    )


def _stacked(heading: str, width: float, side: str) -> str:
    if isinstance(heading, Mathematics):
        return escaped(heading)
    lines = [escaped(line) for line in textwrap.wrap(heading, max(1, int(width / 1.05)), break_long_words=False)]
    joined = r" \\ ".join(lines)
    return joined if len(lines) < 2 else rf"\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}{joined}\end{{tabular}}"


def _listed(written: WrittenTable[Box]) -> Iterator[str]:
    columns = [column._replace(heading=escaped(column.heading)) for column in written.columns]
    several = len(columns) - written.label_count > 1
    values = [box.value for row in written.rows for box in row[written.label_count :] if box.value is not None]
    with_cases = {value: Equation("", (value,), relation="") for value in values if value.is_Piecewise}
    names = Names(list(with_cases.values()))
    for row in written.rows:
        entries = [
            paragraph(row_name(columns, [box.code for box in row[: written.label_count]]) + ":") + r"\nopagebreak"
        ]
        for column, box in list(zip(columns, row))[written.label_count :]:
            name = f"{column.heading}: " if several else ""
            if box.value in with_cases:
                entries += [paragraph(name)] if name else []
                entries += displayed([with_cases[box.value]], names)
            elif line := box.code if box.value is None else _set(box.value):
                entries.append(rf"{{\raggedright\leftskip=2em\lineskip=4pt\noindent {name}{line}\par}}\smallskip")
        yield "\n".join(entries)


def _set(formula: Expr) -> str:
    """Stacked fractions if every term fits on a line, since TeX breaks only between them."""
    terms = Add.make_args(formula)
    fits = all(formulas.width(term) < _PAGE_WIDTH - 7 for term in terms)
    code = rf"\displaystyle {formulas.latex(formula)}" if fits else formulas.breakable_latex(formula)
    return f"${code}$"
