"""A verdict on a log that gives the share of each outcome.

The verdict on a log that gives only the total losses of many trials, as in "92300, 107700" for 100,000 rolls.
"""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cache
from math import sqrt
from typing import Any, NamedTuple

from riskexact.core import inputs, limits, numerals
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


class _Total(NamedTuple):
    """The armies that some sides lost in some trials of one match-up, or of the battle."""

    thrown: Thrown | None
    sides: tuple[int, ...]
    trials: int
    lost: int


def verdict_on_totals(log: Log, subject: Subject, losses: Expected, trials: int | None, alpha: float) -> Verdict:
    """Return the verdict on rows that each hold the totals of many trials. `losses` are those of one trial.

    A row's trials are its count, or else `trials`. Each row is tested, and so are the rows of one size together.
    Rows of different sizes are not added up, since a longer simulation may go on from a shorter one.
    """
    noun = "battles" if subject.is_battle else "rolls"
    if not trials and "count" not in log.columns.roles:
        option = f"--trials {_rolls_behind(log, subject) or 'N'}"
        return Verdict("unreadable", f"the losses seem to be totals of many {noun}; if so, say how many with {option}")
    rows = Counter[_Total]()
    with log.reading_rows() as every_row:
        for row in every_row:
            count = _trials_of(log, row, trials)
            thrown, lost = _matchup_of(log, subject, row), _losses_of(log, subject, row, count)
            if thrown and len(lost) == 2 and lost.total() != (due := count * subject.matchups[thrown].matchup.pairs):
                fault = f"{count:,} rolls cost {due:,} armies in all, but the totals add up to {lost.total():,}"
                return Verdict("inconsistent", f"line {log.line}: {fault}", trials=count)
            rows.update(_Total(thrown, (side,), count, armies) for side, armies in lost.items())
            if not thrown and len(lost) == 2:
                rows[_Total(thrown, (0, 1), count, lost.total())] += 1
    pooled = _pooled(rows)
    every_trial = sum(total.trials for total in pooled if total.sides == pooled[0].sides)
    limits.COUNTED_TRIALS.check(every_trial)

    @cache
    def of_one_trial(thrown: Thrown | None, sides: tuple[int, ...]) -> Distribution[int]:
        return losses(thrown).map(lambda lost: sum(lost[side] for side in sides))

    def in_words(total: _Total) -> str:
        one = of_one_trial(total.thrown, total.sides)
        where = "with {} dice against {}, ".format(*total.thrown) if subject.is_mixed and total.thrown else ""
        return (
            f"{where}the {' and the '.join(SIDES[side] for side in total.sides)} lost {total.lost:,} armies in "
            f"{total.trials:,} {noun}, where {total.trials * float(one.mean):,.1f} were expected, with a standard "
            f"deviation of {sqrt(total.trials * float(one.variance)):,.1f}"
        )

    for totals, tests in ((pooled, len(pooled)), (list(rows), rows.total())):
        for total in totals:
            expectation = Expectation(of_one_trial(total.thrown, total.sides).unreduced)
            if expectation.p_value_of_total(total.lost, total.trials) <= alpha / (2 * tests):
                return Verdict("inconsistent", in_words(total), trials=every_trial)
    summary = f"the total losses fit {every_trial:,} {noun}; totals test the mean losses, and not each outcome's chance"
    return Verdict("consistent", summary, tuple(map(in_words, pooled[:20])), every_trial)


def _pooled(rows: Counter[_Total]) -> list[_Total]:
    """Return the sum of each group of rows that differ only in the armies lost."""
    sums: dict[_Total, _Total] = {}
    for row, times in rows.items():
        kind = row._replace(lost=0)
        so_far = sums.get(kind, kind._replace(trials=0))
        sums[kind] = so_far._replace(trials=so_far.trials + times * row.trials, lost=so_far.lost + times * row.lost)
    return list(sums.values())


def _trials_of(log: Log, row: Sequence[str], trials: int | None) -> int:
    """Return the number of trials behind a row of totals."""
    counts = {cells.large_number(row[place], "the count") for place in log.columns.roles.get("count", ())}
    if trials and counts - {trials}:
        raise RiskError(f"the row stands for {min(counts):,} trials, but --trials gives {trials:,}; leave it out")
    return inputs.whole(trials or min(counts), "the count", 1)


def _figures(log: Log, row: Sequence[str]) -> dict[str, int]:
    """Return the row's losses and survivors by their roles."""
    roles = log.columns.roles
    found = {role: cells.large_number(row[roles[role][0]], role) for role in (*LOSES, *LEFT) if role in roles}
    if "losses" in roles:
        found |= zip(LOSES, cells.pair(" ".join(row[place] for place in roles["losses"]), "losses"))
    return found


def _losses_of(log: Log, subject: Subject, row: Sequence[str], trials: int) -> Counter[int]:
    """Return the total losses of each side that the row gives, by the side's index."""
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
