"""Columns that were not read, or were read on a guess, and that could change the verdict."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import chain, pairwise
from math import sqrt
from typing import NamedTuple

from riskexact.files.readers import cells, headings
from riskexact.files.readers.choices import LOSES, RESULTS, option_for
from riskexact.files.readers.columns import Columns, Rows, holds_shares, is_numeric, numbers_the_rows
from riskexact.files.readers.dependence import follows
from riskexact.files.readers.figures import figure_of
from riskexact.files.readers.headings import Meaning, meaning_of
from riskexact.files.readers.subjects import Subject
from riskexact.files.readers.trials import Trial

_FEW_ROWS = 12  # so few could be trials or a summary
_SMALL_COUNT = 30  # counts no larger could hardly change a verdict
_LISTED_DICE = re.compile(r"[\[(]?[1-9](?:(?:, |[ ;|-])[1-9]){1,9}[\])]?")

Advice = Callable[[int], str]  # given a column that may hold results or dice, the options that would read it


class Doubts(NamedTuple):
    """Each is a message that shows the option which settles it."""

    any_verdict: str | None  # no verdict can be given
    about_passing: str | None  # the file cannot pass, but what was read can still fail
    about_failing: str | None  # the frequencies cannot fail it


def doubts_about(columns: Columns, subject: Subject, rows: Rows, trials: Sequence[Trial], advice: Advice) -> Doubts:
    """Judged from the log's first rows, and the trials that they were read as."""
    is_summary = not _are_in_random_order([(trial.thrown, trial.outcome) for trial in trials])
    unread = [place for place in columns.unread if any(not cells.is_absent(row[place]) for row in rows)]
    counts = [place for place in unread if _may_count(columns, subject, rows, trials, place, is_summary)]
    of_results = (
        f"the column {columns.named([place])} {doubt}; {_to_read_or_ignore(columns, [place], advice)}"
        for place in unread
        for doubt in _of_results(columns, subject, rows, trials, place)
    )
    if "share" in columns.roles:
        return Doubts(None, next(chain(_beside_shares(columns, rows, unread, counts), of_results), None), None)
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
    about_passing = next(of_results, None)
    if not about_passing and not columns.has_results:
        about_passing = _of_following(columns, [place for place in unread if _follows(rows, trials, place)], advice)
    of_frequencies = (
        _settle(columns, place, "has other frequencies than the counts, and was not checked", "count")
        for place in others
        if headings.speaks_of_a_count(columns.names[place]) and is_summary
    )
    return Doubts(next(iter(of_counts), None), about_passing or next(of_frequencies, None), about_failing)


def _beside_shares(columns: Columns, rows: Rows, unread: list[int], counts: list[int]) -> Iterator[str]:
    for place in unread:
        if place in counts or holds_shares(rows, place):
            way = f"give {option_for(columns.names, place)} if that is all right"
            yield f"the column {columns.named([place])} may hold frequencies too, which were not checked; {way}"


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
    meaning = meaning_of(name)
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
        yield "seems to hold results, which were not checked"
    if not columns.has_faces and not subject.is_battle and _may_be_dice(name, rows, place):
        yield "seems to hold dice, which were not checked"


def _is_derived(name: str, values: Sequence[str], trials: Sequence[Trial]) -> bool:
    """Whether the column only restates the results that were read: as a running figure, or as a function of them."""
    results = [(trial.thrown, trial.outcome) for trial in trials]
    is_running = re.search("total|cum|running|sum|rate|mean|av(?:g|erage)|streak", name, re.I)
    return bool(is_running) or len(set(zip(results, values))) == len(set(results))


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


def _of_following(columns: Columns, places: Sequence[int], advice: Advice) -> str | None:
    """Return the doubt about these columns, which follow the outcome of the dice, if there are any."""
    if not places:
        return None
    named = columns.named(places)
    found = f"the column {named} follows" if len(places) == 1 else f"the columns {named} follow"
    way = _to_read_or_ignore(columns, places, advice)
    return f"{found} the outcome of the dice, so the results were not checked; {way}"


def _to_read_or_ignore(columns: Columns, places: Sequence[int], advice: Advice) -> str:
    ignoring = " ".join(option_for(columns.names, place) for place in places)
    rest = "the other columns" if columns.has_results else "the faces"
    return f"{advice(places[0])}; or to check {rest} alone, give {ignoring}"


def _settle(columns: Columns, place: int, doubt: str, role: str) -> str:
    """Return a doubt about a column of counts or shares, with the option for each answer."""
    holds = "the trials" if role == "count" else "the share of the trials"
    options = f"give {option_for(columns.names, place, role)}, and if not, {option_for(columns.names, place)}"
    return f"the column {columns.named([place])} {doubt}; if it holds {holds} behind each row, {options}"
