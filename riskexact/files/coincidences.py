"""Warnings about a class's tables: a simulated row that fits too well, and files with the same simulated rows.

The rate of false warnings is bounded by Bonferroni's inequality. In a class of 100 with right
programs and seeds of their own, a close fit is reported in at most 4 runs in 100, and twins in at
most 1. A larger class keeps to the same total.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from fractions import Fraction
from itertools import combinations, pairwise
from math import ceil, comb, exp, floor, gamma, log, log10, prod, sqrt
from typing import NamedTuple

from riskexact.core.errors import quoted
from riskexact.evidence.names import HALF_UNIT, PLACES
from riskexact.evidence.repeats import log_likeliest
from riskexact.evidence.significance import Share
from riskexact.files.student_tables import Row

CLASS = 100
_FOR_CLOSE_FITS, _FOR_TWINS = 0.04, 0.01
_MOST_OUTCOMES = 6  # of a row whose closeness is worked out
_UNITS = 10**PLACES


class SimulatedRows(NamedTuple):
    """A file's simulated rows. Names that lead to the same file have the same `identity`."""

    name: str
    identity: Hashable
    rows: Sequence[Row]


def warnings_for(
    files: Sequence[SimulatedRows], chances: Sequence[Fraction], students: int | None = None
) -> list[list[str]]:
    """Each file's warnings, in a class of so many students: all the files, unless given."""
    students = students or max(CLASS, len(files))
    found = [list(_close_fits(file.rows, chances, _FOR_CLOSE_FITS / students)) for file in files]
    alike: dict[Hashable, dict[Hashable, list[int]]] = defaultdict(lambda: defaultdict(list))
    for place, file in enumerate(files):
        alike[frozenset((row.trials, tuple(row.values)) for row in file.rows)][file.identity].append(place)
    for twins in (list(places.values()) for places in alike.values() if len(places) > 1):
        chance, size = chance_of_same_rows(files[twins[0][0]].rows, chances), min(len(twins), students)
        # Some k of n students agree with a chance of at most C(n, k) p^(k - 1).
        if chance == 1 or log(comb(students, size)) + (size - 1) * log(max(chance, 1e-300)) > log(_FOR_TWINS):
            continue
        for places in twins:
            others = [quoted(files[other[0]].name) for other in twins[:4] if other is not places][:3]
            more = f" and {len(twins) - 4} more" if len(twins) > 4 else ""
            for place in places:
                found[place].append(
                    f"its simulated rows are the same as in {', '.join(others)}{more}, which "
                    f"happens {_how_often(chance ** (len(twins) - 1))}; a shared seed would explain it"
                )
    return found


def unjudged_in(files: Sequence[SimulatedRows], chances: Sequence[Fraction]) -> list[list[str]]:
    """For each file, what would be a warning in a class of the usual size, though among so many it may be luck."""
    usual = warnings_for(files, chances, CLASS) if len(files) > CLASS else [[] for _ in files]
    return [
        [f"among {len(files):,} files copying could not be judged, but {note}" for note in notes] for notes in usual
    ]


def chance_of_same_rows(rows: Sequence[Row], chances: Sequence[Fraction]) -> float:
    """An upper bound on the chance that another simulation prints these rows too.

    A longer row may go on from a shorter one, so only its further trials count as new.
    """
    sizes = sorted({row.trials or 0 for row in rows})
    return prod(_likeliest_print(trials, trials - before, chances) for before, trials in pairwise([0, *sizes]))


def chance_of_as_close(row: Row, chances: Sequence[Fraction], enough: float = 1.0) -> float:
    """An upper bound on the chance of a printed row that is at least as close, by Pearson's statistic.

    It is the number of outcomes of the simulation that print so, times the chance of the likeliest.
    The count stops once the bound is over `enough`.
    """
    trials = row.trials or 1
    columns = [(value, chance) for value, chance in zip(row.values, chances) if chance]
    distance = sum((value - chance) ** 2 / chance for value, chance in columns)
    # To spare the count: near 0, the chi-squared distribution function is about this.
    freedom = len(columns) - 1
    if (
        len(columns) > _MOST_OUTCOMES
        or float(trials * distance / 2) ** (freedom / 2) / gamma(freedom / 2 + 1) > 4 * enough
    ):
        return 1.0
    likeliest, ways = _likeliest_counts(trials, chances), 0
    for ranges in _prints_within([chance for _, chance in columns], trials, Fraction(distance)):
        ways += _ways_to_add_up(ranges, trials)
        if ways * likeliest > enough:
            return 1.0
    return ways * likeliest


def _close_fits(rows: Sequence[Row], chances: Sequence[Fraction], budget: float) -> Iterator[str]:
    """The budget is shared by as many rows as could come under their share. A short row never could."""
    best = {row.line: _likeliest_print(row.trials or 1, row.trials or 1, chances) for row in rows}
    ranked = sorted(rows, key=lambda row: best[row.line])
    watched = [row for count, row in enumerate(ranked, 1) if best[row.line] <= budget / count]
    for row in sorted(watched):
        if (chance := chance_of_as_close(row, chances, budget / len(watched))) <= budget / len(watched):
            yield (
                f"line {row.line} is closer to the exact row than {row.trials:,} experiments usually come: that "
                f"happens {_how_often(chance)}. It may be luck, or the program may print the exact chances there"
            )


def _prints_within(chances: Sequence[Fraction], trials: int, distance: Fraction) -> Iterator[list[range]]:
    """For each printed row within this distance of the chances, the counts behind each of its frequencies."""
    if not chances:
        yield []
        return
    chance, radius = chances[0], sqrt(distance * chances[0]) + 1 / _UNITS
    for units in range(max(0, floor((chance - radius) * _UNITS)), ceil((chance + radius) * _UNITS) + 1):
        value = Fraction(units, _UNITS)
        left = distance - (value - chance) ** 2 / chance
        if left >= 0 and (counts := Share("", value - HALF_UNIT, value + HALF_UNIT).counts(trials)):
            yield from ([counts, *rest] for rest in _prints_within(chances[1:], trials, left))


def _ways_to_add_up(ranges: Sequence[range], total: int) -> int:
    """The ways to take a number from each range so that they have this total, by inclusion and exclusion."""
    spare, parts = total - sum(counts.start for counts in ranges), len(ranges)
    too_large = (chosen for size in range(parts + 1) for chosen in combinations(map(len, ranges), size))
    return sum(
        (-1 if len(chosen) % 2 else 1) * comb(spare - sum(chosen) + parts - 1, parts - 1)
        for chosen in too_large
        if spare >= sum(chosen)
    )


def _likeliest_print(trials: int, new_trials: int, chances: Sequence[Fraction]) -> float:
    """An upper bound on the chance of any one printed row, given all but its last `new_trials` trials."""
    width, parts = floor(2 * HALF_UNIT * trials) + 1, sum(map(bool, chances))
    width = 1 if trials <= _UNITS else width  # five places then tell all counts apart
    most_ways = _ways_to_add_up([range(width)] * parts, parts * (width - 1) // 2) if parts <= _MOST_OUTCOMES else None
    return min(1.0, exp(min(0.0, log(most_ways or width ** (parts - 1)) + log_likeliest(new_trials, chances))))


def _likeliest_counts(trials: int, chances: Sequence[Fraction]) -> float:
    return exp(log_likeliest(trials, chances))


def _how_often(chance: float) -> str:
    """Rounded to two digits, towards the more usual."""
    times = 1 / max(chance, 1e-15)
    unit = 10 ** max(0, floor(log10(times)) - 1)
    return f"by chance at most once in {floor(times / unit) * unit:,} times"
