"""Which columns of a log hold what."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from riskexact.core.errors import RiskError, quoted
from riskexact.verification.readers import cells

NEEDED = "name the columns attacker_loses and defender_loses, or attacker_dice and defender_dice"

_SIDES = ("(?:a|att|atk|attack(?:er|ing)?)", "(?:d|def|defen[cs]e|defend(?:er|ing)?)")
_FILLER = "(?:armies|army|units|troops|number|num|total|of|by|n|s)*"
_KINDS = {  # each with the words that may stand around it
    "losses": ("(?:los[est]|loses|losses|casualties|dead|deaths)", _FILLER),
    "kills": ("kills", _FILLER),
    "left": ("(?:left|remaining|survivors|surviving|end|final|after)", _FILLER),
    "dice": ("(?:dice|die|rolls?|throws?|faces?)", "s?"),
}
_COUNT = re.compile("(?:trial)?counts?(?:of[a-z]+)?|freq|frequency|times|occurrences|(?:n|num|numberof)trials")
_PERHAPS_COUNT = re.compile("n|num|number|trials|weight")

Role = tuple[str, int]  # a kind of column, and its side
Rows = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Columns:
    names: tuple[str, ...]
    results: tuple[int, ...]  # the attacker's and the defender's, or none
    are_survivors: bool
    dice: tuple[tuple[int, ...], ...]  # the attacker's and the defender's, or none
    count: int | None = None

    @property
    def used(self) -> list[int]:
        counted = [] if self.count is None else [self.count]
        return [*self.results, *(index for side in self.dice for index in side), *counted]

    @property
    def ignored(self) -> list[str]:
        used = set(self.used)
        return [name for index, name in enumerate(self.names) if name and index not in used]


def role_of(heading: str) -> Role | None:
    name = re.sub("[^a-z0-9]", "", heading.lower())
    if len(name) > 60:
        return None
    if _COUNT.fullmatch(name):
        return "count", 0
    if _PERHAPS_COUNT.fullmatch(name):
        return "perhaps count", 0
    for index, side in enumerate(_SIDES):
        if re.fullmatch(side, name):
            return "bare", index
        if re.fullmatch(rf"{side}s?{_KINDS['dice'][0]}?\d+", name):
            return "die", index
        for kind, (word, filler) in _KINDS.items():
            if re.fullmatch(f"{filler}(?:{side}{filler}{word}|{word}{filler}{side}){filler}", name):
                return ("losses", 1 - index) if kind == "kills" else (kind, index)
    return None


def is_header(headings: Sequence[str]) -> bool:
    """Whether the row names something for each side."""
    roles = {role for role in map(role_of, headings[:1000]) if role and not role[0].endswith("count")}
    return {side for _, side in roles} == {0, 1}


def read_columns(headings: Sequence[str], first_rows: Rows, dice_rolled: tuple[int, int] | None) -> Columns:
    """The first rows settle what the headings leave open. `dice_rolled` is None for a battle."""
    names = tuple(map(cells.bare, headings))
    rows = [[*row, *[""] * (len(names) - len(row))] for row in first_rows]
    found: dict[Role | None, list[int]] = defaultdict(list)
    for index, name in enumerate(names):
        found[role_of(name)].append(index)
    _refuse_twins(names, found)

    def pair(kind: str) -> tuple[int, ...]:
        return (found[kind, 0][0], found[kind, 1][0]) if found[kind, 0] and found[kind, 1] else ()

    results, bare = pair("losses") or pair("left"), pair("bare")
    dice = tuple(tuple(found["die", side] or found["dice", side]) for side in (0, 1))
    say_how_many = all(tuple(_number(row[index]) for index in pair("dice")) == dice_rolled for row in rows)
    if results and (say_how_many or dice_rolled is None):
        dice = (), ()
    if bare and not any(dice) and _holds_lists(rows, bare):
        dice = tuple((index,) for index in bare)
    elif bare and not results and not any(dice) and dice_rolled == (1, 1):
        raise RiskError(f"the columns {_named(names, bare)} could hold losses or dice; {NEEDED}")
    elif bare and not results and (not any(dice) or any(_number(row[bare[0]]) is not None for row in rows)):
        results = bare
    for kind, sides in (("losses", [found["losses", 0], found["losses", 1]]), ("dice", dice)):
        if any(sides) and not all(sides):
            given = _named(names, [index for side in sides for index in side])
            raise RiskError(f"the header has {given}, but not the other side's {kind}; {NEEDED}")
    if not results and not all(dice):
        raise RiskError(f"the header has no results to check; {NEEDED}")
    columns = Columns(names, results, results == pair("left") != (), dice if all(dice) else ())
    return replace(columns, count=_count_column(found, columns, rows))


def _refuse_twins(names: Sequence[str], found: dict[Role | None, list[int]]) -> None:
    for role, indices in found.items():
        may_be_several = role is None or (
            role[0] in ("die", "perhaps count") and len({names[index].lower() for index in indices}) == len(indices)
        )
        if len(indices) > 1 and not may_be_several:
            raise RiskError(f"the columns {_named(names, indices)} mean the same; keep one")


def _count_column(found: dict[Role | None, list[int]], columns: Columns, rows: Rows) -> int | None:
    """The index of the column that says how many trials a row stands for, or None. Raises RiskError if in doubt."""

    def numbers_the_rows(index: int, fewest: int) -> bool:
        values = [_number(row[index]) for row in rows]
        is_long_enough = len(values) >= fewest
        return is_long_enough and all(a is not None and b == a + 1 for a, b in pairwise(values))

    def is_numeric(index: int) -> bool:
        return all(re.fullmatch(r"[\d.,'\s]*\d(?:e[-+]?\d+)?%?", cells.bare(row[index]), re.I) for row in rows)

    for index in found["count", 0]:
        return None if numbers_the_rows(index, 10) else index
    # A summary has each outcome once. Trials soon repeat one, unless their dice tell them apart.
    is_summary = not columns.dice and len({tuple(row[i] for i in columns.used) for row in rows}) == len(rows)
    varied = [i for i in found[None] if is_summary and len({row[i] for row in rows}) > 1]
    for index in [*found["perhaps count", 0], *varied]:
        if is_numeric(index) and not numbers_the_rows(index, 2):
            if is_summary and index not in varied:
                return index
            raise RiskError(
                f"the column {quoted(columns.names[index])} may or may not count trials; "
                "call it count if it does, and remove it if not"
            )
    return None


def _number(cell: str) -> int | None:
    try:
        return cells.number(cell, "")
    except RiskError:
        return None


def _holds_lists(rows: Rows, indices: Sequence[int]) -> bool:
    listed = re.compile(r"\[\d|\(\d|\d[ ;|/-]+\d|\d, ?[1-9]")
    return any(listed.search(row[index]) for row in rows for index in indices)


def _named(names: Sequence[str], indices: Sequence[int]) -> str:
    return " and ".join(quoted(names[index]) for index in indices[:3])
