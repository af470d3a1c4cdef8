"""Whether a column of a log depends on the outcome of each row's dice, in whatever form it shows that."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import islice, pairwise, zip_longest
from math import log, sqrt

_NUMBER = re.compile(r"(?<!\d)\d{1,15}(?!\d)", re.ASCII)
_MOST_NUMBERS = 30  # in one cell
_COMMON = 3  # rarer values are lumped together, since Pearson's statistic needs a few of each

Result = tuple[Hashable, Hashable]  # a row's match-up, and its outcome


def follows(texts: Sequence[str], results: Sequence[Result]) -> bool:
    """Whether any reading of the cells depends on the outcome within a match-up, at a level of about one in 20,000."""
    readings = {reading for reading in _readings(texts) if len(_lumped(reading)) > 1}
    for reading in readings:
        statistic, freedom = _pearson_by_matchup(reading, results)
        # The logarithm is Bonferroni's allowance for the number of readings.
        if statistic > freedom + 4 * sqrt(2 * freedom) + 10 + 2 * log(len(readings)):
            return True
    return False


def _readings(texts: Sequence[str]) -> Iterator[tuple[Hashable, ...]]:
    """The column as it stands, its words alone, each of its numbers, and how each of those changes.

    Armies may be logged before a roll or after it, so a change may belong to either of its two rows.
    """
    yield tuple(texts)
    yield tuple(_NUMBER.sub("", text) for text in texts)
    for numbers in islice(zip_longest(*(map(int, _NUMBER.findall(text)) for text in texts)), _MOST_NUMBERS):
        changes = [None if before is None or after is None else after - before for before, after in pairwise(numbers)]
        yield from (numbers, (*changes, None), (None, *changes))


def _lumped(values: Iterable[Hashable]) -> set[Hashable]:
    return {value if times >= _COMMON else None for value, times in Counter(values).items()}


def _pearson_by_matchup(values: Sequence[Hashable], results: Sequence[Result]) -> tuple[float, int]:
    """The chi-squared statistic of independence and its degrees of freedom, each summed over the match-ups."""
    common, tables = _lumped(values), defaultdict[Hashable, Counter[tuple[Hashable, Hashable]]](Counter)
    for value, (matchup, outcome) in zip(values, results):
        tables[matchup][value if value in common else None, outcome] += 1
    statistic, freedom = 0.0, 0
    for table in tables.values():
        across, down = (Counter(pair[axis] for pair in table.elements()) for axis in (0, 1))
        statistic += table.total() * (sum(n * n / (across[x] * down[y]) for (x, y), n in table.items()) - 1)
        freedom += (len(across) - 1) * (len(down) - 1)
    return statistic, freedom
