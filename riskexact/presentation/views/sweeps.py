"""A sweep, as a table or as curves."""

from typing import TYPE_CHECKING, Any

from riskexact.core.errors import RiskError
from riskexact.core.values import ratio
from riskexact.formulas.sweeps import Sweep
from riskexact.presentation.document import Column, Table
from riskexact.presentation.output import Output
from riskexact.presentation.own_cells import column_of, label_of, name_of, read_name
from riskexact.presentation.views.base import View

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class SweepView(View[Sweep], shows=[Sweep]):
    def __init__(self, result: Sweep, output: Output, name: str = "value") -> None:
        super().__init__(result, output)
        self._name = read_name(name)

    @property
    def title(self) -> str:
        return f"Exact values by {' and '.join(self.result.parameters)}"

    def tables(self) -> list[Table]:
        (down, values), *others = self.result.parameters.items()
        cells, labels = column_of(list(self.result.values())), Column(down, name_of(down))
        if not others:
            bits = max(
                (ratio(each).denominator.bit_length() for each in self.result.values() if each.is_Rational), default=0
            )
            columns = [labels, Column("value" if down != "value" else "result", self._name)]
            style = self.list_style("sweep", len(cells), bits)
            return [Table("sweep", "", columns, list(zip(map(label_of, values), cells)), style)]
        ((across, headings),) = others
        columns = [labels, *(Column(str(name_of(heading)), name_of(heading)) for heading in headings)]
        width = len(headings)
        rows = [[label_of(value), *cells[place * width : (place + 1) * width]] for place, value in enumerate(values)]
        keys = down, across, "value" if "value" not in (down, across) else "result"
        return [Table("sweep", "", columns, rows, "decimal", "grid", keys, across=name_of(across))]

    def draw(self, axes: "Axes") -> None:
        from riskexact.presentation import charts

        sweep = self.result
        if not all(value.is_number and value.is_extended_real is not False for value in sweep.values()):
            raise RiskError("a picture needs values that are real numbers; sweep the other letters too, or fix them")
        (along, points), *others = sweep.parameters.items()
        legend, headings = others[0] if others else ("", ())
        lines: dict[str, Any] = {name_of(each): [sweep[point, each] for point in points] for each in headings}
        charts.lines(axes, points, lines or {"": list(sweep.values())}, name_of(along), self._name, name_of(legend))
