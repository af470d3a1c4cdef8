"""One run of a student's program, in a fresh copy of its folder, with its time, memory and output capped.

The program is started by supervisor.py, which sets the caps on memory and file size, and ends every process that the
program leaves behind. This module reads the output, and enforces the caps on time and output.
"""

import os
import selectors
import shlex
import shutil
import signal
import site
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event
from typing import NamedTuple

from riskexact.core import limits
from riskexact.core.errors import RiskError, quoted
from riskexact.marking.submissions import Student

_SUPERVISOR = Path(__file__).with_name("supervisor.py")
_MB = 10**6
_ERROR_BYTES = 2_000  # that are kept from the end of standard error
_POLL_SECONDS = 0.1  # between two checks of whether a run is to be stopped
_SECONDS_TO_END = 10  # that the supervisor is given to end every process


class Run(NamedTuple):
    """What one run printed, and how it ended."""

    output: bytes
    fault: str = ""  # why the run did not end well, or empty if it did


@dataclass(frozen=True)
class Runner:
    """The way in which programs are run. Call it with a student for one run. Setting `stop` ends all current runs.

    In the words of `command`, {} stands for the program, which is copied under the name `file`. `timeout` is in
    seconds.
    """

    command: tuple[str, ...]
    file: str
    timeout: float
    stop: Event = field(default_factory=Event)

    def __call__(self, student: Student) -> Run:
        with tempfile.TemporaryDirectory(prefix="riskexact-", ignore_cleanup_errors=True) as folder:
            try:
                student.copy_to(Path(folder), self.file)
            except (OSError, RiskError) as error:
                return Run(b"", f"it could not be copied: {getattr(error, 'strerror', None) or error}")
            caps = (str(limit.most * _MB) for limit in (limits.STUDENT_MEMORY, limits.STUDENT_FILES))
            command = (word.replace("{}", f"./{self.file}") for word in self.command)
            with subprocess.Popen(
                [sys.executable, "-I", "-S", _SUPERVISOR, *caps, *command],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=folder,
                env=_environment(folder),
                start_new_session=True,  # so that Ctrl-C reaches only us, and the supervisor lives to clear up
            ) as supervisor:
                try:
                    output, errors, fault = self._watch(supervisor)
                finally:
                    status = _end(supervisor)
        return Run(output, fault or _fault(status, errors.decode(errors="replace").replace(folder, ".")))

    def _watch(self, supervisor: "subprocess.Popen[bytes]") -> tuple[bytes, bytes, str]:
        """Read a run's streams. Return its output, the end of its errors, and any reason to stop it."""
        assert supervisor.stdout and supervisor.stderr
        output, errors, printed, deadline = b"", b"", 0, time.monotonic() + self.timeout
        with selectors.DefaultSelector() as streams:
            streams.register(supervisor.stdout, selectors.EVENT_READ)
            streams.register(supervisor.stderr, selectors.EVENT_READ)
            while streams.get_map():
                if printed > limits.STUDENT_OUTPUT.most * _MB:
                    return output, errors, f"it printed more than {limits.STUDENT_OUTPUT.most} MB, and was stopped"
                if time.monotonic() > deadline or self.stop.is_set():
                    return output, errors, f"it did not end within {self.timeout:g} s"
                for stream, _ in streams.select(_POLL_SECONDS):
                    piece = os.read(stream.fd, 1 << 16)
                    printed += len(piece)
                    if not piece:
                        streams.unregister(stream.fileobj)
                    elif stream.fileobj is supervisor.stdout:
                        output += piece
                    else:
                        errors = (errors + piece)[-_ERROR_BYTES:]
        return output, errors, ""


def read_command(text: object) -> tuple[str, ...]:
    """Return the words of a user's command, or of the command that runs this Python if none was given.

    The program's path is made absolute, since the command will be run in another folder.
    """
    if text is None:
        return sys.executable, "{}"
    if not isinstance(text, str) or "{}" not in text or "\0" in text:
        raise RiskError(f"a command is text with {{}} for the file, such as 'node {{}}', not {quoted(text)}")
    try:
        program, *words = shlex.split(text)
    except ValueError as error:
        raise RiskError(f"cannot split the command {quoted(text)} into words: {error}") from None
    if "{}" in program:
        return program, *words
    if (found := shutil.which(program)) is None:
        raise RiskError(f"the command begins with {quoted(program)}, and there is no such program")
    return os.path.abspath(found), *words


def _environment(folder: str) -> dict[str, str]:
    """Return a run's environment: what a program needs to find its libraries, and none of the teacher's secrets."""
    inherited = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
    for_python = {"PYTHONUSERBASE": site.getuserbase(), "PYTHONUTF8": "1", "PYTHONUNBUFFERED": "1"}
    for_libraries = {"OPENBLAS_NUM_THREADS": "1", "MPLBACKEND": "Agg"}  # one core each, and no windows
    return inherited | for_python | for_libraries | {"HOME": folder, "TMPDIR": folder, "LANG": "C.UTF-8"}


def _end(supervisor: "subprocess.Popen[bytes]") -> int:
    """Tell the supervisor to end the run, by closing its input, and return its exit status."""
    assert supervisor.stdin
    supervisor.stdin.close()
    try:
        return supervisor.wait(_SECONDS_TO_END)
    except subprocess.TimeoutExpired:
        supervisor.kill()
        return supervisor.wait()


def _fault(status: int, errors: str) -> str:
    """Return why a run failed, from its exit status and its errors, or "" if it did not fail.

    The last line that names an error is preferred, since some languages follow it with a traceback or their version.
    """
    if not status:
        return ""
    lines = [line.strip() for line in errors.splitlines() if line.strip() and not line[0].isspace()]
    named = [line for line in lines if "Error" in line or "Exception" in line]
    last = (named or lines or [""])[-1][:200]
    if last.startswith("EOFError"):
        return f"it asked for input, and there is none: {last}"
    by_signal = signal.strsignal(status - 128) if 128 < status < 128 + signal.NSIG else None
    return f"it ended with an error: {last or by_signal or f'exit status {status}'}"
