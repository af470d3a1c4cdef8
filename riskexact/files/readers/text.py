"""The lines of a text, however it was saved, read a piece at a time."""

import codecs
import io
import re
from collections.abc import Iterator
from itertools import chain

from riskexact.core import limits
from riskexact.files.readers import json_arrays

_DECORATION = re.compile(r"\x1b\[[\d;]*m|^```\w*$")
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def lines_of(pieces: Iterator[bytes]) -> Iterator[str]:
    """The lines. One JSON array gives a line for each of its records."""
    texts = _decoded(pieces)
    first = next(texts)
    if json_arrays.begins(first):
        return json_arrays.lines_of(chain([first], texts))
    return chain.from_iterable(_split(chain([first], texts)))


def opening_of(piece: bytes) -> str:
    return next(_decoded(iter([piece[:8192]])))


def _decoded(pieces: Iterator[bytes]) -> Iterator[str]:
    first = next(pieces, b"")
    # A byte that does not decode matters only in a cell that we read, and that cell is then refused.
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(_encoding(first))("replace"), True)
    yield from map(decoder.decode, chain([first], pieces))
    yield decoder.decode(b"", True)


def _split(texts: Iterator[str]) -> Iterator[list[str]]:
    rest, done = "", 0
    for text in texts:
        lines = io.StringIO(rest + text).readlines()
        if max(map(len, lines), default=0) > limits.LOG_LINE.most:
            number = done + next(n for n, line in enumerate(lines, 1) if len(line) > limits.LOG_LINE.most)
            raise limits.LOG_LINE.refusal(f"line {number} is longer")
        rest = lines.pop() if lines and not lines[-1].endswith("\n") else ""
        done += len(lines)
        yield _undecorated(lines)
    yield _undecorated([rest] if rest else [])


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
