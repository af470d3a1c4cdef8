"""A battle: the answer at a glance, then the figures behind it."""

from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any

from riskexact.battles.results import Battle
from riskexact.core import decimals, inputs
from riskexact.core.values import Value
from riskexact.estimates.battles import battle_bits, check_ends
from riskexact.game.armies import Survivors
from riskexact.game.rules import require_numeric
from riskexact.presentation.document import Amount, Cell, Column, Table, facts
from riskexact.presentation.output import Output
from riskexact.presentation.setting import Setting, battle_setting, plural
from riskexact.presentation.views.base import ARMIES_LEFT, CHANCE, LOSSES, View

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_HALF, _NINE_IN_TEN = Fraction(1, 2), Fraction(9, 10)


class BattleView(View[Battle]):
    def __init__(
        self, result: Battle, output: Output, outcomes: bool = False, lose: Any = (), left: Any = (), quantile: Any = ()
    ) -> None:
        super().__init__(result, output)
        self._question = question = result.question
        self._levels = [inputs.chance(level, "--quantile") for level in inputs.one_or_many(quantile)]
        self._lose = [inputs.written_whole(count, "--lose") for count in inputs.one_or_many(lose)]
        self._left = [inputs.written_whole(count, "--left") for count in inputs.one_or_many(left)]
        if self._levels:
            require_numeric(question.rules, "--quantile")
        if inputs.switch(outcomes, "outcomes") or "outcomes" in output.table:
            self.main_table = "outcomes"
            bits = battle_bits(question) if question.rules.is_numeric else 0
            self._outcomes_style = self.list_style("outcomes", question.start.armies, bits)
            check_ends(question)

    @property
    def title(self) -> str:
        start = self._question.start
        return f"{plural(start.attackers, 'attacker')} against {plural(start.defenders, 'defender')}"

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
        ]

    def tables(self) -> list[Table]:
        outcomes = [self._outcomes()] if self.main_table else []
        return [*self._asked(), self._summary(), *self._policy(), *outcomes]

    def draw(self, axes: "Axes") -> None:
        from riskexact.presentation import charts

        require_numeric(self._question.rules, "--plot")
        margins = self.result.survivors.map(lambda end: -end.defenders or end.attackers).unreduced
        groups = {
            "attacker wins": {margin: chance for margin, chance in margins.items() if margin > 0},
            "defender holds": {margin: chance for margin, chance in margins.items() if margin < 0},
        }
        charts.grouped_bars(axes, groups, "the winner's armies left (the defender's are negative)")

    @cached_property
    def _quantiles(self) -> dict[Fraction, int]:
        levels = [_HALF, _NINE_IN_TEN, *self._levels]
        return dict(zip(levels, self.result.loss_quantiles(levels)))

    def _asked(self) -> list[Table]:
        """The answers to `lose`, `left` and `quantile`."""
        tables = [
            Table(key, "", [Column("at_least", name), CHANCE], list(zip(counts, chances(counts))))
            for key, name, counts, chances in (
                ("lose", "attacker loses at least", self._lose, self.result.chances_of_losing),
                ("left", "attacker wins with at least", self._left, self.result.chances_of_winning_with),
            )
            if counts
        ]
        if self._levels:
            columns = [Column("attacker_loses", "attacker loses at most"), Column("level", "with a chance of at least")]
            rows = [(self._quantiles[level], level) for level in self._levels]
            tables.append(Table("quantiles", "", columns, rows, "percent"))
        return tables

    def _summary(self) -> Table:
        fight = self.result
        if not self._question.rules.is_numeric:
            return facts("summary", "", [("win", "attacker wins", fight.win_probability)])
        wiped_out = fight.wipeout_probability  # first, since a large battle's run for it gives the win chance too
        rows: list[tuple[str, str, Cell]] = [
            ("win", "attacker wins", fight.win_probability),
            ("wiped_out", "attacker is wiped out", wiped_out),
        ]
        if self._question.stop.floor:
            rows.append(("stopped", "attacker stops", fight.stop_probability))
        for key, name, pair in (
            ("expected_losses", "expected losses", fight.expected_losses),
            ("loss_variance", "variance of losses", fight.loss_variance),
        ):
            rows += [(f"{key}.{side}", f"{name}, {side}", Amount(value)) for side, value in pair._asdict().items()]
        if fight.win_probability:
            given_win = Amount(fight.expected_losses_given_win.attacker)
            rows.append(("expected_losses_given_win.attacker", "expected losses, given a win", given_win))
        return facts("summary", "", [*rows, ("expected_rolls", "expected rolls", Amount(fight.expected_rolls))])

    def _policy(self) -> list[Table]:
        if not self._question.rules.defender_chooses or not (choices := self.result.policy.first_choices()):
            return []
        columns = [Column("throw", "attacker's highest dice"), Column("dice", "best number of dice")]
        columns += [Column(f"win_against_{n}", f"wins against {n}") for n in range(1, len(choices[0].chances) + 1)]
        rows: list[list[Cell]] = [[",".join(map(str, throw)), dice, *chances] for throw, dice, chances in choices]
        title = "The defender's best choice on the first roll, and the attacker's chance against each number of dice"
        return [Table("policy", title, columns, rows, "decimal")]

    def _outcomes(self) -> Table:
        ends = self.result.survivors.unreduced.items()
        rows = [[_result(end), *end, *self._question.start.losses_to(end), chance] for end, chance in ends]
        columns = [Column("result", "result"), *ARMIES_LEFT, *LOSSES, CHANCE]
        return Table("outcomes", "Every end", columns, rows, self._outcomes_style)


def _result(end: Survivors) -> str:
    return "wins" if end.defenders == 0 else "stops" if end.attackers else "wiped out"


def _about(amount: Value) -> str:
    return decimals.written(decimals.plain(1), amount)
