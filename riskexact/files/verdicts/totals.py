"""The verdict on a log that gives only the total losses of many trials, as in "92300, 107700" for 100,000 rolls."""

from collections import Counter
from collections.abc import Sequence
from math import sqrt
from operator import itemgetter

from riskexact.core import limits
from riskexact.core.errors import RiskError
from riskexact.evidence.significance import Expectation
from riskexact.files.readers import cells
from riskexact.files.readers.choices import DICE, LEFT, LOSES
from riskexact.files.readers.logs import Log
from riskexact.files.readers.subjects import Expected, Subject, Thrown
from riskexact.files.readers.trials import SIDES
from riskexact.files.verdicts.verdict import Verdict
from riskexact.game.questions import BattleQuestion


def holds_totals(log: Log, subject: Subject, trials: int | None) -> bool:
    """Return whether each row is a sum over many trials.

    That is so if every row shows far more armies than one trial has, or if `--trials` is given for a single row.
    """
    roles, rows = log.columns.roles, log.first_rows
    if not rows or log.columns.has_faces or not roles.keys() <= {*LOSES, *LEFT, "losses", *DICE, "count"}:
        return False
    if trials and len(rows) == 1 and "count" not in roles:
        return True
    question = subject.question
    most = max(question.start) if isinstance(question, BattleQuestion) else question.matchup.pairs
    try:
        return all(max(_figures(log, row).values()) > 2 * most for row in rows)
    except RiskError:  # the row is reported with its line when the log is read as trials
        return False


def verdict_on_totals(log: Log, subject: Subject, losses: Expected, trials: int | None, alpha: float) -> Verdict:
    """Return the verdict on rows that each hold the totals of so many trials. `losses` are those of one trial."""
    noun = "battles" if subject.is_battle else "rolls"
    if not trials:
        option = f"--trials {_rolls_behind(log, subject) or 'N'}"
        return Verdict("unreadable", f"the losses seem to be totals of many {noun}; if so, say how many with {option}")
    totals, rows = Counter[tuple[Thrown | None, int]](), Counter[Thrown | None]()
    with log.reading_rows() as every_row:
        for row in every_row:
            thrown, lost = _matchup_of(log, subject, row), _losses_of(log, subject, row, trials)
            if thrown and len(lost) == 2 and lost.total() != (due := trials * subject.matchups[thrown].matchup.pairs):
                fault = f"{trials:,} rolls cost {due:,} armies in all, but the totals add up to {lost.total():,}"
                return Verdict("inconsistent", f"line {log.line}: {fault}", trials=trials)
            rows[thrown] += 1
            totals.update({(thrown, side): armies for side, armies in lost.items()})
    limits.COUNTED_TRIALS.check(every_trial := trials * rows.total())
    findings = []
    for (thrown, side), total in totals.items():
        of_one_trial, count = losses(thrown).map(itemgetter(side)), trials * rows[thrown]
        where = "with {} dice against {}, ".format(*thrown) if subject.is_mixed and thrown else ""
        finding = (
            f"{where}the {SIDES[side]} lost {total:,} armies in {count:,} {noun}, where "
            f"{count * float(of_one_trial.mean):,.1f} were expected, with a standard deviation of "
            f"{sqrt(count * float(of_one_trial.variance)):,.1f}"
        )
        if Expectation(of_one_trial.unreduced).p_value_of_total(total, count) <= alpha / len(totals):
            return Verdict("inconsistent", finding, trials=every_trial)
        findings.append(finding)
    summary = f"the total losses fit {every_trial:,} {noun}; totals test the mean losses, and not each outcome's chance"
    return Verdict("consistent", summary, tuple(findings), every_trial)


def _figures(log: Log, row: Sequence[str]) -> dict[str, int]:
    """Return the row's losses and survivors by their roles."""
    roles = log.columns.roles
    found = {role: cells.large_number(row[roles[role][0]], role) for role in (*LOSES, *LEFT) if role in roles}
    if "losses" in roles:
        found |= zip(LOSES, cells.pair(" ".join(row[place] for place in roles["losses"]), "losses"))
    return found


def _losses_of(log: Log, subject: Subject, row: Sequence[str], trials: int) -> Counter[int]:
    """Return the total losses of each side that the row gives, by the side's index."""
    for place in log.columns.roles.get("count", ()):
        if (count := cells.large_number(row[place], "the count")) != trials:
            raise RiskError(f"the row stands for {count:,} trials, but --trials gives {trials:,}")
    figures = _figures(log, row)
    lost = Counter({side: figures[role] for side, role in enumerate(LOSES) if role in figures})
    for side, role in enumerate(LEFT):
        if role in figures and isinstance(subject.question, BattleQuestion):
            from_survivors = trials * subject.question.start[side] - figures[role]
            if lost.setdefault(side, from_survivors) != from_survivors:
                raise RiskError(f"the {SIDES[side]}'s losses and survivors do not add up to the armies at the start")
    return lost


def _matchup_of(log: Log, subject: Subject, row: Sequence[str]) -> Thrown | None:
    """Return each side's number of dice, or None for a battle."""
    if subject.is_battle or DICE[0] not in log.columns.roles:
        return max(subject.matchups, default=None)
    attack, defend = (cells.number(row[log.columns.roles[role][0]], role) for role in DICE)
    if not subject.allows((attack, defend)):
        raise RiskError(f"it has {attack} dice against {defend}, and that is not the roll to be checked")
    return attack, defend


def _rolls_behind(log: Log, subject: Subject) -> int | None:
    """Return the number of rolls that both sides' totals in the first row imply, since each pair costs one army."""
    row = log.first_rows[0]
    thrown, figures = _matchup_of(log, subject, row), _figures(log, row)
    if not thrown or len(figures) < 2:
        return None
    rolls, remainder = divmod(sum(figures.values()), subject.matchups[thrown].matchup.pairs)
    return None if remainder else rolls
