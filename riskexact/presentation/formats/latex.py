"""An answer as LaTeX that needs only amsmath and booktabs. With a caption or a label it gets a number."""

import re
from collections.abc import Iterator, Sequence

from riskexact.presentation.document import Document, Passage, Table
from riskexact.presentation.formats.displays import Names, displayed
from riskexact.presentation.formats.latex_tables import PAGE_LINES, Block, blocks
from riskexact.presentation.formats.latex_text import escaped, heading, paragraph, whole_document
from riskexact.presentation.output import Output

_AT_LEAST = r"\ge"
_WAITING_FLOATS = 8  # LaTeX gives up if too many are waiting for a place


def write(document: Document, output: Output) -> str:
    title = _with_mathematics(document.typeset_title) or escaped(document.title)
    title = title if output.latex_caption is None else output.latex_caption
    axes = [f"{table.title}." for table in document.tables if table.across and table.title]
    notes = " ".join(map(_note, (*document.opening, *axes, *document.setting)))
    if any(table.passages for table in document.tables):
        has_title = not output.bare or output.caption is not None or output.latex_caption is not None
        body = _with_equations(title * has_title, notes, document.tables, output)
    else:
        pieces = [block for table in document.tables for block in _titled(table, output)]
        body = _numbered(title, notes, pieces, output) if output.is_numbered else _unnumbered(title, notes, pieces)
    return whole_document(body, "amsmath,booktabs") if output.standalone else body + "\n"


def label_of(output: Output) -> str:
    return "" if output.label is None else rf"\label{{{output.label}}}"


def _with_mathematics(sentence: str) -> str:
    """One of our own sentences, whose parts between dollar signs are LaTeX."""
    return "".join(f"${part}$" if place % 2 else escaped(part) for place, part in enumerate(sentence.split("$")))


def _note(sentence: str) -> str:
    """Where a formula is valid is set as mathematics, so that its variables are italic."""
    if not sentence.startswith("Valid for ") or "$" in sentence:
        return escaped(sentence)
    bounds = re.compile(r"(?<!\w)\|?[A-Za-z]\|?(?:, [A-Za-z])* (?:>=|<) \d+")
    return _with_mathematics(bounds.sub(lambda bound: f"${bound[0].replace('>=', _AT_LEAST)}$", sentence))


def _titled(table: Table, output: Output) -> list[Block]:
    """The table's blocks, with its title on the first. A grid's title is among the notes."""
    first, *later = blocks(table, output)
    if not table.title or table.across:
        return [first, *later]
    return [Block(heading(escaped(table.title), "it") + "\n" + first.code, first.lines and first.lines + 3), *later]


def _unnumbered(title: str, notes: str, pieces: Sequence[Block]) -> str:
    opening = [title and heading(title, "bf"), notes and paragraph(notes) + r"\nopagebreak"]
    return "\n\n".join(filter(None, [*opening, *(piece.code for piece in pieces)]))


def _numbered(title: str, notes: str, pieces: Sequence[Block], output: Output) -> str:
    """Floats that share one number. Values that are listed may fill pages, and so stay in the text."""
    if any(piece.lines is None for piece in pieces):
        number = rf"\par\refstepcounter{{table}}{label_of(output)}"
        return number + _unnumbered(rf"\tablename~\thetable: {title}", notes, pieces)
    pages: list[list[Block]] = []
    for piece in pieces:
        if not pages or sum(block.lines or 0 for block in [*pages[-1], piece]) > PAGE_LINES:
            pages.append([])
        pages[-1].append(piece)
    floats = []
    for place, page in enumerate(pages):
        continued = r"\addtocounter{table}{-1}\caption[]{continued}"
        lines = [r"\begin{table}[htbp]", continued if place else rf"\caption{{{title}}}{label_of(output)}"]
        lines += [block.code for block in page]
        if notes and page is pages[-1]:
            lines.append(paragraph(rf"\footnotesize {notes}"))
        floats.append(
            "\n".join([*lines, r"\end{table}" + r"\clearpage" * (place % _WAITING_FLOATS == _WAITING_FLOATS - 1)])
        )
    return "\n".join(floats)


def _with_equations(title: str, notes: str, tables: Sequence[Table], output: Output) -> str:
    """Running text, in which the label goes to the result."""
    passages = [passage for table in tables for passage in table.passages]
    result = next((passage for passage in passages if passage.is_result), passages[0])
    parts = [_unnumbered(title, notes, []) + r"\medskip" * bool(notes)]
    names, label = Names([each for passage in passages for each in passage.equations]), label_of(output)
    parts.append("\n".join(line for each in passages for line in _passage(each, names, label * (each is result))))
    parts += (block.code for table in tables if not table.passages for block in _titled(table, output))
    return "\n\n".join(filter(None, parts))


def _passage(passage: Passage, names: Names, label: str) -> Iterator[str]:
    if passage.sentence:
        yield _with_mathematics(passage.sentence)
    yield from displayed(passage.equations, names, label)
