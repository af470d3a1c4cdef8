"""One parsed command: call the public API, and write what it gives."""

import io
import sys
from argparse import Namespace
from contextlib import ExitStack
from dataclasses import fields
from typing import Any

import riskexact as rx
from riskexact.cli.declarations import COMMANDS, Command, remark
from riskexact.core.errors import CheckFailed, RiskError
from riskexact.presentation.output import Output

_ALWAYS_UTF8 = ("dot", "graphml")  # whose readers do not know about the terminal


def run_command(args: Namespace) -> int:
    """Answer the command, and return its exit status."""
    command = COMMANDS[args.command]
    for option in args.overridden:
        remark(f"{option} was given more than once, and only the last counts.")
    with ExitStack() as settings:
        if args.unlimited:
            settings.enter_context(rx.unlimited())
        if args.no_progress:
            settings.enter_context(rx.no_progress())
        command.scope.read(args.tactics)
        try:
            result = command.answer(args) if command.tables is None else _written(command, args)
        except CheckFailed as failure:
            remark(f"riskexact: check failed, so there is no table: {failure}")
            return 1
        return command.finish(args, result)


def _written(command: Command, args: Namespace) -> Any:
    """The command's result, once it is written."""
    options = {each.name: getattr(args, each.name) for each in fields(Output) if each.name != "format"}
    args.format = Output.read(args.format, is_graph="dot" in command.formats, **options).format  # before the work
    if args.output is None and sys.stdout is None:
        raise RiskError("cannot write the answer: standard output is closed")
    details = {each.key: value for each in command.details if (value := getattr(args, each.key))}
    result = _compared(command, args, details) if getattr(args, "compare", None) else command.answer(args)
    text = rx.render(result, args.format, on_remark=remark, **options, **details)
    if args.output is None:
        _print(text, in_utf8=args.format in _ALWAYS_UTF8)
    return result


def _compared(command: Command, args: Namespace, details: dict[str, Any]) -> object:
    """The question asked again with each name of `--compare` in the place of `--rules`."""
    for option in details:
        raise RiskError(f"--compare shows the main results side by side; leave out --{option.replace('_', '-')}")
    rule_sets = [args.rules, *zip(args.compare)]
    return rx.compare([command.answer(Namespace(**vars(args) | {"rules": names})) for names in rule_sets])


def _print(text: str, in_utf8: bool) -> None:
    if in_utf8 and isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.flush()
        sys.stdout.buffer.writelines(text.encode().splitlines(keepends=True))
    else:
        sys.stdout.writelines(text.splitlines(keepends=True))  # in pieces, so that a closed pipe is noticed
