"""The five-decimal report: exact chances and simulated rows, each checked before anything is shown."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random

from riskexact.checks.layout import headings
from riskexact.exact.rolls import Roll
from riskexact.model.distribution import Losses, unreduced
from riskexact.model.questions import RollQuestion
from riskexact.model.rules import Matchup
from riskexact.model.values import Ratio, exact
from riskexact.model.writing import in_full, in_short
from riskexact.output import numbers
from riskexact.trials import referee, simulator
from riskexact.trials.significance import Expectation

FALSE_ALARMS = 1e-9  # for all rows together

Simulator = Callable[[Matchup, int, Random], list[Counter[Losses]]]


class CheckFailed(AssertionError):
    """The simulation or the exact chances are wrong, so there is no table."""


@dataclass(frozen=True)
class Report:
    roll: Roll
    runs: list[list[Counter[Losses]]]  # each simulated row's running tallies
    seed: int
    cases: int

    @property
    def columns(self) -> dict[Losses, str]:
        return headings(self.roll.pairs)

    def frequencies(self) -> list[tuple[str, list[Ratio]]]:
        totals = [run[-1] for run in self.runs]
        return [(f"{t.total()} experiments", [Ratio(t[losses], t.total()) for losses in self.columns]) for t in totals]

    def text(self, digits: int, with_fractions: bool) -> str:
        chances = [self.roll[losses] for losses in self.columns]
        rows = [(name, [numbers.written(numbers.plain(digits), f) for f in row]) for name, row in self.frequencies()]
        rows.append(("Probability", [numbers.written(numbers.guarded(digits), chance) for chance in chances]))
        names = list(self.columns.values())
        margin = max(len(name) for name, _ in rows) + 2
        widths = [max(len(name) + 2, *(len(row[i]) + 3 for _, row in rows)) for i, name in enumerate(names)]
        lines = [
            name.ljust(margin) + "".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip()
            for name, row in [("", names), *rows]
        ]
        if with_fractions:
            lines.append("Exact".ljust(margin) + "   ".join(map(in_full, chances)))
        return "\n".join(lines) + "\n"

    def what_was_checked(self) -> str:
        fractions = ", ".join(in_short(self.roll[losses]) for losses in self.columns)
        return (
            f"the order statistics give {fractions}; all {self.cases:,} cases agree; each simulated row "
            f"fits them (false-alarm rate at most 1e-9, seed {self.seed})"
        )


def make_report(
    question: RollQuestion, trials: Sequence[int], seed: int, simulate: Simulator = simulator.running_tallies
) -> Report:
    matchup = question.matchup
    cases = referee.count_cases(matchup)
    simulator.check_rolls(matchup, sum(trials))
    roll = Roll(question)
    examined = referee.examine(matchup)
    if {losses: exact(Ratio(weight, examined.total())) for losses, weight in examined.items()} != dict(roll):
        raise CheckFailed(f"the order statistics give {roll!r}, but the {cases:,} cases give {dict(examined)}")
    rng, expectation = Random(seed), Expectation(unreduced(roll))
    runs = [simulate(matchup, count, rng) for count in trials]
    for count, run in zip(trials, runs):
        finding = expectation.test(run[-1], FALSE_ALARMS / len(trials))
        if finding.trials != count or not finding.consistent:
            reason = finding.reason if finding.trials == count else f"it made {finding.trials:,}"
            raise CheckFailed(
                f"the simulation of {count:,} rolls (seed {seed}) does not fit the exact chances: {reason}"
            )
    return Report(roll, runs, seed, cases)
