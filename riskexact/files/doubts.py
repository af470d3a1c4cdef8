"""Doubts about how a log was read, and the options that would settle them.

A log may have columns that were not read, and columns whose role was only guessed. Either can make a verdict wrong.
If the losses stand in an unread column, a check of the dice alone would pass a program that compares them wrongly.
If an unread column counts the trials behind each row, a million wrong rolls would be taken for three, and pass.

So there is one rule: a log that leaves a doubt is called neither consistent nor inconsistent. It is called unreadable,
and the message shows the `--column` or `--ignore` that settles the doubt. A doubt arises from a column's heading, or
from the column's values in the first rows.

A wrong suggestion is worse than none. To read one side's wins as its losses would fail a right log, and pass a log
with the sides swapped. So a role is suggested only if the column's heading does not contradict it, and only after the
start of the log has been read successfully with that role. The message always says what the suggestion assumes.

A column's role is what it holds, such as `attacker_loses`, and its place is its index: see columns.py. A summary is a
log in which each row stands for many trials, as opposed to a log with one row for each trial.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice, pairwise, zip_longest
from math import log, sqrt
from typing import Any, NamedTuple

from riskexact.core.errors import RiskError, listed
from riskexact.core.values import label
from riskexact.evidence.names import ATTACKER, DEFENDER, Counted, what_name_says
from riskexact.files import cells
from riskexact.files.columns import (
    COUNT_WORDS,
    DICE,
    LEFT,
    LOSES,
    OUTCOME_WORDS,
    RESULTS,
    Meaning,
    describe,
    has_word,
    holds_amounts,
    holds_shares,
    is_a_label,
    meaning_of,
    numbers_the_rows,
    option_for,
)
from riskexact.files.logs import Log, Possible, Tally
from riskexact.files.tables import FEW_ROWS
from riskexact.game.rules import Losses

Advice = Callable[[int], str]  # given a column's place, returns advice on how to have it read as results or dice
Result = tuple[Hashable, Hashable]  # a row's match-up (how many dice each side threw), and its outcome
Roles = Mapping[str, int]  # the place of each role

_DICE_WORDS = "dice|die|faces?|throws?|rolls?"
_OTHER_THINGS_COUNTED = re.compile("arm|troop|unit|dice|die|card|territor|player|roll", re.I)  # as in `army_count`
_RUNNING_FIGURE = re.compile("total|cum|running|sum|rate|mean|av(?:g|erage)|streak", re.I)
_LISTED_DICE = re.compile(r"[\[(]?[1-9](?:(?:, |[ ;|-])[1-9]){1,9}[\])]?")
_NUMBER = re.compile(r"(?<!\d)\d{1,15}(?!\d)", re.ASCII)
_MOST_NUMBERS = 30  # the most numbers in one cell that `_features` looks at
_SMALL_COUNT = 30  # counts up to this size could hardly change a verdict
_FEWEST_OF_A_VALUE = 3  # rarer values are lumped together, since Pearson's statistic needs a few of each

# For each role that may be suggested: what it holds in words, and the side and the quantity that a heading must allow.
_ROLES: dict[str, tuple[str, int, Counted]] = {
    LOSES[0]: ("the attacker's losses", ATTACKER, "losses"),
    LOSES[1]: ("the defender's losses", DEFENDER, "losses"),
    LEFT[0]: ("the attackers left", ATTACKER, "survivors"),
    LEFT[1]: ("the defenders left", DEFENDER, "survivors"),
    DICE[0]: ("the attacker's dice", ATTACKER, "dice"),
    DICE[1]: ("the defender's dice", DEFENDER, "dice"),
    "losses": ("the attacker's losses and then the defender's", ATTACKER, "losses"),
    "outcome": ("who won", ATTACKER, "wins"),
    "pairs_won": ("whether the attacker won each pair", ATTACKER, "wins"),
}


class Doubts:
    """The doubts about one log. Each doubt is a message that says what is unclear, and ends with how to settle it."""

    def __init__(self, log: Log, advice: Advice) -> None:
        self._subject, self._columns, self._headings = log.subject, log.columns, log.columns.headings
        self._advice = advice
        self._rows, self._trials = [], []
        for row in log.first_rows:
            with suppress(RiskError):  # the error is raised again, with its line, when all the rows are read
                self._trials.append(log.reader.trial(row))
                self._rows.append(row)
        self._results: list[Result] = [(trial.thrown, trial.outcome) for trial in self._trials]
        self._is_summary = not _are_in_random_order(self._results)
        self._unread = [place for place in log.columns.unread if not all(map(cells.is_absent, self._values(place)))]

    def about_trials(self, tally: Tally, possible: Possible, fits: bool) -> Iterator[str]:
        """Yield the doubts about a log whose rows are single trials, or counts of trials.

        `possible` gives the outcomes that each match-up can have. `fits` says whether the log, as it was read, passed
        the statistical tests.
        """
        yield from self._about_counts(fits)
        if sums := _row_of_sums(tally):
            yield f"the row {label(sums)} is the sum of all the others, and not a trial; remove it"
        impossible = sum(
            times
            for thrown, counts in tally.outcomes.items()
            for outcome, times in counts.items()
            if outcome not in possible(thrown)
        )
        guessed = self._columns.guessed_from_sides
        if guessed and 2 * impossible > tally.trials:
            way = self._read_or_ignore(guessed, "the faces") if self._columns.has_faces else self._advice(guessed[0])
            yield f"the columns {describe(self._headings, *guessed)} seem not to hold losses; {way}"
        yield from self.about_results()

    def about_shares(self) -> Iterator[str]:
        """Yield the doubts about a log that gives each outcome's share of the trials, such as 37.2%."""
        for place in self._unread:
            if self._may_count_trials(place) or holds_shares(self._rows, place):
                way = f"give {option_for(self._headings, place)} if that is all right"
                yield f"{self._name(place)} may hold frequencies too, which were not checked; {way}"
        yield from self.about_results()

    def about_results(self) -> Iterator[str]:
        """Yield the doubts that a log of any kind can raise: that an unread column holds results or dice."""
        rest = "the other columns" if self._columns.has_results else "the faces"
        for place in self._unread:
            if self._may_hold_results(place) or self._may_hold_dice(place):
                what = "results" if self._may_hold_results(place) else "dice"
                way = self._read_or_ignore([place], rest)
                yield f"{self._name(place)} seems to hold {what}, which were not checked; {way}"
        if self._columns.has_results:
            return
        if places := [place for place in self._unread if _follows(self._values(place), self._results)]:
            named = describe(self._headings, *places)
            found = f"the column {named} follows" if len(places) == 1 else f"the columns {named} follow"
            way = self._read_or_ignore(places, rest)
            yield f"{found} the outcome of the dice, so the results were not checked; {way}"

    def _about_counts(self, fits: bool) -> Iterator[str]:
        """Yield the doubts about how many trials each row stands for."""
        is_chosen = "count" in self._columns.chosen
        do_weights_vary = len({trial.weight for trial in self._trials}) > 1
        for place in filter(self._may_count_trials, self._unread):
            if not is_chosen and not do_weights_vary:
                role = "share" if holds_shares(self._rows, place) else "count"
                yield self._ask_if_it_counts(place, "may or may not count trials", role)
            elif self._is_summary and self._is_named_as_a_count(place) and not self._follows_the_counts(place):
                yield self._ask_if_it_counts(place, "has other frequencies than the counts, and was not checked")
        if "count" in self._columns.roles and not is_chosen:
            (place,) = self._columns.roles["count"]
            if self._numbers_the_rows(place):
                yield self._ask_if_it_counts(place, "may count trials, or only number the rows")
            elif do_weights_vary and not self._is_summary and not fits:  # a pass would have confirmed the guess
                yield self._ask_if_it_counts(place, "may not count trials, since the rows look like single ones")

    def _may_count_trials(self, place: int) -> bool:
        """Return whether an unread column could hold the number of trials behind each row, or the row's share."""
        heading, meaning, rows = self._headings[place], meaning_of(self._headings[place]), self._rows
        numbers = {cells.number_or_none(value) for value in self._values(place)}
        if numbers == {1} or numbers_the_rows(rows, place, fewest=2):
            return False
        if meaning == Meaning("perhaps count") and any(numbers):  # even if only a few rows hold a number
            return True
        if not holds_amounts(rows, place):
            return False
        is_small = all(number is not None and number <= _SMALL_COUNT for number in numbers)
        is_a_setting = is_small and len(numbers) == 1  # such as the sides of the dice
        if meaning == Meaning("perhaps count") or self._is_named_as_a_count(place):
            return self._is_summary or not (is_a_setting or _OTHER_THINGS_COUNTED.search(heading))
        # The heading does not suggest a count. So the column is suspected only in a summary, which must have counts.
        if meaning not in (None, Meaning("share")) or self._columns.has_faces or is_a_setting or not self._is_summary:
            return False
        if len(set(self._results)) == len(rows):  # each outcome has just one row
            return len(set(self._values(place))) > 1 or not is_a_label(heading)
        is_an_index = place == 0 and not heading  # as a data frame saves it
        is_a_length = self._subject.is_battle and re.search("roll|round|turn", heading, re.I)
        return not (is_a_label(heading) or is_an_index or is_a_length or (is_small and len(rows) <= FEW_ROWS))

    def _is_named_as_a_count(self, place: int) -> bool:
        return has_word(self._headings[place], COUNT_WORDS) or "%" in self._headings[place]

    def _numbers_the_rows(self, place: int) -> bool:
        """Return whether the column seems only to number the rows. Fewer than ten rows are too few to tell.

        Such a column goes up by one in most rows, or in every row except those where it returns to its first value.
        """
        numbers = [cells.number_or_none(value) for value in self._values(place)]
        goes_up = [a is not None and b == a + 1 for a, b in pairwise(numbers)]
        restarts = any(goes_up) and all(up or number == numbers[0] for up, number in zip(goes_up, numbers[1:]))
        return len(numbers) >= 10 and (restarts or 2 * sum(goes_up) > len(numbers))

    def _follows_the_counts(self, place: int) -> bool:
        """Return whether the column is roughly proportional to the counts of trials that were read.

        A column of the outcomes' frequencies, or of their exact chances, would be so, and adds nothing to check.
        """
        values = [figure.value if figure else 0 for figure in map(cells.figure_of, self._values(place))]
        counts = [trial.weight for trial in self._trials]
        whole, trials = sum(values), sum(counts)
        if not whole or not trials:
            return False
        return all(
            abs(value / whole - count / trials) < 0.01 + 3 / sqrt(trials) for value, count in zip(values, counts)
        )

    def _may_hold_results(self, place: int) -> bool:
        """Return whether an unread column has a heading that suggests results, and adds to the results already read."""
        heading, meaning, values = self._headings[place], meaning_of(self._headings[place]), self._values(place)
        is_named = has_word(heading, OUTCOME_WORDS)
        read = [role for role in RESULTS if role in self._columns.roles]
        if not read:
            return is_named or (meaning is not None and meaning.kind == "left")
        # A running total or average adds nothing, and nor does a column that is determined by the results already read.
        is_a_function = len(set(zip(self._results, values))) == len(set(self._results))
        says_more = not _RUNNING_FIGURE.search(heading) and not is_a_function
        if len(read) > 1 or read[0] not in LOSES:
            return is_named and says_more
        # Only one side's losses were read, so the column may hold the other side's, even if those never change.
        other_side = "def" if read[0] == LOSES[0] else "att"
        names_the_other_side = other_side in heading.lower() and not meaning and holds_amounts(self._rows, place)
        return (is_named or names_the_other_side) and (says_more or len(set(values)) == 1)

    def _may_hold_dice(self, place: int) -> bool:
        """Return whether an unread column seems to hold faces, in a log of rolls whose faces were not found."""
        heading, values = self._headings[place], set(self._values(place))
        if self._columns.has_faces or self._subject.is_battle:
            return False
        if is_a_label(heading) or len(values) == 1 or self._numbers_the_rows(place):
            return False
        if all(map(_LISTED_DICE.fullmatch, values)):
            return len(values) > 3 or has_word(heading, _DICE_WORDS)
        is_named = has_word(heading, _DICE_WORDS) or meaning_of(heading) in (Meaning("die", 0), Meaning("die", 1))
        return is_named and all(cells.number_or_none(value) in range(9) for value in values)

    def _values(self, place: int) -> list[str]:
        """Return the column's cells in the first rows of the log, leaving out any row that could not be read."""
        return [cells.bare(row[place]) for row in self._rows]

    def _name(self, place: int) -> str:
        return f"the column {describe(self._headings, place)}"

    def _read_or_ignore(self, places: Sequence[int], rest: str) -> str:
        """Return advice on how to have the first of these columns read, or else how to ignore them all.

        `rest` says in words what would still be checked if the columns were ignored, such as "the faces".
        """
        ignoring = " ".join(option_for(self._headings, place) for place in places)
        return f"{self._advice(places[0])}; or to check {rest} alone, give {ignoring}"

    def _ask_if_it_counts(self, place: int, doubt: str, role: str = "count") -> str:
        """Return a message that asks whether a column holds counts or shares, with the option to give for yes and no.

        `doubt` is the phrase that follows the column's name, and `role` is "count" or "share".
        """
        holds = "the trials" if role == "count" else "the share of the trials"
        options = f"give {option_for(self._headings, place, role)}, and if not, {option_for(self._headings, place)}"
        return f"{self._name(place)} {doubt}; if it holds {holds} behind each row, {options}"


def _are_in_random_order(results: Sequence[Result]) -> bool:
    """Return whether a row repeats the result of the row before it about as often as in a random order of the rows.

    A log of single trials is in random order. A summary has fewer repeats if it lists each outcome once, or once for
    each batch of trials, and more repeats if it is sorted. With very few rows the answer is False.
    """
    rows = len(results)
    if rows <= FEW_ROWS:
        return False
    expected = sum(n * (n - 1) for n in Counter(results).values()) / rows
    repeats = sum(a == b for a, b in pairwise(results))
    return expected / 2 < repeats < (expected + rows - 1) / 2


def _row_of_sums(tally: Tally) -> Hashable | None:
    """Return the losses in a row that seems to be the total of all the other rows, or None if there is no such row.

    Such a row is looked for only if exactly one trial of the log is faulty, as a row of totals would be.
    """
    counts: Counter[Any] = sum(tally.outcomes.values(), Counter())
    if tally.faulty_trials != 1 or tally.trials < 3 or not all(isinstance(outcome, Losses) for outcome in counts):
        return None
    sums = [sum(outcome[side] * times for outcome, times in counts.items()) for side in (0, 1)]
    return next((outcome for outcome in counts if [2 * lost for lost in outcome] == sums), None)


def _follows(column: Sequence[str], results: Sequence[Result]) -> bool:
    """Return whether a column depends statistically on the outcomes of the dice.

    A column that states each roll's result does, whatever its form, and a column of players' names does not. The result
    may be a code, a word or a number in a message, or the change in the armies from row to row. So each of the column's
    `_features` gets Pearson's chi-squared test of independence from the outcome, within each match-up. The threshold
    gives a false alarm about once in 20,000 times.
    """
    features = {feature for feature in map(_with_rare_values_lumped, _features(column)) if len(set(feature)) > 1}
    for feature in features:
        statistic, freedom = _chi_squared(feature, results)
        # The logarithm is Bonferroni's allowance for the number of features.
        if statistic > freedom + 4 * sqrt(2 * freedom) + 10 + 2 * log(len(features)):
            return True
    return False


def _features(column: Sequence[str]) -> Iterator[Sequence[Hashable]]:
    """Yield the sequences, each with one value for each row, in which a column might state the results.

    They are the column's text, its text without any numbers, the n-th number of each cell for each n, and the change in
    that number from one row to the next. Armies may be logged before a roll or after it, so the changes are yielded
    twice: aligned with the earlier of their two rows, and with the later.
    """
    yield column
    yield [_NUMBER.sub("", text) for text in column]
    for numbers in islice(zip_longest(*(map(int, _NUMBER.findall(text)) for text in column)), _MOST_NUMBERS):
        changes = [None if before is None or after is None else after - before for before, after in pairwise(numbers)]
        yield from (numbers, [*changes, None], [None, *changes])


def _with_rare_values_lumped(values: Sequence[Hashable]) -> tuple[Hashable, ...]:
    times = Counter(values)
    return tuple(value if times[value] >= _FEWEST_OF_A_VALUE else None for value in values)


def _chi_squared(values: Sequence[Hashable], results: Sequence[Result]) -> tuple[float, int]:
    """Return Pearson's statistic of independence and its degrees of freedom, each summed over the match-ups."""
    tables = defaultdict[Hashable, Counter[tuple[Hashable, Hashable]]](Counter)
    for value, (matchup, outcome) in zip(values, results):
        tables[matchup][value, outcome] += 1
    statistic, freedom = 0.0, 0
    for table in tables.values():
        across, down = (Counter(pair[axis] for pair in table.elements()) for axis in (0, 1))
        statistic += table.total() * (sum(n * n / (across[x] * down[y]) for (x, y), n in table.items()) - 1)
        freedom += (len(across) - 1) * (len(down) - 1)
    return statistic, freedom


class Tried(NamedTuple):
    """The result of a successful attempt to read the start of a log with roles that might be suggested."""

    headings: Sequence[str]
    fits: bool  # whether the rows were not only possible, but also passed the statistical tests


def suggested_roles(
    places: Sequence[int], is_battle: bool, attempt: Callable[[Roles], Tried | None], needed: int | None = None
) -> str:
    """Return advice that gives roles to some of the columns at `places`, or "" if no suggestion can be trusted.

    `attempt(roles)` reads the start of the log with those roles, and returns None if a row is then unreadable or
    impossible. If `needed` is the place of a column, the advice must give that column a role.
    """

    def tried_with(roles: Roles) -> Tried | None:
        tried = attempt(roles) if needed is None or needed in roles.values() else None
        return tried if tried and all(_allows(tried.headings[place], role) for role, place in roles.items()) else None

    # First try each two neighbouring columns, one for the attacker and one for the defender, in either order.
    for of_attacker, of_defender in (LOSES, LEFT if is_battle else DICE):
        for first, second in pairwise(places):
            orders = {of_attacker: first, of_defender: second}, {of_defender: first, of_attacker: second}
            found = [(roles, tried) for roles in orders if (tried := tried_with(roles))]
            if not found:
                continue
            if what_name_says(found[0][1].headings[first]).counted == "wins":
                found.reverse()  # the attacker usually comes first, and the attacker's wins are the defender's losses
            (roles, usual), (_, other) = found[0], found[-1]
            # If only the unusual order fits, the user is asked. To suggest it would pass a log with the sides swapped.
            return _asking_for_the_sides(roles, usual) if other.fits and not usual.fits else _advice(roles, usual)
    # One column of small numbers could be nearly anything, so it is suggested only if its frequencies fit.
    for role in ("losses", "outcome", "pairs_won", *LOSES, *(LEFT if is_battle else ())):
        for place in places:
            tried = tried_with({role: place})
            if tried and _is_evident(role, tried.headings[place], tried.fits):
                return _advice({role: place}, tried)
    return ""


def _allows(heading: str, role: str) -> bool:
    """Return whether a column with this heading may be given the role."""
    says = what_name_says(heading)
    if role == "losses" and says.counted == "wins":  # the pairs won would stand in the other order
        return False
    if role == "outcome":  # a column such as `defender_won` is read according to its heading
        return says.counted in ("wins", "losses", "survivors") or says == (None, None)
    _, side, counted = _ROLES[role]
    return says.allows(side, counted)


def _is_evident(role: str, heading: str, fits: bool) -> bool:
    """Return whether to suggest the role for a single column, given that the log could be read with that role.

    `fits` says whether the log then passed the statistical tests.
    """
    says = what_name_says(heading)
    # If we chose whichever side fits, a log with the sides swapped would pass. So a heading that names no side is taken
    # to be about the attacker. If it speaks of wins, those are the attacker's wins, which are the defender's losses.
    assumed_side = DEFENDER if says.counted == "wins" and role in LOSES else ATTACKER
    if says.side is None and _ROLES[role][1] != assumed_side:
        return False
    return fits or (role == "outcome" and says.counted == "wins")


def _advice(roles: Roles, tried: Tried) -> str:
    """Return advice of the form "if column X holds the attacker's losses, give --column ..." for these roles."""
    assumed = [f"{describe(tried.headings, place)} holds {_ROLES[role][0]}" for role, place in roles.items()]
    options = " ".join(option_for(tried.headings, place, role) for role, place in roles.items())
    return f"if {listed(assumed)}, give {options}"


def _asking_for_the_sides(roles: Roles, tried: Tried) -> str:
    """Return a request to say which of two columns belongs to which side."""
    columns = listed([describe(tried.headings, place) for place in roles.values()])
    options = " ".join(f"--column {role}=NAME" for role in sorted(roles))
    return f"say which of the columns {columns} is whose, with {options}"
