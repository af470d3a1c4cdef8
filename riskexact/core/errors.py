"""The errors that riskexact raises, and helpers for the wording of messages."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from typing import Any


class RiskError(ValueError):
    """Bad input, or a question that has no answer here. The message names the cause.

    Examples
    --------
    >>> import riskexact as rx
    >>> rx.roll("3d0")
    Traceback (most recent call last):
    riskexact.core.errors.RiskError: a die needs at least one side, as in 3d6, not 0
    """


class LimitError(RiskError):
    """A question that is larger than one of the limits in limits.py allows."""


class CheckFailed(AssertionError):
    """A report's exact chances or its simulation failed a check, so the report gives no table."""


class UsersError(Exception):
    """Wraps an exception from a user's own function, so that it can be caught without hiding a fault in riskexact."""


def guarded(function: Callable[..., Any]) -> Callable[..., Any]:
    """Return a version of a user's function that raises UsersError in place of any Exception."""

    def call(*arguments: Any) -> Any:
        try:
            return function(*arguments)
        except Exception as error:
            raise UsersError from error

    return call


def quoted(value: object) -> str:
    """Return the repr of a user's value, on one line and short enough for a message."""
    try:
        text = repr(value)
    except ValueError:  # Python will not write an integer of over 4,300 digits
        return "a number of thousands of digits"
    text = text.replace("\n", " ")
    return text if len(text) <= 60 else f"{text[:45]}...{text[-10:]}"


def nearest(word: str, known: Iterable[str]) -> list[str]:
    """Return up to four of the known words that a mistyped word may have meant."""
    from difflib import get_close_matches

    names = list(known)
    containing = [name for name in names if len(word) > 2 and word in name]
    return list(dict.fromkeys(containing + get_close_matches(word[:100], names)))[:4]


def plural(count: object, noun: str) -> str:
    """Return the count with its noun, as in "1 army" and "2 armies"."""
    if count == 1:
        return f"{count} {noun}"
    return f"{count} {noun[:-1]}ies" if noun.endswith("y") else f"{count} {noun}s"


def listed(items: Sequence[object], word: str = "and") -> str:
    """Return the items as a phrase such as "5, 3 and 2". There must be at least one."""
    *others, last = map(str, items)
    return f"{', '.join(others)} {word} {last}" if others else last


def printable(text: str) -> str:
    """Return a user's text on one line, with any other control character written as an escape sequence."""
    one_line = re.sub("[\n\r\t\u2028\u2029]", " ", text)
    return "".join(ascii(c)[1:-1] if unicodedata.category(c)[0] == "C" else c for c in one_line)
