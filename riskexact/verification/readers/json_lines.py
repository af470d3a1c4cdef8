"""JSON Lines as rows of text, under the first object's keys."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any

from riskexact.core.errors import RiskError, quoted
from riskexact.verification.readers.columns import role_of

_REMEMBERED_LINES, _LONGEST_REMEMBERED = 10_000, 500
_decode = json.JSONDecoder(object_pairs_hook=tuple).raw_decode  # pairs, so that a repeated key is not lost


class JsonLines:
    def __init__(self, first_line: str, number: int) -> None:
        self._start = self.line = number  # `line` is that of the row that was read last
        self.headings = list(self._fields(first_line.strip())[0])
        self._meaningful = [key for key in self.headings if role_of(key)]
        self._places = lru_cache(maxsize=1024)(self._find_places)

    def rows(self, lines: Iterable[str], remember: bool = False) -> Iterator[list[str]]:
        """With `remember`, lines that differ only in values that nobody reads are parsed once."""
        unread = [key for key in self.headings if not any(name.endswith(key) for name in self._meaningful)]
        without_unread = re.compile(rf'"(?:{"|".join(map(re.escape, unread))})": ?(?:-?\d+(?:\.\d+)?|"[^"\\]*")').sub
        known: dict[str, list[str]] = {}
        for number, text in enumerate(map(str.strip, lines), self._start):
            self.line = number
            if (likeness := without_unread("\0", text)) in known:
                yield known[likeness]
            elif text:
                keys, values = self._fields(text)
                row = [str(values[place]) if place >= 0 else "" for place in self._places(keys)]
                if remember and len(known) < _REMEMBERED_LINES and len(text) < _LONGEST_REMEMBERED:
                    known[likeness] = row
                yield row

    def _fields(self, text: str) -> tuple[Sequence[str], Sequence[Any]]:
        try:
            pairs, end = _decode(text)
        except (ValueError, RecursionError):
            pairs, end = None, 0
        if type(pairs) is not tuple or not pairs or end < len(text):
            raise RiskError(f"line {self.line}: {quoted(text)} is not JSON Lines, with one whole object a line")
        keys, values = zip(*chain.from_iterable(map(_flattened, pairs)))
        return keys, values

    def _find_places(self, keys: Sequence[str]) -> list[int]:
        meaningful = [key for key in keys if role_of(key)]
        if sorted(meaningful) != sorted(self._meaningful):
            first = quoted(self._meaningful)
            raise RiskError(f"line {self.line}: its keys are {quoted(meaningful)}, but the first line's are {first}")
        return [keys.index(key) if key in keys else -1 for key in self.headings]


def _flattened(pair: tuple[str, Any]) -> list[tuple[str, Any]]:
    """{"losses": {"attacker": 0}} has the key "losses attacker"."""
    key, value = pair
    return [(f"{key} {name}", item) for name, item in value] if type(value) is tuple and value else [pair]
