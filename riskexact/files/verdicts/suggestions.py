"""Which `--column` options to suggest for a log whose results were not found, or not all read.

A wrong suggestion is worse than none: to read one side's wins as its losses would fail a right log, and pass one
with the sides swapped. So a role is suggested only if the column's heading does not contradict it, and only after the
log has been read with it. The message always says what the suggestion assumes.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from riskexact.core.words import listed
from riskexact.evidence.names import ATTACKER, DEFENDER, Counted, what_name_says
from riskexact.files.readers.choices import DICE, LEFT, LOSES, describe, option_for

Roles = Mapping[str, int]  # the column of each role


class Tried(NamedTuple):
    """What came of reading a log's first rows with some roles, if all those rows were possible."""

    headings: Sequence[str]
    fits: bool  # whether the frequencies fit the rules too


class _Role(NamedTuple):
    in_words: str
    side: int
    counted: Counted


_ROLES = {
    LOSES[0]: _Role("the attacker's losses", ATTACKER, "losses"),
    LOSES[1]: _Role("the defender's losses", DEFENDER, "losses"),
    LEFT[0]: _Role("the attackers left", ATTACKER, "survivors"),
    LEFT[1]: _Role("the defenders left", DEFENDER, "survivors"),
    DICE[0]: _Role("the attacker's dice", ATTACKER, "dice"),
    DICE[1]: _Role("the defender's dice", DEFENDER, "dice"),
    "losses": _Role("the attacker's losses and then the defender's", ATTACKER, "losses"),
    "outcome": _Role("who won", ATTACKER, "wins"),
    "pairs_won": _Role("whether the attacker won each pair", ATTACKER, "wins"),
}


def suggested_roles(
    places: Sequence[int], is_battle: bool, attempt: Callable[[Roles], Tried | None], needed: int | None = None
) -> str:
    """Return advice that gives roles to some of the columns at `places`, or nothing if there is none to trust.

    `attempt` reads the log with some roles. If a column is `needed`, the advice must give that one a role.
    """

    def agreeing(roles: Roles) -> Tried | None:
        tried = attempt(roles) if needed is None or needed in roles.values() else None
        return tried if tried and all(_agrees(tried.headings[place], role) for role, place in roles.items()) else None

    for orders in _pairs_of_roles(places, is_battle):
        found = [(roles, tried) for roles in orders if (tried := agreeing(roles))]
        if len(found) == 2 and what_name_says(found[0][1].headings[min(orders[0].values())]).counted == "wins":
            found.reverse()  # the attacker usually comes first, and his wins are the defender's losses
        if len(found) == 2 and found[1][1].fits and not found[0][1].fits:
            return _asking_for_the_sides(*found[0])
        if found:
            return _advice(*found[0])
    # One column of small numbers could be nearly anything, so it is suggested only if its frequencies fit.
    for role in ("losses", "outcome", "pairs_won", *LOSES, *(LEFT if is_battle else ())):
        for place in places:
            if tried := agreeing({role: place}):
                says = what_name_says(tried.headings[place])
                if tried.fits or (role == "outcome" and says.counted == "wins"):
                    return _advice({role: place}, tried)
    return ""


def _pairs_of_roles(places: Sequence[int], is_battle: bool) -> Iterator[list[Roles]]:
    """Yield the two ways to give a role of each side to two neighbouring columns."""
    for of_attacker, of_defender in (LOSES, LEFT if is_battle else DICE):
        for first, second in pairwise(places):
            yield [{of_attacker: first, of_defender: second}, {of_defender: first, of_attacker: second}]


def _agrees(heading: str, role: str) -> bool:
    says = what_name_says(heading)
    if role == "losses" and says.counted == "wins":  # the pairs won would stand in the other order
        return False
    if role == "outcome" and says.side is not None:  # a column such as `defender_won` is read by its heading
        return says.counted in ("wins", "losses")
    return says.allows(_ROLES[role].side, _ROLES[role].counted)


def _advice(roles: Roles, tried: Tried) -> str:
    assumed = [f"{describe(tried.headings, place)} holds {_ROLES[role].in_words}" for role, place in roles.items()]
    options = " ".join(option_for(tried.headings, place, role) for role, place in roles.items())
    return f"if {listed(assumed)}, give {options}"


def _asking_for_the_sides(roles: Roles, tried: Tried) -> str:
    """Ask which column is whose. To pick the order that fits would pass a log with the sides swapped."""
    columns = listed([describe(tried.headings, place) for place in roles.values()])
    options = " ".join(f"--column {role}=NAME" for role in sorted(roles))
    return f"say which of the columns {columns} is whose, with {options}"
