"""A verdict on a log that gives the share of each outcome."""

from collections.abc import Hashable, Mapping
from contextlib import suppress
from fractions import Fraction
from typing import Any, NamedTuple

from riskexact.core import decimals
from riskexact.core.distribution import Distribution
from riskexact.core.errors import RiskError
from riskexact.core.outcomes import label
from riskexact.core.values import ratio
from riskexact.evidence import causes, side_by_side
from riskexact.evidence.shares import NoSuchCounts, Share, finding_on
from riskexact.evidence.side_by_side import Chances
from riskexact.files.readers.figures import precisions
from riskexact.files.readers.logs import Log
from riskexact.files.readers.subjects import Expected
from riskexact.files.verdicts.verdict import Verdict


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
            details = side_by_side.counts_table(finding.counts, expected.unreduced), causes.in_words(found)
            return Verdict("inconsistent", where + finding.reason, details, trials, causes=tuple(found))
        bias = max(bias, finding.detectable_bias)
    return Verdict("consistent", f"the shares fit; {trials:,} trials would show a bias of {bias:.2g}", trials=trials)


def _as_exact(groups: list[_Group], rounding: str, alpha: float) -> Verdict:
    for where, shares, expected in groups:
        if wrong := _wrong(shares, expected.unreduced):
            found = list(dict.fromkeys(name for name, p in causes.predictions(expected) if not _wrong(shares, p)))
            right = decimals.written(decimals.guarded(7), expected.unreduced.get(wrong[0], 0))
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
