"""From the name of a file or a folder to lines of text, however the files were saved.

`files_in` lists the files that a name stands for. `parts_of` unpacks one file, which may be gzipped or be a workbook,
and `lines_of` decodes it into lines. One JSON array becomes a line for each of its records, so that every later step
sees only lines. Text is read a piece at a time, and a line has a limited length, so memory does not grow with the file.
"""

import gzip
import io
import json
import os
import re
import zlib
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import Any, BinaryIO, NamedTuple

from riskexact.core import limits
from riskexact.core.errors import RiskError, quoted
from riskexact.core.files import FileId, decoded, decoded_pieces, file_id
from riskexact.core.progress import progress
from riskexact.files.cells import csv_line
from riskexact.files.sheets import sheets_of

_PIECE = 1 << 16  # bytes that are read at a time
_OPENING = 8192  # characters at the start of a file that are kept, to recognise a program or unsupported JSON
# The bytes with which files of various formats begin. `_UNREAD` has the formats that are refused: gzip within gzip,
# .xls, PDF, bzip2, xz, Zstandard and Parquet.
_GZIP, _ZIP = b"\x1f\x8b", b"PK\x03\x04"
_UNREAD = (_GZIP, b"\xd0\xcf\x11\xe0", b"%PDF", b"BZh91AY", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"PAR1")

# What copying from a terminal or a chat adds: colour codes, and the fences of a block of code.
_DECORATION = re.compile(r"\x1b\[[\d;]*m|^```\w*$")
_GAP = re.compile(r"\s*(?:```\w*\s*)?")
# The start of a JSON array of objects or of arrays. NumPy prints its arrays without commas, and they are no JSON.
_JSON_ARRAY = re.compile(r"\s*(?:```\w*\s*)?\[\s*(?:\{|\[(?!\s*[-\d.e+]+ +[-\d]))")
_decode_json = json.JSONDecoder(parse_float=str, parse_int=str).raw_decode  # numbers stay as they were written


class Listed(NamedTuple):
    """A file to check, or a name with the reason why it cannot be checked."""

    path: str
    fault: str | None = None


class Part(NamedTuple):
    """Lines that get one verdict: a whole text, or one sheet of a workbook."""

    sheet: str  # the sheet's name, if the file has several parts
    lines: Iterator[str]
    opening: str = ""  # the first few thousand characters of a text


def files_in(path: str) -> list[Listed]:
    """Return the file itself, or every file in the folder and below it that is not hidden. Links are followed."""
    if "\0" in path:
        return [Listed(path, "no file has such a name")]
    if path == "-" or not os.path.isdir(path):
        return [Listed(path)]
    return list(_walk(path)) or [Listed(path, "the folder has no files")]


def parts_of(stream: BinaryIO, sheet: str | None = None) -> Iterator[Part]:
    """Yield a text file as one Part, or a workbook as a Part for each sheet. If `sheet` is given, yield only that one.

    A gzipped file is unpacked first, and the limits on size apply to its unpacked content.
    """
    pieces: Iterator[bytes] = iter(partial(stream.read, _PIECE), b"")
    first = next(pieces, b"")
    if first.startswith(_GZIP):
        pieces = _unpacked(first, stream)
        first = next(pieces, b"")
    if first.startswith(_ZIP):
        yield from (Part(name, lines) for name, lines in sheets_of(chain([first], pieces), sheet))
    elif sheet is not None:
        raise RiskError("only a workbook has sheets")
    elif first.startswith(_UNREAD):
        raise RiskError("this is an old spreadsheet, a document or an archive; save it as CSV, .xlsx or plain text")
    else:
        yield Part("", lines_of(iter(progress(chain([first], pieces), "log"))), decoded(first)[:_OPENING])


def lines_of(pieces: Iterator[bytes]) -> Iterator[str]:
    """Return the lines of a text that comes in pieces. One JSON array gives a line for each of its records."""
    texts = _decoded(pieces)
    first = next(texts)
    if _JSON_ARRAY.match(first):
        return _lines_of_array(chain([first], texts))
    return chain.from_iterable(_split_into_lines(chain([first], texts)))


def _walk(top: str) -> Iterator[Listed]:
    """Yield the files in and below a folder. Each folder is entered once, so links that form a loop do no harm."""
    waiting, entered = [top], set[FileId]()
    while waiting:
        folder = waiting.pop()
        try:
            identity = file_id(os.stat(folder), folder)
            if identity in entered:
                continue
            entered.add(identity)
            paths = [os.path.join(folder, name) for name in sorted(os.listdir(folder)) if not name.startswith(".")]
        except OSError as error:
            yield Listed(folder, f"the folder was not checked: {error.strerror}")
            continue
        waiting += reversed([path for path in paths if os.path.isdir(path)])
        for path in paths:
            if os.path.isfile(path) or not os.path.exists(path):  # a broken link gives its reason when it is opened
                yield Listed(path)
            elif not os.path.isdir(path):  # to open a pipe could wait for ever
                yield Listed(path, "it is a pipe or a device; name it on its own to read it")


def _unpacked(first: bytes, rest: BinaryIO) -> Iterator[bytes]:
    """Yield the content of a gzip file whose `first` piece has already been read."""
    try:
        with gzip.GzipFile(fileobj=_Resumed(first, rest), mode="rb") as file:
            yield from iter(partial(file.read, _PIECE), b"")
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise RiskError(f"the gzip file is damaged or cut short ({error})") from None


class _Resumed(io.RawIOBase):
    """A stream with its first piece put back, since standard input cannot be rewound."""

    def __init__(self, first: bytes, rest: BinaryIO) -> None:
        self._first, self._rest = io.BytesIO(first), rest

    def read(self, size: Any = -1, /) -> bytes:
        return self._first.read(size) or self._rest.read(size)


def _decoded(pieces: Iterator[bytes]) -> Iterator[str]:
    """Yield the text of each piece, with every kind of line end as a newline."""
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    yield from map(newlines.decode, decoded_pieces(pieces))
    yield newlines.decode("", True)


def _split_into_lines(texts: Iterator[str]) -> Iterator[list[str]]:
    """Yield the lines that end in each piece of text, as one list. Raises LimitError for a line that is too long."""
    unfinished, lines_so_far = "", 0
    for text in texts:
        lines = io.StringIO(unfinished + text).readlines()
        if max(map(len, lines), default=0) > limits.LOG_LINE.most:
            number = lines_so_far + next(n for n, line in enumerate(lines, 1) if len(line) > limits.LOG_LINE.most)
            raise limits.LOG_LINE.refusal(f"line {number} is longer")
        unfinished = lines.pop() if lines and not lines[-1].endswith("\n") else ""
        lines_so_far += len(lines)
        yield _undecorated(lines)
    if unfinished:
        yield _undecorated([unfinished])


def _undecorated(lines: list[str]) -> list[str]:
    """Return the lines without colour codes and code fences."""
    text = "".join(lines)
    return [_DECORATION.sub("", line) or "\n" for line in lines] if "\x1b" in text or "```" in text else lines


def _lines_of_array(texts: Iterator[str]) -> Iterator[str]:
    """Yield a line for each record of a JSON array: JSON Lines for an object, and CSV for an array.

    `json.load` would hold the whole array. Here only one record and one piece of the text are held at a time.
    """
    text, position, record = "", 0, 0

    def peek() -> str:
        """Skip spaces and code fences, and return the next character, or "" at the end of the text."""
        nonlocal text, position
        while True:
            position = _GAP.match(text, position).end()  # type: ignore[union-attr]
            # Read on until the longest record that is allowed would be in hand.
            more = next(texts, None) if len(text) - position <= limits.LOG_LINE.most else None
            if more is None:
                return text[position : position + 1]
            text, position = text[position:] + more, 0

    while peek() == ("," if record else "["):
        position, record = position + 1, record + 1
        peek()
        try:
            value, end = _decode_json(text, position)
            if isinstance(value, list):
                line = csv_line(str(item).replace("'", "") if isinstance(item, list) else str(item) for item in value)
            else:
                line = text[position:end].replace("\n", " ") + "\n"
        except (ValueError, RecursionError):
            raise RiskError(
                f"record {record} of the JSON array is broken, or longer than {limits.LOG_LINE.most:,} characters: "
                f"{quoted(text[position : position + 200])}"
            ) from None
        if end - position > limits.LOG_LINE.most:
            raise limits.LOG_LINE.refusal(f"record {record} is longer")
        yield line
        position = end
    if peek() != "]":
        raise RiskError(f"the JSON array breaks off after record {record}")
    position += 1
    if peek():
        raise RiskError(f"{quoted(text[position : position + 200])} follows the JSON array, and was not checked")
