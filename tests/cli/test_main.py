import contextlib
import os
import signal
import subprocess

import pytest
from helpers import RISKEXACT


def test_a_closed_pipe_ends_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    ran = subprocess.run([*RISKEXACT, "rules"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (ran.returncode, ran.stderr) == (141, b"")


def test_a_terminal_shows_progress_and_ctrl_c_ends_quietly(tmp_path):
    pty, termios = pytest.importorskip("pty"), pytest.importorskip("termios")
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 100))
    line = [*RISKEXACT, "report", "--trials", "900000000", "--output", tmp_path / "out.txt"]
    process = subprocess.Popen(line, stderr=theirs, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    os.close(theirs)
    screen = b""
    while b"steps" not in screen:
        screen += os.read(ours, 1000)
    process.send_signal(signal.SIGINT)
    assert process.wait(30) == 130
    with contextlib.suppress(OSError):  # which is how a terminal ends
        while more := os.read(ours, 10_000):
            screen += more
    assert b"simulation" in screen
    assert b"Traceback" not in screen
    assert not list(tmp_path.iterdir())
    os.close(ours)


def test_a_terminal_that_is_not_utf8():
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    ran = subprocess.run([*RISKEXACT, "rules", "--caption", "Würfel"], env=environment, capture_output=True)
    assert (ran.returncode, ran.stdout.splitlines()[0]) == (0, rb"W\xfcrfel")
