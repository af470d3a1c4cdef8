"""Parts of results on their own: any distribution, a number, a formula, or a pair of them."""

from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any

from sympy import Expr, Float, Piecewise

from riskexact.core.distribution import Distribution
from riskexact.core.errors import RiskError
from riskexact.core.inputs import LONGEST_WRITTEN
from riskexact.core.values import Value, exact_expression, is_number, label, ratio
from riskexact.game.questions import RollQuestion
from riskexact.game.rules import Losses, State, Survivors
from riskexact.presentation.document import Amount, Cell, Column, Table, facts
from riskexact.presentation.output import Output
from riskexact.presentation.own_cells import read_name
from riskexact.presentation.setting import Setting, battle_setting, roll_setting
from riskexact.presentation.views.base import ARMIES_LEFT, CHANCE, LOSSES, View
from riskexact.presentation.views.named_values import equations
from riskexact.rolls.polynomials import validity, validity_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_LABELLED_BARS = 80


class DistributionView(View[Distribution[Any]], shows=[Distribution]):
    def __init__(self, result: Distribution[Any], output: Output, name: str | None = None) -> None:
        super().__init__(result, output)
        self._name = None if name is None else read_name(name)

    @property
    def title(self) -> str:
        question = self.result.origin.question if self.result.origin else None
        if question is None:
            return "The chance of each outcome"
        if isinstance(question, RollQuestion):
            return f"The outcomes of {question.matchup.attack} against {question.matchup.defend}"
        return "The outcomes of a battle of {} v {}".format(*question.start)

    @cached_property
    def setting(self) -> Setting:
        question = self.result.origin.question if self.result.origin else None
        if question is None:
            return Setting([], {})
        if isinstance(question, RollQuestion):
            return roll_setting(question).valid_for(validity_of(question))
        return battle_setting(question).valid_for(validity(d for each in question.matchups.values() for d in each.dice))

    def tables(self) -> list[Table]:
        chances = {outcome: _chance(chance) for outcome, chance in self.result.unreduced.items()}
        if not chances:
            raise RiskError("this distribution has no outcomes to show")
        bits = max((ratio(p).denominator.bit_length() for p in chances.values() if is_number(p)), default=0)
        style = self.list_style("outcomes", len(chances), bits)
        if columns := self._pair_columns():
            rows = [[*map(_outcome, outcome), chance] for outcome, chance in chances.items()]
        else:
            columns = [Column("outcome", self._name or "outcome")]
            rows = [[_outcome(outcome), chance] for outcome, chance in chances.items()]
        return [Table("outcomes", "", [*columns, CHANCE], rows, style)]

    def draw(self, axes: "Axes") -> None:
        from riskexact.presentation import charts

        chances = self.result.unreduced
        if not chances or not all(map(is_number, chances.values())):
            raise RiskError("a picture needs chances that are numbers; use numbered dice such as 3d6")
        if all(type(outcome) is int and abs(outcome) < 10**9 for outcome in chances):
            charts.grouped_bars(axes, {"": chances}, self._name or "outcome")
        elif len(chances) <= _MOST_LABELLED_BARS:
            across = ", ".join(column.heading for column in self._pair_columns()) or self._name or "outcome"
            charts.labelled_bars(axes, {label(outcome): chance for outcome, chance in chances.items()}, across)
        else:
            raise RiskError(f"{len(chances):,} outcomes are too many to label; .map(...) them to whole numbers")

    def _pair_columns(self) -> list[Column]:
        """A column for each side, if the outcomes are pairs of armies and have no other name."""
        kinds = set() if self._name else set(map(type, self.result))
        return LOSSES if kinds == {Losses} else ARMIES_LEFT if kinds and kinds <= {Survivors, State} else []


class ValueView(View[Any], shows=[Losses, Survivors, int, Fraction, Expr]):
    def __init__(self, result: Any, output: Output, name: str | None = None) -> None:
        super().__init__(result, output)
        is_pair = isinstance(result, tuple)
        self._cells = {
            key: _figure(value if isinstance(value, Piecewise) and not value.has(Float) else exact_expression(value))
            for key, value in (result._asdict() if is_pair else {"value": result}).items()
        }
        if is_pair and name is not None:
            raise RiskError("a pair has no one name; give a dict with a name for each side")
        self._names = list(self._cells) if is_pair else ["" if name is None else read_name(name)]
        self._passages = equations(dict(zip(self._names, self._cells.values())), output)

    @property
    def title(self) -> str:
        return "" if self._passages else "An exact value"

    def tables(self) -> list[Table]:
        rows = [(key, name or key, cell) for (key, cell), name in zip(self._cells.items(), self._names)]
        return [facts("value", "", rows, self._passages)]


def _chance(given: Value) -> Value:
    """A bare int in a table is a label or a count, so a chance of 1 must not be one. A float is refused."""
    return ratio(given) if is_number(given) else exact_expression(given)


def _outcome(outcome: Any) -> Cell:
    if isinstance(outcome, str) or (isinstance(outcome, int) and abs(outcome) < LONGEST_WRITTEN):
        return outcome
    return Amount(outcome) if is_number(outcome) or isinstance(outcome, Expr) else label(outcome)


def _figure(value: Value) -> Cell:
    """A number from 0 to 1 may be a chance, and so must not be rounded to either end."""
    return value if is_number(value) and 0 <= ratio(value) <= 1 else Amount(value)
