"""Whether several simulations of one size vary as much as they should: neither too much, nor too little.

Each function gives an upper bound on the chance that right simulations do as badly. The figures are
rounded, so each count is known only as a range, and the count that is least suspicious is taken.
"""

from collections.abc import Sequence
from fractions import Fraction
from math import exp, floor, lgamma, log, pi, prod, sqrt

from riskexact.core.values import Ratio
from riskexact.evidence.significance import event_of, log_at_least, log_at_most, log_sum

Counts = Sequence[range]  # of one simulation, in the order of the chances


def chance_of_as_far(runs: Sequence[Counts], trials: int, chances: Sequence[Fraction]) -> float:
    """Fisher's combination of the runs' two-sided binomial tails, for the outcome that strays most."""

    def log_tail(counts: range, chance: Fraction) -> float:
        event = event_of(Ratio(chance.numerator, chance.denominator))
        tail = min(log_at_least(counts[0], trials, event), log_at_most(counts[-1], trials, event))
        return min(0.0, log(2) + tail)

    def combined(x: float) -> float:
        """The chance that so many uniform numbers have a product of at most e^-x."""
        return exp(log_sum(i * log(x) - lgamma(i + 1) for i in range(len(runs))) - x) if x else 1.0

    open_outcomes = [(counts, chance) for counts, chance in zip(zip(*runs), chances) if 0 < chance < 1]
    each = (combined(-sum(log_tail(count, chance) for count in counts)) for counts, chance in open_outcomes)
    return min(1.0, len(open_outcomes) * min(each)) if open_outcomes else 1.0


def chance_of_as_near(runs: Sequence[Counts], trials: int, chances: Sequence[Fraction]) -> float:
    """That the runs' Pearson statistics have so small a sum.

    The counts that do lie in a ball. Their number is at most the volume of that ball, widened by the
    reach of one cell of their lattice, and none is likelier than the mode.
    """
    means = [float(trials * chance) for chance in chances if chance]
    if not (free := len(means) - 1):
        return 1.0
    possible = ([counts for counts, chance in zip(run, chances) if chance] for run in runs)
    pearson = sum(max(m - c[0], c[-1] - m) ** 2 / m for run in possible for c, m in zip(run, means))
    reach = sum(1 / (4 * mean) for mean in means[:-1]) + free**2 / (4 * means[-1])
    radius, dimensions = sqrt(pearson) + sqrt(len(runs) * reach), len(runs) * free
    log_ball = dimensions * log(radius * sqrt(pi)) - lgamma(dimensions / 2 + 1)
    log_cells = (sum(map(log, means)) - log(trials)) / 2  # in a unit of volume
    return exp(min(0.0, log_ball + len(runs) * (log_cells + log_likeliest(trials, chances))))


def chance_of_repeating(runs: int, counts_per_figure: int, trials: int, chances: Sequence[Fraction]) -> float:
    """That so many runs print the same figures, each of which stands for at most so many counts."""
    alike = prod([counts_per_figure] * (sum(map(bool, chances)) - 1))
    return exp((runs - 1) * min(0.0, log(alike) + log_likeliest(trials, chances)))


def log_likeliest(trials: int, chances: Sequence[Fraction]) -> float:
    """The log of the multinomial distribution's largest probability. Its mode is built up greedily from below."""
    possible = [chance for chance in chances if chance]
    counts = [floor(trials * chance) for chance in possible]
    for _ in range(trials - sum(counts)):
        counts[max(range(len(counts)), key=lambda i: possible[i] / (counts[i] + 1))] += 1
    terms = (n * log(chance) - lgamma(n + 1) for n, chance in zip(counts, possible) if n)
    return lgamma(trials + 1) + sum(terms)
