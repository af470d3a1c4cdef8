"""Whole numbers and dice, as people and spreadsheets write them in a cell."""

import re

from riskexact.core.errors import RiskError, quoted

_WHOLE = re.compile(r"([-+]?\d{1,15})(?:[.,]0*)?", re.ASCII)
_GROUPED = re.compile(r"([1-9]\d{0,2}([.,' _\u00a0\u202f])\d{3}(?:\2\d{3}){0,3})(?:(?!\2)[.,]0+)?", re.ASCII)
_EXPONENT = re.compile(r"(\d)(?:[.,](\d{1,20}))?[eE]\+?(\d{1,2})", re.ASCII)


def bare(cell: str) -> str:
    """Without the spaces and quotes around it."""
    return cell.strip().strip("\"'\ufeff\u200b").strip().replace("\u2212", "-")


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


def dice(cell: str, name: str) -> list[int]:
    """The faces in a cell: none, one, or several such as "6 5 3", "[6, 5, 3]" or "6-5-3"."""
    parts = re.split(r"[\s,;|/]+|(?<=\d)-", bare(cell).strip("[]()").strip())
    return [] if parts in ([""], ["None"]) else [number(part, name) for part in parts]
