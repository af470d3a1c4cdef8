"""What the user says of a file's columns, with `--column` and `--ignore`.

What a heading says that its column holds.
"""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from riskexact.core import inputs
from riskexact.core.errors import RiskError, nearest, quoted
from riskexact.files import cells

LOSES, LEFT = ("attacker_loses", "defender_loses"), ("attackers_left", "defenders_left")
DICE = ("attacker_dice", "defender_dice")
RESULTS = (*LOSES, "losses", "outcome", "pairs_won", *LEFT)
LOG_ROLES = (*RESULTS, *DICE, "count", "share")
ODDS_ROLES = ("attackers", "defenders", "win")
_OF_SEVERAL_COLUMNS = ("losses", "pairs_won", *DICE)


@dataclass(frozen=True)
class Choices:
    """Columns by role, and columns to ignore. A name is a heading, a position such as "#2", or several with commas."""

    roles: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    ignored: tuple[str, ...] = ()

    @classmethod
    def read(cls, columns: Any, ignore: Any, known_roles: Sequence[str]) -> "Choices":
        """The choices that a user gave, checked."""
        if not isinstance(columns := {} if columns is None else columns, Mapping):
            raise RiskError(f"columns must map roles to names, as in {{'count': 'observed'}}, not {quoted(columns)}")
        for role in columns:
            if role not in known_roles:
                close = nearest(str(role), known_roles)
                hint = f"did you mean {close[0]}?" if close else f"the roles are {', '.join(known_roles)}"
                raise RiskError(f"no column of such a file has the role {quoted(role)}; {hint}")
        return cls({role: _names(names, role) for role, names in columns.items()}, _names(ignore or (), "ignore"))

    def __bool__(self) -> bool:
        return bool(self.roles or self.ignored)

    @property
    def positions(self) -> list[int]:
        """The columns that have a role by their position, from 0."""
        parts = (part for names in self.roles.values() for name in names for part in name.split(","))
        return [place for part in parts if (place := _position(part)) is not None]

    def are_headings_in(self, headings: Sequence[str]) -> bool:
        """Whether some role is given by a heading, and the line has all such."""
        names = [name for names in self.roles.values() for name in names if _position(name.split(",")[0]) is None]
        return bool(names) and all(_find(name, headings) for name in names)

    def places(self, headings: Sequence[str]) -> dict[str, tuple[int, ...]]:
        """Each role's columns."""
        found: dict[str, tuple[int, ...]] = {}
        taken = self.ignored_places(headings)
        for role, names in self.roles.items():
            for name in names:
                if not (places := _find(name, headings)):
                    listed = ", ".join(describe(headings, place) for place in range(min(len(headings), 12)))
                    raise RiskError(f"there is no column {quoted(name)} for {role}; the columns are {listed}")
                if len(places) > name.count(",") + 1:
                    raise RiskError(f"several columns are headed {quoted(name)}; give a position, as in {role}=#2")
                found[role] = (*found.get(role, ()), *places)
                if twice := [place for place in places if place in taken or places.count(place) > 1]:
                    raise RiskError(f"the column {describe(headings, twice[0])} is given twice")
                taken |= set(places)
            if len(found[role]) > 1 and role not in _OF_SEVERAL_COLUMNS:
                raise RiskError(f"{role} is one column, but {len(found[role])} are given")
        return found

    def ignored_places(self, headings: Sequence[str]) -> set[int]:
        """A name that the file lacks is no error, since the files of a folder may differ."""
        return {place for name in self.ignored for part in {name, *name.split(",")} for place in _find(part, headings)}


def describe(headings: Sequence[str], place: int) -> str:
    """A column as a message names it."""
    return quoted(headings[place]) if headings[place] else f"#{place + 1}"


def option_for(headings: Sequence[str], place: int, role: str = "") -> str:
    """The option, ready to paste, that gives a column this role, or without one ignores it."""
    name = headings[place]
    is_usable = name.isprintable() and len(name) < 50 and not name.startswith("-") and _find(name, headings) == [place]
    name = name if name and is_usable else f"#{place + 1}"
    return f"--column {shlex.quote(f'{role}={name}')}" if role else f"--ignore {shlex.quote(name)}"


def _names(given: Any, role: str) -> tuple[str, ...]:
    names = inputs.one_or_many(given)
    if not all(isinstance(name, str) and name.strip() for name in names) or (not names and role != "ignore"):
        raise RiskError(f"{role} needs a heading or a position, such as 'observed' or '#2', not {quoted(given)}")
    return tuple(str(name).strip() for name in names)


def _position(name: str) -> int | None:
    match = re.fullmatch(r"#([1-9]\d{0,5})", name.strip(), re.ASCII)
    return int(match[1]) - 1 if match else None


def _find(name: str, headings: Sequence[str]) -> list[int]:
    """The columns that a name stands for, or none."""
    if (place := _position(name)) is not None:
        return [place] if place < len(headings) else []
    for plain in (cells.bare, lambda text: re.sub(r"[\s_]+", " ", cells.bare(text).casefold())):
        if places := [place for place, heading in enumerate(headings) if heading and plain(heading) == plain(name)]:
            return places
    parts = [_find(part, headings) for part in name.split(",")] if "," in name else [[]]
    return [place for places in parts for place in places] if all(parts) else []


_SIDES = ("(?:a|att|atk|attack(?:er|ing)?)", "(?:d|def|defen[cs]e|defend(?:er|ing)?)")
_FILLER = "(?:armies|army|units|troops|number|num|total|of|by|n|s)*"
_KINDS = {  # each with the words that may stand around it
    "losses": ("(?:los[est]|loses|losses|casualties|dead|deaths)", _FILLER),
    "kills": ("kills", _FILLER),
    "left": ("(?:left|remaining|survivors|surviving|end|final|after)", _FILLER),
    "dice": ("(?:dice|die|rolls?|throws?|faces?)", "s?"),
}
_OF_NO_SIDE = {
    "count": "(?:trial)?counts?(?:of[a-z]+)?|freq|frequency|times|occurrences|(?:n|num|numberof)trials",
    "perhaps count": "n|num|number|trials|weight",
    "share": "shares?|proportion|fraction|rel(?:ative)?freq(?:uency)?|percent(?:age)?|pct|prob(?:ability)?|chance",
    "both losses": "losses|casualties",
    "result": "outcome|result|winner",
    "pairs won": "pairswon",
}

# Words in a heading that is not read. They decide only whether that column stands in the way of a pass.
_OF_AN_OUTCOME = (
    "outcomes?|results?|res|winner|loser|wins?|won|victor|victory|los[est]|loses|losses|casualties|kills?|killed"
)
_OF_A_COUNT = "counts?|freq|frequency|observed|obs|occurrences|share|percent|percentage|pct|proportion|prob|probability"
_OF_A_COUNT += "|cases|ways|tally|weight|weights"
_OF_DICE = "dice|die|faces?|throws?|rolls?"
_OF_A_LABEL = "seed|id|uuid|index|idx|trial|round|turn|game|run|step|row|line|batch|iteration|iter|player|version"
_OF_A_LABEL += "|time|timestamp|ts|date|datetime|epoch|elapsed|duration|seconds|ms|unnamed"


class Meaning(NamedTuple):
    kind: str
    side: int = 0  # the attacker's, or 1 for the defender's


def meaning_of(heading: str) -> Meaning | None:
    name = re.sub("[^a-z0-9]", "", heading.lower()) or ("percent" if "%" in heading else "")
    if len(name) > 60:
        return None
    for kind, pattern in _OF_NO_SIDE.items():
        if re.fullmatch(pattern, name):
            return Meaning(kind)
    for index, side in enumerate(_SIDES):
        if re.fullmatch(side, name):
            return Meaning("bare", index)
        if re.fullmatch(rf"{side}s?{_KINDS['dice'][0]}?\d+", name):
            return Meaning("die", index)
        for kind, (word, filler) in _KINDS.items():
            if re.fullmatch(f"{filler}(?:{side}{filler}{word}|{word}{filler}{side}){filler}", name):
                return Meaning("losses", 1 - index) if kind == "kills" else Meaning(kind, index)
    return None


def has_a_side(meaning: Meaning) -> bool:
    return meaning.kind not in _OF_NO_SIDE


def speaks_of_an_outcome(heading: str) -> bool:
    return _has_word(heading, _OF_AN_OUTCOME)


def speaks_of_a_count(heading: str) -> bool:
    return _has_word(heading, _OF_A_COUNT) or "%" in heading


def speaks_of_dice(heading: str) -> bool:
    return _has_word(heading, _OF_DICE)


def is_a_label(heading: str) -> bool:
    """Whether the heading is that of a seed, a time or a serial number."""
    return _has_word(heading, _OF_A_LABEL) and not _has_word(heading, "of|total")


def _has_word(heading: str, words: str) -> bool:
    return any(re.fullmatch(words, word.lower()) for word in re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", heading[:200]))
