"""Large battles: the exact constants, the normal approximation, and how far off that is."""

from functools import cached_property
from statistics import NormalDist
from typing import TYPE_CHECKING, Any

import sympy

from riskexact.core import inputs, numerals
from riskexact.formulas.asymptotics import Asymptotics, open_chance
from riskexact.presentation.document import Amount, Cell, Column, Equation, Numeral, Passage, Table, facts
from riskexact.presentation.formats.formulas import Verbatim, as_text
from riskexact.presentation.output import Output
from riskexact.presentation.setting import Setting, fighting_setting, in_percent
from riskexact.presentation.views.base import View

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_a, _d = sympy.symbols("a d")


class AsymptoticsView(View[Asymptotics], shows=[Asymptotics]):
    title = "Large battles"

    def __init__(self, result: Asymptotics, output: Output, chance: Any = "90%") -> None:
        super().__init__(result, output)
        self._levels = list(dict.fromkeys(map(open_chance, inputs.one_or_many(chance) or ["90%"])))

    @cached_property
    def setting(self) -> Setting:
        return fighting_setting(self.result.question.rules, self.result.question.tactics)

    def tables(self) -> list[Table]:
        tables = [self._constants(), *([self._approximation()] if self.result.variance else [])]
        if (self.output.shows("errors") or self.output.shows("thresholds")) and self.result.exact_chances:
            tables += [self._errors(), self._thresholds()]
        return tables

    def bare_tables(self) -> list[str]:
        return ["constants", "approximation"]

    def draw(self, axes: "Axes") -> None:
        from riskexact.presentation import charts

        self.result.win_probability()  # which refuses dice that have no such approximation
        defenders = range(1, max(self.result.exact_chances, default=100) + 1)
        curves, points = {}, {}
        for level in self._levels:
            threshold = self.result.threshold(_d, level).evalf()
            curves[in_percent(level)] = {d: float(threshold.subs(_d, d)) for d in defenders}
            points[in_percent(level)] = {
                d: fewest for d in self.result.exact_chances if (fewest := self._fewest(d, level))
            }
        charts.thresholds(axes, curves, points)

    def _constants(self) -> Table:
        big, write = self.result, numerals.plain(self.output.digits)
        rows: list[tuple[str, str, Cell]] = [
            ("loss_ratio", "loss ratio", Amount(big.loss_ratio)),
            ("offset", "offset", Amount(big.offset)),
            ("variance", "variance for each defender", Amount(big.variance)),
        ]
        passage = Passage(
            "To attackers without end, $d$ defenders cost $\\rho d + \\beta$ armies on average, apart from terms that "
            f"{'die away' if big.settles else 'stay bounded'} as $d$ grows. The variance of that cost is about "
            "$\\sigma^2 d$. These constants are exact:",
            [Equation(name, (value,), decimal=numerals.written(write, value)) for name, value in big.equations()],
        )
        return facts("constants", "", rows, [passage])

    def _approximation(self) -> Table:
        big, level = self.result, self._levels[0]
        kept = big.question.tactics.floor
        # Written out, since sympy would sort the factors by the alphabet.
        excess, mean = r"a - \rho d - \beta" + f" - {kept}" * bool(kept), r"\rho d + \beta" + f" + {kept}" * bool(kept)
        chance, attackers = (
            rf"\Phi\left(\frac{{{excess}}}{{\sigma \sqrt{{d}}}}\right)",
            rf"{mean} + z \sigma \sqrt{{d}}",
        )
        if self.output.format == "text":
            chance, attackers = f"Phi(({as_text(excess)})/(sigma sqrt(d)))", f"{as_text(mean)} + z sigma sqrt(d)"
        rows: list[tuple[str, str, Cell]] = [
            ("approximate_win", "approximate win chance", big.win_probability(_a, _d)),
            (
                "approximate_threshold",
                f"approximate attackers for {in_percent(level)}",
                Amount(big.threshold(_d, level)),
            ),
        ]
        normal = NormalDist()
        values = ", ".join(
            f"$z \\approx {normal.inv_cdf(float(each)):.4f}$ for {in_percent(each)}" for each in self._levels
        )
        passages = [
            Passage(
                "That cost is nearly normal. This gives an approximation, and not the exact chance, where $\\Phi$ is "
                "the standard normal distribution function:",
                [Equation("W(a, d)", (Verbatim(chance),), relation="\\approx")],
                is_result=True,
            ),
            Passage(
                f"So a chance of $\\Phi(z)$ takes about this many attackers, where {values}:",
                [Equation("a", (Verbatim(attackers),), relation="\\approx")],
            ),
        ]
        return facts("approximation", "", rows, passages)

    def _errors(self) -> Table:
        places = min(self.output.digits, 10)  # the approximation is worked out in floats
        rows: list[list[Cell]] = [
            [d, a, exact, Numeral(f"{approximate:.{places}f}"), Numeral(f"{approximate - float(exact):.{places}f}")]
            for d, a, exact, approximate in self.result.largest_errors
        ]
        chances = [Column("win", "exact"), Column("approximate_win", "approximate"), Column("error", "error")]
        columns = [Column("defenders", "defenders"), Column("attackers", "attackers"), *chances]
        return Table(
            "errors", "The approximation's largest error against each number of defenders", columns, rows, "decimal"
        )

    def _thresholds(self) -> Table:
        rows: list[list[Cell]] = [
            [in_percent(level), d, Numeral(f"{self.result.threshold(d, level).evalf():.1f}"), self._fewest(d, level)]
            for level in self._levels
            for d in self.result.exact_chances
        ]
        attackers = [Column("approximate_attackers", "approximate"), Column("attackers", "exact")]
        columns = [Column("chance", "chance"), Column("defenders", "defenders"), *attackers]
        return Table("thresholds", "The attackers needed", columns, rows, "decimal")

    def _fewest(self, defenders: int, level: Any) -> int | None:
        return next((a for a, win in enumerate(self.result.exact_chances[defenders], 1) if win >= level), None)
