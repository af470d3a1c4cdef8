"""Telling whether two names lead to the same file.

The bytes of a user's file as text, in whichever usual encoding it was saved.

Writing a file so that nothing is lost.

An ordinary file is replaced only once the new one is whole. A device, a pipe or a name for an
open descriptor, such as /dev/stdout, is written to and never replaced.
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
from typing import NamedTuple

from riskexact.core.errors import RiskError

FileId = tuple[int, int] | str


def file_id(status: os.stat_result, path: str) -> FileId:
    """Return what tells a file from all others, whichever name or link leads to it.

    Some network drives give their files no numbers, and then it is the real path.
    """
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(path)


def is_among(path: str, files: Container[FileId]) -> bool:
    """Return whether the name leads to one of these files."""
    return os.path.isfile(path) and file_id(os.stat(path), path) in files


# With every encoding allowed, a short table is often taken for text in some rare one. Nearly any bytes can be read
# as UTF-16 too, but a real table in one of the wide encodings has zero bytes.
_NARROW, _WIDE = ["utf_8", "cp1252"], ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]


def decoded(content: bytes) -> str:
    """Return the text of a file that is in UTF-8, UTF-16, UTF-32 or Windows-1252.

    >>> decoded(b"d\\xe9fense;3\\xa0655") == "d\\xe9fense;3\\xa0655"
    True
    """
    return "".join(decoded_pieces(iter([content])))


def decoded_pieces(pieces: Iterator[bytes]) -> Iterator[str]:
    """Yield the text of a file that is read a piece at a time, so that a long log is never held whole."""
    for piece in pieces:
        if piece.isascii() and b"\0" not in piece:  # such a piece says nothing about the encoding of the rest
            yield piece.decode()
            continue
        # Two pieces are looked at, since a piece may end in the middle of its only letter with an accent.
        following = next(pieces, b"")
        start = piece + following
        encoding = _encoding_of(_whole_characters(start) if following else start)
        texts = codecs.iterdecode(chain([start], pieces), encoding, errors="replace")
        yield next(texts, "").removeprefix("\ufeff")
        yield from texts


def _encoding_of(sample: bytes) -> str:
    from charset_normalizer import from_bytes

    matches = from_bytes(sample, cp_isolation=_WIDE if b"\0" in sample else _NARROW, threshold=inf)
    # Text is hardly ever valid UTF-8 by accident. What is in none of the encodings still has its digits in UTF-8,
    # and a cell with a bad byte is refused when it is read.
    encodings = [match.encoding for match in matches]
    return encodings[0] if encodings and "utf_8" not in encodings else "utf_8"


def _whole_characters(start: bytes) -> bytes:
    """Return the longest beginning of the bytes that ends between two characters in each of the encodings."""
    ends = range(len(start) - len(start) % 4, 0, -4)
    return start[: next((end for end in ends if start[end - 2 : end].isascii()), len(start))]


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
