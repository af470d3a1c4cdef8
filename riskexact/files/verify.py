"""What `verify` was asked to check, and the check that follows from it.

A verdict on each of someone else's files.
"""

import os
import stat
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, BinaryIO, NamedTuple, Unpack

from riskexact.core import inputs, limits
from riskexact.core.errors import RiskError, quoted
from riskexact.core.files import FileId, file_id
from riskexact.core.progress import progress
from riskexact.evidence.significance import read_alpha
from riskexact.files.choices import LOG_ROLES, ODDS_ROLES, Choices
from riskexact.files.coincidences import SimulatedRows, unjudged_in, warnings_for
from riskexact.files.columns import Subject
from riskexact.files.log_verdicts import LogCheck
from riskexact.files.sources import files_in, foreign_kind, parts_of
from riskexact.files.student_tables import Marked, TableCheck
from riskexact.files.verdict import Verdict
from riskexact.game.editions import RulesLike, read_rules
from riskexact.game.questions import BattleQuestion, Question, RollQuestion
from riskexact.game.rules import require_numeric
from riskexact.game.tactics import BATTLE, ROLL, TacticsOptions
from riskexact.rolls.methods import require_rolls
from riskexact.rolls.roll import Roll

Check = Callable[[Iterator[str]], Verdict | Marked]


@dataclass(frozen=True)
class Request:
    """The arguments of `verify`, as a user gave them."""

    rules: RulesLike = None
    roll: Any = None
    battle: Any = None
    rolls: bool = False
    odds: bool = False
    tactics: TacticsOptions = field(default_factory=TacticsOptions)
    alpha: float = 1e-6
    exact: bool = False
    columns: Any = None
    ignore: Any = ()
    trials: Any = ()
    of: Any = None
    transposed: bool = False
    places: Any = None

    def __post_init__(self) -> None:
        for name, pair in (("roll", self.roll), ("battle", self.battle)):
            if pair is not None and (not isinstance(pair, list | tuple) or len(pair) != 2):
                raise RiskError(f"{name} must be a pair, such as (3, 2), not {quoted(pair)}")
        for name in ("rolls", "odds", "exact", "transposed"):
            inputs.switch(getattr(self, name), name)
        if len(given := [name for name in ("roll", "battle", "rolls", "odds") if getattr(self, name)]) > 1:
            raise RiskError(f"the files are of one kind: give {given[0]} or {given[1]}, not both")
        (BATTLE if self.battle or self.odds else ROLL).read(self.tactics)
        if self.exact and self.kind in ("odds", "tables"):
            raise RiskError("--exact is for counts of all cases; say what they count, as with --roll 3 2")
        if self._trials and self.exact:
            raise RiskError("all cases are no sample; give --exact or --trials, not both")
        if len(self._trials) > 1 and self.kind != "tables":
            raise RiskError("with --odds or a log, --trials is one number: the trials behind each figure")
        for name in ("of", "transposed", "places"):
            if getattr(self, name) is not None and getattr(self, name) is not False and not self.odds:
                raise RiskError(f"--{name} is for a table of odds; add --odds")

    @property
    def kind(self) -> str:
        return "log" if self.roll or self.battle else "rolls" if self.rolls else "odds" if self.odds else "tables"

    def check(self) -> tuple[Question, Check]:
        """The question that the files answer, and how to check each."""
        choices = Choices.read(self.columns, self.ignore, ODDS_ROLES if self.odds else LOG_ROLES)
        if self.odds:
            return self._of_odds(choices)
        how = choices, self.alpha, self.exact, next(iter(self._trials), None)
        if self.battle:
            from riskexact.battles.battle import battle  # rolls need no networkx

            fight = battle(self.battle[0], self.battle[1], self.rules, **self.tactics)
            require_numeric(fight.question.rules, "verify")
            losses = fight.losses
            return fight.question, LogCheck(Subject(fight.question), lambda _: losses, *how)
        rules, (attack, defend) = read_rules(self.rules), self.roll or (None, None)
        question = RollQuestion(rules, rules.most_dice) if self.rolls else RollQuestion.read(attack, defend, rules)
        require_numeric(question.rules, "verify")
        subject = Subject(question, is_mixed=self.rolls)
        require_rolls(each.matchup for each in subject.matchups.values())
        if self.kind != "tables":
            losses_in = cache(lambda thrown: Roll(subject.matchups[thrown]))
            return question, LogCheck(subject, losses_in, *how)
        if choices:
            raise RiskError(
                "--column and --ignore are for logs and for --odds; say what the files are, as with --roll 3 2"
            )
        return question, TableCheck(Roll(question), self.alpha, self._trials)

    def _of_odds(self, choices: Choices) -> tuple[Question, Check]:
        # Logs need none of the battles' code.
        from riskexact.battles.process import tabulated
        from riskexact.battles.quantities import read_quantity
        from riskexact.files.odds_verdicts import OddsCheck

        of = read_quantity("win" if self.of is None else self.of, "a table of odds")
        places = None if self.places is None else inputs.whole(self.places, "places", 1, limits.DIGITS)
        question = BattleQuestion.read(1, 1, self.rules, BATTLE.read(self.tactics))
        require_numeric(question.rules, "verify")
        trials = next(iter(self._trials), None)
        return tabulated(question), OddsCheck(question, choices, self.alpha, trials, of, self.transposed, places)

    @property
    def _trials(self) -> list[int]:
        given = () if self.trials is None else inputs.one_or_many(self.trials)
        return [inputs.whole(trials, "trials", 1, limits.COUNTED_TRIALS) for trials in given]


FileName = str | os.PathLike[str]


def verify(
    files: FileName | Iterable[FileName],
    rules: RulesLike = None,
    *,
    roll: Sequence[Any] | None = None,
    battle: Sequence[int] | None = None,
    alpha: float = 1e-6,
    rolls: bool = False,
    odds: bool = False,
    exact: bool = False,
    columns: Mapping[str, str | Sequence[str]] | None = None,
    ignore: str | Sequence[str] = (),
    trials: int | Sequence[int] = (),
    of: str | None = None,
    transposed: bool = False,
    places: int | None = None,
    strict: bool = False,
    **tactics: Unpack[TacticsOptions],
) -> "Verification":
    """Check logs, tables of odds, or tables in the report's layout, as `riskexact verify` does.

    Parameters
    ----------
    files : path or sequence of paths
        A folder stands for the files in it and below it, and "-" for standard input.
    rules, **tactics
        As `battle` takes them. The dice must be numbered.
    roll : (attack, defend), optional
        The files are logs of this roll.
    battle : (attackers, defenders), optional
        The files are logs of this battle.
    rolls : bool
        The files are logs of any mix of match-ups.
    odds : bool
        The files are tables of win chances. With none of these four, they are tables in the report's layout.
    exact : bool
        A log's counts claim to be all cases, and not a sample.
    columns : mapping, optional
        For a role such as "count", the heading of its column, a position such as "#2", or a list of those.
    ignore : str or sequence of str
        Columns that do not matter.
    trials : int or sequence of int
        The rows that a report's table must have, or the trials behind a log's shares, behind its row of
        total losses, or behind each cell of a table of odds.
    of : "attacker_losses", "defender_losses" or "rolls", optional
        A table of odds holds these means, as `grid` has them.
    transposed : bool
        A grid of odds has the defenders down, and the attackers across.
    places : int, optional
        Judge only so many decimal places of a table of odds.
    strict : bool
        Whether a warning makes a file inconsistent.
    alpha : float
        Right dice are called inconsistent with at most this chance a file.

    Returns
    -------
    Verification
        It has `files`, their `verdicts`, and the worst `status`: 0 consistent, 1 inconsistent,
        2 unreadable. It is true only if every file is consistent.

    Raises
    ------
    RiskError
        If an argument cannot be read. A file that cannot be read gets a verdict instead.

    Examples
    --------
    >>> verify("no-such-log.csv", roll=(3, 2)).verdicts[0].word
    'unreadable'
    """
    alpha, strict = read_alpha(alpha), inputs.switch(strict, "strict")
    listed = [found for name in _names(files) for found in files_in(name)]
    request = Request(
        rules, roll, battle, rolls, odds, tactics, alpha, exact, columns, ignore, trials, of, transposed, places
    )
    (question, check), kind = request.check(), request.kind
    results = [
        result
        for path, fault in progress(listed, "files")
        for result in ([_Result(path, Marked(Verdict("unreadable", fault)))] if fault else _results(path, check, kind))
    ]
    verdicts = [result.marked.verdict for result in results]
    if isinstance(check, TableCheck):
        handed = [
            SimulatedRows(each.name, (each.file or each.name, each.sheet), each.marked.simulated) for each in results
        ]
        found = zip(verdicts, warnings_for(handed, check.chances), unjudged_in(handed, check.chances))
        verdicts = [_warned(verdict, warnings, unjudged, strict) for verdict, warnings, unjudged in found]
    read = frozenset(result.file for result in results if result.file)
    return Verification(question, alpha, tuple(result.name for result in results), tuple(verdicts), read, request.kind)


@dataclass(frozen=True, repr=False)
class Verification:
    """The verdicts on some files."""

    question: Question
    alpha: float
    files: tuple[str, ...]
    verdicts: tuple[Verdict, ...]
    file_ids: frozenset[FileId] = field(compare=False)  # so that no answer is written over one of them
    kind: str = "log"  # or "rolls", "odds" or "tables"

    @property
    def status(self) -> int:
        """The worst verdict's: 0 consistent, 1 inconsistent, 2 unreadable."""
        return max(verdict.status for verdict in self.verdicts)

    def __bool__(self) -> bool:
        return self.status == 0  # or `assert rx.verify(...)` would pass anything

    def __repr__(self) -> str:
        from riskexact.presentation.rendering import render

        return render(self)


def _names(files: object) -> list[str]:
    given: list[Any] = list(files) if isinstance(files, Iterable) and not isinstance(files, str | bytes) else [files]
    if not given or hasattr(files, "read") or not all(isinstance(name, str | os.PathLike) for name in given):
        raise RiskError(f"give the name of a file or a folder to check, or a list of names, not {quoted(files)}")
    return list(map(os.fsdecode, given))


class _Result(NamedTuple):
    name: str
    marked: Marked
    file: FileId | None = None
    sheet: str = ""


def _results(path: str, check: Check, expected: str) -> Iterator[_Result]:
    """The verdict on a file, or on each sheet of a workbook. `book.xlsx:Sheet1` names one sheet."""
    filename, wanted, file = path, None, None
    if not os.path.lexists(path) and os.path.isfile(path.rpartition(":")[0]):
        filename, _, wanted = path.rpartition(":")
    try:
        with _opened(filename) as stream:
            file = _regular_file_behind(stream, filename)
            for sheet, lines, opening in parts_of(stream, wanted):
                marked = _marked(check, lines)
                if marked.verdict.status and (kind := foreign_kind(filename, opening, marked.verdict.word, expected)):
                    marked = Marked(Verdict("unreadable", kind))
                yield _Result(f"{path}:{sheet}" if sheet else path, marked, file, wanted or sheet)
    except OSError as error:
        yield _Result(path, Marked(Verdict("unreadable", error.strerror or str(error))), file)
    except RiskError as error:
        yield _Result(path, Marked(Verdict("unreadable", str(error))), file)


def _marked(check: Check, lines: Iterator[str]) -> Marked:
    try:
        found = check(lines)
    except RiskError as error:
        return Marked(Verdict("unreadable", str(error)))
    return found if isinstance(found, Marked) else Marked(found)


def _warned(verdict: Verdict, warnings: list[str], unjudged: list[str], strict: bool) -> Verdict:
    verdict = replace(verdict, warnings=tuple(warnings), details=(*verdict.details, *(() if warnings else unjudged)))
    if strict and warnings and verdict.word == "consistent":
        return replace(
            verdict, word="inconsistent", summary="the figures fit, but with --strict a warning fails a file"
        )
    return verdict


def _opened(path: str) -> AbstractContextManager[BinaryIO]:
    if path != "-":
        return open(path, "rb")
    if getattr(sys.stdin, "buffer", None) is None or sys.stdin.closed:
        raise RiskError("standard input is closed")
    return nullcontext(sys.stdin.buffer)


def _regular_file_behind(stream: BinaryIO, path: str) -> FileId | None:
    try:
        status = os.fstat(stream.fileno())
    except OSError:  # a stream in memory
        return None
    return file_id(status, path) if stat.S_ISREG(status.st_mode) else None
