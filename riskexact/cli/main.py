"""Running one command, and turning whatever happens into an exit status."""

import gc
import io
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

from riskexact.cli.parser import parse
from riskexact.cli.syntax import remark
from riskexact.core.errors import RiskError
from riskexact.presentation.files import is_closed_pipe

_INTERRUPTED, _PIPE_CLOSED = 130, 141  # as a shell reports those signals


def main(words: Sequence[str]) -> int:
    """Run a command line. The status is 0 when done, 1 when a check failed, 2 for bad input or a limit passed."""
    try:
        args = parse(words)
        from riskexact.cli.running import run_command  # only now, so that --help is instant

        return run_command(args)
    except RiskError as error:
        _complain(" ".join(str(error).splitlines()))
        return 2


def run(*first_words: str) -> NoReturn:
    """The whole process: also Ctrl-C, closed streams, our own faults, and a terminal that is not UTF-8."""
    # The library leaves the collector alone, but this process is ours. Importing sympy and
    # filling a table make many objects and no garbage.
    gc.set_threshold(1_000_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        try:
            status = main([*first_words, *sys.argv[1:]])
        finally:
            if sys.stdout is not None:
                sys.stdout.flush()
    except KeyboardInterrupt:
        status = _INTERRUPTED
    except OSError as error:
        status = _PIPE_CLOSED if is_closed_pipe(error) else 2
        if status == 2:
            _complain(f"cannot write the answer: {error.strerror}")
        _discard_output()
    except Exception as error:  # Python would exit with 1, which here means that someone's dice are wrong
        import traceback

        _complain(f"no answer, because of a fault in riskexact itself:\n{''.join(traceback.format_exception(error))}")
        status = 2
    gc.freeze()  # nor is there any to collect on the way out
    sys.exit(status)


def _complain(message: str) -> None:
    with suppress(OSError):
        remark(f"riskexact: {message}")


def _discard_output() -> None:
    """Send what is still buffered nowhere, or Python would try to flush it again and complain."""
    for stream in (sys.stdout, sys.stderr):
        if stream is not None:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
