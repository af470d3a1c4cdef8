"""A verdict on a table of win chances."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from math import ceil, floor, log

from riskexact.core import decimals
from riskexact.core.columns import aligned
from riskexact.core.ratios import Ratio
from riskexact.core.writing import in_short
from riskexact.evidence import causes
from riskexact.evidence.odds import Odds, causes_of, exact_odds_of
from riskexact.evidence.significance import event_of
from riskexact.evidence.tails import log_at_least, log_at_most
from riskexact.files.readers.choices import Choices
from riskexact.files.readers.figures import Figure, Precision, precisions
from riskexact.files.readers.odds import read_odds
from riskexact.files.readers.odds_cells import Cell, OddsTable
from riskexact.files.verdicts.verdict import Verdict
from riskexact.game.armies import State
from riskexact.game.questions import BattleQuestion

_MOST_LISTED = 100
Fits = Callable[[Cell, Ratio], bool]


@dataclass(frozen=True)
class OddsCheck:
    """How tables of odds are to be checked. `battle` gives the rules; `trials` are those behind each cell."""

    battle: BattleQuestion
    choices: Choices = field(default_factory=Choices)
    alpha: float = 1e-6
    trials: int | None = None

    def __call__(self, lines: Iterator[str]) -> Verdict:
        """Raises RiskError if the table cannot be read."""
        attempts = []
        for table in read_odds(lines, self.choices):
            odds = exact_odds_of(self.battle, {cell.armies for cell in table.cells})
            for precision in precisions([(cell.column, cell.figure) for cell in table.cells]):
                fits = self._fitting(precision, len(table.cells))
                wrong = [cell for cell in table.cells if not fits(cell, odds(cell.armies))]
                if not wrong:
                    return self._passed(table, precision)
                attempts.append((wrong, table, precision, odds))
        return self._failed(*min(attempts, key=lambda attempt: len(attempt[0])))

    def _fitting(self, precision: Precision, cells: int) -> Fits:
        def fits(cell: Cell, chance: Ratio) -> bool:
            low, high = precision.bounds(cell.column, cell.figure)
            if low <= chance <= high:
                return True
            if not self.trials or not 0 < chance < 1 or low > 1 or high < 0:
                return False
            # Each tail of each cell gets an equal share of alpha, so the cells may share their dice.
            event, level = event_of(chance), log(0.49 * self.alpha / cells)
            if chance < low:
                return log_at_least(floor(low * self.trials), self.trials, event) > level
            return log_at_most(ceil(high * self.trials), self.trials, event) > level

        return fits

    def _passed(self, table: OddsTable, precision: Precision) -> Verdict:
        if table.doubt:
            return Verdict("unreadable", table.doubt, tuple(table.remarks))
        if loose := [cell for cell in table.cells if precision.is_loose(cell.column, cell.figure)]:
            first = "line {}: {} v {} is only {}".format(loose[0].line, *loose[0].armies, loose[0].figure.text)
            doubt = f"{len(loose):,} of {len(table.cells):,} cells hold a bound that is too loose to check them"
            return Verdict("unreadable", f"{first}: {doubt}; write out the chances", tuple(table.remarks))
        standard = f"fit {self.trials:,} trials each" if self.trials else f"are {precision.in_words}"
        return Verdict(
            "consistent", f"all {len(table.cells):,} win chances {standard}", tuple(table.remarks), self.trials
        )

    def _failed(self, wrong: list[Cell], table: OddsTable, precision: Precision, odds: Odds) -> Verdict:
        def right(cell: Cell) -> str:
            if (places := precision.places_of(cell.column, cell.figure)) is None:
                return in_short(odds(cell.armies))
            return decimals.written(decimals.plain(min(places, 30), cell.figure.is_percent), odds(cell.armies))

        def shown(figure: Figure) -> str:
            return figure.text if len(figure.text) < 40 else f"{figure.text[:30]}..."

        standard = f"do not fit {self.trials:,} trials" if self.trials else f"are not {precision.in_words}"
        first = "{} v {} is {}, and should be {}".format(*wrong[0].armies, shown(wrong[0].figure), right(wrong[0]))
        summary = f"{len(wrong):,} of {len(table.cells):,} win chances {standard}: {first}"
        rows = [
            [str(cell.line), *map(str, cell.armies), shown(cell.figure), right(cell)] for cell in wrong[:_MOST_LISTED]
        ]
        listed = list(aligned(["line", "attackers", "defenders", "shown", "right"], rows, is_words=[False] * 5))
        if len(wrong) > len(rows):
            listed.append(f"and {len(wrong) - len(rows):,} more")
        found = self._causes(wrong, table.cells, precision, odds)
        if not found and self._looks_simulated(wrong, table.cells, precision, odds):
            explanation = "If each cell is a simulation, give its number of trials with --trials."
        else:
            explanation = causes.in_words(found)
        details = explanation, "\n".join(listed), *table.remarks
        return Verdict("inconsistent", summary, details, self.trials, causes=tuple(found))

    def _causes(self, wrong: Sequence[Cell], cells: Sequence[Cell], precision: Precision, odds: Odds) -> list[str]:
        fits, by_armies = self._fitting(precision, len(cells)), {cell.armies: cell for cell in [*cells, *wrong]}
        largest = self.battle.starting_at(*State(*map(max, zip(*by_armies))))
        found = causes_of(largest, by_armies, {cell.armies for cell in wrong}, lambda case, p: fits(by_armies[case], p))
        if len(found) == 1 or self.trials or len(wrong) < 3:
            return found if len(found) == 1 else []

        def is_cut_off(cell: Cell) -> bool:
            low, high = precision.bounds(cell.column, cell.figure)
            return cell.figure.value <= odds(cell.armies) < cell.figure.value + high - low

        return ["the chances are cut off, and not rounded"] if all(map(is_cut_off, cells)) else []

    def _looks_simulated(self, wrong: Sequence[Cell], cells: Sequence[Cell], precision: Precision, odds: Odds) -> bool:
        if self.trials or len(wrong) < 3 or 4 * len(wrong) <= len(cells):
            return False
        is_like_a_sample = replace(self, trials=100)._fitting(precision, len(cells))
        return all(is_like_a_sample(cell, odds(cell.armies)) for cell in wrong)
