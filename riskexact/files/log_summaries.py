"""A verdict on a log that gives the share of each outcome.

The verdict on a log that gives only the total losses of many trials, as in "92300, 107700" for 100,000 rolls.
"""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from math import sqrt
from operator import itemgetter
from typing import Any, NamedTuple

from riskexact.core import limits, numerals
from riskexact.core.distribution import Distribution
from riskexact.core.errors import RiskError
from riskexact.core.values import label, ratio
from riskexact.evidence import causes, significance
from riskexact.evidence.significance import Chances, Expectation, NoSuchCounts, Share, finding_on
from riskexact.files import cells
from riskexact.files.cells import precisions
from riskexact.files.choices import DICE, LEFT, LOSES
from riskexact.files.columns import Expected, Subject, Thrown
from riskexact.files.logs import Log
from riskexact.files.trials import SIDES
from riskexact.files.verdict import Verdict
from riskexact.game.questions import BattleQuestion


class _Group(NamedTuple):
    """The shares of one match-up, or of the battle."""

    where: str  # in words, if there are several
    shares: Mapping[Hashable, Share]
    expected: Distribution[Any]


def verdict_on_shares(log: Log, expected: Expected, is_mixed: bool, trials: int | None, alpha: float) -> Verdict:
    """With `trials` each match-up's shares are a sample of so many. Without, they must be right to their places."""
    figures = log.shares()
    every = [figure for each in figures.values() for figure in each.values()]
    if len(figures) > 1 and abs(sum((figure.value for figure in every), Fraction(-1))) < Fraction(1, 4):
        raise RiskError("the shares add up to 1 over all the match-ups; give those within each, or counts")
    verdicts = []
    for precision in precisions([(0, figure) for figure in every]):
        groups = [
            _Group(
                "with {} dice against {}, ".format(*thrown) if is_mixed and thrown else "",
                {outcome: precision.share(0, figure) for outcome, figure in each.items()},
                expected(thrown),
            )
            for thrown, each in figures.items()
        ]
        verdicts.append(_as_a_sample(groups, trials, alpha) if trials else _as_exact(groups, precision.in_words, alpha))
        if not verdicts[-1].status:
            break
    return verdicts[0] if verdicts[-1].status else verdicts[-1]


def _as_a_sample(groups: list[_Group], trials: int, alpha: float) -> Verdict:
    bias = 0.0
    for where, shares, expected in groups:
        try:
            finding = finding_on(shares, expected.unreduced, trials, alpha / len(groups))
        except NoSuchCounts as error:
            return Verdict("unreadable", f"{where}{error}; check the trials, and that every outcome has its row")
        if not finding.consistent:
            found = causes.likely_causes(finding.counts, expected)
            details = significance.counts_table(finding.counts, expected.unreduced), causes.in_words(found)
            return Verdict("inconsistent", where + finding.reason, details, trials, causes=tuple(found))
        bias = max(bias, finding.detectable_bias)
    return Verdict("consistent", f"the shares fit; {trials:,} trials would show a bias of {bias:.2g}", trials=trials)


def _as_exact(groups: list[_Group], rounding: str, alpha: float) -> Verdict:
    for where, shares, expected in groups:
        if wrong := _wrong(shares, expected.unreduced):
            found = list(dict.fromkeys(name for name, p in causes.predictions(expected) if not _wrong(shares, p)))
            right = numerals.written(numerals.guarded(7), expected.unreduced.get(wrong[0], 0))
            summary = f"the shares are not {rounding}: {where}{label(wrong[0])} has {shares[wrong[0]].text} for {right}"
            found = found if len(found) == 1 and len(shares) > 2 else []
            explanation = causes.in_words(found) if found else _as_a_simulation(groups, alpha) or causes.in_words([])
            return Verdict("inconsistent", summary, (explanation,), causes=tuple(found))
    for where, shares, expected in groups:
        half = max(share.high - share.low for share in shares.values()) / 2
        if missing := [o for o, chance in expected.unreduced.items() if o not in shares and ratio(chance) > half]:
            return Verdict("unreadable", f"{where}the outcome {label(missing[0])} has no share; give each its row")
    return Verdict("consistent", f"all {sum(len(group.shares) for group in groups):,} shares are {rounding}")


def _wrong(shares: Mapping[Hashable, Share], chances: Chances) -> list[Hashable]:
    return [outcome for outcome, share in shares.items() if not share.fits(ratio(chances.get(outcome, 0)))]


def _as_a_simulation(groups: list[_Group], alpha: float) -> str:
    """A suggestion of --trials, if the shares would pass with it."""
    for trials in (10**power for power in range(7, 1, -1)):
        with suppress(RiskError):
            if not _as_a_sample(groups, trials, alpha).status:
                return f"If they are from a simulation, give its trials: they would pass with --trials {trials}."
    return ""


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
