"""A verdict on a log of rolls or battles."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import chain
from typing import Any

from riskexact.core.distribution import Distribution
from riskexact.core.errors import RiskError
from riskexact.core.outcomes import label
from riskexact.core.ratios import Ratio
from riskexact.core.values import ratio
from riskexact.core.writing import in_short
from riskexact.evidence import causes, side_by_side
from riskexact.evidence.causes import Evidence
from riskexact.evidence.side_by_side import Chances
from riskexact.evidence.significance import Expectation, Finding
from riskexact.files.readers.choices import DICE, LOSES, Choices, option_for
from riskexact.files.readers.doubts import Advice
from riskexact.files.readers.foreign import IN_PYTHON, is_prose
from riskexact.files.readers.headers import NoResults
from riskexact.files.readers.logs import Log, Tally
from riskexact.files.readers.subjects import Expected, Subject
from riskexact.files.readers.trials import SIDES
from riskexact.files.verdicts.faces import faces_in
from riskexact.files.verdicts.luck import Luck
from riskexact.files.verdicts.shares import verdict_on_shares
from riskexact.files.verdicts.suggestions import Roles, Tried, suggested_roles
from riskexact.files.verdicts.totals import holds_totals, verdict_on_totals
from riskexact.files.verdicts.verdict import Verdict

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
        if not self.is_exact and holds_totals(log, self.subject, self.trials):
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
                        side_by_side.counts_table(faces.counts, faces.chances),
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
                self.tables += [f"{title}:", side_by_side.counts_table(counts, expected.unreduced)]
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
            for outcome in side_by_side.differing(_shares(counts), chances):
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
