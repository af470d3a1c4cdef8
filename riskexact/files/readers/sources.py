"""What a file holds: plain text, text packed with gzip, or a workbook."""

import gzip
import io
import zlib
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import Any, BinaryIO, NamedTuple

from riskexact.core.errors import RiskError
from riskexact.core.progress import progress
from riskexact.files.readers.text import lines_of, opening_of
from riskexact.files.readers.workbooks import sheets_of

_PIECE = 1 << 16
_GZIP, _ZIP = b"\x1f\x8b", b"PK\x03\x04"
_UNREAD = (_GZIP, b"\xd0\xcf\x11\xe0", b"%PDF", b"BZh91AY", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"PAR1")


class Part(NamedTuple):
    """Lines that get one verdict. `sheet` names them if the file has several such parts."""

    sheet: str
    lines: Iterator[str]
    opening: str = ""  # of a text


def parts_of(stream: BinaryIO, sheet: str | None = None) -> Iterator[Part]:
    """The file's text, or its sheets. The limits on size apply to what it unpacks to."""
    pieces: Iterator[bytes] = iter(partial(stream.read, _PIECE), b"")
    first = next(pieces, b"")
    if first.startswith(_GZIP):
        pieces = _unpacked(first, stream)
        first = next(pieces, b"")
    if first.startswith(_ZIP):
        yield from (Part(*each) for each in sheets_of(chain([first], pieces), sheet))
    elif sheet is not None:
        raise RiskError("only a workbook has sheets")
    elif first.startswith(_UNREAD):
        raise RiskError("this is an old spreadsheet, a document or an archive; save it as CSV, .xlsx or plain text")
    else:
        yield Part("", lines_of(iter(progress(chain([first], pieces), "log"))), opening_of(first))


class _Resumed(io.RawIOBase):
    """A stream with its first piece put back, since standard input cannot be rewound."""

    def __init__(self, first: bytes, rest: BinaryIO) -> None:
        self._first, self._rest = io.BytesIO(first), rest

    def read(self, size: Any = -1, /) -> bytes:
        return self._first.read(size) or self._rest.read(size)


def _unpacked(first: bytes, rest: BinaryIO) -> Iterator[bytes]:
    try:
        with gzip.GzipFile(fileobj=_Resumed(first, rest), mode="rb") as file:
            yield from iter(partial(file.read, _PIECE), b"")
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise RiskError(f"the gzip file is damaged or cut short ({error})") from None
