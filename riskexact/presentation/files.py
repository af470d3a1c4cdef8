"""Writing a file so that the old one is lost only when the new one is whole."""

import os
import stat
import tempfile
from contextlib import suppress

from riskexact.core.errors import RiskError


def check_writable(path: str) -> None:
    """Refuse now what `write` would refuse after the work."""
    try:
        if os.path.isdir(path) or not os.path.basename(path):
            raise IsADirectoryError(0, "it is a folder, not a file")
        with suppress(FileNotFoundError):
            os.stat(path)  # a name that is too long, or a file where a folder should be
        if os.path.exists(path) and not os.access(path, os.W_OK):
            raise PermissionError(0, "it is read-only")
        if not _is_stream(path):
            tempfile.TemporaryFile(dir=os.path.dirname(os.path.realpath(path))).close()
    except OSError as error:
        raise _refusal(path, error) from None


def write(path: str, content: bytes) -> None:
    try:
        if _is_stream(path):
            with open(path, "wb") as stream:
                stream.write(content)
        else:
            _replace_file(os.path.realpath(path), content)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise _refusal(path, error) from None


def _replace_file(target: str, content: bytes) -> None:
    draft = os.path.join(os.path.dirname(target), f".riskexact-{os.urandom(6).hex()}.tmp")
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


def _is_stream(path: str) -> bool:
    """A device or a pipe is written to, never replaced."""
    return os.path.exists(path) and not os.path.isfile(path)


def _refusal(path: str, error: OSError) -> RiskError:
    cause = "its folder does not exist" if isinstance(error, FileNotFoundError) else error.strerror
    return RiskError(f"cannot write {path!r}: {cause}")
