"""What the text of one cell means: a whole number, some dice, an outcome, or a figure such as a chance.

People and spreadsheets write one value in many ways. A count of 2890 may be `2890.0`, `2,890` or `2,89E+03`. The
functions here accept the forms that are unambiguous. Those that take a `name` raise RiskError for any other text, with
a message that calls the cell by that name.

A figure, which is a chance or a mean as a table prints it, is harder, since it has been rounded. To be right, 0.42 need
only be near the exact chance, but how near depends on the table around it. Among figures of three decimal places it
stands for 0.420, with a zero dropped. So `precisions` lists the ways in which a whole table may have been rounded, and
a `Precision` gives the range of values that each figure may stand for.
"""

import csv
import io
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Context, Decimal
from fractions import Fraction
from typing import NamedTuple

from riskexact.core.errors import RiskError, plural, quoted
from riskexact.evidence.significance import Share

# A whole number: plain, with its thousands marked, or with an exponent.
_WHOLE = re.compile(r"([-+]?\d{1,15})(?:[.,]0*)?", re.ASCII)
_GROUPED = re.compile(r"([1-9]\d{0,2}([.,' _\u00a0\u202f])\d{3}(?:\2\d{3}){0,3})(?:(?!\2)[.,]0+)?", re.ASCII)
_EXPONENT = re.compile(r"(\d)(?:[.,](\d{1,20}))?[eE]\+?(\d{1,2})", re.ASCII)
_TRUTHS = dict.fromkeys(("true", "t", "yes", "1", "1.0"), True) | dict.fromkeys(("false", "f", "no", "0", "0.0"), False)
_WINS = "(?: ?(?:wins?|won)(?: both| all)?)?"
_OUTCOMES = {
    "Attacker": f"(?:the )?attack(?:er)?{_WINS}",
    "Draw": "draw|tie|split|(?:one|1) each|each (?:side )?(?:wins|loses) (?:one|1)|both lose (?:one|1)",
    "Defender": f"(?:the )?defen(?:der|[cs]e){_WINS}",
}

_DECIMAL = r"(?:\d{1,15}(?:[.,]\d{0,1100})?|[.,]\d{1,1100})(?:[eE][-+]?\d{1,5})?"
# A fraction; a bound with its value in brackets, as riskexact prints "<0.001% (2e-9)"; or a decimal, which may be a
# bound, a percentage, or a distance from one as in "1 - 2e-9".
_FIGURE = re.compile(
    rf"(?P<top>\d+) ?/ ?(?P<bottom>0*[1-9]\d*)"
    rf"|(?:[<>] ?{_DECIMAL} ?% \()?(?P<from_one>1 - )?(?P<near>{_DECIMAL})\)"
    rf"|(?P<bound>[<>] ?)?(?P<one_less>1 - )?(?P<sign>[-+])?(?P<number>{_DECIMAL}) ?(?P<percent>\\?%)?",
    re.ASCII,
)
_FLOAT_DIGITS = range(14, 21)  # a table with this many significant digits prints floats in full
_FLOAT = Context(prec=15)  # the digits of a float that can be trusted
_FLOAT_ERROR = Fraction(1, 10**12)


def bare(cell: str) -> str:
    """Return the text without the spaces and quotes around it, and with a plain minus sign."""
    return cell.strip().strip("\"'\ufeff\u200b").strip().replace("\u2212", "-")


def csv_line(cells: Iterable[str]) -> str:
    """Return the cells as one line of CSV. A line break within a cell becomes a space."""
    line = io.StringIO()
    csv.writer(line, lineterminator="\n").writerow(" ".join(cell.splitlines()) for cell in cells)
    return line.getvalue()


def is_absent(cell: str) -> bool:
    """Return whether the cell is empty, or says that it has no value."""
    return bare(cell).lower() in ("", "none", "null", "na", "<na>", "n/a", "nan", "-")


def can_read(read: Callable[[str, str], object], cell: str) -> bool:
    """Return whether a function such as `pair` or `outcome` reads the cell without error, and finds something."""
    try:
        return bool(read(cell, ""))
    except RiskError:
        return False


def number_or_none(cell: str) -> int | None:
    """Return the whole number in the cell, or None if the cell holds anything else."""
    try:
        return number(cell, "")
    except RiskError:
        return None


def number(cell: str, name: str) -> int:
    """Return the whole number in a cell such as "2", "2,0" or "2.000000e+00"."""
    text = bare(cell)
    if match := _WHOLE.fullmatch(text):
        return int(match[1])
    if match := _EXPONENT.fullmatch(text):
        decimals = (match[2] or "").rstrip("0")
        if len(decimals) <= int(match[3]) < 15:
            return int((match[1] + decimals).ljust(int(match[3]) + 1, "0"))
    found = f"is {quoted(text)}, not a whole number such as 2" if text else "is empty"
    raise RiskError(f"{name} {found}")


def large_number(cell: str, name: str, *, maybe_decimal: bool = True) -> int:
    """Return the count in a cell, which may have thousands separators, as in "2,890". It must not be negative.

    "1.000" could be one or a thousand. It is refused, unless `maybe_decimal` is false: then it is a thousand.
    """
    text = bare(cell)
    if grouped := _GROUPED.fullmatch(text):
        if maybe_decimal and (small := _WHOLE.fullmatch(text)):
            raise RiskError(f"{name} is {text}, which could be {small[1]} or {small[1]}000; write it plainly")
        return int(grouped[1].replace(grouped[2], ""))
    if (count := number(cell, name)) < 0:
        raise RiskError(f"{name} is {count}, but it cannot be negative")
    return count


def numbers(cell: str, name: str) -> list[int]:
    """Return the whole numbers in a cell: none, one, or several such as "6 5 3", "[6, 5, 3]" or "6-5-3"."""
    return [number(part, name) for part in _parts(cell)]


def pair(cell: str, name: str) -> tuple[int, int]:
    """Return the attacker's number and the defender's from a cell such as "(0, 2)" or "0:2"."""
    found = [number_or_none(part) for part in _parts(cell.replace(":", " "))]
    if len(found) != 2 or found[0] is None or found[1] is None:
        raise RiskError(f"{name} is {quoted(bare(cell))}, not the attacker's and the defender's losses, such as (0, 2)")
    return found[0], found[1]


def truths(cell: str, name: str) -> list[bool]:
    """Return the truth values in a cell: none, one, or several such as "[true, false]"."""
    parts = [part.lower() for part in _parts(cell)]
    if any(part not in _TRUTHS for part in parts):
        raise RiskError(f"{name} is {quoted(bare(cell))}, not true or false")
    return [_TRUTHS[part] for part in parts]


def outcome(cell: str, name: str) -> str:
    """Return the outcome that a cell names, in the words of `riskexact report`.

    Those are "Attacker" or "Defender" for the winner, "Draw", or the pairs of dice that each side won, as in "2-1".
    """
    text = " ".join(re.split(r"[\s_]+", bare(cell).lower()))
    if re.fullmatch(r"\d{1,2}-\d{1,2}", text, re.ASCII):
        return text
    for word, pattern in _OUTCOMES.items():
        if re.fullmatch(pattern, text):
            return word
    raise RiskError(f"{name} is {quoted(bare(cell))}, not Attacker, Draw or Defender")


def _parts(cell: str) -> list[str]:
    """Return the items of a cell that holds a list, with or without brackets."""
    text = re.sub(r"np\.u?int\d+\((-?\d+)\)", r"\1", bare(cell)).strip("[]()").strip()  # as a list of NumPy's prints
    return [] if is_absent(text) else list(map(bare, re.split(r"[\s,;|/]+|(?<=\d)-", text)))


class Figure(NamedTuple):
    """A chance or a mean as a table prints it."""

    text: str
    value: Fraction
    places: int | None  # the decimal places of the value, so 41.7% has three; None for a fraction
    digits: int | None  # the significant digits; None for a fraction
    is_percent: bool = False
    bound: str = ""  # "<" or ">" if the figure is only a bound
    is_scientific: bool = False

    @property
    def is_whole(self) -> bool:
        """Whether the figure is a plain whole number, which could also be a label."""
        return self.places == 0 and not self.is_percent and not self.bound

    def as_percent(self) -> "Figure":
        """Return the figure read as a percentage, as in a table that leaves out its percent signs."""
        if self.places is None or self.is_percent:
            return self
        return self._replace(value=self.value / 100, places=self.places + 2, is_percent=True)


def figure_of(cell: str) -> Figure | None:
    """Return the figure in a cell, or None if it holds none.

    A figure is a decimal, a percentage, a fraction, or one of riskexact's forms such as `<0.00001` and `1 - 1.57e-7`.
    """
    text = " ".join(bare(cell).strip("*$").split())
    if not (match := _FIGURE.fullmatch(text)):
        return None
    if match["top"]:  # through Decimal, since int() refuses thousands of digits
        return Figure(text, Fraction(*(int(Decimal(match[part])) for part in ("top", "bottom"))), None, None)
    written = (match["near"] or match["number"]).replace(",", ".")
    number = Decimal(written)
    shortened = _FLOAT.normalize(number)
    if len(number.as_tuple().digits) in (16, 17) and len(shortened.as_tuple().digits) <= 8:
        number = shortened  # a rounded float that was then scaled, such as 41.699999999999996
    _, digits, exponent = number.as_tuple()
    value = -Fraction(number) if match["sign"] == "-" else Fraction(number)
    is_from_one = bool(match["from_one"] or match["one_less"])
    figure = Figure(text, 1 - value if is_from_one else value, max(0, -int(exponent)), len(digits))
    figure = figure._replace(bound=(match["bound"] or "").strip(), is_scientific="e" in written.lower())
    return figure.as_percent() if match["percent"] else figure


@dataclass(frozen=True)
class Precision:
    """One way in which a table may have been rounded. A figure that shows more places is held to all of its places."""

    in_words: str
    # Given a column's index and a figure in that column, returns the fewest decimal places to which the figure must be
    # right, or None if it must be exact.
    least_places: Callable[[int, Figure], int | None]
    places_of_bounds: int | None  # the table's usual decimal places, which `is_loose` needs; None if it is exact
    tolerance: Fraction = Fraction(0)  # the error that any figure is allowed, however many places it shows

    def within(self, places: int | None) -> "Precision":
        """Return this precision, loosened so that at most `places` decimal places are judged."""
        if places is None:
            return self
        lenient = replace(self, tolerance=max(self.tolerance, Fraction(1, 2 * 10**places)))
        if self.places_of_bounds is not None and self.places_of_bounds <= places:
            return lenient
        return replace(lenient, in_words=f"right to {plural(places, 'place')}", places_of_bounds=places)

    def share(self, column: int, figure: Figure) -> Share:
        """Return the figure with the range of values that it may stand for."""
        return Share(figure.text, *self.bounds(column, figure))

    def places_of(self, column: int, figure: Figure) -> int | None:
        """Return the decimal places to which the figure must be right, or None if it must be exact."""
        least = self.least_places(column, figure)
        return None if figure.places is None or least is None else max(figure.places, least)

    def is_loose(self, column: int, figure: Figure) -> bool:
        """Return whether the figure is a bound, such as <0.1, that is too wide to check the value behind it.

        It is too wide if it spans more than one unit of the table's last decimal place, or if the table is exact.
        """
        if not figure.bound:
            return False
        (low, high), places = self.bounds(column, figure), self.places_of_bounds
        return places is None or high - low > Fraction(1, 10**places)

    def bounds(self, column: int, figure: Figure) -> tuple[Fraction, Fraction]:
        """Return the least and the greatest value that could be printed as this figure. A tie may round either way."""
        if figure.bound:
            return (Fraction(0), figure.value) if figure.bound == "<" else (figure.value, Fraction(1))
        places = self.places_of(column, figure)
        half = Fraction(0) if places is None else max(Fraction(1, 2 * 10**places), self.tolerance)
        return figure.value - half, figure.value + half


def precisions(figures: Sequence[tuple[int, Figure]]) -> Iterator[Precision]:
    """Yield the roundings that could have given a table's figures. Each figure is paired with its column's index.

    A table may have been rounded to a number of decimal places, to a number of significant digits, or to a number of
    places for each column. Zeros at the end of a figure may have been dropped. The likeliest rounding comes first.
    """
    decimals = [(column, figure) for column, figure in figures if figure.places is not None and not figure.bound]
    if all(figure.is_whole for _, figure in decimals):  # zeros and ones show nothing about the rounding
        if any(figure.places is None for _, figure in figures):
            yield Precision("exactly right", lambda column, figure: None, None)
            return
        if bounds := [figure for _, figure in figures if figure.bound]:
            places = max(1, *(figure.places or 0 for figure in bounds))
            yield Precision(f"right to {plural(places, 'place')}", lambda column, figure: places, places)
            return
    most_digits = max(figure.digits or 0 for _, figure in decimals)
    usual = _usual_places([figure for _, figure in decimals])
    words = f"right to {plural(usual, 'place')}"
    if all(figure.is_percent for _, figure in decimals):
        words = f"right to {plural(usual - 2, 'place')} of a percentage"
    fixed = Precision(words, lambda column, figure: usual, usual)
    yield fixed
    if most_digits in _FLOAT_DIGITS:
        yield replace(fixed, in_words="right to 12 places", tolerance=_FLOAT_ERROR)
        return
    if between := [figure for _, figure in decimals if 0 < figure.value < 1]:
        digits = max(figure.digits or 0 for figure in between)

        def by_digits(column: int, figure: Figure) -> int:
            if figure.value in (0, 1):
                return digits if figure.value else usual
            return (figure.places or 0) + digits - (figure.digits or 0)

        yield Precision(f"right to {digits} significant digits", by_digits, usual)
    in_column: dict[int, list[int | None]] = defaultdict(list)
    for column, figure in decimals:
        if not figure.is_scientific:
            in_column[column].append(figure.places)
    if all(len(set(places)) == 1 and len(places) > 2 for places in in_column.values()):
        yield Precision("right to the places of their columns", lambda column, figure: figure.places, usual)


def _usual_places(figures: Sequence[Figure]) -> int:
    """Return the commonest number of decimal places among the figures, or the largest such number in a tie.

    The values 0 and 1 are often written without their places. So they, and figures with an exponent, count only if
    there are no others.
    """
    telling = [figure for figure in figures if figure.value not in (0, 1) and not figure.is_scientific] or figures
    places = sorted((figure.places or 0 for figure in telling), reverse=True)
    return Counter(places).most_common(1)[0][0]
