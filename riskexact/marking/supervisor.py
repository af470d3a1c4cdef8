"""A script that runs one command, and then ends every process that the command started.

  python supervisor.py MEMORY FILE_SIZE COMMAND...

Both limits are in bytes. The command is ended early when this script's input is closed, which also happens if the
marking process is killed. A process that has left the command's process group is found and ended only on Linux. The
script starts once for every run, so it imports little, and nothing from riskexact.
"""

import _thread
import os
import resource
import signal
import sys

_SET_CHILD_SUBREAPER = 36  # an option of Linux's prctl: orphans become our children, even from another session


def supervise(memory: int, file_size: int, command: list[str]) -> int:
    """Run the command within the limits, and return its exit status as a shell would report it."""
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    # The limit is on data and not on address space, of which Java and Node.js reserve far more than they use.
    for kind, most in ((resource.RLIMIT_DATA, memory), (resource.RLIMIT_FSIZE, file_size), (resource.RLIMIT_CORE, 0)):
        _, allowed = resource.getrlimit(kind)
        if allowed == resource.RLIM_INFINITY or allowed > most:
            resource.setrlimit(kind, (most, most))
    no_input = [(os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0)]
    defaults = signal.SIGPIPE, signal.SIGXFSZ  # Python ignores these signals, and the command should not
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
    """Wait until this script's input is closed, and then kill the child."""
    os.read(0, 1)
    _kill(child)


def _end_orphans() -> None:
    """Kill every remaining child. Killing one makes its children ours, so this goes on until none is left."""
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
    """Return the id of a process's parent, or None if the process is gone."""
    try:
        with open(f"/proc/{process}/stat", "rb") as file:
            _, parent, *_ = file.read().rpartition(b")")[2].split()
    except (OSError, ValueError):  # the process has ended in the meantime
        return None
    return int(parent)


def _kill(target: int) -> None:
    """Kill a process, or a process group if `target` is negative. It may have ended already."""
    try:
        os.kill(target, signal.SIGKILL)
    except OSError:
        return


if __name__ == "__main__":
    sys.exit(supervise(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3:]))
