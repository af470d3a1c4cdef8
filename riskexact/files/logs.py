"""Whether a column of a log depends on the outcome of each row's dice, in whatever form it shows that.

Columns that were not read, or were read on a guess, and that could change the verdict.

A log of someone else's rolls or battles, tallied as it streams by.
"""

import csv
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import chain, islice, pairwise, zip_longest
from math import log, sqrt
from operator import itemgetter
from typing import Any, NamedTuple

from riskexact.core import limits
from riskexact.core.errors import RiskError
from riskexact.core.values import label
from riskexact.files import cells, choices
from riskexact.files.cells import Figure, figure_of
from riskexact.files.choices import LOSES, RESULTS, Choices, Meaning, meaning_of, option_for
from riskexact.files.columns import (
    Columns,
    Rows,
    Subject,
    Thrown,
    holds_shares,
    is_numeric,
    numbers_the_rows,
    read_columns,
)
from riskexact.files.tables import Records, read_records
from riskexact.files.trials import BattleReader, RollReader, Trial, is_row_of_totals, trial_reader

_NUMBER = re.compile(r"(?<!\d)\d{1,15}(?!\d)", re.ASCII)
_MOST_NUMBERS = 30  # in one cell
_COMMON = 3  # rarer values are lumped together, since Pearson's statistic needs a few of each

Result = tuple[Hashable, Hashable]  # a row's match-up, and its outcome


def follows(texts: Sequence[str], results: Sequence[Result]) -> bool:
    """Whether any reading of the cells depends on the outcome within a match-up, at a level of about one in 20,000."""
    readings = {reading for reading in _readings(texts) if len(_lumped(reading)) > 1}
    for reading in readings:
        statistic, freedom = _pearson_by_matchup(reading, results)
        # The logarithm is Bonferroni's allowance for the number of readings.
        if statistic > freedom + 4 * sqrt(2 * freedom) + 10 + 2 * log(len(readings)):
            return True
    return False


def _readings(texts: Sequence[str]) -> Iterator[tuple[Hashable, ...]]:
    """The column as it stands, its words alone, each of its numbers, and how each of those changes.

    Armies may be logged before a roll or after it, so a change may belong to either of its two rows.
    """
    yield tuple(texts)
    yield tuple(_NUMBER.sub("", text) for text in texts)
    for numbers in islice(zip_longest(*(map(int, _NUMBER.findall(text)) for text in texts)), _MOST_NUMBERS):
        changes = [None if before is None or after is None else after - before for before, after in pairwise(numbers)]
        yield from (numbers, (*changes, None), (None, *changes))


def _lumped(values: Iterable[Hashable]) -> set[Hashable]:
    return {value if times >= _COMMON else None for value, times in Counter(values).items()}


def _pearson_by_matchup(values: Sequence[Hashable], results: Sequence[Result]) -> tuple[float, int]:
    """The chi-squared statistic of independence and its degrees of freedom, each summed over the match-ups."""
    common, tables = _lumped(values), defaultdict[Hashable, Counter[tuple[Hashable, Hashable]]](Counter)
    for value, (matchup, outcome) in zip(values, results):
        tables[matchup][value if value in common else None, outcome] += 1
    statistic, freedom = 0.0, 0
    for table in tables.values():
        across, down = (Counter(pair[axis] for pair in table.elements()) for axis in (0, 1))
        statistic += table.total() * (sum(n * n / (across[x] * down[y]) for (x, y), n in table.items()) - 1)
        freedom += (len(across) - 1) * (len(down) - 1)
    return statistic, freedom


_FEW_ROWS = 12  # so few could be trials or a summary
_SMALL_COUNT = 30  # counts no larger could hardly change a verdict
_LISTED_DICE = re.compile(r"[\[(]?[1-9](?:(?:, |[ ;|-])[1-9]){1,9}[\])]?")

Advice = Callable[[int], str]  # given a column that may hold results or dice, the options that would read it


class Doubts(NamedTuple):
    """Each is a message that shows the option which settles it."""

    any_verdict: str | None  # no verdict can be given
    about_passing: str | None  # the file cannot pass, but what was read can still fail
    about_failing: str | None  # the frequencies cannot fail it


def doubts_about(columns: Columns, subject: Subject, rows: Rows, trials: Sequence[Trial], advice: Advice) -> Doubts:
    """Judged from the log's first rows, and the trials that they were read as."""
    is_summary = not _are_in_random_order([(trial.thrown, trial.outcome) for trial in trials])
    unread = [place for place in columns.unread if any(not cells.is_absent(row[place]) for row in rows)]
    counts = [place for place in unread if _may_count(columns, subject, rows, trials, place, is_summary)]
    of_results = (
        f"the column {columns.named([place])} {doubt}; {_to_read_or_ignore(columns, [place], advice)}"
        for place in unread
        for doubt in _of_results(columns, subject, rows, trials, place)
    )
    if "share" in columns.roles:
        return Doubts(None, next(chain(_beside_shares(columns, rows, unread, counts), of_results), None), None)
    others = [place for place in counts if "count" in columns.roles and not _follows_counts(rows, trials, place)]
    has_count = "count" in columns.chosen or len({trial.weight for trial in trials}) > 1
    of_counts = [
        _settle(columns, place, "may or may not count trials", "share" if holds_shares(rows, place) else "count")
        for place in counts
        if not has_count
    ]
    about_failing = None
    if "count" in columns.roles and "count" not in columns.chosen:
        (place,) = columns.roles["count"]
        values = [cells.number_or_none(row[place]) for row in rows]
        if _mostly_counts_up(rows, place):
            of_counts.append(_settle(columns, place, "may count trials, or only number the rows", "count"))
        elif not is_summary and len(set(values)) > 1:
            about_failing = _settle(
                columns, place, "may not count trials, since the rows look like single ones", "count"
            )
    about_passing = next(of_results, None)
    if not about_passing and not columns.has_results:
        about_passing = _of_following(columns, [place for place in unread if _follows(rows, trials, place)], advice)
    of_frequencies = (
        _settle(columns, place, "has other frequencies than the counts, and was not checked", "count")
        for place in others
        if choices.speaks_of_a_count(columns.names[place]) and is_summary
    )
    return Doubts(next(iter(of_counts), None), about_passing or next(of_frequencies, None), about_failing)


def _beside_shares(columns: Columns, rows: Rows, unread: list[int], counts: list[int]) -> Iterator[str]:
    for place in unread:
        if place in counts or holds_shares(rows, place):
            way = f"give {option_for(columns.names, place)} if that is all right"
            yield f"the column {columns.named([place])} may hold frequencies too, which were not checked; {way}"


def _are_in_random_order(outcomes: Sequence[Hashable]) -> bool:
    """Whether a row has the outcome of the one before about as often as in trials.

    A summary lists each outcome once, or once for each batch, or sorted.
    """
    rows = len(outcomes)
    if rows <= _FEW_ROWS:
        return False
    expected = sum(n * (n - 1) for n in Counter(outcomes).values()) / rows
    repeats = sum(a == b for a, b in pairwise(outcomes))
    return expected / 2 < repeats < (expected + rows - 1) / 2


def _may_count(
    columns: Columns, subject: Subject, rows: Rows, trials: Sequence[Trial], place: int, is_summary: bool
) -> bool:
    name, values = columns.names[place], {cells.number_or_none(row[place]) for row in rows}
    if not is_numeric(rows, place) or numbers_the_rows(rows, place, fewest=2) or values == {1}:
        return False
    if meaning_of(name) == Meaning("perhaps count"):
        return True
    is_small = all(value is not None and value <= _SMALL_COUNT for value in values)
    is_setting = len(values) == 1 and is_small
    if choices.speaks_of_a_count(name):
        return is_summary or not (is_setting or _has_other_noun(name))
    if meaning_of(name) not in (None, Meaning("share")) or columns.has_faces or is_setting:
        return False
    if len({(trial.thrown, trial.outcome) for trial in trials}) == len(trials):  # each outcome has one row
        return len({row[place] for row in rows}) > 1 or not choices.is_a_label(name)
    is_index = place == 0 and not name  # as a data frame saves it
    is_length = subject.is_battle and bool(re.search("roll|round|turn", name, re.I))
    return is_summary and not (
        choices.is_a_label(name) or is_index or is_length or (is_small and len(rows) <= _FEW_ROWS)
    )


def _mostly_counts_up(rows: Rows, place: int) -> bool:
    """Whether the column is a counter, which may start again."""
    values = [cells.number_or_none(row[place]) for row in rows]
    steps = [b - a if a is not None and b is not None else None for a, b in pairwise(values)]
    restarts = all(step == 1 or value == values[0] for step, value in zip(steps, values[1:])) and 1 in steps
    return len(rows) >= 10 and (restarts or 2 * steps.count(1) > len(rows))


def _follows_counts(rows: Rows, trials: Sequence[Trial], place: int) -> bool:
    """Whether the column is about in proportion to the counts, as their shares or the exact chances are."""
    figures, total = [figure_of(row[place]) for row in rows], sum(trial.weight for trial in trials)
    if not total or not (whole := sum(figure.value for figure in figures if figure)):
        return False
    shares = (figure.value / whole if figure else 0 for figure in figures)
    return all(abs(share - trial.weight / total) < 0.01 + 3 / sqrt(total) for share, trial in zip(shares, trials))


def _has_other_noun(name: str) -> bool:
    """Whether the heading is one such as `army_count`, which counts something else."""
    return bool(re.search("arm|troop|unit|dice|die|card|territor|player|roll", name, re.I))


def _of_results(columns: Columns, subject: Subject, rows: Rows, trials: Sequence[Trial], place: int) -> Iterator[str]:
    name, values = columns.names[place], [cells.bare(row[place]) for row in rows]
    meaning = meaning_of(name)
    is_named = choices.speaks_of_an_outcome(name)
    if not columns.has_results:
        is_in_doubt = is_named or (meaning is not None and meaning.kind == "left")
    elif sum(role in columns.roles for role in RESULTS) == 1 and any(role in columns.roles for role in LOSES):
        other_side = "def" if LOSES[0] in columns.roles else "att"
        is_in_doubt = is_named or (other_side in name.lower() and not meaning and is_numeric(rows, place))
        is_in_doubt &= not _is_derived(name, values, trials) or len(set(values)) == 1
    else:
        is_in_doubt = is_named and not _is_derived(name, values, trials)
    if is_in_doubt:
        yield "seems to hold results, which were not checked"
    if not columns.has_faces and not subject.is_battle and _may_be_dice(name, rows, place):
        yield "seems to hold dice, which were not checked"


def _is_derived(name: str, values: Sequence[str], trials: Sequence[Trial]) -> bool:
    """Whether the column only restates the results that were read: as a running figure, or as a function of them."""
    results = [(trial.thrown, trial.outcome) for trial in trials]
    is_running = re.search("total|cum|running|sum|rate|mean|av(?:g|erage)|streak", name, re.I)
    return bool(is_running) or len(set(zip(results, values))) == len(set(results))


def _may_be_dice(name: str, rows: Rows, place: int) -> bool:
    values = {cells.bare(row[place]) for row in rows}
    if choices.is_a_label(name) or len(values) == 1 or _mostly_counts_up(rows, place):
        return False
    if all(map(_LISTED_DICE.fullmatch, values)):
        return len(values) > 3 or choices.speaks_of_dice(name)
    faces = [cells.number_or_none(value) for value in values]
    is_named = choices.speaks_of_dice(name) or meaning_of(name) in (Meaning("die", 0), Meaning("die", 1))
    return is_named and all(face is not None and 0 <= face <= 8 for face in faces)


def _follows(rows: Rows, trials: Sequence[Trial], place: int) -> bool:
    return follows([cells.bare(row[place]) for row in rows], [(trial.thrown, trial.outcome) for trial in trials])


def _of_following(columns: Columns, places: Sequence[int], advice: Advice) -> str | None:
    """Return the doubt about these columns, which follow the outcome of the dice, if there are any."""
    if not places:
        return None
    named = columns.named(places)
    found = f"the column {named} follows" if len(places) == 1 else f"the columns {named} follow"
    way = _to_read_or_ignore(columns, places, advice)
    return f"{found} the outcome of the dice, so the results were not checked; {way}"


def _to_read_or_ignore(columns: Columns, places: Sequence[int], advice: Advice) -> str:
    ignoring = " ".join(option_for(columns.names, place) for place in places)
    rest = "the other columns" if columns.has_results else "the faces"
    return f"{advice(places[0])}; or to check {rest} alone, give {ignoring}"


def _settle(columns: Columns, place: int, doubt: str, role: str) -> str:
    """Return a doubt about a column of counts or shares, with the option for each answer."""
    holds = "the trials" if role == "count" else "the share of the trials"
    options = f"give {option_for(columns.names, place, role)}, and if not, {option_for(columns.names, place)}"
    return f"the column {columns.named([place])} {doubt}; if it holds {holds} behind each row, {options}"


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
