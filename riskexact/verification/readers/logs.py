"""A log of someone else's rolls or battles, tallied as it streams by."""

import csv
import re
from collections import Counter
from collections.abc import Container, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from typing import NamedTuple

from riskexact.core import limits
from riskexact.core.errors import RiskError, quoted
from riskexact.game.armies import Losses
from riskexact.game.dice import Die
from riskexact.game.questions import BattleQuestion, Question, RollQuestion
from riskexact.game.rules import Hand
from riskexact.simulation.referee import judge
from riskexact.verification.readers import cells
from riskexact.verification.readers.columns import Columns, read_columns
from riskexact.verification.readers.records import Records, read_records

SIDES = ("attacker", "defender")
_REMEMBERED_ROWS = 100_000
_STRAY_VALUES = 20  # impossible outcomes or faces that are told apart; more would let memory grow


class _Trial(NamedTuple):
    losses: Losses
    throws: Sequence[Sequence[int]]
    weight: int  # how many trials the row stands for
    fault: str | None


@dataclass
class Log:
    losses: Counter[Hashable] = field(default_factory=Counter)
    faces: tuple[Counter[Hashable], ...] = field(default_factory=lambda: (Counter(), Counter()))
    has_results: bool = True  # or else the losses are ours, from its dice
    faulty_trials: int = 0
    first_fault: str | None = None  # a row that cannot be right, whatever the luck
    remarks: list[str] = field(default_factory=list)


def read_log(lines: Iterator[str], question: Question, possible: Container[Hashable]) -> Log:
    records = read_records(lines)
    each = question.matchup if isinstance(question, RollQuestion) else None
    dice_rolled = (len(each.attack.dice), len(each.defend.dice)) if each else None
    try:
        columns = read_columns(records.headings, records.first_rows, dice_rolled)
        reader = _Reader(columns, question, possible)
    except RiskError as error:
        raise RiskError(f"line {records.header_line}: {error}") from None
    try:
        reader.read(records)
    except csv.Error as error:
        raise RiskError(f"line {records.line()}: the row is broken ({error}); check its quotes") from None
    log = reader.log
    if not log.losses.total():
        raise RiskError("the log is empty below its header, so there is nothing to check")
    limits.COUNTED_TRIALS.check(log.losses.total())
    log.has_results = bool(columns.results)
    if columns.ignored:
        log.remarks.append(f"columns that were not read: {', '.join(map(quoted, columns.ignored[:20]))}")
    if records.titles:
        log.remarks.append(f"{records.titles} line(s) above the header were taken as a title")
    return log


class _Reader:
    def __init__(self, columns: Columns, question: Question, possible: Container[Hashable]) -> None:
        self.log = Log()
        self._columns, self._question, self._possible = columns, question, possible
        self._matchup = question.matchup if isinstance(question, RollQuestion) else None
        self._strays: set[Hashable] = set()
        if self._matchup and columns.are_survivors:
            raise RiskError("armies left say nothing about one roll; use --battle, or log the losses")
        if not self._matchup and (columns.dice or not columns.results):
            raise RiskError("dice belong to one roll, and a battle's log has a row a battle; use --roll")

    def read(self, records: Records) -> None:
        """Tally all rows. Each distinct row is parsed once, and its repeats are only counted."""
        pick, width = itemgetter(*self._columns.used), len(records.headings)
        repeats: dict[tuple[str, ...], int] = {}
        trials: dict[tuple[str, ...], _Trial] = {}
        for row in records.rows:
            if len(row) != width:
                row = _fitted(row, width, records.line())
            key = pick(row)
            if key in repeats:
                repeats[key] += 1
            elif any(cell.strip() for cell in row):
                if len(repeats) >= _REMEMBERED_ROWS:
                    self._tally(trials, repeats)
                trials[key], repeats[key] = self._understood(row, records.line()), 1
        self._tally(trials, repeats)

    def _tally(self, trials: dict[tuple[str, ...], _Trial], repeats: dict[tuple[str, ...], int]) -> None:
        for key, trial in trials.items():
            if times := trial.weight * repeats[key]:
                self.log.losses[self._told_apart(trial.losses, trial.losses in self._possible)] += times
                for faces, throw in zip(self.log.faces, trial.throws):
                    for face in throw:
                        faces[self._told_apart(face, not trial.fault or face in faces)] += times
                if trial.fault:
                    self.log.faulty_trials += times
                    self.log.first_fault = self.log.first_fault or trial.fault
        trials.clear()
        repeats.clear()

    def _told_apart(self, value: Hashable, is_usual: bool) -> Hashable:
        if not is_usual and len(self._strays) < _STRAY_VALUES:
            self._strays.add(value)
        return value if is_usual or value in self._strays else "other"

    def _understood(self, row: list[str], line: int) -> _Trial:
        try:
            trial = self._trial(row)
        except RiskError as error:
            raise RiskError(f"line {line}: {error}") from None
        return trial._replace(fault=f"line {line}: {trial.fault}") if trial.fault else trial

    def _trial(self, row: list[str]) -> _Trial:
        columns, names = self._columns, self._columns.names
        if re.fullmatch(r"(grand |sub)?totals?:?|sum:?", cells.bare(row[0]), re.IGNORECASE):
            raise RiskError(f"{quoted(row[0])} starts a row of totals, which is no trial; remove it")
        count = 1 if columns.count is None else cells.large_number(row[columns.count], names[columns.count])
        results = [cells.number(row[index], names[index]) for index in columns.results]
        if columns.are_survivors and isinstance(self._question, BattleQuestion):
            results = [start - left for start, left in zip(self._question.start, results)]
        throws, fault = [], None
        if self._matchup and columns.dice:
            hands = self._matchup.attack, self._matchup.defend
            throws = [self._throw(row, indices, hand) for indices, hand in zip(columns.dice, hands)]
            for side, throw, hand in zip(SIDES, throws, hands):
                if not _can_show(hand, throw):
                    fault = fault or f"the {side}'s {hand} cannot show {quoted(throw)}"
            complete = all(len(throw) == len(hand.dice) for throw, hand in zip(throws, hands))
            due = judge(self._matchup, *throws) if complete else None
            if results and due and tuple(results) != due:
                shown = " against ".join(map(quoted, throws))
                fault = fault or f"{shown} costs {tuple(due)}, but the row says {tuple(results)}"
            results = results or list(due or (0, 0))
        losses = Losses(*results)
        if losses not in self._possible:
            fault = fault or f"the losses {tuple(losses)} are impossible"
        return _Trial(losses, throws, count, fault)

    def _throw(self, row: list[str], indices: Sequence[int], hand: Hand) -> list[int]:
        names = self._columns.names
        if len(indices) > 1 or (len(hand.dice) == 1 and re.fullmatch(r"\d+,0+", cells.bare(row[indices[0]]))):
            filled = [i for n, i in enumerate(indices) if n < len(hand.dice) or cells.bare(row[i]) not in ("", "None")]
            return [cells.number(row[index], names[index]) for index in filled]
        throw = cells.dice(row[indices[0]], names[indices[0]])
        if not throw:
            raise RiskError(f"{names[indices[0]]} is empty")
        if len(throw) == 1 < len(hand.dice) == len(str(throw[0])) and throw[0] > 0:  # "653"
            return [int(digit) for digit in str(throw[0])]
        return throw


def _fitted(row: list[str], width: int, line: int) -> list[str]:
    """The row padded or cut to the header's width. Only empty cells, which spreadsheets add and drop, may go."""
    if any(cell.strip() for cell in row[width:]):
        raise RiskError(f"line {line}: the row has {len(row)} cells, but the header has {width}")
    return (row + [""] * width)[:width]


def _can_show(hand: Hand, throw: Sequence[int]) -> bool:
    """Whether each face can be given to a die of its own."""
    kinds: Counter[Die] = Counter(hand.real_dice)
    unused = {tuple(kinds.values())}
    for face in throw:
        able = [index for index, die in enumerate(kinds) if face in die.weights]
        unused = {(*left[:i], left[i] - 1, *left[i + 1 :]) for left in unused for i in able if left[i]}
    return (0,) * len(kinds) in unused
