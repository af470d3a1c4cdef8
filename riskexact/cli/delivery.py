"""Where an answer goes, and in which format."""

import os
import sys
from argparse import Namespace
from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any

from riskexact.cli.parser import FORMATS
from riskexact.model import inputs, limits
from riskexact.model.errors import RiskError, quoted
from riskexact.output import files
from riskexact.output.document import Document, Style, printable

_ENDINGS = {".md": "markdown", ".tex": "latex", ".csv": "csv", ".json": "json"}
_GRAPH_ENDINGS = {".dot": "dot", ".gv": "dot", ".graphml": "graphml", ".tikz": "tikz"}
_RENDERERS = {
    "text": ("text", "render"),
    "markdown": ("markdown", "render"),
    "latex": ("latex", "render"),
    "csv": ("data", "render_csv"),
    "json": ("data", "render_json"),
}


@dataclass(frozen=True)
class Answer:
    document: Document | None = None
    text: str | None = None  # for a layout that the table model does not make
    draw: Callable[[ModuleType], Any] | None = None  # given the module `plots`, which is slow to import
    remark: str | None = None
    status: int = 0


def prepare(args: Namespace) -> None:
    """Settle the format, and refuse now what would fail only after the work."""
    endings = _ENDINGS | (_GRAPH_ENDINGS if args.command == "chain" else {})
    args.format = args.format or endings.get(_ending(args.output or ""), "latex" if args.standalone else "text")
    args.format = "text" if args.format == "matrix" else args.format
    inputs.whole(args.digits, "--digits", 0, limits.DIGITS)
    if args.standalone and args.format not in ("latex", "tikz"):
        raise RiskError("--standalone makes a whole LaTeX document; use it with --format latex")
    if args.table is not None and args.format not in FORMATS:
        raise RiskError(f"--format {args.format} has no tables; leave out --table")
    if args.plot is not None:
        if _ending(args.plot) not in (".pdf", ".svg", ".png"):
            raise RiskError(f"--plot needs a name that ends in .pdf, .svg or .png, not {quoted(args.plot)}")
        if find_spec("matplotlib") is None:
            raise RiskError("--plot needs matplotlib, the extra 'plot': in a clone, run pip install \".[plot]\"")
    paths = [path for path in (args.output, args.plot) if path is not None]
    if len(set(map(os.path.realpath, paths))) < len(paths):
        raise RiskError("--output and --plot name the same file; give each its own")
    for path in paths:
        files.check_writable(path)


def deliver(answer: Answer, args: Namespace) -> int:
    text, picture = answer.text, None
    if document := answer.document:
        document = _as_asked(document, args)
        text = _rendered(document, args) if text is None else text
        if args.plot is not None and answer.draw:
            plots = import_module("riskexact.output.plots")
            picture = plots.picture(answer.draw(plots), document.title, document.setting, _ending(args.plot)[1:])
        if args.format == "csv":
            _say_what_csv_leaves_out(document)
    if answer.remark:
        print(answer.remark, file=sys.stderr)
    if picture is not None:
        files.replace(args.plot, picture)
    if text is not None and args.output is not None:
        files.replace(args.output, text.encode())
    elif text is not None:
        sys.stdout.writelines(text.splitlines(keepends=True))
    return answer.status


def _say_what_csv_leaves_out(document: Document) -> None:
    lines = [printable(" ".join(document.setting))]
    if others := [table.key for table in document.tables if table is not document.main_table]:
        lines.append(
            f"CSV holds one table, here {document.main_table.key}. --table picks another: {', '.join(others)}."
        )
    sys.stderr.writelines(f"{line}\n" for line in lines if line)


def _as_asked(document: Document, args: Namespace) -> Document:
    if args.caption is not None:
        document = replace(document, title=args.caption, lead=[f"{document.title}.", *document.lead])
    if args.table is None:
        return document
    chosen = [table for table in document.tables if table.key == args.table]
    if not chosen:
        names = ", ".join(table.key for table in document.tables)
        raise RiskError(f"this answer has no table {quoted(args.table)}; it has {names}")
    return replace(document, tables=chosen)


def _rendered(document: Document, args: Namespace) -> str:
    module, function = _RENDERERS[args.format]
    style = Style(args.digits, args.numbers, args.standalone, args.caption is not None)
    return str(getattr(import_module(f"riskexact.output.{module}"), function)(document, style))


def _ending(path: str) -> str:
    return os.path.splitext(path)[1].lower()
