"""A log of someone else's rolls or battles, tallied as it streams by."""

import csv
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any, NamedTuple

from riskexact.core import limits
from riskexact.core.errors import RiskError
from riskexact.core.outcomes import label
from riskexact.files.readers.choices import Choices, option_for
from riskexact.files.readers.columns import Columns, read_columns
from riskexact.files.readers.doubts import Advice, Doubts, doubts_about
from riskexact.files.readers.figures import Figure
from riskexact.files.readers.records import Records, read_records
from riskexact.files.readers.subjects import Subject, Thrown
from riskexact.files.readers.trials import BattleReader, RollReader, Trial, is_row_of_totals, trial_reader

_REMEMBERED_ROWS = 100_000
_STRAY_VALUES = 20  # impossible outcomes or faces that are told apart; more would let memory grow
Shares = dict[Thrown | None, dict[Hashable, Figure]]


class Dice(NamedTuple):
    """Some of one side's dice: all of them, or if the log has only the highest, those of one rank from 1."""

    side: int
    rank: int | None


@dataclass
class Tally:
    outcomes: dict[Thrown | None, Counter[Hashable]] = field(default_factory=lambda: defaultdict(Counter))
    faces: dict[Dice, Counter[Hashable]] = field(default_factory=lambda: defaultdict(Counter))
    trials: int = 0
    faulty_trials: int = 0
    first_fault: str | None = None  # a row that cannot be right, whatever the luck


class Log:
    """A log whose columns are understood, and whose rows are still to be read. Raises RiskError for a bad one."""

    def __init__(self, lines: Iterator[str], subject: Subject, choices: Choices) -> None:
        self._records: Records = read_records(lines, choices, subject.has_split_outcomes)
        # A row such as "Total" must not decide what the columns hold. It is refused when it is reached.
        rows = [row for row in self._records.first_rows if not is_row_of_totals(row)]
        self._subject, self.first_rows = subject, rows
        try:
            self.columns: Columns = read_columns(self._records.headings, rows, subject, choices)
            self.reader: RollReader | BattleReader = trial_reader(self.columns, subject, rows)
        except RiskError as error:
            raise type(error)(f"line {self._records.header_line}: {error}") from None
        self._strays: set[Hashable] = set()

    @property
    def remarks(self) -> list[str]:
        remarks = self.columns.in_words()
        if titles := self._records.titles:
            remarks.append(f"{titles} line(s) at the top were taken as a title")
        return remarks + [self._spanning(place) for place in self._records.spans if place < len(self.columns.names)]

    @property
    def line(self) -> int:
        """The number of the line that was read last."""
        return self._records.line()

    def doubts(self, advice: Advice) -> Doubts:
        rows, trials = [], []
        for row in self.first_rows:
            with suppress(RiskError):  # which `tally` reports, with its line
                trials.append(self.reader.trial(row))
                rows.append(row)
        doubts = doubts_about(self.columns, self._subject, rows, trials, advice)
        for place, span in self._records.spans.items():
            if span.holds_rows and place in self.columns.unread:
                way = f"check its quotes, or give {option_for(self.columns.names, place)} if that is right"
                return doubts._replace(about_passing=f"{self._spanning(place)}, and may have swallowed rows; {way}")
        return doubts

    def _spanning(self, place: int) -> str:
        first, last, _ = self._records.spans[place]
        return f"a cell in the column {self.columns.named([place])} spans lines {first} to {last}"

    def tally(self, possible: Callable[[Thrown | None], Container[Hashable]]) -> Tally:
        """Read all the rows. `possible` gives the outcomes that a match-up, or the battle, can have."""
        tally = Tally()
        with self._reading():
            for trial, repeats in self._trials(possible):
                if times := trial.weight * repeats:
                    self._add(tally, trial, times)
        if not tally.trials:
            raise RiskError("the log is empty below its header, so there is nothing to check")
        limits.COUNTED_TRIALS.check(tally.trials)
        return tally

    def shares(self) -> Shares:
        """Read all the rows of a log of shares: for each match-up, or for the battle, the share of each outcome."""
        if self.columns.has_faces:
            raise RiskError("shares are checked for outcomes, and not for the faces of dice; log counts, or no faces")
        found: Shares = defaultdict(dict)
        with self.reading_rows() as rows:
            for row in rows:
                trial, figure = self.reader.trial(row), self.reader.share(row)
                if trial.fault or trial.outcome in found[trial.thrown]:
                    raise RiskError(trial.fault or f"the outcome {label(trial.outcome)} has a second share")
                found[trial.thrown][trial.outcome] = figure
        if not found:
            raise RiskError("the log is empty below its header, so there is nothing to check")
        if all(sum(figure.value for figure in each.values() if not figure.is_percent) > 50 for each in found.values()):
            return {thrown: {o: figure.as_percent() for o, figure in each.items()} for thrown, each in found.items()}
        return found

    @contextmanager
    def reading_rows(self) -> Iterator[Iterator[list[str]]]:
        """Give every row that is not empty, and add its line to any error that is raised while it is read."""

        def rows() -> Iterator[list[str]]:
            for row in self._records.rows(self.columns.used):
                if any(cell.strip() for cell in row):
                    self.reader.require_no_totals(row := _fitted(row, len(self._records.headings), self.line))
                    yield row

        with self._reading():
            try:
                yield rows()
            except RiskError as error:
                has_line = str(error).startswith("line ")
                raise RiskError(error if has_line else f"line {self.line}: {error}") from None

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except csv.Error as error:
            raise RiskError(f"line {self._records.line()}: the row is broken ({error}); check its quotes") from None

    def _trials(self, possible: Callable[[Any], Container[Hashable]]) -> Iterator[tuple[Trial, int]]:
        """Each distinct row is parsed once, and its repeats are only counted."""
        records, used = self._records, self.columns.used
        pick, width = itemgetter(*used), len(records.headings)
        repeats: dict[Any, int] = {}
        trials: list[Trial] = []
        for row in records.rows(used):
            if len(row) != width:
                row = _fitted(row, width, records.line())
            key = pick(row)
            if key in repeats:
                repeats[key] += 1
            elif any(cell.strip() for cell in row):
                if len(repeats) >= _REMEMBERED_ROWS:
                    yield from zip(trials, repeats.values())
                    trials, repeats = [], {}
                trials.append(self._understood(row, records.line(), possible))
                repeats[key] = 1
        yield from zip(trials, repeats.values())

    def _understood(self, row: Sequence[str], line: int, possible: Callable[[Any], Container[Hashable]]) -> Trial:
        try:
            trial = self.reader.trial(row)
        except RiskError as error:
            raise RiskError(f"line {line}: {error}") from None
        fault = trial.fault
        if not fault and trial.outcome not in possible(trial.thrown):
            what = "losses {} are" if self.reader.reshape is None else "outcome {} is"
            fault = f"the {what.format(label(trial.outcome))} impossible"
        return trial._replace(fault=f"line {line}: {fault}") if fault else trial

    def _add(self, tally: Tally, trial: Trial, times: int) -> None:
        tally.trials += times
        if trial.outcome is not None:
            self._count(tally.outcomes[trial.thrown], trial.outcome, times, trial)
        for side, throw in enumerate(trial.throws):
            is_whole = self._subject.is_mixed or self.reader.shown[side] == trial.thrown[side]  # type: ignore[union-attr, index]
            for rank, face in enumerate(sorted(throw, reverse=True)[: limits.DICE.most], 1):
                if is_whole or not trial.fault:
                    self._count(tally.faces[Dice(side, None if is_whole else rank)], face, times, trial)
        if trial.fault:
            tally.faulty_trials += times
            tally.first_fault = tally.first_fault or trial.fault

    def _count(self, counts: Counter[Hashable], value: Hashable, times: int, trial: Trial) -> None:
        if trial.fault and value not in counts and not _is_small(value):
            if len(self._strays) < _STRAY_VALUES:
                self._strays.add(value)
            value = value if value in self._strays else "other"
        counts[value] += times


def _is_small(value: Hashable) -> bool:
    """Whether there are few values like this one, so that they can all be told apart."""
    return all(isinstance(part, int) and 0 <= part <= 20 for part in (value if isinstance(value, tuple) else [value]))


def _fitted(row: list[str], width: int, line: int) -> list[str]:
    """The row padded or cut to the header's width. Only empty cells, which spreadsheets add and drop, may go."""
    if any(cell.strip() for cell in row[width:]):
        raise RiskError(f"line {line}: the row has {len(row)} cells, but the header has {width}")
    return (row + [""] * width)[:width]
