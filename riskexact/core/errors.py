"""The errors that riskexact raises, and the way they quote what a user gave.

Counts and lists in English.
"""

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
    """A question that is larger than a stated limit."""


class CheckFailed(AssertionError):
    """A report's simulation or its exact chances are wrong, so there is no table."""


class UsersError(Exception):
    """Stands for whatever a user's own function raised, so that catching it hides no fault of ours."""


def guarded(function: Callable[..., Any]) -> Callable[..., Any]:
    """A user's function, which raises UsersError in the place of any error."""

    def call(*arguments: Any) -> Any:
        try:
            return function(*arguments)
        except Exception as error:
            raise UsersError from error

    return call


def quoted(value: object) -> str:
    """What the user gave, short enough for a message and on one line."""
    try:
        text = repr(value)
    except ValueError:  # Python will not write an integer of over 4,300 digits
        return "a number of thousands of digits"
    text = text.replace("\n", " ")
    return text if len(text) <= 60 else f"{text[:45]}...{text[-10:]}"


def nearest(word: str, known: Iterable[str]) -> list[str]:
    """The known words that a mistyped one most likely meant."""
    from difflib import get_close_matches

    names = list(known)
    containing = [name for name in names if len(word) > 2 and word in name]
    return list(dict.fromkeys(containing + get_close_matches(word[:100], names)))[:4]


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
