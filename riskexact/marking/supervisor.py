"""A script that runs one command, and then ends all that it started: supervisor.py MEMORY FILE_SIZE COMMAND...

The command is ended early when this script's input is closed. That also happens if the marker is killed.
It imports little and nothing of ours, since it starts once for every run.
"""

import _thread
import os
import resource
import signal
import sys

_SET_CHILD_SUBREAPER = 36  # of Linux's prctl: orphans become our children, even if they leave their session


def supervise(memory: int, file_size: int, command: list[str]) -> int:
    """The command's exit status, as a shell reports it."""
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    # The limit is on data and not on addresses, of which Java and Node.js reserve far more than they use.
    for kind, most in ((resource.RLIMIT_DATA, memory), (resource.RLIMIT_FSIZE, file_size), (resource.RLIMIT_CORE, 0)):
        _, allowed = resource.getrlimit(kind)
        if allowed == resource.RLIM_INFINITY or allowed > most:
            resource.setrlimit(kind, (most, most))
    no_input = [(os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0)]
    defaults = signal.SIGPIPE, signal.SIGXFSZ  # which Python ignores
    try:
        child = os.posix_spawnp(command[0], command, os.environ, file_actions=no_input, setpgroup=0, setsigdef=defaults)
    except OSError as error:
        print(f"cannot run {command[0]}: {error.strerror}", file=sys.stderr)
        return 127
    _thread.start_new_thread(_kill_when_told, (child,))
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    _kill(-child)
    _end_orphans()
    return 128 - status if status < 0 else status


def _kill_when_told(child: int) -> None:
    os.read(0, 1)
    _kill(child)


def _end_orphans() -> None:
    """To end one makes its children ours, so go on until there are none."""
    try:
        while True:
            if os.waitpid(-1, os.WNOHANG) == (0, 0):
                for name in filter(str.isdecimal, os.listdir("/proc")):
                    if _parent_of(name) == os.getpid():
                        _kill(-int(name))
                        _kill(int(name))
    except ChildProcessError:
        return


def _parent_of(process: str) -> int | None:
    try:
        with open(f"/proc/{process}/stat", "rb") as file:
            _, parent, *_ = file.read().rpartition(b")")[2].split()
    except (OSError, ValueError):  # it has ended meanwhile
        return None
    return int(parent)


def _kill(target: int) -> None:
    """A process, or with a minus sign its group."""
    try:
        os.kill(target, signal.SIGKILL)
    except OSError:
        return


if __name__ == "__main__":
    sys.exit(supervise(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3:]))
