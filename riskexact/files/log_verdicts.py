"""Which `--column` options to suggest for a log whose results were not found, or not all read.

A wrong suggestion is worse than none: to read one side's wins as its losses would fail a right log, and pass one
with the sides swapped. So a role is suggested only if the column's heading does not contradict it, and only after the
log has been read with it. The message always says what the suggestion assumes.

Whether the faces in a log are those of fair dice.

Armies lost against armies expected, over all the rolls of a game.

A verdict on a log of rolls or battles.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cache, partial
from itertools import chain, pairwise
from math import exp, sqrt
from typing import Any, NamedTuple

from riskexact.core.distribution import Distribution
from riskexact.core.errors import RiskError, listed
from riskexact.core.numerals import in_short
from riskexact.core.values import Ratio, label, ratio
from riskexact.evidence import causes, significance
from riskexact.evidence.causes import Evidence
from riskexact.evidence.names import ATTACKER, DEFENDER, Counted, what_name_says
from riskexact.evidence.significance import Chances, Expectation, Finding
from riskexact.files.choices import DICE, LEFT, LOSES, Choices, describe, option_for
from riskexact.files.columns import Expected, Subject
from riskexact.files.log_summaries import holds_totals, verdict_on_shares, verdict_on_totals
from riskexact.files.logs import Advice, Log, Tally
from riskexact.files.sources import IN_PYTHON, is_prose
from riskexact.files.tables import NoResults
from riskexact.files.trials import SIDES
from riskexact.files.verdict import Verdict
from riskexact.game.dice import Pool
from riskexact.game.rules import Hand, Losses
from riskexact.rolls.ranked_dice import order_statistic

Roles = Mapping[str, int]  # the column of each role


class Tried(NamedTuple):
    """What came of reading a log's first rows with some roles, if all those rows were possible."""

    headings: Sequence[str]
    fits: bool  # whether the frequencies fit the rules too


class _Role(NamedTuple):
    in_words: str
    side: int
    counted: Counted


_ROLES = {
    LOSES[0]: _Role("the attacker's losses", ATTACKER, "losses"),
    LOSES[1]: _Role("the defender's losses", DEFENDER, "losses"),
    LEFT[0]: _Role("the attackers left", ATTACKER, "survivors"),
    LEFT[1]: _Role("the defenders left", DEFENDER, "survivors"),
    DICE[0]: _Role("the attacker's dice", ATTACKER, "dice"),
    DICE[1]: _Role("the defender's dice", DEFENDER, "dice"),
    "losses": _Role("the attacker's losses and then the defender's", ATTACKER, "losses"),
    "outcome": _Role("who won", ATTACKER, "wins"),
    "pairs_won": _Role("whether the attacker won each pair", ATTACKER, "wins"),
}


def suggested_roles(
    places: Sequence[int], is_battle: bool, attempt: Callable[[Roles], Tried | None], needed: int | None = None
) -> str:
    """Return advice that gives roles to some of the columns at `places`, or nothing if there is none to trust.

    `attempt` reads the log with some roles. If a column is `needed`, the advice must give that one a role.
    """

    def agreeing(roles: Roles) -> Tried | None:
        tried = attempt(roles) if needed is None or needed in roles.values() else None
        return tried if tried and all(_agrees(tried.headings[place], role) for role, place in roles.items()) else None

    for orders in _pairs_of_roles(places, is_battle):
        found = [(roles, tried) for roles in orders if (tried := agreeing(roles))]
        if len(found) == 2 and what_name_says(found[0][1].headings[min(orders[0].values())]).counted == "wins":
            found.reverse()  # the attacker usually comes first, and his wins are the defender's losses
        if len(found) == 2 and found[1][1].fits and not found[0][1].fits:
            return _asking_for_the_sides(*found[0])
        if found:
            return _advice(*found[0])
    # One column of small numbers could be nearly anything, so it is suggested only if its frequencies fit.
    for role in ("losses", "outcome", "pairs_won", *LOSES, *(LEFT if is_battle else ())):
        for place in places:
            if tried := agreeing({role: place}):
                says = what_name_says(tried.headings[place])
                # To choose the side by what fits would pass either. A heading with no side is the attacker's.
                is_a_guess = says.side is None and (_ROLES[role].side == DEFENDER) != (
                    says.counted == "wins" and role in LOSES
                )
                if not is_a_guess and (tried.fits or (role == "outcome" and says.counted == "wins")):
                    return _advice({role: place}, tried)
    return ""


def _pairs_of_roles(places: Sequence[int], is_battle: bool) -> Iterator[list[Roles]]:
    """Yield the two ways to give a role of each side to two neighbouring columns."""
    for of_attacker, of_defender in (LOSES, LEFT if is_battle else DICE):
        for first, second in pairwise(places):
            yield [{of_attacker: first, of_defender: second}, {of_defender: first, of_attacker: second}]


def _agrees(heading: str, role: str) -> bool:
    says = what_name_says(heading)
    if role == "losses" and says.counted == "wins":  # the pairs won would stand in the other order
        return False
    if role == "outcome":  # a column such as `defender_won` is read by its heading
        return says.counted in ("wins", "losses", "survivors") or says == (None, None)
    return says.allows(_ROLES[role].side, _ROLES[role].counted)


def _advice(roles: Roles, tried: Tried) -> str:
    assumed = [f"{describe(tried.headings, place)} holds {_ROLES[role].in_words}" for role, place in roles.items()]
    options = " ".join(option_for(tried.headings, place, role) for role, place in roles.items())
    return f"if {listed(assumed)}, give {options}"


def _asking_for_the_sides(roles: Roles, tried: Tried) -> str:
    """Ask which column is whose. To pick the order that fits would pass a log with the sides swapped."""
    columns = listed([describe(tried.headings, place) for place in roles.values()])
    options = " ".join(f"--column {role}=NAME" for role in sorted(roles))
    return f"say which of the columns {columns} is whose, with {options}"


_RANKS = {1: "highest", 2: "second highest", 3: "third highest"}


class Faces(NamedTuple):
    """Counts of faces, and the chances that they should follow."""

    side: int
    name: str
    counts: Counter[Hashable]
    chances: Chances
    are_alike: bool  # whether the faces are identically distributed, or the chances are only their means


def faces_in(tally: Tally, subject: Subject) -> Iterator[Faces]:
    """Each side's faces, or if only its highest dice are logged, those of each rank."""
    for (side, rank), counts in sorted(tally.faces.items(), key=lambda item: (item[0].side, item[0].rank or 0)):
        hands: Counter[Hand] = Counter()
        for thrown, outcomes in tally.outcomes.items():
            if thrown is not None:
                each = subject.matchups[thrown].matchup
                hands[(each.attack, each.defend)[side]] += outcomes.total()
        if not hands:
            continue
        if rank is None:
            are_alike = len({die for hand in hands for die in hand.dice}) == 1
            yield Faces(side, f"the {SIDES[side]}'s faces", counts, _of_any_die(hands), are_alike)
        else:
            law = order_statistic(Pool(next(iter(hands)).dice), rank).distribution
            yield Faces(
                side, f"the {SIDES[side]}'s {_RANKS.get(rank, f'rank {rank}')} dice", counts, law.unreduced, True
            )


def _of_any_die(hands: Counter[Hand]) -> Chances:
    """The chance of each face on a die picked at random from all that were thrown, since a log may have sorted them."""
    dice = sum(len(hand.dice) * times for hand, times in hands.items())
    chances: Counter[int] = Counter()
    for hand, times in hands.items():
        for die in hand.real_dice:
            chances.update({face: Fraction(weight * times, die.total * dice) for face, weight in die.weights.items()})
    return dict(sorted(chances.items()))


class Luck(NamedTuple):
    """The attacker's losses. The defender's are the rest of the pairs."""

    pairs: int
    lost: int
    expected: float
    variance: float
    squared_ranges: int  # the sum over the rolls of the squared number of pairs

    @classmethod
    def of(cls, rolls: Iterable[tuple[Distribution[Any], Counter[Hashable]]]) -> "Luck":
        """From each match-up's exact losses, and the counts of those that happened."""
        parts = []
        for exact, counts in rolls:
            possible: dict[Any, int] = {losses: n for losses, n in counts.items() if losses in exact}
            times, pairs = sum(possible.values()), sum(next(iter(exact)))
            lost = sum(losses.attacker * n for losses, n in possible.items())
            mean, variance = float(exact.mean[0]), float(exact.variance[0])
            parts.append((pairs * times, lost, mean * times, variance * times, pairs**2 * times))
        return cls(*map(sum, zip(*parts))) if parts else cls(0, 0, 0, 0, 0)

    @property
    def p_value(self) -> float:
        """Fair dice stray this far with at most this chance, by the Azuma-Hoeffding inequality."""
        return 2 * exp(-2 * (self.lost - self.expected) ** 2 / self.squared_ranges) if self.pairs else 1.0

    def __str__(self) -> str:
        distance = abs(self.lost - self.expected) / sqrt(self.variance) if self.variance else 0
        lucky = "attacker" if self.lost < self.expected else "defender"
        return (
            f"the attacker lost {self.lost:,} armies where {self.expected:,.1f} were expected, and the defender "
            f"{self.pairs - self.lost:,} where {self.pairs - self.expected:,.1f} were: "
            f"{distance:.1f} standard deviations in the {lucky}'s favour"
        )


_LINES_TO_TRY, _CHARACTERS_TO_TRY, _COLUMNS_TO_TRY = 200, 50_000, 9


@dataclass(frozen=True)
class LogCheck:
    """How logs are to be checked. With `is_exact` the counts claim to be all cases, and not a sample."""

    subject: Subject
    losses: Expected
    choices: Choices = field(default_factory=Choices)
    alpha: float = 1e-6
    is_exact: bool = False
    trials: int | None = None  # behind its shares, or behind each row of totals

    def __call__(self, lines: Iterator[str]) -> Verdict:
        """Return the verdict on a log. Raises RiskError if it cannot be read."""
        ahead = _first_lines(lines)
        try:
            log = Log(chain(ahead, lines), self.subject, self.choices)
            return self._verdict(log, advice=partial(self._advice_on_a_column, ahead, log))
        except RiskError as error:
            tidy = f"write a row for each trial under the headings {self._tidy_headings}, or {IN_PYTHON}"
            if isinstance(error, NoResults) and (advice := self._suggested_roles(ahead, range(_COLUMNS_TO_TRY))):
                raise RiskError(f"{error}; {advice}") from None
            if is_prose(ahead):
                raise RiskError(f"this is prose and no table; {tidy}") from None
            if isinstance(error, NoResults):
                raise RiskError(f"{error}; {tidy}") from None
            raise

    @property
    def _tidy_headings(self) -> str:
        return ",".join((*DICE, *LOSES) if self.subject.is_mixed else LOSES)

    def _advice_on_a_column(self, lines: list[str], log: Log, place: int) -> str:
        """Return what to do about a column that was not read, or not as it should be, and may hold results."""
        free = sorted({*log.columns.unread, *log.columns.guessed_from_sides})
        near = [other for other in free if abs(other - place) < _COLUMNS_TO_TRY]
        return self._suggested_roles(lines, near, place) or f"log the results under the headings {self._tidy_headings}"

    def _suggested_roles(self, lines: list[str], places: Sequence[int], needed: int | None = None) -> str:
        return suggested_roles(places, self.subject.is_battle, partial(self._tried_with, lines), needed)

    def _tried_with(self, lines: list[str], roles: Roles) -> Tried | None:
        """Read these lines with some more roles. Returns None if they cannot be read so, or a row is impossible."""
        if roles.keys() & self.choices.roles.keys():
            return None
        given = {role: (f"#{place + 1}",) for role, place in roles.items()}
        with suppress(RiskError):
            log = Log(iter(lines), self.subject, replace(self.choices, roles={**self.choices.roles, **given}))
            are_named = all(what_name_says(log.columns.names[place]).counted for place in roles.values())
            if not are_named and holds_totals(log, self.subject, self.trials):
                return None  # any large numbers, such as seeds, would pass for totals
            if summed_up := self._verdict_on_a_summary(log):
                return Tried(log.columns.names, fits=summed_up.word != "inconsistent")
            tally = log.tally(expected := self._expected(log))
            # Any two columns of single faces would pass for a whole game of one die against one.
            is_too_easy = self.subject.is_mixed and DICE[0] in roles and tally.outcomes.keys() == {(1, 1)}
            if not tally.first_fault and not is_too_easy:
                return Tried(log.columns.names, fits=not _Tests(self, log, tally, expected).faults)
        return None

    def _expected(self, log: Log) -> Expected:
        reshape = log.reader.reshape
        return cache(lambda thrown: self.losses(thrown).map(reshape) if reshape else self.losses(thrown))

    def _verdict_on_a_summary(self, log: Log) -> Verdict | None:
        """Return the verdict on a log of shares or of totals, or None for a log of trials."""
        if "share" in log.columns.roles:
            return verdict_on_shares(log, self._expected(log), self.subject.is_mixed, self.trials, self.alpha)
        if holds_totals(log, self.subject, self.trials):
            if self.is_exact:
                raise RiskError("the losses seem to be totals, and --exact needs the count of each outcome")
            return verdict_on_totals(log, self.subject, self.losses, self.trials, self.alpha)
        return None

    def _verdict(self, log: Log, advice: Advice) -> Verdict:
        if verdict := self._verdict_on_a_summary(log):
            if not verdict.status and (doubt := log.doubts(advice).about_passing):
                verdict = Verdict("unreadable", doubt)
            return replace(verdict, details=(*verdict.details, *log.remarks))
        if not self.trials:
            return self._verdict_on_trials(log, advice)
        if self._verdict_on_trials(log, advice).word != "unreadable":
            raise RiskError(
                "only shares and totals need --trials, and this log's trials are its rows or its counts; leave it out"
            )
        raise RiskError(
            "only shares and totals need --trials, and no column was found to hold those; write a row for each "
            f"outcome under the headings {self._tidy_headings},share"
        )

    def _verdict_on_trials(self, log: Log, advice: Advice) -> Verdict:
        expected = self._expected(log)
        tally, doubts = log.tally(expected), log.doubts(advice)
        if doubts.any_verdict:
            return Verdict("unreadable", doubts.any_verdict, tuple(log.remarks))
        if sums := _row_of_sums(tally):
            doubt = f"the row {label(sums)} is the sum of all the others, and no trial; remove it"
            return Verdict("unreadable", doubt, tuple(log.remarks))
        impossible = (
            n for thrown, counts in tally.outcomes.items() for o, n in counts.items() if o not in expected(thrown)
        )
        if (places := log.columns.guessed_from_sides) and 2 * sum(impossible) > tally.trials:
            doubt = f"the columns {log.columns.named(places)} seem not to hold losses; {advice(places[0])}"
            if log.columns.has_faces:
                ignoring = " ".join(option_for(log.columns.names, place) for place in places)
                doubt += f"; or to check the faces alone, give {ignoring}"
            return Verdict("unreadable", doubt, tuple(log.remarks))
        tests = _Tests(self, log, tally, expected)
        if tests.faults and doubts.about_failing and not (tally.first_fault or self.is_exact):
            return Verdict("unreadable", doubts.about_failing, tuple(log.remarks))
        if tests.faults:
            first, *others = tests.faults
            details = *others, *tests.notes, *tests.tables, *log.remarks
            return Verdict("inconsistent", first, details, tally.trials, causes=tuple(dict.fromkeys(tests.causes)))
        if doubts.about_passing:
            return Verdict("unreadable", doubts.about_passing, tuple(log.remarks))
        return Verdict("consistent", tests.summary(), (*tests.notes, *log.remarks), tally.trials)


def _row_of_sums(tally: Tally) -> Hashable | None:
    """Return the losses of the log's only impossible row, if they are the sum of all the other rows."""
    counts: Counter[Any] = sum(tally.outcomes.values(), Counter())
    if tally.faulty_trials != 1 or tally.trials < 3 or not all(isinstance(outcome, Losses) for outcome in counts):
        return None
    sums = [sum(outcome[side] * times for outcome, times in counts.items()) for side in (0, 1)]
    return next((outcome for outcome in counts if [2 * lost for lost in outcome] == sums), None)


def _first_lines(lines: Iterator[str]) -> list[str]:
    """Take the lines with which a suggestion is tried. It takes thousands of rows to tell the two sides apart."""
    first, size = [], 0
    for line in lines:
        first.append(line)
        size += len(line)
        if len(first) >= _LINES_TO_TRY and size >= _CHARACTERS_TO_TRY:
            break
    return first


class _Tests:
    """The tests of one log. With faces, each side's get a third of alpha, and the losses the rest."""

    def __init__(self, check: LogCheck, log: Log, tally: Tally, expected: Expected) -> None:
        self._check, self._log, self._tally, self._expected = check, log, tally, expected
        self._share = check.alpha / 3 if log.columns.has_faces else check.alpha
        self.faults: list[str] = []
        if tally.first_fault:
            self.faults.append(f"{tally.first_fault} ({tally.faulty_trials:,} trials cannot be right)")
        self.causes: list[str] = []
        self.notes: list[str] = []
        self.tables: list[str] = []
        self._findings: list[Finding] = []
        self._test_faces()
        # A defender who picks the dice after seeing the throw changes the odds of every match-up.
        if not (check.subject.is_mixed and check.subject.question.rules.defender_chooses):
            self._test_losses()

    def summary(self) -> str:
        columns, trials = self._log.columns, self._tally.trials
        checked = "the losses and the faces" if columns.has_faces else "the losses"
        checked = checked if columns.has_results else "no column gives losses, but the faces"
        checked = "the results" if self._log.reader.reshape else checked
        if self._check.is_exact:
            return f"{checked} are in exactly the right proportions, in {trials:,} cases"
        if self._check.subject.is_mixed:
            return f"{checked} fit, in {trials:,} rolls"
        if (bias := self._findings[-1].detectable_bias) >= 0.5:
            return f"{checked} fit; {trials:,} trials are too few to show much"
        return f"{checked} fit; {trials:,} trials would show a bias of {bias:.2g}"

    def _test_faces(self) -> None:
        every = list(faces_in(self._tally, self._check.subject))
        for side, name in enumerate(SIDES):
            own, faults = [faces for faces in every if faces.side == side], len(self.faults)
            for faces in own:
                if fault := self._fault(faces.counts, faces.chances, self._share / len(own), faces.are_alike):
                    self.faults.append(f"among {faces.name}, {fault}")
                    self.tables += [
                        f"{faces.name.capitalize()}:",
                        significance.counts_table(faces.counts, faces.chances),
                    ]
            if own:
                word = "consistent" if len(self.faults) == faults else "inconsistent"
                dice = f"{sum(faces.counts.total() for faces in own):,} dice"
                if own[0].name != f"the {name}'s faces":
                    dice += f", as the {len(own)} highest of each throw"
                if word == "consistent" and not self._check.is_exact:
                    dice += f"; they would show a bias of {self._findings[-1].detectable_bias:.2g}"
                self.notes.append(f"the {name}'s faces: {word} ({dice})")

    def _test_losses(self) -> None:
        subject, outcomes = self._check.subject, sorted(self._tally.outcomes.items(), key=lambda item: item[0] or ())
        share = self._share / (2 * len(subject.matchups)) if subject.is_mixed else self._share
        for thrown, counts in outcomes:
            expected = self._expected(thrown)
            where = "with {} dice against {}".format(*thrown) if subject.is_mixed and thrown else ""
            fault = self._fault(counts, expected.unreduced, share)
            if fault or (self.faults and not subject.is_mixed):
                title = ", ".join(filter(None, [self._log.reader.meaning, where]))
                self.tables += [f"{title}:", significance.counts_table(counts, expected.unreduced)]
            if fault:
                self.faults.append(", ".join(filter(None, [where, fault])))
                self.causes += (found := self._causes(counts, expected))
                self.tables.append(causes.in_words(found))
        if subject.is_mixed and not self._check.is_exact:
            luck = Luck.of((self._expected(thrown), counts) for thrown, counts in outcomes)
            assumed = "" if self._log.columns.has_results else ", if each roll cost what the rules say"
            self.notes.append(f"luck{assumed}: {luck}")
            if luck.p_value <= self._share / 2:
                self.faults.append("over all the rolls, one side's luck is more than chance can explain")

    def _fault(self, counts: Counter[Hashable], chances: Chances, alpha: float, alike: bool = True) -> str | None:
        """Why the counts do not fit the chances, if they do not."""
        if self._check.is_exact:
            for outcome in significance.differing(_shares(counts), chances):
                share, right = f"{counts[outcome]:,} of {counts.total():,}", in_short(ratio(chances.get(outcome, 0)))
                return f"the outcome {label(outcome)} has {share} cases, but its chance is {right}"
            return None
        self._findings.append(Expectation(chances).test(counts, alpha, alike=alike))
        return None if self._findings[-1].consistent else self._findings[-1].reason

    def _causes(self, counts: Counter[Hashable], expected: Distribution[Any]) -> list[str]:
        if self._check.is_exact:
            return causes.fitting(causes.suspects_of(expected), [Evidence(None, expected.unreduced, _shares(counts))])
        return causes.likely_causes(counts, expected)


def _shares(counts: Counter[Hashable]) -> Chances:
    return {outcome: Ratio(count, counts.total()) for outcome, count in counts.items()}
