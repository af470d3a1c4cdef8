"""Reading a log of someone else's rolls or battles, and tallying it as it streams by.

A row of a log is one trial, or several with the same result. It may state that result in several ways at once: by
its dice, by each side's losses, by a word such as "Draw". Two things can be wrong with a row, and they lead to
different verdicts. A row that cannot be read raises RiskError, and the log is unreadable. A row that can be read but
cannot be right, such as one whose losses do not follow from its dice, is a trial with a `fault`, and the log is
inconsistent.

Only counts are kept, of the outcomes and of the faces, so a log of any length needs constant memory.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import compress
from operator import le
from typing import NamedTuple

from riskexact.core import limits
from riskexact.core.errors import RiskError, plural, quoted
from riskexact.core.values import label
from riskexact.evidence.names import DEFENDER, headings, what_name_says
from riskexact.files import cells
from riskexact.files.cells import Figure, figure_of
from riskexact.files.columns import (
    DICE,
    LEFT,
    LOSES,
    Choices,
    Columns,
    Meaning,
    NoResults,
    Rows,
    Subject,
    Thrown,
    describe,
    find_roles,
    may_matter,
    meaning_of,
    option_for,
)
from riskexact.files.tables import Row, Table, read_table
from riskexact.game.dice import Die, faces_of
from riskexact.game.questions import BattleQuestion
from riskexact.game.rules import Hand, Losses
from riskexact.simulation.referee import judge

Cells = Sequence[str]
Possible = Callable[[Thrown | None], Container[Hashable]]  # the outcomes that a match-up, or the battle, can have

SIDES = ("attacker", "defender")
_EMPTY = "the log is empty below its header, so there is nothing to check"
_MOST_STRAY_VALUES = 20  # impossible outcomes or faces that are counted separately; more would let memory grow
_TOTAL = re.compile(r"(?:(?:grand |sub)?totals?|sum):?", re.I)
_WORDS_OF_TITLES = {"against", "vs", "vs.", "versus", "v", "and", "of", "the"}
_VALUE = re.compile(r"[\[(]*(?:-?\d|true|false|draw|attacker|defender|t$|f$)", re.I)  # how a cell of a row may begin


class Trial(NamedTuple):
    """One row of a log, once it is understood."""

    thrown: Thrown | None  # the match-up; None for a battle, and for dice that are no roll of the rules
    outcome: Hashable
    throws: Sequence[Sequence[int]]  # each side's faces, if the log has them
    weight: int  # how many trials the row stands for
    fault: str | None  # why the row cannot be right, whatever the luck


class Dice(NamedTuple):
    """The key under which faces are counted: all the dice of one side, or its dice of one rank."""

    side: int
    rank: int | None  # 1 for the highest die, and so on, if the log shows only the highest dice; otherwise None


@dataclass
class Tally:
    """The counts of a whole log: of each outcome in each match-up, and of each face."""

    outcomes: dict[Thrown | None, Counter[Hashable]] = field(default_factory=lambda: defaultdict(Counter))
    faces: dict[Dice, Counter[Hashable]] = field(default_factory=lambda: defaultdict(Counter))
    trials: int = 0
    faulty_trials: int = 0
    first_fault: str | None = None  # the fault of the first faulty trial, beginning with its line number


class Log:
    """A log whose columns are understood, and whose rows are still to be read. Raises RiskError for a bad header."""

    def __init__(self, lines: Iterator[str], subject: Subject, choices: Choices) -> None:
        table = _table_of(lines, choices)
        turned = None if choices else _with_a_row_for_each_outcome(table, subject)
        self.subject, self._table, self._titles = subject, turned or table, table.titles
        self._only_line = table.first_rows()[0].line if turned else None  # the file's line for all turned rows
        padding = [""] * len(self._table.headings)
        rows = [row.cells + padding[len(row.cells) :] for row in self._table.first_rows()]
        # A row such as "Total" must not decide what the columns hold. It is refused when it is reached.
        self.first_rows = [row for row in rows if not any(_TOTAL.fullmatch(cells.bare(cell)) for cell in row)]
        self.reader: RollReader | BattleReader
        with on_line(table.header_line or 1):
            self.columns = find_roles(self._table.headings, self.first_rows, subject, choices)
            if isinstance(subject.question, BattleQuestion):
                self.reader = BattleReader(self.columns, subject.question)
            else:
                self.reader = RollReader(self.columns, subject, self.first_rows)
        self._strays: set[Hashable] = set()  # the odd values from faulty rows that `_count` counts separately

    @property
    def remarks(self) -> list[str]:
        """The lines of a verdict that say how the file was read."""
        remarks = self.columns.in_words()
        if self._titles:
            remarks.append(f"{self._titles} line(s) at the top were taken as a title")
        return remarks

    def rows(self) -> Iterator[Row]:
        """Yield all the rows. Raises RiskError at a row such as "Total", which sums up the others."""
        for line, row in self._table.rows():
            with on_line(line):
                self.reader.require_no_totals(row)
            yield Row(self._only_line or line, row)

    def tally(self, possible: Possible) -> Tally:
        """Read all the rows of a log of trials, and return their counts. Outcomes not in `possible` are faults."""
        tally = Tally()
        for trial, repeats in self._table.tallied(self.columns.used, partial(self._trial, possible)):
            if trial.weight:
                self._add(tally, trial, trial.weight * repeats)
        if not tally.trials:
            raise RiskError(_EMPTY)
        limits.COUNTED_TRIALS.check(tally.trials)
        return tally

    def shares(self) -> dict[Thrown | None, dict[Hashable, Figure]]:
        """Read all the rows of a log of shares, and return the share of each outcome in each match-up."""
        if self.columns.has_faces:
            raise RiskError("shares are checked for outcomes, and not for the faces of dice; log counts, or no faces")
        found: dict[Thrown | None, dict[Hashable, Figure]] = defaultdict(dict)
        for line, row in self.rows():
            with on_line(line):
                trial, figure = self.reader.trial(row), self.reader.share(row)
                if trial.fault or trial.outcome in found[trial.thrown]:
                    raise RiskError(trial.fault or f"the outcome {label(trial.outcome)} has a second share")
            found[trial.thrown][trial.outcome] = figure
        if not found:
            raise RiskError(_EMPTY)
        # Shares that add up to far more than 1 are percentages without their signs.
        if all(sum(figure.value for figure in each.values() if not figure.is_percent) > 50 for each in found.values()):
            return {thrown: {o: figure.as_percent() for o, figure in each.items()} for thrown, each in found.items()}
        return found

    def _trial(self, possible: Possible, row: Row) -> Trial:
        """Return the row as a trial. An impossible outcome is a fault, and any fault gets the line number in front."""
        line = self._only_line or row.line
        with on_line(line):
            trial = self.reader.trial(row.cells)
        fault = trial.fault
        if not fault and trial.outcome not in possible(trial.thrown):
            what = "losses {} are" if self.reader.reshape is None else "outcome {} is"
            fault = f"the {what.format(label(trial.outcome))} impossible"
        return trial._replace(fault=f"line {line}: {fault}") if fault else trial

    def _add(self, tally: Tally, trial: Trial, times: int) -> None:
        """Add the trial to the tally `times` times: its outcome, its faces and any fault."""
        tally.trials += times
        if trial.outcome is not None:
            self._count(tally.outcomes[trial.thrown], trial.outcome, times, trial)
        for side, throw in enumerate(trial.throws):
            has_all_dice = self.reader.has_all_dice(side)
            if has_all_dice or not trial.fault:
                for rank, face in enumerate(sorted(throw, reverse=True)[: limits.DICE.most], 1):
                    self._count(tally.faces[Dice(side, None if has_all_dice else rank)], face, times, trial)
        if trial.fault:
            tally.faulty_trials += times
            tally.first_fault = tally.first_fault or trial.fault

    def _count(self, counts: Counter[Hashable], value: Hashable, times: int, trial: Trial) -> None:
        """Add `times` to the count of an outcome or a face.

        Faulty rows can hold any number of different values, which would fill the memory. So among their values that are
        not numbers from 0 to 20, only the first `_MOST_STRAY_VALUES` are counted separately, and the rest as "other".
        """
        parts = value if isinstance(value, tuple) else [value]
        if trial.fault and value not in counts and not all(isinstance(n, int) and 0 <= n <= 20 for n in parts):
            if len(self._strays) < _MOST_STRAY_VALUES:
                self._strays.add(value)
            if value not in self._strays:
                value = "other"
        counts[value] += times


@contextmanager
def on_line(line: int) -> Iterator[None]:
    """Put the number of a line in front of the message of any RiskError that is raised."""
    try:
        yield
    except RiskError as error:
        raise type(error)(f"line {line}: {error}") from None


def _table_of(lines: Iterator[str], choices: Choices) -> Table:
    """Return the table in a log's lines. It needs a header, unless the user has given the columns by position."""

    def is_header(row: list[str]) -> bool:
        if choices.are_headings_in(row) or _names_both_sides(row):
            return True
        # Naming a result is a weaker sign, since a title may do so too. It is used only if the user gave no positions.
        return not choices.positions and (_names_a_result(row) or _are_outcomes(row))

    table = read_table(lines, is_header)
    table.is_harmless_key = lambda key: not may_matter(key)
    if table.header_line:
        return table
    rows = table.first_rows()
    if choices.positions and rows:
        below = [*rows[1:], *rows[-1:]]
        are_rows = (_is_row(row.cells, next_row.cells, choices.positions) for row, next_row in zip(rows, below))
        table.begin_at(next((index for index, is_row in enumerate(are_rows) if is_row), 0))
        return table
    if choices.roles:
        names = ", ".join(name for names in choices.roles.values() for name in names)
        raise RiskError(f"no line has the headings that --column gives: {names}")
    for line, row in rows:
        if len(row) > 1 and all(map(figure_of, row)):
            raise NoResults(f"line {line}: no header that names the results comes before it")
    raise NoResults("no header that names the results was found")


def _names_both_sides(row: list[str]) -> bool:
    """Return whether the cells are headings that name something of each side, and not the words of a title."""
    meanings = [meaning for meaning in map(meaning_of, row[:1000]) if meaning and meaning.side is not None]
    is_title = any(cell.lower() in _WORDS_OF_TITLES for cell in row)  # as in "Attacker against defender"
    if is_title and all(meaning.kind == "side only" for meaning in meanings):
        return False
    return {meaning.side for meaning in meanings} == {0, 1}


def _names_a_result(row: list[str]) -> bool:
    """Return whether one of the cells is a heading such as `outcome`, or one side's losses."""
    kinds = {meaning.kind for meaning in map(meaning_of, row[:1000]) if meaning}
    return bool(kinds & {"losses", "left", "both losses", "result", "pairs won"})


def _are_outcomes(row: list[str]) -> bool:
    """Return whether the cells that are not empty are several outcomes, such as Attacker, Draw and Defender."""
    filled = [cell for cell in row if cell.strip()]
    return len(filled) > 1 and all(cells.can_read(cells.outcome, cell) for cell in filled)


def _with_a_row_for_each_outcome(table: Table, subject: Subject) -> Table | None:
    """Return the table transposed if it has outcomes for headings and one row of counts or shares, and otherwise None.

    The transposed table has the columns `outcome`, and `count` or `share`.
    """
    if len(table.first_rows()) != 1:
        return None
    row = table.first_rows()[0].cells
    first = 0 if table.headings[0] else 1  # a data frame saves its index in a column without a heading
    outcomes, figures = ([cell for cell in each[first:] if cell.strip()] for each in (table.headings, row))
    if not _are_outcomes(outcomes) or len(figures) != len(outcomes) or not all(map(figure_of, figures)):
        return None
    # With no column for a draw, the columns may hold each side's losses, or the pairs that each side has won.
    if set(map(meaning_of, outcomes)) == {Meaning("side only", 0), Meaning("side only", 1)}:
        return None
    can_be_split = any(roll.matchup.pairs > 1 for roll in subject.matchups.values())
    if can_be_split and {cells.outcome(cell, "") for cell in outcomes} == {"Attacker", "Defender"}:
        return None
    are_counts = all(cells.number_or_none(figure) is not None for figure in figures)
    if not are_counts and any(re.fullmatch(r"\d\.\d{18}e.\d+", figure) for figure in figures):
        return None  # numpy.savetxt writes 0.372 as 3.719999999999999973e-01, which hides how it was rounded
    header = ["outcome", "count" if are_counts else "share"]
    return read_table(map(cells.csv_line, [header, *zip(outcomes, figures)]), is_header=lambda row: row == header)


def _is_row(row: list[str], below: list[str], positions: Sequence[int]) -> bool:
    """Return whether a line is a row, rather than a title or a header, in a log whose columns are given by position.

    `below` is the next line, and `positions` are the places of the columns that the user gave.
    """
    if len(row) <= max(positions):
        return False
    has_index = row[0] == ""
    if row[has_index:] == list(map(str, range(len(row) - has_index))):  # pandas numbers columns that have no names
        return not has_index and below[-1][:1].isdigit()
    if any(cell[:1].isdigit() for cell in row):
        return True
    if len(below) > max(positions) and all(row[at][:1].isalpha() and below[at][:1].isdigit() for at in positions):
        return False  # above numbers, "Attacker wins" is a heading
    return any(_VALUE.match(cells.bare(cell)) and meaning_of(cell) is None and "_" not in cell for cell in row)


class _Claim(NamedTuple):
    """What the columns of one role say about a row's result. A part that they do not state is None."""

    role: str
    attacker_lost: int | None = None
    defender_lost: int | None = None
    is_won: bool | None = None  # whether the attacker won the battle

    @classmethod
    def of_one_side(cls, role: str, side: int, lost: int) -> "_Claim":
        return cls(role, defender_lost=lost) if side == DEFENDER else cls(role, attacker_lost=lost)


class _Reader:
    """What the readers of a roll's row and of a battle's row have in common."""

    def __init__(self, columns: Columns) -> None:
        self._columns = columns

    def has_all_dice(self, side: int) -> bool:
        """Return whether a row shows all the dice that this side threw, and not only the highest."""
        return True

    def require_no_totals(self, row: Cells) -> None:
        """Raise RiskError for a row that is labelled as the sum of the others."""
        for place in (0, *self._columns.used):
            if _TOTAL.fullmatch(cells.bare(row[place])):
                raise RiskError(f"{quoted(row[place])} starts a row of totals, which is not a trial; remove it")

    def share(self, row: Cells) -> Figure:
        """Return the share of the trials that the row stands for."""
        ((text, name),) = self._cells(row, "share")
        figure = figure_of(text)
        if figure is None or figure.bound:
            raise RiskError(f"{name} is {quoted(cells.bare(text))}, not a share such as 0.372 or 37.2%")
        return figure

    def _weight(self, row: Cells) -> int:
        """Return the number of trials that the row stands for."""
        self.require_no_totals(row)
        return next((cells.large_number(*cell) for cell in self._cells(row, "count")), 1)

    def _cells(self, row: Cells, role: str) -> list[tuple[str, str]]:
        """Return the text of each of the role's cells, with the name that a message calls it by."""
        names = self._columns.headings
        return [(row[place], names[place] or f"#{place + 1}") for place in self._columns.roles.get(role, ())]

    def _claims_of_losses(self, row: Cells) -> Iterator[_Claim]:
        """Yield a claim for each role that states losses directly: `attacker_loses`, `defender_loses` and `losses`."""
        for side, role in enumerate(LOSES):
            yield from (_Claim.of_one_side(role, side, cells.number(*cell)) for cell in self._cells(row, role))
        if both := self._cells(row, "losses"):
            yield _Claim("losses", *cells.pair(" ".join(text for text, _ in both), both[0][1]))

    def _combined(self, claims: Sequence[_Claim]) -> tuple[_Claim, str | None]:
        """Return one claim with all that the claims state, and a fault if one of them contradicts the earlier ones.

        If the role of the contradicting column was only guessed, the column may mean something else, and the row may
        well be right. In that case this raises RiskError instead of returning a fault.
        """
        known = _Claim("")
        for claim in claims:
            parts = list(zip(known[1:], claim[1:]))
            known = _Claim._make(["", *(new if old is None else old for old, new in parts)])
            if any(None not in (old, new) and old != new for old, new in parts):
                names, place = self._columns.headings, self._columns.roles[claim.role][0]
                fault = f"{describe(names, place)} does not agree with the row's other results"
                if claim.role in self._columns.chosen:
                    return known, fault
                raise RiskError(
                    f"{fault}; give {option_for(names, place, claim.role)} if it should, "
                    f"or {option_for(names, place)} if it means something else"
                )
        return known, None


class BattleReader(_Reader):
    """Reads a row as a whole battle. Its outcome is both sides' losses, or as much as the columns tell of them."""

    def __init__(self, columns: Columns, question: BattleQuestion) -> None:
        super().__init__(columns)
        self._question, roles = question, columns.roles
        if any(role in roles for role in (*DICE, "pairs_won")) or not columns.has_results:
            raise RiskError(
                "dice and pairs belong to one roll, and a battle's log has a row a battle; use --roll or --rolls"
            )
        attacker, defender = (any(role in roles for role in (LOSES[side], LEFT[side], "losses")) for side in (0, 1))
        # Which parts of a claim make up the outcome. The defender's losses already show who won.
        self._is_stated = attacker, defender, "outcome" in roles and not defender
        self._has_both_losses = attacker and defender

    @property
    def meaning(self) -> str:
        """What an outcome is, as the title of a table of outcomes."""
        if self._has_both_losses:
            return "Losses as (attacker, defender)"
        parts = "the attacker's losses", "the defender's losses", "whether the attacker won"
        return ", and ".join(compress(parts, self._is_stated)).capitalize()

    @property
    def reshape(self) -> Callable[[Losses], Hashable] | None:
        """The function that turns a battle's losses into an outcome, or None if the outcome is the losses."""
        return None if self._has_both_losses else lambda lost: self._outcome(*lost, self._is_won(lost[1]))

    def trial(self, row: Cells) -> Trial:
        """Return the row as a trial. Raises RiskError if it cannot be read."""
        weight, claims = self._weight(row), list(self._claims_of_losses(row))
        for side, role in enumerate(LEFT):
            for cell in self._cells(row, role):
                claims.append(_Claim.of_one_side(role, side, self._question.start[side] - cells.number(*cell)))
        claims = [c if c.defender_lost is None else c._replace(is_won=self._is_won(c.defender_lost)) for c in claims]
        claims += (_Claim("outcome", is_won=_attacker_won(*cell)) for cell in self._cells(row, "outcome"))
        known, fault = self._combined(claims)
        return Trial(None, self._outcome(*known[1:]), (), weight, fault)

    def _is_won(self, defender_lost: int) -> bool:
        return self._question.is_won(self._question.start.after(Losses(0, defender_lost)))

    def _outcome(self, attacker_lost: int | None, defender_lost: int | None, is_won: bool | None) -> Hashable:
        """Return the outcome: both sides' losses if the log has both, and otherwise the parts that the log states."""
        if self._has_both_losses:
            return Losses(attacker_lost, defender_lost)
        parts = tuple(compress((attacker_lost, defender_lost, is_won), self._is_stated))
        return parts[0] if len(parts) == 1 else parts


def _attacker_won(cell: str, heading: str) -> bool:
    """Return whether the cell says that the attacker won. Under a heading like `defender_won`, "true" gives False."""
    text, says = cells.bare(cell).lower(), what_name_says(heading)
    is_about_attacker, is_about_winning = says.side != DEFENDER, says.counted != "losses"
    if text in ("true", "1", "false", "0"):
        return (text in ("true", "1")) == (is_about_attacker == is_about_winning)
    if text in ("win", "won", "loss", "lost"):
        return (text in ("win", "won")) == is_about_attacker
    word = cells.outcome(cell, heading)
    if word not in ("Attacker", "Defender"):
        raise RiskError(f"{heading} is {quoted(cell)}, but a battle is won by the Attacker or the Defender")
    return (word == "Attacker") == is_about_winning


class RollReader(_Reader):
    """Reads a row as one roll. Its outcome is the losses that it states, or else the losses that its dice cause."""

    meaning = "Losses as (attacker, defender)"
    reshape = None

    def __init__(self, columns: Columns, subject: Subject, first_rows: Rows) -> None:
        super().__init__(columns)
        self._subject, self._largest = subject, max(subject.matchups)
        matchup = subject.matchups[self._largest].matchup
        self._hands = matchup.attack, matchup.defend
        if any(role in columns.roles for role in LEFT):
            raise RiskError("armies left say nothing about one roll; use --battle, or log the losses")
        if subject.is_mixed and DICE[0] not in columns.roles:
            raise RiskError(
                "with --rolls each row needs its dice; name them with --column attacker_dice=... and defender_dice=..."
            )
        self._shown = self._largest  # how many dice of each side a row shows
        if columns.has_faces and not subject.is_mixed:
            self._shown = self._dice_shown(first_rows, matchup.pairs)

    def has_all_dice(self, side: int) -> bool:
        return self._shown[side] == self._largest[side]

    def trial(self, row: Cells) -> Trial:
        """Return the row as a trial. Raises RiskError if it cannot be read."""
        weight, throws, thrown = self._weight(row), [], self._largest
        if self._columns.has_faces:
            throws = self._throws(row)
            if self._subject.is_mixed:
                thrown = len(throws[0]), len(throws[1])
        elif DICE[0] in self._columns.roles:
            attack, defend = (cells.number(*self._cells(row, role)[0]) for role in DICE)
            thrown = attack, defend
            if thrown != self._largest and not self._subject.is_mixed:
                raise RiskError(f"it has {attack} dice against {defend}; for a log of several match-ups use --rolls")
        if not self._subject.allows(thrown):
            return Trial(None, None, (), weight, "the rules have no roll of {} dice against {}".format(*thrown))
        matchup = self._subject.matchups[thrown].matchup
        stated, fault = self._stated_losses(row, matchup.pairs)
        shown = thrown if self._subject.is_mixed else self._shown
        for side, throw, hand, count in zip(SIDES, throws, (matchup.attack, matchup.defend), shown):
            if not fault and (len(throw) != count or not _can_show(hand, throw)):
                fault = f"the {side}'s {hand} cannot show {quoted(throw)}"
        due = judge(matchup, *throws) if tuple(map(len, throws)) == shown else None
        if not fault and stated and due and stated != due:
            fault = f"{' against '.join(map(quoted, throws))} costs {tuple(due)}, but the row says {tuple(stated)}"
        return Trial(thrown, stated or due, throws, weight, fault)

    def _stated_losses(self, row: Cells, pairs: int) -> tuple[Losses | None, str | None]:
        """Return the losses that the row's results state, if it has any, and a fault if they cannot all be true."""
        claims = list(self._claims_of_losses(row))
        for cell in self._cells(row, "outcome"):
            by_word = {word: losses for losses, word in headings(pairs).items()}
            word = cells.outcome(*cell)
            if word == "Draw" and word not in by_word:
                return None, f"a roll of {plural(pairs, 'pair')} cannot be a draw"
            is_split = len(claims) > 1 and all(0 not in (c.attacker_lost, c.defender_lost) for c in claims)
            if is_split and "outcome" not in self._columns.chosen and word in ("Attacker", "Defender"):
                continue  # both sides lost armies, yet a log may name one as the winner; the losses decide
            # A word such as "2-1" gives the pairs that each side won, and those are the other side's losses.
            claims.append(_Claim("outcome", *(by_word.get(word) or cells.pair(word, "")[::-1])))
        if won := self._cells(row, "pairs_won"):
            truths = [truth for cell in won for truth in cells.truths(*cell)]
            if len(truths) < max(1, pairs):
                raise RiskError(f"it says who won {len(truths)} pairs, but {pairs} are compared")
            claims.append(_Claim("pairs_won", truths.count(False), truths.count(True)))
        if not claims:
            return None, None
        (_, attacker, defender, _), fault = self._combined(claims)
        if attacker is None:  # each pair costs one army, so one side's losses give the other's
            attacker = pairs - (defender or 0)
        return Losses(attacker, pairs - attacker if defender is None else defender), fault

    def _dice_shown(self, first_rows: Rows, pairs: int) -> Thrown:
        """Return how many dice of each side the rows show. A log may keep only the highest, which are compared."""
        shapes: dict[Thrown, None] = {}
        for row in first_rows:
            with suppress(RiskError):  # the error is raised again, with its line, when all the rows are read
                attack, defend = self._throws(row)
                shapes[len(attack), len(defend)] = None
        smaller = [shape for shape in shapes if shape != self._largest and all(map(le, shape, self._largest))]
        if not smaller:
            return self._largest
        if len(shapes) > 1 or min(smaller[0]) < pairs:
            raise RiskError(
                "some rows have {} dice against {}; for other match-ups than this roll use --rolls".format(*smaller[0])
            )
        for hand, count in zip(self._hands, smaller[0]):
            if count < len(hand.dice) and (len(hand.bonus) > count or min(hand.bonus, default=0) < 0):
                raise RiskError("with this bonus any die may be compared, so the log needs them all")
        return smaller[0]

    def _throws(self, row: Cells) -> list[list[int]]:
        return [self._throw(self._cells(row, role), hand) for role, hand in zip(DICE, self._hands)]

    def _throw(self, written: list[tuple[str, str]], hand: Hand) -> list[int]:
        """Return one side's faces, from one cell that lists them or from a cell for each die."""
        text, name = written[0]
        if len(written) > 1:
            while len(written) > 1 and cells.is_absent(written[-1][0]):
                written = written[:-1]
            throw = [cells.number(*cell) for cell in written]
        elif re.fullmatch(r"\d+,0+", cells.bare(text)):  # one number with a decimal comma
            throw = [cells.number(text, name)]
        else:
            throw = cells.numbers(text, name)
        if not throw:
            raise RiskError(f"{name} is empty")
        faces, digits = faces_of(hand.dice), str(throw[0])
        is_run_together = len(throw) == 1 and throw[0] >= 10  # as in 653
        if is_run_together and (len(digits) == len(hand.dice) or (len(digits) < len(hand.dice) and max(faces) < 10)):
            throw = list(map(int, digits))
        # In a log of several match-ups, a 0 at the end stands for a die that was not thrown.
        while self._subject.is_mixed and len(throw) > 1 and throw[-1] == 0 and 0 not in faces:
            if not self._columns.has_results:  # stated results would tell a face 0 from a missing die
                raise RiskError(f"{name} has a 0, which could be a face or no die; leave the cell empty for no die")
            throw.pop()
        return throw


def _can_show(hand: Hand, throw: Sequence[int]) -> bool:
    """Return whether the hand could have thrown these faces, with each face on a different one of its dice."""
    kinds: Counter[Die] = Counter(hand.numeric_dice)
    unused = {tuple(kinds.values())}  # for each way to match the faces so far, the dice of each kind that are left
    for face in throw:
        able = [index for index, die in enumerate(kinds) if face in die.weights]
        unused = {(*left[:i], left[i] - 1, *left[i + 1 :]) for left in unused for i in able if left[i]}
    return bool(unused)
