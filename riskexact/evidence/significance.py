"""The tails of the binomial distribution, as logarithms so that nothing underflows.

They are the distribution's own tails, not a normal approximation: P(X >= k) is the incomplete
beta function I_p(k, n - k + 1), evaluated by its continued fraction.

Whether counts are consistent with exact chances, with a proven bound on false alarms.

Two tests share `alpha`:

- Exact binomial tails, on both sides, for each outcome and for each run of outcomes from the first.
  The runs see a drift that is spread over many outcomes. Bonferroni's inequality bounds the family.
- The likelihood of the counts, averaged over Dirichlet priors around the right chances, divided by
  their likelihood under those chances. That ratio has mean 1 if the chances are right, so by Markov's
  inequality it exceeds 1/a with chance at most a. It sees many small shifts in any pattern.

Expected and observed figures side by side, for someone whose dice do not match.

Relative frequencies in the place of counts. They may have been rounded, so each stands for a range of counts.
"""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import accumulate, count
from math import ceil, exp, floor, inf, lgamma, log, log1p, sqrt
from numbers import Real
from typing import Any, NamedTuple

from riskexact.core import numerals
from riskexact.core.errors import RiskError, quoted
from riskexact.core.numerals import aligned, in_short
from riskexact.core.values import Ratio, Value, as_ratio, label, ratio


class Event(NamedTuple):
    """The logarithms of a chance and of its complement, each accurate however small."""

    log_p: float
    log_q: float

    @property
    def complement(self) -> "Event":
        return Event(self.log_q, self.log_p)


def log_sum(logs: Iterable[float]) -> float:
    terms = list(logs)
    top = max(terms, default=-inf)
    return top if top == -inf else top + log(sum(exp(term - top) for term in terms))


def log_at_least(k: int, n: int, event: Event) -> float:
    """log P(X >= k), where X counts the event in n trials."""
    if k <= 0:
        return 0.0
    if k > n:
        return -inf
    if exp(event.log_p) * (n + 3) <= k + 1:  # where the continued fraction converges quickly
        return _far_tail(k, n, event)
    return log1p(-exp(_far_tail(n - k + 1, n, event.complement)))


def log_at_most(k: int, n: int, event: Event) -> float:
    return log_at_least(n - k, n, event.complement)


def _far_tail(k: int, n: int, event: Event) -> float:
    log_ways = lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)
    fraction = _continued_fraction(k, n - k + 1, exp(event.log_p))
    return log_ways + k * event.log_p + (n - k + 1) * event.log_q - log(fraction)


def _continued_fraction(a: int, b: int, x: float) -> float:
    """1 + d1/(1 + d2/(1 + ...)), from the top down by Lentz's method."""
    value, above, below = 1.0, 1.0, 0.0
    for m in count():
        odd = -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
        even = (m + 1) * (b - m - 1) * x / ((a + 2 * m + 1) * (a + 2 * m + 2))
        before = value
        for d in (odd, even):
            above, below = (1 + d / above) or 1e-300, 1 / ((1 + d * below) or 1e-300)
            value *= above * below
        if abs(value / before - 1) < 1e-14:
            break
    return value


POWER = 0.99  # the least chance of catching a bias that is called detectable
_SHARE = 0.49  # of alpha, for each test; the rest is a margin for rounding
_CONCENTRATIONS = (1 / 64, 1 / 8, 1, 8)  # of the priors, in multiples of the trials
_LARGEST_TILT = 1e4  # in Chernoff's bound, which needs a large one only for a total that is nearly impossible
_OVERALL = "the counts, taken together, are too far off"


@dataclass(frozen=True)
class Finding:
    """What a test of counts found."""

    trials: int
    alpha: float
    p_value: float  # right code gives one this small with at most this chance
    detectable_bias: float  # a shift this large in any outcome's chance is caught at least 99 times in 100
    reason: str  # the strongest evidence against the counts
    counts: Mapping[Any, int] = field(repr=False, hash=False)

    @property
    def consistent(self) -> bool:
        return self.p_value > self.alpha

    def __str__(self) -> str:
        verdict = "Consistent" if self.consistent else "Inconsistent"
        return f"{verdict} at alpha={self.alpha:g}. The strongest evidence against: {self.reason}."


def read_alpha(alpha: object) -> float:
    """The false-alarm rate that a user gave, checked."""
    # The exact comparison comes first, since a huge integer has no float.
    if isinstance(alpha, bool) or not isinstance(alpha, Real) or alpha <= 0 or not (alpha < 1 and 0 < float(alpha) < 1):
        raise RiskError(f"alpha must be a number above 0 and below 1, such as 1e-6, not {quoted(alpha)}")
    return float(alpha)


class Expectation:
    """The null hypothesis: exact chances to test counts against. Similar outcomes should be listed together."""

    def __init__(self, chances: Mapping[Any, Value]) -> None:
        fractions = {outcome: as_ratio(chance) for outcome, chance in chances.items()}
        if any(fraction is None for fraction in fractions.values()):
            raise RiskError("counts can be tested only against numbers; use numbered dice such as 3d6")
        self.logs = {outcome: _log(f) for outcome, f in fractions.items() if f}
        self._outcomes, logs = list(self.logs), list(self.logs.values())
        before = list(accumulate(logs, lambda a, b: log_sum([a, b]), initial=-inf))
        after = list(accumulate(reversed(logs), lambda a, b: log_sum([a, b]), initial=-inf))[::-1]
        singles = range(len(logs) if len(logs) > 2 else len(logs) - 1)
        spans = [(i, i + 1) for i in singles] + [(0, end) for end in range(2, len(logs) - 1)]
        self._events = {
            (start, end): _event(before[end] if start == 0 else logs[start], log_sum([before[start], after[end]]))
            for start, end in spans
        }

    def test(self, counts: Mapping[Any, int], alpha: float, *, alike: bool = True) -> Finding:
        """Hold counts against the chances.

        If the trials are independent but not `alike`, and the chances are their means, the binomial
        tails still bound theirs from one beyond the mean on (Hoeffding, 1956). Only that test is made,
        and the unused half of alpha covers a first sighting of a rare outcome, which lies closer.
        """
        trials = sum(counts.values())
        evidence = [(0.0, "nothing stands out")]
        if impossible := [outcome for outcome, n in counts.items() if n and outcome not in self.logs]:
            evidence.append((-inf, f"the outcome {label(impossible[0])} is impossible"))
        else:
            seen = [0, *accumulate(counts.get(outcome, 0) for outcome in self._outcomes)]
            evidence += (self._tail(span, seen[span[1]] - seen[span[0]], trials) for span in self._events)
            if alike and len(self._outcomes) > 2:
                evidence.append(self._overall(counts, trials))
        return self._finding(evidence, counts, trials, alpha)

    def test_ranges(self, ranges: Mapping[Any, range], shown: Mapping[Any, str], trials: int, alpha: float) -> Finding:
        """Like `test`, for the counts behind the frequencies `shown`. Each is taken as near its mean as it can be."""
        nearest = {
            outcome: min(max(round(trials * exp(self.logs.get(outcome, -inf))), span[0]), span[-1])
            for outcome, span in ranges.items()
        }
        if all(len(span) == 1 for span in ranges.values()) or any(nearest[o] for o in ranges if o not in self.logs):
            return self.test(nearest, alpha)
        evidence = [(0.0, "nothing stands out")]
        for place, outcome in enumerate(self._outcomes):
            if (place, place + 1) in self._events:
                log_p, _ = self._tail((place, place + 1), nearest[outcome], trials)
                found = f"the outcome {label(outcome)} has the frequency {shown[outcome]} in {trials:,} experiments"
                evidence.append((log_p, f"{found}, where about {exp(self.logs[outcome]):.5f} is expected"))
        finding = self._finding(evidence, nearest, trials, alpha)
        rounding = (max(map(len, ranges.values())) - 1) / trials  # which can hide so much more of a bias
        return replace(finding, detectable_bias=min(1.0, finding.detectable_bias + rounding))

    def p_value_of_total(self, total: int, trials: int) -> float:
        """Return a bound on the chance that the sum of so many outcomes, which are numbers, is as far from its mean.

        By Chernoff's bound, the chance of a tail beyond the total is at most E[exp(t (X - total / trials))] to the
        power of `trials`, for every t of that tail's sign. The logarithm is convex in t, so bisection finds the best.
        """
        offsets = [(outcome - total / trials, log_p) for outcome, log_p in self.logs.items()]

        def log_moment(t: float) -> float:
            return log_sum(log_p + t * offset for offset, log_p in offsets)

        low, high = -_LARGEST_TILT, _LARGEST_TILT
        for _ in range(64):
            t = (low + high) / 2
            scale = log_moment(t)
            is_rising = sum(offset * exp(log_p + t * offset - scale) for offset, log_p in offsets) > 0
            low, high = (low, t) if is_rising else (t, high)
        return exp(min(0.0, log(2) + trials * log_moment(low) + _rounding(trials)))

    def trials_needed(self, bias: float, alpha: float) -> int:
        """So many trials catch a shift of `bias` in any outcome's chance, with chance POWER or more.

        By Chernoff's bound a frequency strays by x with chance at most exp(-n x^2 / 2v), where v is the
        largest variance on the way. One such x makes the test fail, and another keeps the shifted
        frequency beyond the first.
        """
        distance = min((abs(exp(event.log_p) - 0.5) for event in self._events.values()), default=0.5)
        variance = 0.25 - max(0.0, distance - bias) ** 2
        alarm = self._log_family() - log(alpha)
        return max(1, ceil(2 * variance * (sqrt(alarm) + sqrt(-log(1 - POWER))) ** 2 / bias**2))

    def detectable_bias(self, trials: int, alpha: float) -> float:
        low, high = 0.0, 1.0
        for _ in range(48):
            middle = (low + high) / 2
            low, high = (low, middle) if self.trials_needed(middle, alpha) <= trials else (middle, high)
        return high

    def _finding(
        self, evidence: list[tuple[float, str]], counts: Mapping[Any, int], trials: int, alpha: float
    ) -> Finding:
        log_p, reason = min(evidence)
        if reason == _OVERALL:  # an outcome that fails by itself tells the reader more
            reason = min((e for e in evidence if e[0] <= log(alpha) and e[1] != _OVERALL), default=(0, reason))[1]
        return Finding(trials, alpha, exp(log_p), self.detectable_bias(trials, alpha), reason, dict(counts))

    def _log_family(self) -> float:
        return log(2 * max(1, len(self._events)) / _SHARE)

    def _tail(self, span: tuple[int, int], seen: int, trials: int) -> tuple[float, str]:
        event = self._events[span]
        expected = trials * exp(event.log_p)
        tail = (log_at_least if seen > expected else log_at_most)(seen, trials, event)
        first, last = (label(self._outcomes[index]) for index in (span[0], span[1] - 1))
        what = f"the outcome {first}" if span[1] - span[0] == 1 else f"the outcomes from {first} to {last}"
        reason = f"{what} came {seen:,} times in {trials:,}, where {expected:,.1f} were expected"
        return tail + self._log_family() + _rounding(trials), reason

    def _overall(self, counts: Mapping[Any, int], trials: int) -> tuple[float, str]:
        def log_ratios() -> Iterator[float]:
            for c in (multiple * trials for multiple in _CONCENTRATIONS):
                value = lgamma(c) - lgamma(c + trials)
                for outcome, n in counts.items():
                    if n:
                        prior = c * exp(self.logs[outcome])
                        value += log(c) + lgamma(prior + n) - lgamma(prior + 1) - (n - 1) * self.logs[outcome]
                yield value

        log_mean = log_sum(log_ratios()) - log(len(_CONCENTRATIONS))
        return _rounding(8 * trials) - log_mean - log(_SHARE), _OVERALL


def event_of(chance: Ratio) -> Event:
    """The event with this chance, which lies strictly between 0 and 1."""
    return _event(_log(chance), _log(1 - chance))


def _log(chance: Ratio) -> float:
    top, bottom = int(chance.numerator), int(chance.denominator)
    shift = max(0, bottom.bit_length() - top.bit_length())
    return log((top << shift) / bottom) - shift * log(2)


def _event(inside: float, outside: float) -> Event:
    """The event with these log chances. The larger is recomputed from the smaller, which is more accurate."""
    if inside > outside:
        return _event(outside, inside).complement
    return Event(inside, log1p(-exp(inside)))


def _rounding(trials: int) -> float:
    """An allowance for the floats' rounding error in a log-likelihood of so many trials."""
    return 2e-15 * trials * log(trials + 2)


Chances = Mapping[Hashable, Value]
_ROWS = 25


def counts_table(counts: Mapping[Hashable, int], expected: Chances) -> str:
    """Expected against observed. Of many outcomes, those that are furthest off."""
    trials, logs = sum(counts.values()), Expectation(expected).logs

    def surprise(outcome: Hashable) -> float:
        mean = trials * exp(logs[outcome]) if outcome in logs else 0
        return abs(counts.get(outcome, 0) - mean) / sqrt(mean + 1) + (outcome not in logs) * trials

    outcomes = list(dict.fromkeys([*expected, *counts]))
    shown = set(sorted(outcomes, key=surprise)[-_ROWS:])
    rows = [
        [label(o), _decimal(expected.get(o, 0)), _frequency(counts.get(o, 0), trials), str(counts.get(o, 0))]
        for o in outcomes
        if o in shown
    ]
    return _table(["outcome", "expected", "observed", "count"], rows, len(outcomes))


def chances_table(found: Chances, expected: Chances, differing: list[Hashable]) -> str:
    """Two exact distributions side by side. Of many outcomes, the first that differ."""
    outcomes = list(dict.fromkeys([*expected, *found]))
    rows = [
        [label(o), *(write(chances.get(o, 0)) for chances in (expected, found) for write in (in_short, _decimal))]
        for o in (outcomes if len(outcomes) <= _ROWS else differing[:_ROWS])
    ]
    return _table(["outcome", "expected", "decimal", "observed", "decimal"], rows, len(outcomes))


def _decimal(chance: Value) -> str:
    return numerals.written(numerals.guarded(5), chance)


def _frequency(count: int, trials: int) -> str:
    return numerals.written(numerals.plain(5), Ratio(count, trials))


def _table(headings: list[str], rows: list[list[str]], outcomes: int) -> str:
    title = [f"{len(rows)} of the {outcomes:,} outcomes"] if len(rows) < outcomes else []
    return "\n".join([*title, *aligned(headings, rows, is_words=[heading == "outcome" for heading in headings])])


def differing(found: Chances, expected: Chances) -> list[Hashable]:
    """The outcomes whose exact chances are not the same in both."""
    outcomes = dict.fromkeys([*expected, *found])
    return [outcome for outcome in outcomes if ratio(found.get(outcome, 0)) != ratio(expected.get(outcome, 0))]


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
