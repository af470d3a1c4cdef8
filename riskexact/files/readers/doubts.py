"""Columns that were not read, or were read on a guess, and that could change the verdict."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from itertools import pairwise
from math import sqrt
from typing import NamedTuple

from riskexact.files.readers import cells, headings
from riskexact.files.readers.choices import LOSES, RESULTS, option_for
from riskexact.files.readers.columns import Columns, Rows, holds_shares, is_numeric, mostly, numbers_the_rows
from riskexact.files.readers.dependence import follows
from riskexact.files.readers.figures import figure_of
from riskexact.files.readers.headings import Meaning, meaning_of
from riskexact.files.readers.subjects import Subject
from riskexact.files.readers.trials import Trial

_FEW_ROWS = 12  # so few could be trials or a summary
_SMALL_COUNT = 30  # counts no larger could hardly change a verdict
_LISTED_DICE = re.compile(r"[\[(]?[1-9](?:(?:, |[ ;|-])[1-9]){1,9}[\])]?")


class Doubts(NamedTuple):
    """Each is a message that shows the option which settles it."""

    any_verdict: str | None  # no verdict can be given
    about_passing: str | None  # the file cannot pass, but what was read can still fail
    about_failing: str | None  # the frequencies cannot fail it


def doubts_about(columns: Columns, subject: Subject, rows: Rows, trials: Sequence[Trial]) -> Doubts:
    """Judged from the log's first rows, and the trials that they were read as."""
    is_summary = not _are_in_random_order([(trial.thrown, trial.outcome) for trial in trials])
    unread = [place for place in columns.unread if any(not cells.is_absent(row[place]) for row in rows)]
    counts = [place for place in unread if _may_count(columns, subject, rows, trials, place, is_summary)]
    if "share" in columns.roles:
        return Doubts(None, next(_beside_shares(columns, subject, rows, trials, unread, counts), None), None)
    others = [place for place in counts if "count" in columns.roles and not _follows_counts(rows, trials, place)]
    has_count = "count" in columns.chosen or len({trial.weight for trial in trials}) > 1
    of_counts = [
        _settle(columns, place, "may or may not count trials", "share" if holds_shares(rows, place) else "count")
        for place in counts
        if not has_count
    ]
    about_failing = None
    if "count" in columns.roles and "count" not in columns.chosen:
        (place,) = columns.roles["count"]
        values = [cells.number_or_none(row[place]) for row in rows]
        if _mostly_counts_up(rows, place):
            of_counts.append(_settle(columns, place, "may count trials, or only number the rows", "count"))
        elif not is_summary and len(set(values)) > 1:
            about_failing = _settle(
                columns, place, "may not count trials, since the rows look like single ones", "count"
            )
    of_results = [doubt for place in unread for doubt in _of_results(columns, subject, rows, trials, place)]
    if not columns.has_results and (following := [place for place in unread if _follows(rows, trials, place)]):
        of_results.append(_of_following(columns, subject, rows, following))
    of_results += [
        _settle(columns, place, "has other frequencies than the counts, and was not checked", "count")
        for place in others
        if headings.speaks_of_a_count(columns.names[place]) and is_summary
    ]
    return Doubts(next(iter(of_counts), None), next(iter(of_results), None), about_failing)


def _beside_shares(
    columns: Columns, subject: Subject, rows: Rows, trials: Sequence[Trial], unread: list[int], counts: list[int]
) -> Iterator[str]:
    for place in unread:
        if place in counts or holds_shares(rows, place):
            way = f"give {option_for(columns.names, place)} if that is all right"
            yield f"the column {columns.named([place])} may hold frequencies too, which were not checked; {way}"
        yield from _of_results(columns, subject, rows, trials, place)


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


def _may_count(
    columns: Columns, subject: Subject, rows: Rows, trials: Sequence[Trial], place: int, is_summary: bool
) -> bool:
    name, values = columns.names[place], {cells.number_or_none(row[place]) for row in rows}
    if not is_numeric(rows, place) or numbers_the_rows(rows, place, fewest=2) or values == {1}:
        return False
    if meaning_of(name) == Meaning("perhaps count"):
        return True
    is_small = all(value is not None and value <= _SMALL_COUNT for value in values)
    is_setting = len(values) == 1 and is_small
    if headings.speaks_of_a_count(name):
        return is_summary or not (is_setting or _has_other_noun(name))
    if meaning_of(name) not in (None, Meaning("share")) or columns.has_faces or is_setting:
        return False
    if len({(trial.thrown, trial.outcome) for trial in trials}) == len(trials):  # each outcome has one row
        return len({row[place] for row in rows}) > 1 or not headings.is_a_label(name)
    is_index = place == 0 and not name  # as a data frame saves it
    is_length = subject.is_battle and bool(re.search("roll|round|turn", name, re.I))
    return is_summary and not (
        headings.is_a_label(name) or is_index or is_length or (is_small and len(rows) <= _FEW_ROWS)
    )


def _mostly_counts_up(rows: Rows, place: int) -> bool:
    """Whether the column is a counter, which may start again."""
    values = [cells.number_or_none(row[place]) for row in rows]
    steps = [b - a if a is not None and b is not None else None for a, b in pairwise(values)]
    restarts = all(step == 1 or value == values[0] for step, value in zip(steps, values[1:])) and 1 in steps
    return len(rows) >= 10 and (restarts or 2 * steps.count(1) > len(rows))


def _follows_counts(rows: Rows, trials: Sequence[Trial], place: int) -> bool:
    """Whether the column is about in proportion to the counts, as their shares or the exact chances are."""
    figures, total = [figure_of(row[place]) for row in rows], sum(trial.weight for trial in trials)
    if not total or not (whole := sum(figure.value for figure in figures if figure)):
        return False
    shares = (figure.value / whole if figure else 0 for figure in figures)
    return all(abs(share - trial.weight / total) < 0.01 + 3 / sqrt(total) for share, trial in zip(shares, trials))


def _has_other_noun(name: str) -> bool:
    """Whether the heading is one such as `army_count`, which counts something else."""
    return bool(re.search("arm|troop|unit|dice|die|card|territor|player|roll", name, re.I))


def _of_results(columns: Columns, subject: Subject, rows: Rows, trials: Sequence[Trial], place: int) -> Iterator[str]:
    name, values = columns.names[place], [cells.bare(row[place]) for row in rows]
    meaning, role = meaning_of(name), _likely_role(values, subject)
    is_named = headings.speaks_of_an_outcome(name)
    if not columns.has_results:
        is_in_doubt = is_named or (meaning is not None and meaning.kind == "left")
    elif sum(role in columns.roles for role in RESULTS) == 1 and any(role in columns.roles for role in LOSES):
        other_side = "def" if LOSES[0] in columns.roles else "att"
        is_in_doubt = is_named or (other_side in name.lower() and not meaning and is_numeric(rows, place))
        is_in_doubt &= not _is_derived(name, values, trials) or len(set(values)) == 1
    else:
        is_in_doubt = is_named and not _is_derived(name, values, trials)
    if is_in_doubt:
        yield _settle(columns, place, "seems to hold results, which were not checked", role)
    if not columns.has_faces and not subject.is_battle and _may_be_dice(name, rows, place):
        yield _settle(columns, place, "seems to hold dice, which were not checked", "attacker_dice")


def _is_derived(name: str, values: Sequence[str], trials: Sequence[Trial]) -> bool:
    """Whether the column only restates the results that were read: as a running figure, or as a function of them."""
    results = [(trial.thrown, trial.outcome) for trial in trials]
    is_running = re.search("total|cum|running|sum|rate|mean|av(?:g|erage)|streak", name, re.I)
    return bool(is_running) or len(set(zip(results, values))) == len(set(results))


def _likely_role(values: Sequence[str], subject: Subject) -> str:
    """A role to show in the option, for a column of results."""
    if all(cells.number_or_none(value) is not None for value in values):
        return "attacker_loses"
    if all(re.match(r"[\[(]?(?:true|false)", value, re.I) for value in values):
        return "outcome" if subject.is_battle else "pairs_won"
    return "losses" if all(re.match(r"[\[(]?\d", value) for value in values) else "outcome"


def _may_be_dice(name: str, rows: Rows, place: int) -> bool:
    values = {cells.bare(row[place]) for row in rows}
    if headings.is_a_label(name) or len(values) == 1 or _mostly_counts_up(rows, place):
        return False
    if all(map(_LISTED_DICE.fullmatch, values)):
        return len(values) > 3 or headings.speaks_of_dice(name)
    faces = [cells.number_or_none(value) for value in values]
    is_named = headings.speaks_of_dice(name) or meaning_of(name) in (Meaning("die", 0), Meaning("die", 1))
    return is_named and all(face is not None and 0 <= face <= 8 for face in faces)


def _follows(rows: Rows, trials: Sequence[Trial], place: int) -> bool:
    return follows([cells.bare(row[place]) for row in rows], [(trial.thrown, trial.outcome) for trial in trials])


def _of_following(columns: Columns, subject: Subject, rows: Rows, places: Sequence[int]) -> str:
    """The doubt about columns that follow the outcome. A role is suggested only if the cells can be read in it."""
    ignoring = " ".join(option_for(columns.names, place) for place in places)
    values = [cells.bare(row[places[0]]) for row in rows]
    role, pairs = (
        _likely_role(values, subject),
        range(max(roll.matchup.pairs for roll in subject.matchups.values()) + 1),
    )
    readers = {"outcome": cells.outcome, "losses": cells.pair, "pairs_won": cells.truths}
    is_readable = (
        mostly(values, readers[role]) if role in readers else set(map(cells.number_or_none, values)) <= {*pairs}
    )
    if is_readable:
        way = f"say what it is, as with {option_for(columns.names, places[0], role)}"
    else:
        way = "log each roll's losses in columns of their own"
    found = (
        f"the column {columns.named(places)} follows"
        if len(places) == 1
        else f"the columns {columns.named(places)} follow"
    )
    doubt = f"{found} the outcome of the dice, so the results were not checked"
    return f"{doubt}; {way}, or check the faces alone with {ignoring}"


def _settle(columns: Columns, place: int, doubt: str, role: str) -> str:
    options = f"{option_for(columns.names, place, role)}, or {option_for(columns.names, place)}"
    return f"the column {columns.named([place])} {doubt}; say what it is, as with {options}"
