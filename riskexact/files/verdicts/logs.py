"""A verdict on a log of rolls or battles."""

from collections import Counter
from collections.abc import Hashable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import chain, islice, product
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
from riskexact.files.readers.choices import DICE, LEFT, LOSES, Choices, option_for
from riskexact.files.readers.foreign import IN_PYTHON, is_prose
from riskexact.files.readers.headers import NoResults
from riskexact.files.readers.logs import Log, Tally
from riskexact.files.readers.subjects import Expected, Subject
from riskexact.files.readers.trials import SIDES
from riskexact.files.verdicts.faces import faces_in
from riskexact.files.verdicts.luck import Luck
from riskexact.files.verdicts.shares import verdict_on_shares
from riskexact.files.verdicts.verdict import Verdict

_LINES_TO_TRY = 200


@dataclass(frozen=True)
class LogCheck:
    """How logs are to be checked. With `is_exact` the counts claim to be all cases, and not a sample."""

    subject: Subject
    losses: Expected
    choices: Choices = field(default_factory=Choices)
    alpha: float = 1e-6
    is_exact: bool = False
    trials: int | None = None  # behind its shares

    def __call__(self, lines: Iterator[str]) -> Verdict:
        """Raises RiskError if the log cannot be read."""
        ahead = list(islice(lines, _LINES_TO_TRY))
        try:
            return self._verdict(Log(chain(ahead, lines), self.subject, self.choices))
        except RiskError as error:
            if isinstance(error, NoResults) and (options := self._options_that_work(ahead)):
                raise RiskError(f"{error}; say which columns hold the results, as in {options}") from None
            if is_prose(ahead):
                raise RiskError(f"this is prose and no table; write a column for each figure, or {IN_PYTHON}") from None
            if isinstance(error, NoResults):
                raise RiskError(f"{error}; log them as attacker_loses and defender_loses, or {IN_PYTHON}") from None
            raise

    def _options_that_work(self, lines: list[str]) -> str:
        """The first roles by position with which these lines can be read, and have no impossible row."""
        pairs = [LOSES, LEFT, LOSES[::-1]] if self.subject.is_battle else [LOSES, DICE]
        for roles, first in product([*pairs, ("losses",), ("outcome",), ("pairs_won",), LOSES[:1]], range(1, 9)):
            given = {role: (f"#{place}",) for place, role in enumerate(roles, first)}
            with suppress(RiskError):
                log = Log(iter(lines), self.subject, replace(self.choices, roles={**self.choices.roles, **given}))
                if "share" in log.columns.roles or not log.tally(self._expected(log)).first_fault:
                    names = log.columns.names
                    return " ".join(option_for(names, place, role) for place, role in enumerate(roles, first - 1))
        return ""

    def _expected(self, log: Log) -> Expected:
        reshape = log.reader.reshape
        return cache(lambda thrown: self.losses(thrown).map(reshape) if reshape else self.losses(thrown))

    def _verdict(self, log: Log) -> Verdict:
        expected = self._expected(log)
        if "share" in log.columns.roles:
            return verdict_on_shares(log, expected, self.subject.is_mixed, self.trials, self.alpha)
        if self.trials:
            raise RiskError("--trials is for shares, and a log's trials are its rows or its counts; leave it out")
        tally, doubts = log.tally(expected), log.doubts()
        if doubts.any_verdict:
            return Verdict("unreadable", doubts.any_verdict, tuple(log.remarks))
        impossible = (
            n for thrown, counts in tally.outcomes.items() for o, n in counts.items() if o not in expected(thrown)
        )
        if (places := log.columns.guessed_from_sides) and 2 * sum(impossible) > tally.trials:
            ignore = " ".join(option_for(log.columns.names, place) for place in places)
            named = log.columns.named(places)
            doubt = f"the columns {named} seem not to hold losses; give their roles with --column, or {ignore}"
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
