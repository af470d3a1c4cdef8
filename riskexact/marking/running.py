"""One run of a student's program: in a fresh copy of its folder, with its time, memory and output capped."""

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
_LAST_ERROR = 2_000  # bytes
_GLANCE = 0.1  # seconds, after which a run looks whether it is still wanted
_TO_END = 10  # seconds that the supervisor is given to end everything


class Run(NamedTuple):
    output: bytes
    fault: str = ""  # why it did not end well


@dataclass(frozen=True)
class Runner:
    """How programs are run. Setting `stop` ends every run that is under way."""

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
                start_new_session=True,  # so that Ctrl-C reaches us alone, and the supervisor lives to clear up
            ) as supervisor:
                try:
                    output, errors, fault = self._watch(supervisor)
                finally:
                    status = _ended(supervisor)
        return Run(output, fault or _fault(status, errors.decode(errors="replace").replace(folder, ".")))

    def _watch(self, supervisor: "subprocess.Popen[bytes]") -> tuple[bytes, bytes, str]:
        """The output, the end of the errors, and why the run had to be stopped, if it had."""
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
                for stream, _ in streams.select(_GLANCE):
                    printed += len(piece := os.read(stream.fd, 1 << 16))
                    if not piece:
                        streams.unregister(stream.fileobj)
                    elif stream.fileobj is supervisor.stdout:
                        output += piece
                    else:
                        errors = (errors + piece)[-_LAST_ERROR:]
        return output, errors, ""


def read_command(text: object) -> tuple[str, ...]:
    """The words of a user's command, with its program found from here. This Python if there is none."""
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
    """What a program needs to find its libraries, and none of the teacher's secrets."""
    inherited = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
    for_python = {"PYTHONUSERBASE": site.getuserbase(), "PYTHONUTF8": "1", "PYTHONUNBUFFERED": "1"}
    for_libraries = {"OPENBLAS_NUM_THREADS": "1", "MPLBACKEND": "Agg"}  # one core each, and no windows
    return inherited | for_python | for_libraries | {"HOME": folder, "TMPDIR": folder, "LANG": "C.UTF-8"}


def _ended(supervisor: "subprocess.Popen[bytes]") -> int:
    assert supervisor.stdin
    supervisor.stdin.close()
    try:
        return supervisor.wait(_TO_END)
    except subprocess.TimeoutExpired:
        supervisor.kill()
        return supervisor.wait()


def _fault(status: int, errors: str) -> str:
    """A failed run's last error. Some languages follow it with its origin, or with their own version."""
    if not status:
        return ""
    lines = [line.strip() for line in errors.splitlines() if line.strip() and not line[0].isspace()]
    named = [line for line in lines if "Error" in line or "Exception" in line]
    last = (named or lines or [""])[-1][:200]
    if last.startswith("EOFError"):
        return f"it asked for input, and there is none: {last}"
    by_signal = signal.strsignal(status - 128) if 128 < status < 128 + signal.NSIG else None
    return f"it ended with an error: {last or by_signal or f'exit status {status}'}"
