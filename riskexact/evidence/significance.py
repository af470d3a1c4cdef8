"""Whether counts are consistent with exact chances, with a proven bound on false alarms.

Two tests share `alpha`:

- Exact binomial tails, on both sides, for each outcome and for each run of outcomes from the first.
  The runs see a drift that is spread over many outcomes. Bonferroni's inequality bounds the family.
- The likelihood of the counts, averaged over Dirichlet priors around the right chances, divided by
  their likelihood under those chances. That ratio has mean 1 if the chances are right, so by Markov's
  inequality it exceeds 1/a with chance at most a. It sees many small shifts in any pattern.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import accumulate
from math import ceil, exp, inf, lgamma, log, log1p, sqrt
from numbers import Real
from typing import Any

from riskexact.core.errors import RiskError, quoted
from riskexact.core.outcomes import label
from riskexact.core.ratios import Ratio
from riskexact.core.values import Value, as_ratio
from riskexact.evidence.tails import Event, log_at_least, log_at_most, log_sum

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
