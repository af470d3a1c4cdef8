"""Whether the row 'Probability' is right to the places that it shows."""

from collections.abc import Sequence
from fractions import Fraction

from riskexact.files.readers.tables import Row
from riskexact.marking.exercise import Exercise, Judgement
from riskexact.marking.printouts import Printout, places_of

_MOST_PLACES = 12  # of a float that is printed in full


def judge_exact_row(printouts: Sequence[Printout], exercise: Exercise) -> Judgement:
    rows = [row for printout in printouts for row in printout.exact]
    if not rows:
        return Judgement(None, "no such row could be read")
    if not (wrong := [row for row in rows if _wrong_columns(row, exercise.chances)]):
        return Judgement(True)
    columns = ", ".join(_wrong_columns(wrong[0], exercise.chances))
    return Judgement(False, f"it is not right under {columns}", _cause(wrong[0], printouts, exercise))


def _cause(row: Row, printouts: Sequence[Printout], exercise: Exercise) -> str:
    tables = [each for each in printouts if each.exact]
    if all(any(other.values == each.exact[0].values for other in each.simulated) for each in tables):
        return "a simulated row is reused as the exact one, which should count every possible throw"
    if len({tuple(each.exact[0].values) for each in tables}) > 1:
        return "the exact row changes from run to run, so it is simulated; it should count every possible throw"
    cut_off = [
        chance - chance % unit if unit else chance for chance, unit in zip(exercise.chances.values(), _units(row))
    ]
    if row.values == cut_off:
        return "the digits are cut off, and not rounded"
    total = sum(row.values, Fraction(0))
    is_misdivided = abs(total - 1) > sum(_units(row), Fraction(0))
    scale, slack = (total, len(row.values) + 1) if is_misdivided else (1, 1)
    if is_misdivided and total and not _wrong_columns(row, exercise.chances, scale, slack):
        return "the counts are divided by the wrong total"
    found = [name for name, chances in exercise.mistakes if total and not _wrong_columns(row, chances, scale, slack)]
    return "; or ".join(dict.fromkeys(found))


def _wrong_columns(row: Row, chances: dict[str, Fraction], scale: Fraction | int = 1, slack: int = 1) -> list[str]:
    """Those whose figure is more than `slack` half units from its chance times `scale`."""
    figures = zip(chances.items(), row.values, _units(row))
    return [column for (column, chance), value, unit in figures if abs(value - scale * chance) > slack * unit / 2]


def _units(row: Row) -> list[Fraction]:
    """Of each figure's last place. Beside longer figures a short one has lost its zeros, as round() leaves it."""
    places = min(_MOST_PLACES, max(1, *(places_of(shown) or 0 for shown in row.shown)))
    return [Fraction(0) if "/" in shown else Fraction(1, 10**places) for shown in row.shown]
