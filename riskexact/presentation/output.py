"""The output options that every result takes: the format, how numbers are shown, and where the answer goes.

The command line's parser imports this module, so it must stay free of slow imports such as sympy.
"""

import os
import re
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

from riskexact.core import files, inputs, limits
from riskexact.core.errors import RiskError, quoted

FORMATS = ("text", "markdown", "latex", "csv", "json")
GRAPH_FORMATS = ("dot", "graphml", "tikz")
NUMBER_STYLES = ("both", "fraction", "decimal", "percent")
JUPYTER_GRID = 12  # the most rows, and the most columns, of a grid that Jupyter shows

_LABEL = r"[A-Za-z0-9:._+/-]{1,200}"
_ENDINGS = {".md": "markdown", ".tex": "latex", ".csv": "csv", ".json": "json"}
_GRAPH_ENDINGS = {".dot": "dot", ".gv": "dot", ".graphml": "graphml", ".tikz": "tikz"}
# Files with these endings belong to other programs, and text written under such a name would only destroy one.
_OF_OTHER_PROGRAMS = re.compile(
    r"\.(?:xl[st][xmb]?|ods|numbers|do[ct][xm]?|odt|rtf|pages|pptx?|od[pg]|key|pdf|epub|e?ps|html?|ipynb"
    r"|png|svg|jpe?g|gif|bmp|tiff?|webp|heic|zip|t?gz|bz2|xz|7z|rar|tar|parquet|feather|np[yz]|pkl|rds|rdata|sqlite|db"
    r"|mat|h5|py|r|rmd)"
)


@dataclass(frozen=True)
class Output:
    """How an answer is to be written. The docstring of `render` explains each field.

    Besides the formats that a user can name, jupyter.py uses "jupyter" and "sympy".
    """

    format: str = "text"
    digits: int = 5
    numbers: str | None = None
    table: tuple[str, ...] = ()  # the only tables to show; if it is empty, the view's usual tables are shown
    caption: str | None = None
    standalone: bool = False
    output: str | None = None
    plot: str | None = None
    label: str | None = None
    latex_caption: str | None = None
    bare: bool = False

    @classmethod
    def read(cls, format: str | None, is_graph: bool, is_page: bool = False, **given: Any) -> "Output":
        """Return the options that a user gave, and raise RiskError if one is invalid or a file cannot be written.

        This can be called before the result is computed, so that a bad option does not waste a long computation.
        `is_graph` allows the formats for graphs, and `is_page` allows an output file that ends in .html.
        """
        given |= {name: _path(given.get(name), name) for name in ("output", "plot")}
        given["table"] = _table_names(given.get("table"))
        given["digits"] = inputs.whole(given.get("digits", 5), "--digits", 0, limits.DIGITS)
        inputs.switch(given.get("bare", False), "bare")
        standalone = inputs.switch(given.get("standalone", False), "standalone")
        options = cls(_format(format, is_graph, given["output"], standalone), **given)
        options._check_style()
        options._check_files(is_page)
        return options

    @property
    def wants_fractions(self) -> bool:
        """Whether the user has asked for exact fractions, however long they are."""
        return self.format == "json" or self.numbers in ("both", "fraction")

    @property
    def has_caption(self) -> bool:
        """Whether the user gave a caption, as text or as LaTeX."""
        return self.caption is not None or self.latex_caption is not None

    @property
    def is_numbered(self) -> bool:
        """Whether LaTeX is to give the answer a number and a caption."""
        return self.has_caption or self.label is not None

    def shows(self, table: str) -> bool:
        """Return whether the table with this key is wanted. It is if the user named it, or named no table at all."""
        return not self.table or table in self.table

    def _check_style(self) -> None:
        """Raise RiskError if an option on the look of the answer is invalid, or does not suit the format."""
        if self.numbers is not None and not (isinstance(self.numbers, str) and self.numbers in NUMBER_STYLES):
            raise RiskError(f"numbers are shown as {', '.join(NUMBER_STYLES)}, not as {quoted(self.numbers)}")
        for caption in (self.caption, self.latex_caption):
            if not isinstance(caption, str | None):
                raise RiskError(f"a caption is text, not {quoted(caption)}")
        if self.standalone and self.format not in ("latex", "tikz"):
            raise RiskError("--standalone makes a whole LaTeX document; use it with --format latex")
        if self.label is not None and not (isinstance(self.label, str) and re.fullmatch(_LABEL, self.label)):
            raise RiskError(f"a label has letters, digits and : . _ + / -, as in tab:rolls, not {quoted(self.label)}")
        if self.caption is not None and self.latex_caption is not None:
            raise RiskError("give --caption or --latex-caption, not both")
        if self.format not in ("latex", "tikz") and (self.label is not None or self.latex_caption is not None):
            raise RiskError("--label and --latex-caption are for LaTeX; use them with --format latex")
        if self.table and self.format not in FORMATS:
            raise RiskError(f"--format {self.format} has no tables; leave out --table")

    def _check_files(self, is_page: bool) -> None:
        """Raise RiskError if `output` or `plot` has an unsuitable name, or cannot be written."""
        kind = ending(self.output or "")
        if _OF_OTHER_PROGRAMS.fullmatch(kind) and not (is_page and kind.startswith(".htm")):
            ways = ".html" if is_page else ".csv, .txt, .md, .tex or .json, or --plot for a figure"
            raise RiskError(f"--output cannot write a real {kind} file; use a name that ends in {ways}")
        if self.plot is not None:
            if ending(self.plot) not in (".pdf", ".svg", ".png"):
                raise RiskError(f"--plot needs a name that ends in .pdf, .svg or .png, not {quoted(self.plot)}")
            require_extra("matplotlib", "plot", "--plot")
        paths = [path for path in (self.output, self.plot) if path is not None]
        if len(set(map(os.path.realpath, paths))) < len(paths):
            raise RiskError("--output and --plot name the same file; give each its own")
        for path in paths:
            files.check_writable(path)


def require_extra(package: str, extra: str, task: str) -> None:
    """Raise RiskError if an optional package is missing. The message names the task and the extra to install."""
    if find_spec(package) is None:
        raise RiskError(f"{task} needs {package}, the extra '{extra}': in a clone, run pip install \".[{extra}]\"")


def ending(path: str) -> str:
    """Return the ending of a file's name, in lower case and with its dot."""
    return os.path.splitext(path)[1].lower()


def _format(given: object, is_graph: bool, path: str | None, standalone: bool) -> str:
    """Return the format that the user named, or else the one that the file's ending or `standalone` implies."""
    known = (*FORMATS, *GRAPH_FORMATS, "matrix") if is_graph else FORMATS
    if given is not None and not (isinstance(given, str) and given in (*known, "macros")):
        raise RiskError(f"this result can be written as {', '.join(known)}, not as {quoted(given)}")
    if given is not None and given != "matrix":  # "matrix" only says that a chain is wanted as tables
        return str(given)
    endings = _ENDINGS | (_GRAPH_ENDINGS if is_graph and given is None else {})
    return endings.get(ending(path or ""), "latex" if standalone else "text")


def _table_names(given: Any) -> tuple[str, ...]:
    if given is None:
        return ()
    names = tuple(given) if isinstance(given, list | tuple) else (given,)
    if not all(isinstance(name, str) for name in names):
        raise RiskError(f"table must be a table's name or a list of names, not {quoted(given)}")
    return names


def _path(given: object, option: str) -> str | None:
    if given is None:
        return None
    if not isinstance(given, str | os.PathLike) or "\0" in os.fsdecode(given):
        raise RiskError(f"{option} must be the name of a file, not {quoted(given)}")
    return os.fsdecode(given)
