"""What a log is a log of: one roll, any mix of rolls, or one battle.

Which columns of a log hold what: as the user says, and for the rest as their headings do.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, product
from typing import Any

from riskexact.core.distribution import Distribution
from riskexact.core.errors import RiskError, quoted
from riskexact.files import cells
from riskexact.files.cells import figure_of
from riskexact.files.choices import (
    DICE,
    LEFT,
    LOSES,
    RESULTS,
    Choices,
    Meaning,
    describe,
    meaning_of,
    option_for,
    speaks_of_an_outcome,
)
from riskexact.files.tables import NoResults
from riskexact.game.questions import Question, RollQuestion
from riskexact.game.rules import DiceCounts

Thrown = tuple[int, int]  # how many dice each side throws, extra ones included
Expected = Callable[[Thrown | None], Distribution[Any]]  # the exact outcomes of a match-up, or of the battle


@dataclass(frozen=True)
class Subject:
    question: Question
    is_mixed: bool = False  # whether each side may also roll fewer dice than the question's

    @property
    def is_battle(self) -> bool:
        return not isinstance(self.question, RollQuestion)

    @property
    def has_split_outcomes(self) -> bool:
        """Whether a trial can end in some other way than a win for one side, as a roll of two pairs can."""
        return isinstance(self.question, RollQuestion) and self.question.matchup.pairs > 1

    @cached_property
    def matchups(self) -> dict[Thrown, RollQuestion]:
        """The rolls that a row may be."""
        question = self.question
        if not isinstance(question, RollQuestion):
            return {}
        counts = product(*(range(1 if self.is_mixed else most, most + 1) for most in question.dice))
        attack, defend = question.rules.sides
        return {(a + attack.extra, d + defend.extra): RollQuestion(question.rules, DiceCounts(a, d)) for a, d in counts}

    def allows(self, thrown: Thrown) -> bool:
        """Whether a row may have so many dice. In a whole game, the rules may forbid some match-ups."""
        roll = self.matchups.get(thrown)
        return roll is not None and (not self.is_mixed or roll.rules.allows(roll.dice))

    def could_be_counts(self, values: Collection[tuple[int | None, ...]]) -> bool:
        """Whether these pairs, for a roll of several dice, can only be how many dice were thrown in other rolls."""
        most = max(self.matchups, default=(0, 0))
        fit = (value is not None and 0 < value <= max(most) for pair in values for value in pair)
        return max(most) > 1 and all(fit) and most in values


Rows = Sequence[Sequence[str]]
Places = tuple[int, ...]


@dataclass(frozen=True)
class Columns:
    names: Sequence[str]
    roles: Mapping[str, Places]
    chosen: frozenset[str]  # the roles that the user gave
    ignored: frozenset[int]  # by the user
    count_the_dice: bool  # whether the columns of dice say how many were rolled, and not their faces

    @property
    def used(self) -> list[int]:
        return [place for places in self.roles.values() for place in places]

    @property
    def unread(self) -> list[int]:
        return sorted(set(range(len(self.names))).difference(self.used, self.ignored))

    @property
    def has_results(self) -> bool:
        return any(role in self.roles for role in RESULTS)

    @property
    def has_faces(self) -> bool:
        return DICE[0] in self.roles and not self.count_the_dice

    @property
    def guessed_from_sides(self) -> list[int]:
        """The columns that were taken for losses though their headings name just a side."""
        guessed = (self.roles[role][0] for role in LOSES if role in self.roles and role not in self.chosen)
        return [place for place in guessed if (meaning_of(self.names[place]) or Meaning("")).kind == "bare"]

    def named(self, places: Sequence[int]) -> str:
        return ", ".join(describe(self.names, place) for place in places[:20])

    def in_words(self) -> list[str]:
        """How the columns were understood."""
        read = "; ".join(f"{role} is {self.named(places)}" for role, places in self.roles.items())
        unread = [
            place for place in sorted({*self.unread, *self.ignored}) if self.names[place] or place in self.ignored
        ]
        return (
            [f"columns: {read}", f"columns that were not read: {self.named(unread)}"]
            if unread
            else [f"columns: {read}"]
        )


def read_columns(names: Sequence[str], first_rows: Rows, subject: Subject, choices: Choices) -> Columns:
    """The first rows settle what the headings leave open."""
    chosen, ignored = choices.places(names), choices.ignored_places(names)
    guess = _Guess(names, first_rows, subject, chosen, ignored)
    guess.results()
    count_the_dice = guess.dice()
    guess.bare_sides()
    columns = Columns(names, guess.roles, frozenset(chosen), frozenset(ignored), count_the_dice)
    if sum(role in columns.roles for role in DICE) == 1:
        given = columns.named([place for role in DICE for place in columns.roles.get(role, ())])
        raise RiskError(
            f"the header has {given}, but not the other side's dice; name those with --column, or --ignore these"
        )
    if not columns.has_results and not columns.has_faces:
        for place in (place for place in columns.unread if speaks_of_an_outcome(names[place])):
            found = quoted(first_rows[0][place]) if first_rows else "nothing"
            raise NoResults(
                f"the column {columns.named([place])} holds {found}, and not the words Attacker, Draw and Defender, "
                f"nor a roll's losses such as (0, 2)"
            )
        raise NoResults("the header has no results to check")
    guess.count()
    return columns


class _Guess:
    """Gives the roles that the user has left open to the columns that the user has left alone."""

    def __init__(
        self, names: Sequence[str], rows: Rows, subject: Subject, chosen: Mapping[str, Places], ignored: set[int]
    ) -> None:
        self._names, self._rows, self._subject = names, rows, subject
        self.roles = dict(chosen)
        self._found: dict[Meaning | None, list[int]] = defaultdict(list)
        for place in sorted(set(range(len(names))).difference(ignored, *chosen.values())):
            self._found[meaning_of(names[place])].append(place)

    def results(self) -> None:
        for side, role in enumerate(LOSES):
            self._give(role, Meaning("losses", side))
        for side, role in enumerate(LEFT if self._subject.is_battle else ()):
            self._give(role, Meaning("left", side))
        if self._all(Meaning("both losses"), cells.pair):
            self._give("losses", Meaning("both losses"))
        if not self._subject.is_battle and self._all(Meaning("pairs won"), cells.truths):
            self._give("pairs_won", Meaning("pairs won"))
        for place in self._found[Meaning("result")]:
            values = [row[place] for row in self._rows]
            if mostly(values, cells.outcome) and any(cells.bare(value)[:1].isalpha() for value in values):
                self.roles.setdefault("outcome", (place,))
            elif mostly(values, cells.pair) and not self._subject.is_battle:  # a battle's could be the survivors
                self.roles.setdefault("losses", (place,))

    def dice(self) -> bool:
        """Returns whether the columns of dice count them."""
        if self._subject.is_battle and self._has_results:
            return False
        for side, role in enumerate(DICE):
            self._give(role, Meaning("die" if self._found[Meaning("die", side)] else "dice", side))
        places = [place for role in DICE for place in self.roles.get(role, ())]
        counts = {tuple(cells.number_or_none(row[place]) for place in places) for row in self._rows}
        if not (self._has_results and len(places) == 2 and all(role in self.roles for role in DICE)):
            return False
        if counts <= self._subject.matchups.keys():
            return True
        return not self._subject.is_mixed and self._subject.could_be_counts(counts)

    def bare_sides(self) -> None:
        """Columns that are headed just `attacker` and `defender` hold dice, losses or the players' names."""
        if not (self._found[Meaning("bare", 0)] and self._found[Meaning("bare", 1)]):
            return
        places = [self._found[Meaning("bare", side)][0] for side in (0, 1)]
        has_dice, listed = (
            any(role in self.roles for role in DICE),
            re.compile(r"[\[(]['\"]?\d|\d[ ;|/-]+\d|\d, ?[1-9]"),
        )
        has_losses = any(role in self.roles for role in (*LOSES, *LEFT, "losses"))
        if not has_dice and any(listed.search(row[place]) for row in self._rows for place in places):
            roles = DICE
        elif has_losses or (
            (has_dice or self._has_results) and all(cells.number_or_none(row[places[0]]) is None for row in self._rows)
        ):
            return
        elif not has_dice and list(self._subject.matchups) == [(1, 1)]:
            raise NoResults(f"{self._columns(places)} could hold losses or dice")
        else:
            roles = LOSES
        for side, role in enumerate(roles):
            self._give(role, Meaning("bare", side))

    def count(self) -> None:
        """The column that says how many trials a row stands for, or what share. One that numbers the rows is none."""
        if "count" in self.roles and "share" in self.roles:
            raise RiskError("a row stands for a count or for a share; give one of them, and --ignore the other")
        if "count" in self.roles or "share" in self.roles:
            return
        results = {tuple(row[place] for places in self.roles.values() for place in places) for row in self._rows}
        counts, shares = self._found[Meaning("count")], self._found[Meaning("share")]
        if len(results) == len(self._rows):  # trials would soon repeat an outcome
            frequencies = [place for place in counts if "freq" in self._names[place].lower()]
            if frequencies == counts and any(holds_shares(self._rows, place) for place in frequencies):
                return self._give("share", Meaning("count"))
            perhaps = [place for place in self._found[Meaning("perhaps count")] if is_numeric(self._rows, place)]
            if shares and not counts and not (perhaps and DICE[0] not in self.roles):
                return self._give("share", Meaning("share"))
        if counts:
            if not numbers_the_rows(self._rows, counts[0], fewest=10):
                self._give("count", Meaning("count"))
            return
        if DICE[0] not in self.roles and len(results) == len(self._rows):  # trials would soon repeat an outcome
            for place in self._found[Meaning("perhaps count")]:
                if is_numeric(self._rows, place) and not numbers_the_rows(self._rows, place, fewest=2):
                    self.roles.setdefault("count", (place,))

    @property
    def _has_results(self) -> bool:
        return any(role in self.roles for role in RESULTS)

    def _give(self, role: str, meaning: Meaning) -> None:
        if role in self.roles or not (places := self._found[meaning]):
            return
        are_several = meaning.kind == "die" and len({self._names[place].lower() for place in places}) == len(places)
        if len(places) > 1 and not are_several:
            raise RiskError(
                f"{self._columns(places)} mean the same; drop one, as with {option_for(self._names, places[1])}"
            )
        self.roles[role] = tuple(places)

    def _all(self, meaning: Meaning, read: Callable[[str, str], object]) -> bool:
        return all(mostly([row[place] for row in self._rows], read) for place in self._found[meaning])

    def _columns(self, places: Sequence[int]) -> str:
        return "the columns " + " and ".join(describe(self._names, place) for place in places[:3])


def numbers_the_rows(rows: Rows, place: int, fewest: int) -> bool:
    """Whether the column goes up by one from row to row, for at least so many rows."""
    values = [cells.number_or_none(row[place]) for row in rows]
    return len(values) >= fewest and all(a is not None and b == a + 1 for a, b in pairwise(values))


def is_numeric(rows: Rows, place: int) -> bool:
    """Whether the column holds amounts, such as 2890, 37.2 %, 2890/7776 or 12 times. Some cells may be empty."""
    values = [cells.bare(row[place]) for row in rows if not cells.is_absent(row[place])]
    amount = re.compile(r"[~\u2248]?[\d.,'_/\s]*\d(?:e[-+]?\d+)?\s?(?:%|x|k|\s[a-z]+|\s\(.*\))?", re.I)
    return 2 * len(values) > len(rows) and all(amount.fullmatch(value[:100]) for value in values)


def holds_shares(rows: Rows, place: int) -> bool:
    """Whether the column has percentages, or figures from 0 to 1 of which some lie between."""
    figures = [figure for row in rows if (figure := figure_of(row[place]))]
    return len(figures) == len(rows) and all(0 <= f.value <= 1 for f in figures) and any(f.value % 1 for f in figures)


def mostly(values: Sequence[str], read: Callable[[str, str], object]) -> bool:
    """Whether most cells can be read so. The others are then broken rows, and no sign of another meaning."""

    def can_read(value: str) -> bool:
        try:
            return bool(read(value, ""))
        except RiskError:
            return False

    return 10 * sum(map(can_read, values)) >= 9 * len(values)
