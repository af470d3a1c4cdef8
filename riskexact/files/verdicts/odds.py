"""A verdict on a table of win chances, or of means."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from math import dist, hypot
from typing import NamedTuple

from riskexact.battles.quantities import QUANTITIES
from riskexact.core import decimals
from riskexact.core.columns import aligned
from riskexact.core.errors import RiskError
from riskexact.core.ratios import Ratio
from riskexact.core.writing import in_short
from riskexact.evidence import causes
from riskexact.evidence.odds import Odds, causes_of, exact_odds_of
from riskexact.files.readers.choices import Choices
from riskexact.files.readers.figures import Figure, Precision, precisions
from riskexact.files.readers.odds import read_odds
from riskexact.files.readers.odds_cells import Cell, OddsTable
from riskexact.files.readers.odds_lines import Line, lines_as_cells
from riskexact.files.verdicts.verdict import Verdict
from riskexact.game.armies import State
from riskexact.game.questions import BattleQuestion

_MOST_LISTED = 100
_FEWEST_WRONG = 3  # cells, for anything but a slip to be the cause
_MOST_CELLS_TO_TRY_AGAIN = 20_000


class _Reading(NamedTuple):
    """One way to read a table and its rounding, and the cells that are then wrong."""

    table: OddsTable
    precision: Precision
    odds: Odds
    wrong: list[Cell]


@dataclass(frozen=True)
class OddsCheck:
    """How tables of odds are to be checked. `battle` gives the rules; `trials` are those behind each cell."""

    battle: BattleQuestion
    choices: Choices = field(default_factory=Choices)
    alpha: float = 1e-6
    trials: int | None = None
    of: str = "win"
    is_transposed: bool = False
    places: int | None = None

    def __call__(self, text: Iterator[str]) -> Verdict:
        """Raises RiskError if the table cannot be read."""
        lines = lines_as_cells(text)
        readings = self._readings(lines)
        if not readings[0].wrong:
            return self._passed(readings[0])
        is_small = len(readings[0].table.cells) <= _MOST_CELLS_TO_TRY_AGAIN
        others = self._with_one_more_option(readings[0]) if is_small else ()
        hint = next((hint for hint, other in others if other._passes(lines)), "")
        if is_small and not hint and (doubt := self._doubt_about_means(lines, readings[0])):
            return Verdict("unreadable", doubt, tuple(readings[0].table.remarks))
        return self._failed(readings, hint)

    def _readings(self, lines: list[Line]) -> list[_Reading]:
        """Those with the fewest wrong cells first. The search ends at one with none."""
        readings = []
        for table in read_odds(lines, self.choices, self.is_transposed, holds_means=self.of != "win"):
            odds = exact_odds_of(self.battle, {cell.armies for cell in table.cells}, self.of)
            for rounding in precisions([(cell.column, cell.figure) for cell in table.cells]):
                reading = _Reading(table, rounding.within(self.places), odds, [])
                reading.wrong.extend(cell for cell in table.cells if not self._fits(reading, cell, odds(cell.armies)))
                if not reading.wrong:
                    return [reading]
                readings.append(reading)
        return sorted(readings, key=lambda reading: len(reading.wrong))

    def _fits(self, reading: _Reading, cell: Cell, right: Ratio) -> bool:
        # Each cell gets an equal share of alpha, so the cells may share their dice.
        share, alpha = reading.precision.share(cell.column, cell.figure), self.alpha / len(reading.table.cells)
        if self.of == "win":
            return share.fits(right, self.trials, alpha)
        most = dict(zip(("attacker_losses", "defender_losses"), cell.armies)).get(self.of, cell.armies.armies)
        return share.fits_mean(right, most, self.trials, alpha)

    def _passes(self, lines: list[Line]) -> bool:
        with suppress(RiskError):
            best = self._readings(lines)[0]
            return not best.wrong and self._passed(best).word == "consistent"
        return False

    def _with_one_more_option(self, reading: _Reading) -> Iterator[tuple[str, "OddsCheck"]]:
        """Checks under which a failed table might pass, each with the sentence that then suggests it."""
        if not self.is_transposed:
            yield "It would pass with --transposed.", replace(self, is_transposed=True)
        if not (tactics := self.battle.tactics).keep:
            as_on_the_board = replace(self.battle, tactics=replace(tactics, keep=1))
            yield "It would pass with --keep 1.", replace(self, battle=as_on_the_board)
        if self.trials or len(reading.wrong) < _FEWEST_WRONG:
            return
        shown = min(reading.precision.places_of_bounds or 0, self.places or 12, 12)
        for places in range(shown - 1, 3, -1):  # with fewer, a simulation would pass too
            yield f"It would pass with --places {places}.", replace(self, places=places)
        if 4 * len(reading.wrong) > len(reading.table.cells):
            for trials in (10**power for power in range(7, 1, -1)):
                hint = f"If each cell is a simulation, give its number of trials: it would pass with --trials {trials}."
                yield hint, replace(self, trials=trials)

    def _doubt_about_means(self, lines: list[Line], as_asked: _Reading) -> str:
        """Figures above 1 are percentages only by a guess, which fails if they are nearer to a mean."""
        is_a_guess = any(cell.figure.is_percent and "%" not in cell.figure.text for cell in as_asked.table.cells)
        distances = {self.of: _distance(as_asked)}
        for of in QUANTITIES.keys() - {self.of}:
            with suppress(RiskError):
                reading = replace(self, of=of)._readings(lines)[0]
                if not reading.wrong or (is_a_guess and of != "win"):
                    distances[of] = _distance(reading)
        if (nearest := min(sorted(distances), key=distances.__getitem__)) == self.of:
            return ""
        option = f"--of {nearest.replace('_', '-')}"
        return f"the figures seem to be the {QUANTITIES[nearest].meaning}, and not {self._noun}; say so with {option}"

    @property
    def _noun(self) -> str:
        return "win chances" if self.of == "win" else f"means of {self.of.replace('_', ' ')}"

    def _passed(self, reading: _Reading) -> Verdict:
        table, precision = reading.table, reading.precision
        if table.doubt:
            return Verdict("unreadable", table.doubt, tuple(table.remarks))
        if loose := [cell for cell in table.cells if precision.is_loose(cell.column, cell.figure)]:
            first = "line {}: {} v {} is only {}".format(loose[0].line, *loose[0].armies, loose[0].figure.text)
            doubt = f"{len(loose):,} of {len(table.cells):,} cells hold a bound that is too loose to check them"
            return Verdict("unreadable", f"{first}: {doubt}; write out the chances", tuple(table.remarks))
        standard = f"fit {self.trials:,} trials each" if self.trials else f"are {precision.in_words}"
        summary = f"all {len(table.cells):,} {self._noun} {standard}"
        return Verdict("consistent", summary, tuple(table.remarks), self.trials)

    def _failed(self, readings: Sequence[_Reading], hint: str) -> Verdict:
        table, precision, odds, wrong = readings[0]

        def right(cell: Cell) -> str:
            if (places := precision.places_of(cell.column, cell.figure)) is None:
                return in_short(odds(cell.armies))
            return decimals.written(decimals.plain(min(places, 30), cell.figure.is_percent), odds(cell.armies))

        def shown(figure: Figure) -> str:
            return figure.text if len(figure.text) < 40 else f"{figure.text[:30]}..."

        standard = f"do not fit {self.trials:,} trials" if self.trials else f"are not {precision.in_words}"
        first = "{} v {} is {}, and should be {}".format(*wrong[0].armies, shown(wrong[0].figure), right(wrong[0]))
        summary = f"{len(wrong):,} of {len(table.cells):,} {self._noun} {standard}: {first}"
        rows = [
            [str(cell.line), *map(str, cell.armies), shown(cell.figure), right(cell)] for cell in wrong[:_MOST_LISTED]
        ]
        listed = list(aligned(["line", "attackers", "defenders", "shown", "right"], rows, is_words=[False] * 5))
        if len(wrong) > len(rows):
            listed.append(f"and {len(wrong) - len(rows):,} more")
        found = next(filter(None, (self._causes(reading) for reading in readings if reading.table is table)), [])
        explanation = [causes.in_words(found) if found or not hint else "", hint]
        details = *filter(None, explanation), "\n".join(listed), *table.remarks
        return Verdict("inconsistent", summary, details, self.trials, causes=tuple(found))

    def _causes(self, reading: _Reading) -> list[str]:
        table, precision, odds, wrong = reading
        by_armies, found = {cell.armies: cell for cell in [*table.cells, *wrong]}, []
        if self.of == "win":
            largest = self.battle.starting_at(*State(*map(max, zip(*by_armies))))
            wrong_cases = {cell.armies for cell in wrong}
            found = causes_of(largest, by_armies, wrong_cases, lambda case, p: self._fits(reading, by_armies[case], p))
        if len(found) == 1 or self.trials or len(wrong) < _FEWEST_WRONG:
            return found if len(found) == 1 else []

        def is_cut_off(cell: Cell) -> bool:
            low, high = precision.bounds(cell.column, cell.figure)
            return cell.figure.value <= odds(cell.armies) < cell.figure.value + high - low

        return ["the chances are cut off, and not rounded"] if all(map(is_cut_off, table.cells)) else []


def _distance(reading: _Reading) -> float:
    """How far the figures are from the right values, relative to those. Each is capped, so as to fit into a float."""
    figures = [float(min(abs(cell.figure.value), Fraction(10**6))) for cell in reading.table.cells]
    right = [float(reading.odds(cell.armies)) for cell in reading.table.cells]
    return dist(figures, right) / (hypot(*right) or 1)
