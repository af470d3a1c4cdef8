"""A verdict on each of someone else's files."""

import os
import stat
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import Any, BinaryIO

from riskexact.core.errors import RiskError, quoted
from riskexact.core.progress import progress
from riskexact.game.editions import RulesLike
from riskexact.game.questions import Question, RollQuestion
from riskexact.game.rules import require_numeric
from riskexact.game.stop_rules import StopRule
from riskexact.rolls.roll import roll as exact_roll
from riskexact.verification.readers.folders import FileId, file_id, files_in
from riskexact.verification.readers.text import lines_of
from riskexact.verification.significance import read_alpha
from riskexact.verification.verdicts import Verdict, verify_log, verify_table

Check = Callable[[Iterator[str]], Verdict]
FileName = str | os.PathLike[str]


def verify(
    files: FileName | Iterable[FileName],
    rules: RulesLike = None,
    *,
    roll: Sequence[Any] | None = None,
    battle: Sequence[int] | None = None,
    keep: int = 0,
    stop_at: int = 0,
    alpha: float = 1e-6,
) -> "Verification":
    """Check logs of rolls or battles, or tables in the report's layout, as `riskexact verify` does.

    Parameters
    ----------
    files : path or sequence of paths
        A folder stands for the files in it and below it, and "-" for standard input.
    rules, keep, stop_at
        As `battle` takes them. The dice must be numbered.
    roll : (attack, defend), optional
        The files are logs of this roll.
    battle : (attackers, defenders), optional
        The files are logs of this battle. With neither, they are tables in the report's layout.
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
    alpha = read_alpha(alpha)
    listed = [found for name in _names(files) for found in files_in(name)]
    question, check = _check(rules, roll, battle, keep, stop_at, alpha)
    read: set[FileId] = set()
    verdicts = [
        Verdict("unreadable", fault) if fault else _verdict(path, check, read)
        for path, fault in progress(listed, "files")
    ]
    return Verification(question, alpha, tuple(path for path, _ in listed), tuple(verdicts), frozenset(read))


@dataclass(frozen=True, repr=False)
class Verification:
    """The verdicts on some files."""

    question: Question
    alpha: float
    files: tuple[str, ...]
    verdicts: tuple[Verdict, ...]
    file_ids: frozenset[FileId] = field(compare=False)  # so that no answer is written over one of them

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


def _check(rules: RulesLike, roll: Any, battle: Any, keep: int, stop_at: int, alpha: float) -> tuple[Question, Check]:
    for name, pair in (("roll", roll), ("battle", battle)):
        if pair is not None and (not isinstance(pair, list | tuple) or len(pair) != 2):
            raise RiskError(f"{name} must be a pair, such as (3, 2), not {quoted(pair)}")
    if roll and battle:
        raise RiskError("the files are logs of a roll or of a battle, not of both")
    if battle:
        from riskexact.battles.battle import battle as exact_battle  # rolls need no networkx

        fight = exact_battle(battle[0], battle[1], rules, keep=keep, stop_at=stop_at)
        require_numeric(fight.question.rules, "verify")
        losses = fight.losses
        return fight.question, lambda lines: verify_log(lines, fight.question, losses, alpha)
    if StopRule.read(keep, stop_at).floor:
        raise RiskError("--keep and --stop-at belong to a battle, not to a roll")
    attack, defend = roll or (None, None)
    require_numeric(RollQuestion.read(attack, defend, rules).rules, "verify")
    expected = exact_roll(attack, defend, rules)
    if roll:
        return expected.question, lambda lines: verify_log(lines, expected.question, expected, alpha)
    return expected.question, lambda lines: verify_table(lines, expected.pairs, expected, alpha)


def _verdict(path: str, check: Check, read: set[FileId]) -> Verdict:
    try:
        with _opened(path) as stream:
            read.update(_regular_file_behind(stream))
            return check(lines_of(stream))
    except OSError as error:
        return Verdict("unreadable", error.strerror or str(error))
    except RiskError as error:
        return Verdict("unreadable", str(error))


def _opened(path: str) -> AbstractContextManager[BinaryIO]:
    if path != "-":
        return open(path, "rb")
    if getattr(sys.stdin, "buffer", None) is None or sys.stdin.closed:
        raise RiskError("standard input is closed")
    return nullcontext(sys.stdin.buffer)


def _regular_file_behind(stream: BinaryIO) -> list[FileId]:
    try:
        status = os.fstat(stream.fileno())
    except OSError:  # a stream in memory
        return []
    return [file_id(status)] if stat.S_ISREG(status.st_mode) else []
