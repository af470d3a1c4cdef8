"""The bytes of a user's file as text, in whichever usual encoding it was saved."""

import codecs
from collections.abc import Iterator
from itertools import chain
from math import inf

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
