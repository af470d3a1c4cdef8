"""Relative frequencies in the place of counts. They may have been rounded, so each stands for a range of counts."""

from collections.abc import Hashable, Mapping
from fractions import Fraction
from math import ceil, floor, log, sqrt
from typing import NamedTuple

from riskexact.core.errors import RiskError
from riskexact.core.ratios import Ratio
from riskexact.evidence.side_by_side import Chances
from riskexact.evidence.significance import Expectation, Finding, event_of
from riskexact.evidence.tails import log_at_least, log_at_most


class Share(NamedTuple):
    """A figure as it was given, and the least and the greatest value that may have been rounded to it."""

    text: str
    low: Fraction
    high: Fraction

    def counts(self, trials: int) -> range:
        return range(max(0, ceil(self.low * trials)), floor(self.high * trials) + 1)

    def fits(self, chance: Ratio, trials: int | None = None, alpha: float = 0) -> bool:
        """Whether it is the chance, or else could be its frequency in so many trials, by exact binomial tails."""
        if self.low <= chance <= self.high:
            return True
        if not trials or not 0 < chance < 1 or self.low > 1 or self.high < 0:
            return False
        event, level = event_of(chance), log(0.49 * alpha)
        if chance < self.low:
            return log_at_least(floor(self.low * trials), trials, event) > level
        return log_at_most(ceil(self.high * trials), trials, event) > level

    def fits_mean(self, mean: Ratio, most: int, trials: int | None, alpha: float) -> bool:
        """The same for the mean of a number from 0 to `most`, by Hoeffding's inequality."""
        slack = Fraction(most * sqrt(log(2 / alpha) / (2 * trials))) if trials else 0
        return self.low - slack <= mean <= self.high + slack


class NoSuchCounts(RiskError):
    """No counts of so many trials give these shares, whatever the dice."""


def finding_on(shares: Mapping[Hashable, Share], chances: Chances, trials: int, alpha: float) -> Finding:
    """The test of the counts behind the shares. An outcome that is left out has the share 0."""
    ranges = {outcome: share.counts(trials) for outcome, share in shares.items()}
    if stray := next((shares[outcome] for outcome, span in ranges.items() if not span), None):
        raise NoSuchCounts(f"no whole number of {trials:,} experiments gives the frequency {stray.text}")
    if not sum(span[0] for span in ranges.values()) <= trials <= sum(span[-1] for span in ranges.values()):
        raise NoSuchCounts(f"the frequencies {' '.join(share.text for share in shares.values())} do not add up to 1")
    shown = dict.fromkeys(chances, "0") | {outcome: share.text for outcome, share in shares.items()}
    return Expectation(chances).test_ranges(dict.fromkeys(chances, range(1)) | ranges, shown, trials, alpha)
