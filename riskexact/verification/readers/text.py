"""The lines of a file, however it was saved, read a piece at a time."""

import codecs
import io
import re
from collections.abc import Iterator
from itertools import chain
from typing import BinaryIO

from riskexact.core import limits
from riskexact.core.errors import RiskError
from riskexact.core.progress import progress

_PIECE = 1 << 16
_DECORATION = re.compile(r"\x1b\[[\d;]*m|^```\w*$")
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def lines_of(stream: BinaryIO) -> Iterator[str]:
    return chain.from_iterable(progress(_pieces(stream), "log"))


def _pieces(stream: BinaryIO) -> Iterator[list[str]]:
    data = stream.read(_PIECE)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"%PDF", b"\x1f\x8b")):
        raise RiskError("this is a spreadsheet, a document or an archive; save it as CSV or plain text")
    # A byte that does not decode matters only in a cell that we read, and that cell is then refused.
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(_encoding(data))("replace"), True)
    rest, done = "", 0
    while data:
        lines = io.StringIO(rest + decoder.decode(data)).readlines()
        if max(map(len, lines), default=0) > limits.LOG_LINE.most:
            number = done + next(n for n, line in enumerate(lines, 1) if len(line) > limits.LOG_LINE.most)
            raise limits.LOG_LINE.refusal(f"line {number} is longer")
        rest = lines.pop() if lines and not lines[-1].endswith("\n") else ""
        done += len(lines)
        yield _undecorated(lines)
        data = stream.read(_PIECE)
    yield _undecorated(io.StringIO(rest + decoder.decode(b"", True)).readlines())


def _undecorated(lines: list[str]) -> list[str]:
    """Without what copying from a terminal or a chat adds: colour codes and code fences."""
    text = "".join(lines)
    return [_DECORATION.sub("", line) or "\n" for line in lines] if "\x1b" in text or "```" in text else lines


def _encoding(start: bytes) -> str:
    for mark, encoding in _MARKS.items():
        if start.startswith(mark):
            return encoding
    even, odd = start[:400:2].count(0), start[1:400:2].count(0)
    if 4 * max(even, odd) > len(start[:400]):  # UTF-16 without its mark
        return "utf-16-be" if even > odd else "utf-16-le"
    return "utf-8-sig"
