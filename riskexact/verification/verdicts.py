"""A verdict on a log of trials, or on a table in the report's layout."""

from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from math import ceil, floor
from typing import Any, Literal

from riskexact.core import decimals
from riskexact.core.distribution import Distribution
from riskexact.core.values import Value, ratio
from riskexact.game.questions import Question, RollQuestion
from riskexact.game.rules import Hand
from riskexact.verification import causes, side_by_side
from riskexact.verification.layout import PLACES, headings
from riskexact.verification.readers.logs import SIDES, read_log
from riskexact.verification.readers.tables import Row, read_table
from riskexact.verification.significance import Expectation, Finding

_HALF_UNIT = Fraction(1, 2 * 10**PLACES)


@dataclass(frozen=True)
class Verdict:
    """What was found in one file: in a word, in a line, and in detail."""

    word: Literal["consistent", "inconsistent", "unreadable"]
    summary: str
    details: tuple[str, ...] = ()
    trials: int | None = None

    @property
    def status(self) -> int:
        return ("consistent", "inconsistent", "unreadable").index(self.word)


def verify_log(lines: Iterator[str], question: Question, expected: Distribution[Any], alpha: float) -> Verdict:
    """The verdict on a log of rolls or battles. Raises RiskError if it cannot be read."""
    log = read_log(lines, question, expected)
    has_dice = any(log.faces)
    share = alpha / 3 if has_dice else alpha
    finding = Expectation(expected.unreduced).test(log.losses, share)
    faults = [f"{log.first_fault} ({log.faulty_trials:,} trials cannot be right)"] if log.first_fault else []
    details = []
    if isinstance(question, RollQuestion) and has_dice:
        for side, hand, faces in zip(SIDES, (question.matchup.attack, question.matchup.defend), log.faces):
            chances = _face_chances(hand)
            fairness = Expectation(chances).test(faces, share, alike=len(set(hand.dice)) == 1)
            if not fairness.consistent:
                faults.append(f"among the {side}'s faces, {fairness.reason}")
                details += [f"The {side}'s faces:", side_by_side.counts_table(faces, chances)]
    if not finding.consistent:
        faults.append(finding.reason)
    if not faults:
        checked = "the losses and the faces" if has_dice else "the losses"
        checked = checked if log.has_results else "no column gives losses, but the faces"
        return Verdict("consistent", f"{checked} fit; {_sensitivity(finding)}", tuple(log.remarks), finding.trials)
    details += ["Losses as (attacker, defender):", side_by_side.counts_table(log.losses, expected.unreduced)]
    if not finding.consistent:
        details.append(causes.in_words(causes.likely_causes(log.losses, expected)))
    return Verdict("inconsistent", faults[0], (*faults[1:], *details, *log.remarks), finding.trials)


def _sensitivity(finding: Finding) -> str:
    if finding.detectable_bias >= 0.5:
        return f"but {finding.trials:,} trials are too few to show much"
    return f"{finding.trials:,} trials would show a bias of {finding.detectable_bias:.2g}"


def _face_chances(hand: Hand) -> dict[Hashable, Value]:
    """The chance of each face on a die picked at random from the hand, since a log may have sorted them."""
    chances: Counter[int] = Counter()
    for die in hand.real_dice:
        total = die.total * len(hand.dice)
        chances.update({face: Fraction(weight, total) for face, weight in die.weights.items()})
    return dict(sorted(chances.items()))


def verify_table(lines: Iterator[str], pairs: int, expected: Distribution[Any], alpha: float) -> Verdict:
    """The verdict on a table in the layout of the report. Raises RiskError if it cannot be read."""
    columns = headings(pairs)
    table = read_table(lines, list(columns.values()))
    simulated = [row for row in table.rows if row.trials]
    faults = []
    if not simulated:
        faults.append("the layout lacks a row such as '1000 experiments'")
    if all(row.trials or "/" in row.shown[0] for row in table.rows):
        faults.append("the layout lacks the row 'Probability'")
    for row in table.rows:
        if row.trials:
            found = _simulated_faults(row, list(columns), expected, alpha / len(simulated))
        else:
            found = _exact_faults(row, list(columns), expected)
        faults += (f"line {row.line}: {fault}" for fault in found)
    remarks = [f"line {line} is not a row of the table, and was not checked" for line in table.other_lines]
    trials = sum(row.trials or 0 for row in simulated)
    if faults:
        summary, *rest = "\n".join(faults).splitlines()
        return Verdict("inconsistent", summary, (*rest, *remarks), trials)
    return Verdict("consistent", "the layout, the exact row and each simulated row fit", tuple(remarks), trials)


def _exact_faults(row: Row, outcomes: list[Any], expected: Distribution[Any]) -> Iterator[str]:
    def printed(chances: side_by_side.Chances) -> list[str]:
        return [decimals.written(decimals.plain(PLACES), chances.get(outcome, 0)) for outcome in outcomes]

    def is_right(chances: side_by_side.Chances) -> bool:
        for outcome, shown, value in zip(outcomes, row.shown, row.values):
            exact = ratio(chances.get(outcome, 0))
            chance = Fraction(int(exact.numerator), int(exact.denominator))
            near_an_end = decimals.written(decimals.guarded(PLACES), chance) == shown
            # A chance exactly halfway may be rounded either way.
            is_rounded = (value * 10**PLACES).denominator == 1 and abs(value - chance) <= _HALF_UNIT
            if not (value == chance if "/" in shown else is_rounded or near_an_end):
                return False
        return True

    if not is_right(expected.unreduced):
        found = list(dict.fromkeys(name for name, chances in causes.predictions(expected) if is_right(chances)))
        right = " ".join(printed(expected.unreduced))
        yield f"the exact row is {' '.join(row.shown)}, but to five places it should be {right}"
        if found:
            yield causes.in_words(found)


def _simulated_faults(row: Row, outcomes: list[Any], expected: Distribution[Any], alpha: float) -> Iterator[str]:
    trials = row.trials or 1
    if any((value * 10**PLACES).denominator > 1 for value in row.values):
        yield f"the layout has five decimals, but the row shows {' '.join(row.shown)}"
        return
    ranges = [
        range(max(0, ceil((value - _HALF_UNIT) * trials)), floor((value + _HALF_UNIT) * trials) + 1)
        for value in row.values
    ]
    if not all(ranges):
        stray = next(shown for shown, span in zip(row.shown, ranges) if not span)
        yield f"no whole number of {trials:,} experiments gives the frequency {stray}"
    elif not sum(span[0] for span in ranges) <= trials <= sum(span[-1] for span in ranges):
        yield f"the frequencies {' '.join(row.shown)} do not add up to 1"
    else:
        finding = Expectation(expected.unreduced).test_ranges(dict(zip(outcomes, ranges)), trials, alpha)
        if not finding.consistent:
            yield finding.reason
            if found := causes.likely_causes(finding.counts, expected):
                yield causes.in_words(found)
