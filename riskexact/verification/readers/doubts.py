"""Columns that were not read, or were read on a guess, and that could change the verdict."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import pairwise
from math import sqrt
from typing import NamedTuple

from riskexact.verification.readers import cells, headings
from riskexact.verification.readers.choices import option_for
from riskexact.verification.readers.columns import Columns, Rows, is_numeric, numbers_the_rows
from riskexact.verification.readers.headings import Meaning, meaning_of
from riskexact.verification.readers.subjects import Subject
from riskexact.verification.readers.trials import Trial

_FEW_ROWS = 12  # so few could be trials or a summary
_LISTED_DICE = re.compile(r"[\[(]?[1-9](?:(?:, |[ ;|-])[1-9]){1,9}[\])]?")


class Doubts(NamedTuple):
    """Each is a message that shows the option which settles it."""

    any_verdict: str | None  # no verdict can be given
    a_pass: str | None  # the file cannot pass, but what was read can still fail
    a_failure: str | None  # the frequencies cannot fail it


def doubts_about(columns: Columns, subject: Subject, rows: Rows, trials: Sequence[Trial]) -> Doubts:
    """Judged from the log's first rows, and the trials that they were read as."""
    is_summary = not _are_in_random_order([(trial.thrown, trial.outcome) for trial in trials])
    unread = [place for place in columns.unread if any(not cells.is_absent(row[place]) for row in rows)]
    counts = (
        [] if "count" in columns.roles else [p for p in unread if _may_count(columns, subject, rows, p, is_summary)]
    )
    of_counts = [_settle(columns, place, "may or may not count trials", "count") for place in counts]
    a_failure = None
    if "count" in columns.roles and "count" not in columns.chosen:
        (place,) = columns.roles["count"]
        values = [cells.number_or_none(row[place]) for row in rows]
        if len(rows) >= 10 and 2 * sum(a is not None and b == a + 1 for a, b in pairwise(values)) > len(rows):
            of_counts.append(_settle(columns, place, "may count trials, or only number the rows", "count"))
        elif not is_summary and len(set(values)) > 1:
            a_failure = _settle(columns, place, "may not count trials, since the rows look like single ones", "count")
    of_results = (doubt for place in unread for doubt in _of_results(columns, subject, rows, trials, place))
    return Doubts(next(iter(of_counts), None), next(of_results, None), a_failure)


def _are_in_random_order(outcomes: Sequence[Hashable]) -> bool:
    """Whether a row has the outcome of the one before about as often as in trials.

    A summary lists each outcome once, or once for each batch, or sorted.
    """
    rows = len(outcomes)
    if rows <= _FEW_ROWS:
        return False
    expected = sum(n * (n - 1) for n in Counter(outcomes).values()) / rows
    repeats = sum(a == b for a, b in pairwise(outcomes))
    return expected / 2 < repeats < (expected + rows - 1) / 2


def _may_count(columns: Columns, subject: Subject, rows: Rows, place: int, is_summary: bool) -> bool:
    name = columns.names[place]
    is_serial = numbers_the_rows(rows, place, fewest=2)
    if not is_numeric(rows, place) or is_serial or {cells.bare(row[place]) for row in rows} == {"1"}:
        return False
    if meaning_of(name) == Meaning("perhaps count"):
        return True
    if headings.is_a_label(name) or meaning_of(name) or (subject.is_battle and headings.speaks_of_dice(name)):
        return False
    values = {cells.number_or_none(row[place]) for row in rows}
    is_setting = len(values) == 1 and all(value is not None and value <= _FEW_ROWS for value in values)
    if headings.speaks_of_a_count(name):
        return is_summary or not (is_setting or _has_other_noun(name))
    return is_summary and not is_setting and not columns.has_faces


def _has_other_noun(name: str) -> bool:
    """Whether the heading is one such as `army_count`, which counts something else."""
    return bool(re.search("arm|troop|unit|dice|die|card|territor|player|roll", name, re.I))


def _of_results(columns: Columns, subject: Subject, rows: Rows, trials: Sequence[Trial], place: int) -> Iterator[str]:
    name, values = columns.names[place], [cells.bare(row[place]) for row in rows]
    meaning, role = meaning_of(name), _likely_role(values, subject)
    if headings.speaks_of_an_outcome(name) or (meaning and meaning.kind == "left" and not columns.has_results):
        yield _settle(columns, place, "seems to hold results, which were not checked", role)
    if not columns.has_results and _follow(values, trials):
        yield _settle(columns, place, "follows the outcome of the dice, but was not checked", role)
    if not columns.has_faces and not subject.is_battle and _may_be_dice(name, rows, place):
        yield _settle(columns, place, "seems to hold dice, which were not checked", "attacker_dice")


def _likely_role(values: Sequence[str], subject: Subject) -> str:
    """A role to show in the option, for a column of results."""
    if all(cells.number_or_none(value) is not None for value in values):
        return "attacker_loses"
    if all(re.match(r"[\[(]?(?:true|false)", value, re.I) for value in values) and not subject.is_battle:
        return "pairs_won"
    return "losses" if all(re.match(r"[\[(]?\d", value) for value in values) else "outcome"


def _may_be_dice(name: str, rows: Rows, place: int) -> bool:
    values = {cells.bare(row[place]) for row in rows}
    if headings.is_a_label(name) or len(values) == 1 or numbers_the_rows(rows, place, fewest=2):
        return False
    if all(map(_LISTED_DICE.fullmatch, values)):
        return len(values) > 3 or headings.speaks_of_dice(name)
    faces = [cells.number_or_none(value) for value in values]
    is_named = headings.speaks_of_dice(name) or meaning_of(name) in (Meaning("die", 0), Meaning("die", 1))
    return is_named and all(face is not None and 0 <= face <= 8 for face in faces)


def _follow(values: Sequence[str], trials: Sequence[Trial]) -> bool:
    """Whether the values depend on the outcome within a match-up, by Pearson's test at about one in 20,000."""
    common = {value for value, times in Counter(values).items() if times >= 3}
    tables: dict[Hashable, list[tuple[Hashable, Hashable]]] = defaultdict(list)
    for value, trial in zip(values, trials):
        tables[trial.thrown].append((value if value in common else None, trial.outcome))
    statistics, freedoms = zip(*map(_pearson, tables.values())) if tables else ((), ())
    return bool(sum(statistics) > sum(freedoms) + 4 * sqrt(2 * sum(freedoms)) + 10)


def _pearson(pairs: Iterable[tuple[Hashable, Hashable]]) -> tuple[float, int]:
    """The chi-squared statistic of independence, and its degrees of freedom."""
    table = Counter(pairs)
    across, down = (Counter(pair[axis] for pair in table.elements()) for axis in (0, 1))
    statistic = table.total() * (sum(n * n / (across[x] * down[y]) for (x, y), n in table.items()) - 1)
    return statistic, (len(across) - 1) * (len(down) - 1)


def _settle(columns: Columns, place: int, doubt: str, role: str) -> str:
    options = f"{option_for(columns.names, place, role)}, or {option_for(columns.names, place)}"
    return f"the column {columns.named([place])} {doubt}; say what it is, as with {options}"
