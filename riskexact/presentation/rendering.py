"""Any result as text in any format. Every command ends here."""

import os
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any

from riskexact.core import files
from riskexact.core.errors import RiskError, printable, quoted
from riskexact.presentation.document import Document
from riskexact.presentation.output import Output, ending
from riskexact.presentation.views.base import View, view_class, view_of

_WRITERS = {  # by name, since each is imported only if it is used
    "text": ("text", "write"),
    "markdown": ("markdown", "write"),
    "latex": ("latex", "write"),
    "csv": ("data", "write_csv"),
    "json": ("data", "write_json"),
}


def render(
    result: object,
    format: str | None = None,
    *,
    digits: int = 5,
    numbers: str | None = None,
    table: str | Sequence[str] | None = None,
    caption: str | None = None,
    latex_caption: str | None = None,
    label: str | None = None,
    bare: bool = False,
    standalone: bool = False,
    output: str | os.PathLike[str] | None = None,
    plot: str | os.PathLike[str] | None = None,
    on_remark: Callable[[str], object] | None = None,
    **details: Any,
) -> str:
    """A result as the command line prints it.

    Parameters
    ----------
    result
        An exact result of riskexact, a distribution, a networkx chain, a pair of means, a number or a formula.
        A dict of values gives named equations. A dict of rows that are dicts, or a DataFrame, gives a table.
    format : "text", "markdown", "latex", "csv" or "json", optional
        A chain also takes "dot", "graphml" and "tikz", and a dict of values "macros".
        Left out, it follows the ending of `output`.
    digits : int
        Decimal places.
    numbers : "both", "fraction", "decimal" or "percent", optional
    table : str or sequence of str, optional
        The names of the only tables to show. CSV holds the last.
    caption : str, optional
        A title of your own. It stays text in every format.
    latex_caption : str, optional
        A caption that is your own LaTeX, and is written as it is.
    label : str, optional
        A name for LaTeX's `ref`. The table, figure or equation then gets a number.
    bare : bool
        The table, formula or axes alone, with no title or note.
    standalone : bool
        Make a whole LaTeX document.
    output, plot : path, optional
        Also write the text there, and a figure as PDF, SVG or PNG. An old file is replaced only by a whole new one.
    on_remark : callable, optional
        Called with each remark that the command line would put on standard error.
    **details
        The command's own options: `exact` for a report, `by_throw` for a roll, `curves` for a
        grid, `chance` for the asymptotics, `policy_map` and `length` for a battle, and `outcomes`, `lose`,
        `left` and `quantile` for any fight. `name` is that of a formula, of a distribution's outcome,
        of a sweep's value, or of the difference in a proof.

    Returns
    -------
    str

    Raises
    ------
    RiskError
        If an option does not suit the result, the output is over a limit, or a file cannot be written.

    Examples
    --------
    >>> import riskexact as rx
    >>> print(render(rx.grid(2, 2), "csv", digits=3), end="")
    attackers,1,2
    1,0.417,0.106
    2,0.754,0.363
    """
    if on_remark is not None and not callable(on_remark):
        raise RiskError(f"on_remark must be a function, such as print, not {quoted(on_remark)}")
    style = {"digits": digits, "numbers": numbers, "table": table, "caption": caption, "standalone": standalone}
    style |= {"latex_caption": latex_caption, "label": label, "bare": bare}
    options = Output.read(format, view_class(result).is_graph, is_page=False, output=output, plot=plot, **style)
    view = view_of(result, options, details)
    for option, path in {"--output": options.output, "--plot": options.plot}.items():
        if path is not None and view.was_read_from(path):
            raise RiskError(f"{option} would replace {quoted(path)}, which is an input; use another name")
    picture = None
    if options.plot is not None:
        from riskexact.presentation.figures import picture_of  # matplotlib is slow to import

        picture = picture_of(view, kind=ending(options.plot)[1:])
    text, remarks = _written(view)
    if on_remark is not None:
        for remark in remarks:
            on_remark(remark)
    if options.plot is not None and picture is not None:
        files.write(options.plot, picture)
    if options.output is not None:
        files.write(options.output, text.encode())
    return text


def _written(view: View[Any]) -> tuple[str, list[str]]:
    """The text, and the remarks that go with it."""
    if (own := view.custom_text()) is not None:
        return own, view.remarks
    if view.output.format not in _WRITERS:
        raise RiskError('macros are made from a dict of single values, as in {"winTen": chance}')
    document = view.document()
    module, function = _WRITERS[view.output.format]
    text: str = getattr(import_module(f"riskexact.presentation.formats.{module}"), function)(document, view.output)
    return text, (_what_csv_leaves_out(document) if view.output.format == "csv" else []) + view.remarks


def _what_csv_leaves_out(document: Document) -> list[str]:
    remarks = [printable(" ".join(document.setting))] if document.setting else []
    if others := [table.key for table in document.tables if table is not document.main_table]:
        held = document.main_table.key
        remarks.append(f"CSV holds one table, here {held}. --table picks another: {', '.join(others)}.")
    return remarks
