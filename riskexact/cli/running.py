"""One parsed command: call the public API, and write what it gives."""

import io
import sys
from argparse import Namespace
from contextlib import ExitStack
from pathlib import Path

import riskexact as rx
from riskexact.cli.commands import answer, page
from riskexact.core.errors import CheckFailed, RiskError
from riskexact.presentation.document import printable
from riskexact.presentation.output import Output

_OUTPUT_OPTIONS = (
    "digits",
    "numbers",
    "table",
    "caption",
    "standalone",
    "output",
    "plot",
    "label",
    "latex_caption",
    "bare",
)
_DETAILS = ("exact", "by_throw", "outcomes", "lose", "left", "quantile", "curves", "policy_map")  # which only some have
_ALWAYS_UTF8 = ("dot", "graphml")  # whose readers do not know about the terminal


def run_command(args: Namespace) -> int:
    """Answer the command, and return its exit status."""
    for option in args.overridden:
        _remark(f"{option} was given more than once, and only the last counts.")
    with ExitStack() as settings:
        if args.unlimited:
            settings.enter_context(rx.unlimited())
        if args.no_progress:
            settings.enter_context(rx.no_progress())
        return _write_page(args) if args.command == "page" else _write_answer(args)


def _write_page(args: Namespace) -> int:
    page(args)
    _remark(printable(f"Wrote {args.output}. Open it in a browser, or send it to a phone."))
    if args.open:
        import webbrowser

        if not webbrowser.open(Path(args.output).resolve().as_uri()):
            _remark("No browser was found, so open the file yourself.")
    return 0


def _write_answer(args: Namespace) -> int:
    options = {name: getattr(args, name) for name in _OUTPUT_OPTIONS}
    args.format = Output.read(args.format, is_graph=args.command == "chain", **options).format  # before the work
    if args.output is None and sys.stdout is None:
        raise RiskError("cannot write the answer: standard output is closed")
    names = () if args.command == "verify" else ("chance",) if args.command == "formula" else _DETAILS
    details = {name: getattr(args, name) for name in names if getattr(args, name, None)}
    try:
        result = answer(args)
    except CheckFailed as failure:
        _remark(f"riskexact: check failed, so there is no table: {failure}")
        return 1
    text = rx.render(result, args.format, on_remark=_remark, **options, **details)
    if args.command == "verify" and (args.output or not sys.stdout.isatty()):  # on a terminal the verdicts say it
        for path, verdict in zip(result.files, result.verdicts):
            if verdict.word == "unreadable":
                _remark(printable(f"riskexact: {path}: {verdict.summary}"))
    if args.output is None:
        _print(text, in_utf8=args.format in _ALWAYS_UTF8)
    return int(result.status) if args.command == "verify" else 0


def _print(text: str, in_utf8: bool) -> None:
    if in_utf8 and isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.flush()
        sys.stdout.buffer.writelines(text.encode().splitlines(keepends=True))
    else:
        sys.stdout.writelines(text.splitlines(keepends=True))  # in pieces, so that a closed pipe is noticed


def _remark(text: str) -> None:
    if sys.stderr is not None:  # or print would fall back on standard output
        print(text, file=sys.stderr)
