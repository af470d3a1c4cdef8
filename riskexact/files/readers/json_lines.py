"""JSON Lines as rows of text, under the keys of its first objects."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any

from riskexact.core.errors import RiskError, quoted
from riskexact.files.readers.headings import meaning_of, speaks_of_a_count, speaks_of_an_outcome

_REMEMBERED_LINES, _LONGEST_REMEMBERED = 10_000, 500
_MOST_KEYS = 10_000
_decode = json.JSONDecoder(object_pairs_hook=tuple).raw_decode  # pairs, so that a repeated key is not lost


class JsonLines:
    def __init__(self, first_lines: Sequence[str], number: int) -> None:
        self._start = self.line = number  # `line` is that of the row that was read last
        self.headings = list(self._fields(first_lines[0].strip())[0])
        self._essential = _essential(self.headings)
        for self.line, text in enumerate(map(str.strip, first_lines), number):
            if text and len(self.headings) < _MOST_KEYS:
                self.headings += sorted(set(self._fields(text)[0]).difference(self.headings))
        self._places = lru_cache(maxsize=1024)(self._find_places)

    def rows(self, lines: Iterable[str], used: Iterable[int] | None = None) -> Iterator[list[str]]:
        """Given the columns that are `used`, lines that differ only in other values are parsed once."""
        read = [self.headings[place] for place in used or ()]
        unread = [key for key in self.headings if not any(name.endswith(key) for name in read)]
        without_unread = re.compile(rf'"(?:{"|".join(map(re.escape, unread))})": ?(?:-?\d+(?:\.\d+)?|"[^"\\]*")').sub
        known: dict[str, list[str]] = {}
        for number, text in enumerate(map(str.strip, lines), self._start):
            self.line = number
            if (likeness := without_unread("\0", text)) in known:
                yield known[likeness]
            elif text:
                keys, values = self._fields(text)
                try:
                    row = [_text(values[place]) if place >= 0 else "" for place in self._places(keys)]
                except RecursionError:
                    raise RiskError(f"line {number}: a value is nested too deeply to read") from None
                if read and len(known) < _REMEMBERED_LINES and len(text) < _LONGEST_REMEMBERED:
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
        new = [key for key in set(keys).difference(self.headings) if _may_matter(key)]
        if new or _essential(keys) != self._essential:
            found, first = quoted(sorted({*_essential(keys), *new})), quoted(self._essential)
            raise RiskError(f"line {self.line}: its keys are {found}, but the first line's are {first}")
        if twice := [key for key, times in Counter(keys).items() if times > 1 and _may_matter(key)]:
            raise RiskError(f"line {self.line}: it has the key {quoted(twice[0])} twice")
        places = {key: place for place, key in enumerate(keys)}
        return [places.get(key, -1) for key in self.headings]


def _text(value: Any) -> str:
    """A list is written without the quotes of its items, as it would be in a cell of CSV."""
    return f"[{', '.join(map(str, value))}]" if type(value) is list else str(value)


def _essential(keys: Iterable[str]) -> list[str]:
    """The keys that every line must have alike. A single die may be missing, in a log of several match-ups."""
    return sorted(
        key for key in keys if (meaning := meaning_of(key)) and meaning.kind not in ("die", "result", "share")
    )


def _may_matter(key: str) -> bool:
    return meaning_of(key) is not None or speaks_of_an_outcome(key) or speaks_of_a_count(key)


def _flattened(pair: tuple[str, Any]) -> list[tuple[str, Any]]:
    """{"losses": {"attacker": 0}} has the key "losses attacker"."""
    key, value = pair
    return [(f"{key} {name}", item) for name, item in value] if type(value) is tuple and value else [pair]
