"""The best stop, which opens with one sentence that a player can act on."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING, Any

from riskexact.core import numerals
from riskexact.core.errors import plural
from riskexact.core.numerals import in_full
from riskexact.decisions.stopping import StopPlan
from riskexact.game.rules import State
from riskexact.presentation.document import Amount, Cell, Table, facts
from riskexact.presentation.output import Output
from riskexact.presentation.setting import Setting, battle_setting
from riskexact.presentation.views.base import Asked
from riskexact.presentation.views.battle import armies_in_words
from riskexact.presentation.views.choosing_defender import MAP_FIGURE_SIZE, DefenceMap, draw_map, stop_map
from riskexact.presentation.views.fights import FightView

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LARGEST_MAP = 100  # armies a side, in an answer for people that did not ask for the map
_MOST_THRESHOLDS = 3  # that one sentence can hold


class StopView(FightView[StopPlan], shows=[StopPlan]):
    figure_size = MAP_FIGURE_SIZE
    drawn_row = 1

    def __init__(
        self,
        result: StopPlan,
        output: Output,
        outcomes: bool = False,
        lose: Any = (),
        left: Any = (),
        quantile: Any = (),
    ) -> None:
        super().__init__(result, output, outcomes, lose, left, quantile)
        self._question = result.question
        is_asked_for = bool(output.table) or output.format in ("csv", "json")
        self._shows_map = min(self._question.start) > 0 and (is_asked_for or max(self._question.start) <= _LARGEST_MAP)

    @property
    def title(self) -> str:
        return f"The best stop for {armies_in_words(self._question.start)}"

    @property
    def asked(self) -> Asked:
        return Asked([self.result.asked], self.result.worth)

    @classmethod
    def side_by_side(cls, results: Sequence[StopPlan]) -> Iterator[tuple[str, list[Cell]]]:
        yield "expected payoff", [Amount(each.unreduced_value) for each in results]
        yield from super().side_by_side(results)

    @cached_property
    def setting(self) -> Setting:
        question, worth = self.result.asked, self.result.worth
        payoff = "the attackers left minus the defenders left"
        if worth:
            when = "for a win" if question.tactics.until else "if the territory is taken"
            payoff += f", and {in_full(worth)} more {when}"
        sentences = [f"Payoff: {'your own function of the end' if worth is None else payoff}. Ties go to stopping."]
        if question.rules.defender_chooses and not question.policy:
            sentences.append("The defender plays to make that payoff least.")
        return battle_setting(question, worth=None if worth is None else in_full(worth)).after(sentences)

    def lead(self) -> list[str]:
        plan, about = self.result, numerals.plain(2)
        value, now = numerals.written(about, plan.unreduced_value), numerals.written(about, plan.payoff_now)
        if not self._question.start.defenders:
            sentences = [f"Move in: no defender is left, and the payoff is {now}."]
        elif self._question.is_won(self._question.start):
            sentences = [f"Do not attack: this is a win already, and the payoff is {now}."]
        elif self._question.is_over(self._question.start):
            sentences = [f"Do not attack: no way of rolling does better than the payoff of {now} that you have now."]
        else:
            winning = "win" if self._question.tactics.until else "take the territory"
            sentences = [
                f"Attack, and keep rolling {self._while()}.",
                f"On average the payoff is then {value}, against {now} for stopping now. "
                f"You {winning} {self.percent(plan.win_probability)} of the time.",
            ]
        has_hint = not self._shows_map and min(self._question.start) > 0
        if has_hint:
            return [*sentences, "The map is large, so add --table map or --plot FILE to see it."]
        return sentences

    def tables(self) -> list[Table]:
        plan, question = self.result, self._question
        rows: list[tuple[str, str, Cell]] = [
            ("value", "expected payoff", Amount(plan.unreduced_value)),
            ("value_of_stopping", "payoff of stopping now", Amount(plan.payoff_now)),
        ]
        tables = [facts("summary", "", [*rows, *self.facts()])]
        if self._shows_map:
            tables.append(stop_map(question))
            if question.policy and question.policy.responses:
                tables += DefenceMap(question, question.policy).tables
        return self.around(tables)

    def draw(self, axes: "Axes") -> None:
        if "defence_map" in self.output.table and self._question.policy:
            DefenceMap(self._question, self._question.policy).draw(axes)
        else:
            draw_map(axes, stop_map(self._question), {"roll": "roll", "stop": "stop"})

    def _while(self) -> str:
        """Where the attacker rolls, if a few thresholds say that exactly."""
        defenders = range(self._question.start.defenders, self._question.tactics.until, -1)
        runs = [(fewest, list(run)) for fewest, run in groupby(defenders, self._fewest_who_roll)]
        if len(runs) > _MOST_THRESHOLDS or not all(fewest for fewest, _ in runs):
            first = runs[0][0]
            return "wherever the map says so" + (
                f", which against {plural(defenders[0], 'defender')} takes at least {plural(first, 'attacker')}"
                if first
                else ""
            )
        (usual, _), *later = runs
        cases = [f"{least} against {_span(run[-1], run[0])}" for least, run in later]
        joint = ", or " if all(least < usual for least, _ in later) else ", but at least "  # type: ignore[operator]
        return joint.join([f"while you have at least {plural(usual, 'attacker')}", *cases])

    def _fewest_who_roll(self, defenders: int) -> int | None:
        """The threshold from which attackers roll against so many defenders, or None if there is none."""
        most = self._question.start.attackers
        rolling = [a for a in range(1, most + 1) if not self._question.is_over(State(a, defenders))]
        return rolling[0] if rolling and len(rolling) == most + 1 - rolling[0] else None


def _span(fewest: int, most: int) -> str:
    return f"{fewest} {'or' if most == fewest + 1 else 'to'} " * (fewest < most) + plural(most, "defender")
