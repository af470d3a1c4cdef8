"""Running one command, and turning whatever happens into an exit status."""

import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from riskexact.cli.parser import parse
from riskexact.model.errors import RiskError

_INTERRUPTED, _PIPE_CLOSED = 130, 141  # as a shell reports those signals


def main(words: Sequence[str]) -> int:
    """0 when done, 1 when a check failed, 2 for bad input or a limit passed."""
    try:
        args = parse(words)
        from riskexact.cli import delivery

        delivery.prepare(args)
        answer = import_module(f"riskexact.cli.commands.{args.command}").answer(args)
        return delivery.deliver(answer, args)
    except RiskError as error:
        print(f"riskexact: {' '.join(str(error).splitlines())}", file=sys.stderr)
        return 2


def run(*first_words: str) -> NoReturn:
    """The whole process: also Ctrl-C, a closed pipe, and a terminal that is not UTF-8."""
    gc.set_threshold(1_000_000)  # importing sympy and filling a table make many objects, and no garbage
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        try:
            status = main([*first_words, *sys.argv[1:]])
        finally:
            sys.stdout.flush()
    except KeyboardInterrupt:
        status = _INTERRUPTED
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python would flush again, and complain
        status = _PIPE_CLOSED if isinstance(error, BrokenPipeError) else 2
        if status == 2:
            print(f"riskexact: cannot write the answer: {error.strerror}", file=sys.stderr)
    gc.freeze()  # nor is there any to collect on the way out
    sys.exit(status)
