"""The files that a name stands for.

One JSON array of any length as lines: JSON Lines for its objects, and CSV for its arrays.

The lines of a text, however it was saved, read a piece at a time.

The sheets of an Excel workbook as lines of CSV. This needs openpyxl, the extra `excel`.

What a file holds: plain text, text packed with gzip, or a workbook.

Files of a kind that `verify` does not read. Once one has failed, its kind is the true cause.
"""

import gzip
import io
import json
import os
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from itertools import chain, islice, repeat
from pathlib import PurePath
from typing import IO, Any, BinaryIO, NamedTuple

from riskexact.core import limits
from riskexact.core.errors import RiskError, quoted
from riskexact.core.files import FileId, decoded, decoded_pieces, file_id
from riskexact.core.progress import progress
from riskexact.files.cells import csv_line


class Listed(NamedTuple):
    """A file to check, or a name with the reason why it cannot be checked."""

    path: str
    fault: str | None = None


def files_in(path: str) -> list[Listed]:
    """The file itself, or every file in the folder and below it that is not hidden. Links are followed."""
    if "\0" in path:
        return [Listed(path, "no file has such a name")]
    if path == "-" or not os.path.isdir(path):
        return [Listed(path)]
    return list(_walk(path)) or [Listed(path, "the folder has no files")]


def _walk(top: str) -> Iterator[Listed]:
    """Each folder is entered once, so links that form a loop do no harm."""
    waiting, entered = [top], set[FileId]()
    while waiting:
        folder = waiting.pop()
        try:
            if (identity := file_id(os.stat(folder), folder)) in entered:
                continue
            entered.add(identity)
            paths = [os.path.join(folder, name) for name in sorted(os.listdir(folder)) if not name.startswith(".")]
        except OSError as error:
            yield Listed(folder, f"the folder was not checked: {error.strerror}")
            continue
        waiting += reversed([path for path in paths if os.path.isdir(path)])
        for path in paths:
            if os.path.isfile(path) or not os.path.exists(path):  # to open a broken link gives the reason
                yield Listed(path)
            elif not os.path.isdir(path):  # to open a pipe could wait for ever
                yield Listed(path, "it is a pipe or a device; name it on its own to read it")


_decode = json.JSONDecoder(parse_float=str, parse_int=str).raw_decode  # numbers stay as they were written
_SPACE, _FENCE = re.compile(r"\s*"), re.compile(r"```\w*")


def begins_an_array(text: str) -> bool:
    """Whether the text begins as an array of objects or of arrays does. NumPy prints its own without commas."""
    return bool(re.match(r"\s*(?:```\w*\s*)?\[\s*(?:\{|\[(?!\s*[-\d.e+]+ +[-\d]))", text))


def lines_of_array(texts: Iterator[str]) -> Iterator[str]:
    """A line for each record. At most one record and one piece of the text are held at a time."""
    text, place, record = "", 0, 0

    def next_character() -> str:
        """Skip spaces, and read on until a whole record must be in hand."""
        nonlocal text, place
        while True:
            place = _SPACE.match(text, place).end()  # type: ignore[union-attr]
            if len(text) - place > limits.LOG_LINE.most or (more := next(texts, None)) is None:
                return text[place : place + 1]
            text, place = text[place:] + more, 0

    def skip_fence() -> None:
        """Of a code block, as a chat adds it."""
        nonlocal place
        next_character()
        place = fence.end() if (fence := _FENCE.match(text, place)) else place

    skip_fence()
    while next_character() == ("," if record else "["):
        place, record = place + 1, record + 1
        next_character()
        try:
            value, end = _decode(text, place)
            line = csv_line(map(_cell, value)) if isinstance(value, list) else text[place:end].replace("\n", " ") + "\n"
        except (ValueError, RecursionError):
            raise RiskError(
                f"record {record} of the JSON array is broken, or longer than {limits.LOG_LINE.most:,} characters: "
                f"{quoted(text[place : place + 200])}"
            ) from None
        if end - place > limits.LOG_LINE.most:
            raise limits.LOG_LINE.refusal(f"record {record} is longer")
        yield line
        place = end
    if next_character() != "]":
        raise RiskError(f"the JSON array breaks off after record {record}")
    place += 1
    skip_fence()
    if next_character():
        raise RiskError(f"{quoted(text[place : place + 200])} follows the JSON array, and was not checked")


def _cell(value: object) -> str:
    return str(value).replace("'", "") if isinstance(value, list) else str(value)


_DECORATION = re.compile(r"\x1b\[[\d;]*m|^```\w*$")


def lines_of(pieces: Iterator[bytes]) -> Iterator[str]:
    """The lines. One JSON array gives a line for each of its records."""
    texts = _decoded(pieces)
    first = next(texts)
    if begins_an_array(first):
        return lines_of_array(chain([first], texts))
    return chain.from_iterable(_split(chain([first], texts)))


def opening_of(piece: bytes) -> str:
    return decoded(piece)[:8192]


def _decoded(pieces: Iterator[bytes]) -> Iterator[str]:
    """Yield the text of each piece, with every kind of line end as a newline."""
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    yield from map(newlines.decode, decoded_pieces(pieces))
    yield newlines.decode("", True)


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


_LONGEST_ROW = 1_000_000  # bytes of XML. All 16,384 columns and a line at its limit take fewer
_MOST_NOTE_ROWS = 200  # a longer sheet is checked, even if it has no number


def sheets_of(pieces: Iterator[bytes], wanted: str | None) -> Iterator[tuple[str, Iterator[str]]]:
    """The name and the lines of the wanted sheet, or else of each sheet that may hold figures."""
    content = io.BytesIO()
    for piece in pieces:
        content.write(piece)
        limits.WORKBOOK.check(content.tell() / 1e6)
    with _reading(), zipfile.ZipFile(content) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise RiskError("this is a document or an archive, and no .xlsx workbook; save it as CSV or plain text")
        # zipfile never unpacks more of a part than its stated size.
        limits.WORKBOOK.check(sum(part.file_size for part in archive.infolist()) / 1e6)
        for name in archive.namelist():
            if name.startswith("xl/worksheets/") and name.endswith(".xml"):
                with archive.open(name) as part:
                    _require_short_rows(part)
    if not find_spec("openpyxl"):
        raise RiskError("a workbook needs openpyxl, the extra 'excel': in a clone, run pip install \".[excel]\"")
    from openpyxl import load_workbook

    from riskexact.files.sheets import shown_rows

    with _reading():
        sheets: list[Any] = load_workbook(content, read_only=True, data_only=True).worksheets
        names = [sheet.title for sheet in sheets]
        if wanted is not None and wanted not in names:
            raise RiskError(f"the workbook has no sheet {quoted(wanted)}, but {quoted(names)}")
        chosen = [sheet for sheet in sheets if wanted in (None, sheet.title)]
        if len(chosen) > 1:
            chosen = [sheet for sheet in chosen if _may_hold_figures(shown_rows(sheet))]
    if not sheets:
        raise RiskError("the workbook has no sheet, so there is nothing to check")
    for sheet in chosen or sheets[:1]:
        yield sheet.title if len(chosen) > 1 else "", _lines(shown_rows(sheet))


def _require_short_rows(part: IO[bytes]) -> None:
    """Refuse a huge row now, since openpyxl builds a whole row in memory before we see any of it."""
    length = 0
    while (piece := part.read(1 << 16)) and not re.search(rb"</(?:\w+:)?sheetData>|sheetData ?/>", piece):
        length = 0 if re.search(rb"<(?:\w+:)?row[ >]", piece) else length + len(piece)
        if length > _LONGEST_ROW:
            raise limits.LOG_LINE.refusal("a row of the workbook is far longer")


def _may_hold_figures(rows: Iterator[tuple[int, list[str]]]) -> bool:
    """Whether the sheet is more than a few notes in words."""
    try:
        first = list(islice(rows, _MOST_NOTE_ROWS + 1))
    except RiskError:  # which its own verdict then gives
        return True
    is_figure = re.compile(r"[\[(]?\d|(?:true|false|draw|attacker|defender)(?: wins)?$", re.I).match
    return len(first) > _MOST_NOTE_ROWS or any(is_figure(text.strip()) for _, row in first for text in row)


def _lines(rows: Iterator[tuple[int, list[str]]]) -> Iterator[str]:
    """A line for each row, and a blank one for each that is empty, so that a line's number is its row's."""
    rows, last = iter(progress(rows, "rows")), 0
    while True:
        with _reading():  # a block at a time, since the caller's own errors must not pass through here
            block = [(number, csv_line(row)) for number, row in islice(rows, 100)]
        if not block:
            return
        for number, line in block:
            if len(line) > limits.LOG_LINE.most:
                raise limits.LOG_LINE.refusal(f"line {number} is longer")
            yield from repeat("\n", number - last - 1)
            yield line
            last = max(last + 1, number)


@contextmanager
def _reading() -> Iterator[None]:
    """openpyxl raises all kinds of errors for a damaged file, and warns of styles that are nothing to us."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except RiskError:
        raise
    except Exception as error:
        raise RiskError(f"the workbook is damaged ({quoted(str(error))}); save it again, or save it as CSV") from None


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


IN_PYTHON = "count the outcomes in Python, and give them to riskexact.testing.assert_matches"
_ENDINGS = ".py .ipynb .js .mjs .ts .r .c .cc .cpp .h .cs .java .kt .go .rs .rb .jl .m .php .swift .hs .lua .sh"
_CODE = re.compile(r"^(?:#!|#include\b|import [\w.]+(?: as \w+)?;?$|from [\w.]+ import |(?:def|function) \w+\()", re.M)
_BY_COLUMN = re.compile(r'\s*\{\s*"[^"]*"\s*:\s*\{\s*"\d+"\s*:[^{}]*(?:\}\s*(?:,\s*"[^"]*"\s*:\s*\{|\}\s*$)|$)')
_SPLIT = re.compile(r'\s*\{\s*"(?:columns"\s*:\s*\[|schema"\s*:\s*\{)')
_ONE_OBJECT = re.compile(r'\s*\{(?:[ \t]*\r?\n\s*"|[^\n]*:\s*(?:\{[^{}\n]*\{|\[\s*[{\[])[^\n]*\s*$)')
_LOSSES = '"attacker_loses": 0, "defender_loses": 2, "count": 372'
_TIDY_ROWS = {
    "log": _LOSSES,
    "rolls": f'"attacker_dice": 3, "defender_dice": 2, {_LOSSES}',
    "odds": '"attackers": 3, "defenders": 2, "win": 0.656',
}


def foreign_kind(name: str, opening: str, word: str, expected: str) -> str:
    """Return what a file that did not pass is, and what to do with it, or nothing if its verdict stands.

    `word` is the verdict, and `expected` is the kind of file that was asked for, such as "log" or "odds".
    """
    if PurePath(name).suffix.lower() in _ENDINGS.split() or (word == "unreadable" and _CODE.search(opening)):
        return (
            "this is a program, and verify runs nothing; give it the program's output, use 'riskexact mark' on a "
            "class's folder, or check a function in Python with riskexact.testing, whose definitions_in loads a script"
        )
    if word == "unreadable" and (_BY_COLUMN.match(opening) or _SPLIT.match(opening)):
        return 'this JSON is not a list of rows; in pandas, save it with orient="records", or as CSV'
    if word == "unreadable" and expected in _TIDY_ROWS and _ONE_OBJECT.match(opening):
        return f"this JSON is one object, and a list of rows is wanted, such as [{{{_TIDY_ROWS[expected]}}}, ...]"
    return ""


def is_prose(lines: list[str]) -> bool:
    """Whether nearly all lines are sentences with numbers, such as "Round 1: the attacker rolls 5, 3, 2"."""
    texts = [line for line in lines if line.strip()]
    sentences = (re.match(r"[^\t;|{]*[A-Za-z]{3}[:= ] ?[\[(]?\d", text[:1000]) for text in texts)
    wordy = (len(re.findall("[A-Za-z]{3,}", text[:1000])) > 2 for text in texts)
    return 10 * sum(map(all, zip(sentences, wordy))) > 9 * len(texts)
