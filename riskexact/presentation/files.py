"""Writing a file so that nothing is lost.

An ordinary file is replaced only once the new one is whole. A device, a pipe or a name for an
open descriptor, such as /dev/stdout, is written to and never replaced.
"""

import errno
import os
import re
import stat
import sys
from contextlib import suppress
from typing import NamedTuple

from riskexact.core.errors import RiskError

_DESCRIPTOR = re.compile(r"(?:/dev|/proc/(\d+)(?:/task/\d+)?)/fd/(\d{1,9})")
_MOST_LINKS = 40


class _Descriptor(NamedTuple):
    number: int
    is_ours: bool  # or else another process's


def check_writable(path: str) -> None:
    """Refuse now what `write` would refuse after the work."""
    try:
        if os.path.isdir(path) or not os.path.basename(path):
            raise IsADirectoryError(0, "it is a folder, not a file")
        if (descriptor := _descriptor(path)) and descriptor.is_ours:
            os.write(descriptor.number, b"")
            return
        with suppress(FileNotFoundError):
            os.stat(path)  # a name that is too long, or a file where a folder should be
        if os.path.exists(path) and not os.access(path, os.W_OK):
            raise PermissionError(0, "it is read-only")
        if not descriptor and not _is_stream(path):
            # Not tempfile, which on Windows tries other names almost without end when access is denied.
            draft = _draft_beside(os.path.realpath(path))
            open(draft, "xb").close()
            os.unlink(draft)
    except OSError as error:
        raise _refusal(path, error) from None


def write(path: str, content: bytes) -> None:
    """Put the content in the file. Raises RiskError if that fails, except for a closed pipe."""
    try:
        if (descriptor := _descriptor(path)) and descriptor.is_ours:
            _write_to_descriptor(descriptor.number, content)
        elif descriptor or _is_stream(path):
            with open(path, "ab" if os.path.isfile(path) else "wb") as stream:
                stream.write(content)
        else:
            _replace_file(os.path.realpath(path), content)
    except OSError as error:
        if is_closed_pipe(error) and _is_stream(path):
            raise
        raise _refusal(path, error) from None


def is_closed_pipe(error: OSError) -> bool:
    """Whether the reader of a stream has gone. Windows reports that as an invalid argument."""
    return isinstance(error, BrokenPipeError) or (sys.platform == "win32" and error.errno == errno.EINVAL)


def _write_to_descriptor(number: int, content: bytes) -> None:
    """Write where the descriptor stands. To open its name would start again at the top of the file."""
    for stream in (sys.stdout, sys.stderr):
        if stream is not None:
            stream.flush()
    with open(number, "wb", closefd=False) as file:
        file.write(content)


def _replace_file(target: str, content: bytes) -> None:
    draft = _draft_beside(target)
    try:
        with open(draft, "xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            os.chmod(draft, stat.S_IMODE(os.stat(target).st_mode))
        os.replace(draft, target)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft)


def _draft_beside(target: str) -> str:
    return os.path.join(os.path.dirname(target), f".riskexact-{os.urandom(6).hex()}.tmp")


def _descriptor(path: str) -> _Descriptor | None:
    """The descriptor that the name stands for, through any links, or None."""
    for _ in range(_MOST_LINKS):
        folder = os.path.realpath(os.path.dirname(path))
        path = os.path.join(folder, os.path.basename(path))
        if match := _DESCRIPTOR.fullmatch(path):
            is_ours = match[1] is None or os.path.realpath("/proc/self") == f"/proc/{match[1]}"
            return _Descriptor(int(match[2]), is_ours)
        if not os.path.islink(path):
            break
        path = os.path.join(folder, os.readlink(path))
    return None


def _is_stream(path: str) -> bool:
    return os.path.exists(path) and not os.path.isfile(path)


def _refusal(path: str, error: OSError) -> RiskError:
    cause = "its folder does not exist" if isinstance(error, FileNotFoundError) else error.strerror
    return RiskError(f"cannot write {path!r}: {cause}")
