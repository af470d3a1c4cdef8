"""Counts and lists in English."""

import unicodedata
from collections.abc import Sequence


def plural(count: object, noun: str) -> str:
    return f"{count} {noun if count == 1 else noun[:-1] + 'ies' if noun.endswith('y') else noun + 's'}"


def listed(items: Sequence[object], word: str = "and") -> str:
    """The items as in "5, 3 and 2"."""
    *others, last = map(str, items)
    return f"{', '.join(others)} {word} {last}" if others else last


def printable(text: str) -> str:
    """A user's text on one line, with control characters made visible."""
    return "".join(
        " " if c in "\n\r\t\u2028\u2029" else ascii(c)[1:-1] if unicodedata.category(c)[0] == "C" else c for c in text
    )
