"""The lines of a text, however it was saved, read a piece at a time."""

import io
import re
from collections.abc import Iterator
from itertools import chain

from riskexact.core import limits
from riskexact.core.text import decoded, decoded_pieces
from riskexact.files.readers import json_arrays

_DECORATION = re.compile(r"\x1b\[[\d;]*m|^```\w*$")


def lines_of(pieces: Iterator[bytes]) -> Iterator[str]:
    """The lines. One JSON array gives a line for each of its records."""
    texts = _decoded(pieces)
    first = next(texts)
    if json_arrays.begins(first):
        return json_arrays.lines_of(chain([first], texts))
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
