"""The law of the k-th highest die, or the joint law of several."""

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from riskexact.core.errors import RiskError
from riskexact.core.progress import progress
from riskexact.core.symbolic import limit_of_powers
from riskexact.game.dice import AnyNumber, is_numeric
from riskexact.presentation.document import Amount, Cell, Column, Table, facts
from riskexact.presentation.setting import Setting
from riskexact.presentation.views.base import CHANCE, View
from riskexact.rolls.ranked_dice import JointOrderStatistics, OrderStatistic

if TYPE_CHECKING:
    from matplotlib.axes import Axes

L = TypeVar("L", bound=JointOrderStatistics)


class JointView(View[L], shows=[JointOrderStatistics]):
    @property
    def title(self) -> str:
        ranks = self.result.ranks
        return f"The {'die of rank' if len(ranks) == 1 else 'dice of ranks'} {_listed(ranks)} in {self.result.pool}"

    @cached_property
    def setting(self) -> Setting:
        pool, data = self.result.pool, {"pool": str(self.result.pool), "ranks": list(self.result.ranks)}
        setting = Setting([f"Dice: {pool}. Rank 1 is the highest die."], data).noting(pool.dice)
        return setting if pool.is_numeric else setting.valid_for(self.result.valid)

    def tables(self) -> list[Table]:
        law = self.result
        if not law.pool.is_numeric:
            return [facts("law", "", [self._pmf_formula()])]
        rows: list[list[Cell]] = [[*values, law.pmf(*values)] for values in progress(law.possible_values, "throws")]
        return [Table("law", "", [*(Column(f"rank_{rank}", f"rank {rank}") for rank in law.ranks), CHANCE], rows)]

    def draw(self, axes: "Axes") -> None:
        raise RiskError("--plot needs numbered dice and a single rank, as in 'order 3d6 --rank 1'")

    def _pmf_formula(self) -> tuple[str, str, Cell]:
        values = self.result.value_symbols
        return "pmf", f"chance of showing {_listed(values)}", self.result.pmf(*values)


class RankView(JointView[OrderStatistic], shows=[OrderStatistic]):
    def tables(self) -> list[Table]:
        law = self.result
        moments = [("mean", "mean", Amount(law.mean)), ("variance", "variance", Amount(law.variance))]
        if law.pool.is_numeric:
            columns = [Column("value", "value"), CHANCE, Column("cumulative", "at most")]
            rows = [[face, law.pmf(face), law.cdf(face)] for (face,) in progress(law.possible_values, "faces")]
            return [Table("law", "", columns, rows), facts("moments", "", moments)]  # type: ignore[arg-type]
        if isinstance(law.pool, AnyNumber) and is_numeric(law.pool.dice):
            moments.append(("limit", "mean, as the number of dice grows", Amount(limit_of_powers(law.mean))))
        (value,) = law.value_symbols
        formulas = [self._pmf_formula(), ("cdf", f"chance of at most {value}", law.cdf(value))]
        return [facts("law", "", formulas), facts("moments", "", moments)]

    def draw(self, axes: "Axes") -> None:
        from riskexact.presentation import charts

        if not self.result.pool.is_numeric:
            super().draw(axes)
        charts.grouped_bars(axes, {"": self.result.distribution.unreduced}, "value")


def _listed(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))
