"""One JSON array of any length as lines: JSON Lines for its objects, and CSV for its arrays."""

import json
import re
from collections.abc import Iterator

from riskexact.core import limits
from riskexact.core.errors import RiskError, quoted
from riskexact.files.readers.cells import csv_line

_decode = json.JSONDecoder(parse_float=str, parse_int=str).raw_decode  # numbers stay as they were written
_SPACE, _FENCE = re.compile(r"\s*"), re.compile(r"```\w*")


def begins(text: str) -> bool:
    """Whether the text begins as an array of objects or of arrays does. NumPy prints its own without commas."""
    return bool(re.match(r"\s*(?:```\w*\s*)?\[\s*(?:\{|\[(?!\s*[-\d.e+]+ +[-\d]))", text))


def lines_of(texts: Iterator[str]) -> Iterator[str]:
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
