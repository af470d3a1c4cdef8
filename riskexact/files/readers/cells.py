"""Whole numbers, dice and outcomes, as people and spreadsheets write them in a cell."""

import csv
import io
import re
from collections.abc import Iterable

from riskexact.core.errors import RiskError, quoted

_WHOLE = re.compile(r"([-+]?\d{1,15})(?:[.,]0*)?", re.ASCII)
_GROUPED = re.compile(r"([1-9]\d{0,2}([.,' _\u00a0\u202f])\d{3}(?:\2\d{3}){0,3})(?:(?!\2)[.,]0+)?", re.ASCII)
_EXPONENT = re.compile(r"(\d)(?:[.,](\d{1,20}))?[eE]\+?(\d{1,2})", re.ASCII)
_TRUTHS = dict.fromkeys(("true", "t", "yes", "1", "1.0"), True) | dict.fromkeys(("false", "f", "no", "0", "0.0"), False)
_WINS = "(?: ?(?:wins?|won)(?: both| all)?)?"
_OUTCOMES = {
    "Attacker": f"(?:the )?attack(?:er)?{_WINS}",
    "Draw": "draw|tie|split|(?:one|1) each|each (?:side )?(?:wins|loses) (?:one|1)|both lose (?:one|1)",
    "Defender": f"(?:the )?defen(?:der|[cs]e){_WINS}",
}


def bare(cell: str) -> str:
    """Without the spaces and quotes around it."""
    return cell.strip().strip("\"'\ufeff\u200b").strip().replace("\u2212", "-")


def csv_line(cells: Iterable[str]) -> str:
    """The cells as one line of CSV."""
    line = io.StringIO()
    csv.writer(line, lineterminator="\n").writerow(" ".join(cell.splitlines()) for cell in cells)
    return line.getvalue()


def is_absent(cell: str) -> bool:
    """Whether the cell says that it has no value."""
    return bare(cell).lower() in ("", "none", "null", "na", "<na>", "n/a", "nan", "-")


def number_or_none(cell: str) -> int | None:
    try:
        return number(cell, "")
    except RiskError:
        return None


def number(cell: str, name: str) -> int:
    text = bare(cell)
    if match := _WHOLE.fullmatch(text):
        return int(match[1])
    if match := _EXPONENT.fullmatch(text):
        decimals = (match[2] or "").rstrip("0")
        if len(decimals) <= int(match[3]) < 15:
            return int((match[1] + decimals).ljust(int(match[3]) + 1, "0"))
    found = f"is {quoted(text)}, not a whole number such as 2" if text else "is empty"
    raise RiskError(f"{name} {found}")


def large_number(cell: str, name: str, *, maybe_decimal: bool = True) -> int:
    """A count, which may have its thousands marked."""
    text = bare(cell)
    if grouped := _GROUPED.fullmatch(text):
        if maybe_decimal and (small := _WHOLE.fullmatch(text)):
            raise RiskError(f"{name} is {text}, which could be {small[1]} or {small[1]}000; write it plainly")
        return int(grouped[1].replace(grouped[2], ""))
    if (count := number(cell, name)) < 0:
        raise RiskError(f"{name} is {count}, but it cannot be negative")
    return count


def numbers(cell: str, name: str) -> list[int]:
    """The numbers in a cell: none, one, or several such as "6 5 3", "[6, 5, 3]" or "6-5-3"."""
    return [number(part, name) for part in _parts(cell)]


def pair(cell: str, name: str) -> tuple[int, int]:
    """The attacker's number and the defender's, as in "(0, 2)"."""
    found = [number_or_none(part) for part in _parts(cell.replace(":", " "))]
    if len(found) != 2 or found[0] is None or found[1] is None:
        raise RiskError(f"{name} is {quoted(bare(cell))}, not the attacker's and the defender's losses, such as (0, 2)")
    return found[0], found[1]


def truths(cell: str, name: str) -> list[bool]:
    """The truth values in a cell: none, one, or several such as "[true, false]"."""
    parts = [part.lower() for part in _parts(cell)]
    if any(part not in _TRUTHS for part in parts):
        raise RiskError(f"{name} is {quoted(bare(cell))}, not true or false")
    return [_TRUTHS[part] for part in parts]


def outcome(cell: str, name: str) -> str:
    """The report's word for an outcome: "Attacker", "Draw", "Defender", or the pairs won, such as "2-1"."""
    text = " ".join(re.split(r"[\s_]+", bare(cell).lower()))
    if re.fullmatch(r"\d{1,2}-\d{1,2}", text, re.ASCII):
        return text
    for word, pattern in _OUTCOMES.items():
        if re.fullmatch(pattern, text):
            return word
    raise RiskError(f"{name} is {quoted(bare(cell))}, not Attacker, Draw or Defender")


def is_outcome(cell: str) -> bool:
    try:
        return bool(outcome(cell, ""))
    except RiskError:
        return False


def _parts(cell: str) -> list[str]:
    text = re.sub(r"np\.u?int\d+\((-?\d+)\)", r"\1", bare(cell)).strip("[]()").strip()  # as a list of NumPy's prints
    return [] if is_absent(text) else list(map(bare, re.split(r"[\s,;|/]+|(?<=\d)-", text)))
