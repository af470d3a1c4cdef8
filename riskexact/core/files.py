"""Users' files: writing one without losing anything, decoding one, and telling whether two names are the same file.

How an answer is written depends on what the name stands for:

- An ordinary file is written under a temporary name, and replaces the old file only once it is complete.
- A device or a pipe is opened and written to.
- A name for an open descriptor, such as /dev/stdout, is written through that descriptor. The shell may have
  redirected standard output to an ordinary file, and to open or replace that file by name would destroy what is
  already in it.
"""

import codecs
import errno
import os
import re
import stat
import sys
from collections.abc import Container, Iterator
from contextlib import suppress
from itertools import chain
from math import inf

from riskexact.core.errors import RiskError

FileId = tuple[int, int] | str

# The encodings that are tried. With every encoding allowed, a short table is often taken for text in some rare one.
# Nearly any bytes are valid UTF-16, so the wide encodings are tried only on data that has null bytes, as theirs does.
_NARROW, _WIDE = ["utf_8", "cp1252"], ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]


def check_writable(path: str) -> None:
    """Raise RiskError if `write` would refuse the path, so that the user hears of it before any long work."""
    try:
        if os.path.isdir(path) or not os.path.basename(path):
            raise IsADirectoryError(0, "it is a folder, not a file")
        with suppress(FileNotFoundError):
            os.stat(path)  # fails for a name that is too long, a loop of links, or a file where a folder should be
        if (descriptor := _descriptor(path)) is not None:
            os.write(descriptor, b"")
        elif os.path.exists(path) and not os.access(path, os.W_OK):
            raise PermissionError(0, "it is read-only")
        elif not _is_stream(path):
            draft = _draft_beside(os.path.realpath(path))
            open(draft, "xb").close()
            os.unlink(draft)
    except OSError as error:
        raise _refusal(path, error) from None


def write(path: str, content: bytes) -> None:
    """Write the content to a path that `check_writable` has accepted.

    A failure raises RiskError. The exception is a pipe whose reader has gone: its OSError is passed on, so that the
    command line can end quietly.
    """
    try:
        if (descriptor := _descriptor(path)) is not None:
            _write_to_descriptor(descriptor, content)
        elif _is_stream(path):
            with open(path, "wb") as stream:
                stream.write(content)
        else:
            _replace_file(os.path.realpath(path), content)
    except OSError as error:
        if is_closed_pipe(error) and _is_stream(path):
            raise
        raise _refusal(path, error) from None


def is_closed_pipe(error: OSError) -> bool:
    """Return whether the error means that a pipe's reader has gone. Windows reports that as an invalid argument."""
    return isinstance(error, BrokenPipeError) or (sys.platform == "win32" and error.errno == errno.EINVAL)


def _descriptor(path: str) -> int | None:
    """Return the number of this process's descriptor that the path names, as /dev/stdout names 1, or else None.

    Links are followed one at a time, because `realpath` would go on past the descriptor to the file behind it.
    Raises PermissionError for an ordinary file that is named by another process's descriptor: we cannot write at
    that descriptor's position, and must not replace its file.
    """
    folder, name = os.path.realpath(os.path.dirname(path)), os.path.basename(path)
    if folder in ("/dev/fd", os.path.realpath("/proc/self/fd")) and re.fullmatch("[0-9]{1,9}", name):
        return int(name)
    if not os.path.islink(path):
        return None
    if folder.startswith("/proc/") and os.path.isfile(path):
        raise PermissionError(0, "it stands for a file that is in use; redirect standard output to it with >>")
    return _descriptor(os.path.join(folder, os.readlink(path)))


def _write_to_descriptor(number: int, content: bytes) -> None:
    """Write at the descriptor's current position, after any output that Python still has in its buffers."""
    for stream in (sys.stdout, sys.stderr):
        if stream is not None:
            stream.flush()
    with open(number, "wb", closefd=False) as file:
        file.write(content)


def _is_stream(path: str) -> bool:
    """Return whether the path exists but is not an ordinary file, as is true of a device or a pipe."""
    return os.path.exists(path) and not os.path.isfile(path)


def _replace_file(target: str, content: bytes) -> None:
    """Write a temporary file beside the target, and then rename it over the target, whose permissions it keeps."""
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
    """Return a random name for a temporary file in the target's folder."""
    # tempfile is avoided: on Windows it tries other names almost without end when access is denied.
    return os.path.join(os.path.dirname(target), f".riskexact-{os.urandom(6).hex()}.tmp")


def _refusal(path: str, error: OSError) -> RiskError:
    cause = "its folder does not exist" if isinstance(error, FileNotFoundError) else error.strerror
    return RiskError(f"cannot write {path!r}: {cause}")


def decoded(content: bytes) -> str:
    """Return the text of a file that is in UTF-8, UTF-16, UTF-32 or Windows-1252.

    >>> decoded(b"d\\xe9fense;3\\xa0655") == "d\\xe9fense;3\\xa0655"
    True
    """
    return "".join(decoded_pieces(iter([content])))


def decoded_pieces(pieces: Iterator[bytes]) -> Iterator[str]:
    """Yield the text of a file that is read a piece at a time, so that a long log is never held whole."""
    for piece in pieces:
        if piece.isascii() and b"\0" not in piece:  # plain ASCII says nothing about the encoding of the rest
            yield piece.decode()
            continue
        # Two pieces are looked at, since a piece may end in the middle of its only non-ASCII character.
        following = next(pieces, b"")
        start = piece + following
        encoding = _encoding_of(_whole_characters(start) if following else start)
        texts = codecs.iterdecode(chain([start], pieces), encoding, errors="replace")
        yield next(texts, "").removeprefix("\ufeff")
        yield from texts


def _encoding_of(sample: bytes) -> str:
    """Return the name of the likeliest encoding of a file that contains these bytes."""
    from charset_normalizer import from_bytes

    matches = from_bytes(sample, cp_isolation=_WIDE if b"\0" in sample else _NARROW, threshold=inf)
    # Text is hardly ever valid UTF-8 by accident. A file in none of our encodings is read as UTF-8 too: its digits
    # are still legible, and a cell with a bad byte is refused when it is read.
    encodings = [match.encoding for match in matches]
    return encodings[0] if encodings and "utf_8" not in encodings else "utf_8"


def _whole_characters(start: bytes) -> bytes:
    """Return the bytes with their end cut off, so that they do not stop in the middle of a character.

    The cut comes at a multiple of four bytes, just after two ASCII bytes, which suits every encoding that is tried. If
    there is no such point, nothing is cut.
    """
    ends = range(len(start) - len(start) % 4, 0, -4)
    return start[: next((end for end in ends if start[end - 2 : end].isascii()), len(start))]


def file_id(status: os.stat_result, path: str) -> FileId:
    """Return a key that identifies a file, whichever name or link leads to it.

    The key is the device and the inode number, or the real path on a network drive that has no inode numbers.
    """
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(path)


def is_among(path: str, files: Container[FileId]) -> bool:
    """Return whether the path leads to one of the files, which are given by their `file_id`."""
    return os.path.isfile(path) and file_id(os.stat(path), path) in files
