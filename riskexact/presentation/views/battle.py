"""A battle: the answer at a glance, then the figures behind it."""

from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any

from riskexact.battles.battle import Battle
from riskexact.core import inputs, numerals
from riskexact.core.errors import RiskError, plural
from riskexact.core.values import Value
from riskexact.formulas.long_run import long_run_defence
from riskexact.game.rules import State, require_numeric
from riskexact.presentation.document import Cell, Column, Table, facts
from riskexact.presentation.output import Output
from riskexact.presentation.setting import Setting, battle_setting
from riskexact.presentation.views.base import CHANCE, Asked
from riskexact.presentation.views.choosing_defender import MAP_FIGURE_SIZE, DefenceMap
from riskexact.presentation.views.fights import FightView
from riskexact.presentation.views.long_run import long_run_in_words

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_HALF, _NINE_IN_TEN = Fraction(1, 2), Fraction(9, 10)
_LARGEST_MAP = 30  # armies a side, up to which plain text shows the defender's map unasked


class BattleView(FightView[Battle], shows=[Battle]):
    def __init__(
        self,
        result: Battle,
        output: Output,
        outcomes: bool = False,
        lose: Any = (),
        left: Any = (),
        quantile: Any = (),
        policy_map: bool = False,
        length: bool = False,
    ) -> None:
        self._question = question = result.question
        if inputs.one_or_many(quantile):
            require_numeric(question.rules, "--quantile")
        super().__init__(result, output, outcomes, lose, left, quantile)
        self._asks_for_map = inputs.switch(policy_map, "policy_map") or bool(
            {"defence_map", "responses"} & {*output.table}
        )
        if self._asks_for_map:
            if not question.rules.defender_chooses:
                raise RiskError(
                    "only a defender who chooses has a policy to map; add --rules dutch, or see 'best stop'"
                )
            self.figure_size = MAP_FIGURE_SIZE
        self._asks_for_length = inputs.switch(length, "length") or "length" in output.table
        if self._asks_for_length:
            result.require_length()
            self.main_table = self.main_table or "length"

    @property
    def title(self) -> str:
        armies = armies_in_words(self._question.start)
        return f"{armies}, and the defender's policy" if self._asks_for_map else armies

    @property
    def asked(self) -> Asked:
        return Asked([self._question])

    @cached_property
    def setting(self) -> Setting:
        return battle_setting(self._question).valid_for(self.result.valid)

    def lead(self) -> list[str]:
        if not self._question.rules.is_numeric:
            return []
        fight, quantiles = self.result, self._quantiles
        sentences = [f"The attacker wins {self.percent(fight.win_probability)} of the time."]
        if fight.stop_probability:
            wiped = f"wiped out in {self.percent(fight.wipeout_probability)}"
            stops = f"The attacker stops short with armies left in {self.percent(fight.stop_probability)}"
            sentences.append(f"{stops}, and is {wiped if fight.wipeout_probability else 'never wiped out'}.")
        lost, killed = map(_about, fight.expected_losses)
        in_wins = f" ({_about(fight.expected_losses_given_win.attacker)} in a win)" if fight.win_probability else ""
        return [
            *sentences,
            f"On average it costs the attacker {lost} armies{in_wins} and the defender {killed}.",
            f"The attacker loses at most {quantiles[_HALF]} in half of all battles, "
            f"and at most {quantiles[_NINE_IN_TEN]} in nine of ten.",
            *self._long_run(),
        ]

    def tables(self) -> list[Table]:
        is_numeric = self._question.rules.is_numeric
        rows = self.facts() if is_numeric else [("win", "attacker wins", self.result.win_probability)]
        return self.around([facts("summary", "", rows), *self._policy(), *self._map(), *self._length()])

    def draw(self, axes: "Axes") -> None:
        from riskexact.presentation import charts

        require_numeric(self._question.rules, "--plot")
        if self._asks_for_map:
            return DefenceMap(self._question, self.result.policy.table).draw(axes)
        if self._asks_for_length:
            return charts.grouped_bars(axes, {"": self.result.length.unreduced}, "rolls")
        is_won = self._question.is_won
        margins = self.result.survivors.map(lambda end: end.attackers if is_won(end) else -end.defenders).unreduced
        groups = {
            "attacker wins": {margin: chance for margin, chance in margins.items() if margin >= 0},
            "defender holds": {margin: chance for margin, chance in margins.items() if margin < 0},
        }
        charts.grouped_bars(axes, groups, "the winner's armies left (the defender's are negative)")

    @cached_property
    def _quantiles(self) -> dict[Fraction, int]:
        levels = [_HALF, _NINE_IN_TEN, *self.levels]
        return dict(zip(levels, self.result.loss_quantiles(levels)))

    def quantiles(self) -> dict[Fraction, int]:
        return self._quantiles

    def _length(self) -> list[Table]:
        if not self._asks_for_length:
            return []
        style = self.list_style("length", self._question.armies_at_stake, self._question.bits)
        rows = list(self.result.length.unreduced.items())
        return [Table("length", "How long it lasts", [Column("rolls", "rolls"), CHANCE], rows, style)]

    def _policy(self) -> list[Table]:
        if not self._question.rules.defender_chooses or not (choices := self.result.policy.first_choices):
            return []
        columns = [Column("throw", "attacker's highest dice"), Column("dice", "best number of dice")]
        columns += [Column(f"win_against_{n}", f"wins against {n}") for n in range(1, len(choices[0].chances) + 1)]
        rows: list[list[Cell]] = [[",".join(map(str, throw)), dice, *chances] for throw, dice, chances in choices]
        title = "The defender's best choice on the first roll, and the attacker's chance against each number of dice"
        return [Table("policy", title, columns, rows, "decimal")]

    def _map(self) -> list[Table]:
        question = self._question
        is_handy = self.output.format == "text" and max(question.start) <= _LARGEST_MAP
        if not (self._asks_for_map or (is_handy and question.rules.defender_chooses)) or question.is_over(
            question.start
        ):
            return []
        return DefenceMap(question, self.result.policy.table).tables

    def _long_run(self) -> list[str]:
        """The rule of thumb for a defender who chooses, unless the user has said how one of the sides plays."""
        if self._question.rules.defender_chooses and not (self._question.policy or self._question.tactics.conditions):
            with suppress(RiskError):
                rule = long_run_in_words(long_run_defence(self._question.rules), self.output.digits)
                return [*rule, "The choice that leaves the least chance of a win can differ, and is shown below."]
        return []


def armies_in_words(start: State) -> str:
    return f"{plural(start.attackers, 'attacker')} against {plural(start.defenders, 'defender')}"


def _about(amount: Value) -> str:
    return numerals.written(numerals.plain(1), amount)
