"""Which columns of a log hold what."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from riskexact.model.errors import RiskError, quoted
from riskexact.trials import cells

NEEDED = "name the columns attacker_loses and defender_loses, or attacker_dice and defender_dice"

_SIDES = ("(?:a|att|atk|attack(?:ers?|ing)?)", "(?:d|def|defen[cs]e|defend(?:ers?|ing)?)")
_KINDS = {
    "losses": "(?:los[est]|loses|losses|casualties|dead|deaths)",
    "left": "(?:left|remaining|survivors|surviving)",
    "dice": "(?:dice|die|rolls?|throws?|faces?)",
}
_FILLER = "(?:armies|army|units|troops|number|num|of|by|n|s)*"
_COUNT = re.compile("counts?|freq|frequency|times|occurrences")
_COUNT_OR_INDEX = re.compile("n|num|number|trials|weight")

Role = tuple[str, int]  # a kind of column, and its side


@dataclass(frozen=True)
class Columns:
    names: tuple[str, ...]
    results: tuple[int, ...]  # the attacker's and the defender's, or none
    are_survivors: bool
    dice: tuple[tuple[int, ...], ...]  # the attacker's and the defender's, or none
    count: int | None

    @property
    def used(self) -> list[int]:
        counted = [] if self.count is None else [self.count]
        return [*self.results, *(index for side in self.dice for index in side), *counted]


def role_of(heading: str) -> Role | None:
    name = re.sub("[^a-z0-9]", "", heading.lower())
    if len(name) > 60:
        return None
    if _COUNT.fullmatch(name) or _COUNT_OR_INDEX.fullmatch(name):
        return ("count" if _COUNT.fullmatch(name) else "count or index"), 0
    for index, side in enumerate(_SIDES):
        if re.fullmatch(side, name):
            return "bare", index
        if re.fullmatch(rf"{side}{_KINDS['dice']}?\d+", name):
            return "die", index
        for kind, word in _KINDS.items():
            if re.fullmatch(f"{_FILLER}(?:{side}{_FILLER}{word}|{word}{_FILLER}{side}){_FILLER}", name):
                return kind, index
    return None


def is_header(headings: Sequence[str]) -> bool:
    """Whether the row names something for each side."""
    roles = {role for role in map(role_of, headings[:1000]) if role and not role[0].startswith("count")}
    return {side for _, side in roles} == {0, 1}


def read_columns(headings: Sequence[str], first_rows: Sequence[Sequence[str]], one_die_each: bool) -> Columns:
    """The first rows settle what the headings leave open."""
    found: dict[Role | None, list[int]] = defaultdict(list)
    for index, heading in enumerate(headings):
        found[role_of(heading)].append(index)
    _refuse_twins(headings, found)

    def pair(kind: str) -> tuple[int, ...]:
        return (found[kind, 0][0], found[kind, 1][0]) if found[kind, 0] and found[kind, 1] else ()

    results = pair("losses") or pair("left")
    dice = tuple(tuple(found["die", side] or found["dice", side]) for side in (0, 1))
    if (bare := pair("bare")) and not any(dice) and _holds_lists(first_rows, bare):
        dice = tuple((index,) for index in bare)
    elif bare and not results and not any(dice):
        if one_die_each:
            raise RiskError(f"the columns {_named(headings, bare)} could hold losses or dice; {NEEDED}")
        results = bare
    for kind, sides in (("losses", [found["losses", 0], found["losses", 1]]), ("dice", dice)):
        if any(sides) and not all(sides):
            given = _named(headings, [index for side in sides for index in side])
            raise RiskError(f"the header has {given}, but not the other side's {kind}; {NEEDED}")
    if not results and not all(dice):
        raise RiskError(f"the header has no results to check; {NEEDED}")
    are_survivors = results == pair("left") != ()
    columns = Columns(tuple(map(cells.bare, headings)), results, are_survivors, dice if all(dice) else (), None)
    return replace(columns, count=_count_column(found, columns, first_rows))


def _refuse_twins(headings: Sequence[str], found: dict[Role | None, list[int]]) -> None:
    for role, indices in found.items():
        distinct = {headings[index].strip().lower() for index in indices}
        if role and len(indices) > 1 and (role[0] not in ("die", "count or index") or len(distinct) < len(indices)):
            raise RiskError(f"the columns {_named(headings, indices)} mean the same; keep one")


def _count_column(found: dict[Role | None, list[int]], columns: Columns, rows: Sequence[Sequence[str]]) -> int | None:
    if found["count", 0]:
        return found["count", 0][0]
    whole = [row for row in rows if len(row) >= len(columns.names)]
    repeats = len({tuple(row[index] for index in columns.used) for row in whole}) < len(whole)
    for index in found["count or index", 0]:
        try:
            values = [cells.large_number(row[index], "", maybe_decimal=False) for row in whole]
        except RiskError:
            continue
        if values and values[0] <= 1 and all(b == a + 1 for a, b in pairwise(values)):
            continue  # it numbers the rows
        if repeats:
            raise RiskError(
                f"the column {quoted(columns.names[index])} may or may not count trials; "
                "call it count if it does, and something else if not"
            )
        return index
    return None


def _holds_lists(rows: Sequence[Sequence[str]], indices: Sequence[int]) -> bool:
    listed = re.compile(r"\[|\(|\d[ ;|/-]+\d|\d, ?[1-9]")
    return any(listed.search(row[index]) for row in rows for index in indices if index < len(row))


def _named(headings: Sequence[str], indices: Sequence[int]) -> str:
    return " and ".join(quoted(headings[index].strip()) for index in indices[:3])
