"""A battle: the answer at a glance, then the figures behind it."""

from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any

from riskexact.battles.results import Battle
from riskexact.core import decimals, inputs
from riskexact.core.errors import RiskError
from riskexact.core.values import Value
from riskexact.estimates.battles import battle_bits, check_ends, most_ends
from riskexact.formulas.long_run import long_run_defence
from riskexact.game.armies import Survivors
from riskexact.game.rules import require_numeric
from riskexact.presentation.document import Amount, Cell, Column, Table, facts
from riskexact.presentation.output import Output
from riskexact.presentation.setting import Setting, battle_setting, plural
from riskexact.presentation.views.base import ARMIES_LEFT, CHANCE, LOSSES, View
from riskexact.presentation.views.long_run import long_run_in_words
from riskexact.presentation.views.policy_maps import MAP_FIGURE_SIZE, DefenceMap

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_HALF, _NINE_IN_TEN = Fraction(1, 2), Fraction(9, 10)
_LARGEST_MAP = 30  # armies a side, up to which plain text shows the defender's map unasked


class BattleView(View[Battle]):
    def __init__(
        self,
        result: Battle,
        output: Output,
        outcomes: bool = False,
        lose: Any = (),
        left: Any = (),
        quantile: Any = (),
        policy_map: bool = False,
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
            self._outcomes_style = self.list_style("outcomes", most_ends(question), bits)
            check_ends(question)
        self._asks_for_map = inputs.switch(policy_map, "policy_map") or bool(
            {"defence_map", "responses"} & {*output.table}
        )
        if self._asks_for_map:
            if not question.rules.defender_chooses:
                raise RiskError(
                    "only a defender who chooses has a policy to map; add --rules dutch, or see 'best stop'"
                )
            self.figure_size = MAP_FIGURE_SIZE

    @property
    def title(self) -> str:
        start = self._question.start
        armies = f"{plural(start.attackers, 'attacker')} against {plural(start.defenders, 'defender')}"
        return armies + ", and the defender's policy" * self._asks_for_map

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
        outcomes = [self._outcomes()] if self.main_table else []
        return [*self._asked(), facts("summary", "", self.facts()), *self._policy(), *self._map(), *outcomes]

    def draw(self, axes: "Axes") -> None:
        from riskexact.presentation import charts

        require_numeric(self._question.rules, "--plot")
        if self._asks_for_map:
            return DefenceMap(self._question, self.result.policy.table).draw(axes)
        is_won = self._question.is_won
        margins = self.result.survivors.map(lambda end: end.attackers if is_won(end) else -end.defenders).unreduced
        groups = {
            "attacker wins": {margin: chance for margin, chance in margins.items() if margin >= 0},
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

    def facts(self) -> list[tuple[str, str, Cell]]:
        """The rows of the summary."""
        fight = self.result
        if not self._question.rules.is_numeric:
            return [("win", "attacker wins", fight.win_probability)]
        wiped_out = fight.wipeout_probability  # first, since a large battle's run for it gives the win chance too
        rows: list[tuple[str, str, Cell]] = [
            ("win", "attacker wins", fight.win_probability),
            ("wiped_out", "attacker is wiped out", wiped_out),
        ]
        if self._question.may_stop_short:
            rows.append(("stopped", "attacker stops", fight.stop_probability))
        for key, name, pair in (
            ("expected_losses", "expected losses", fight.expected_losses),
            ("loss_variance", "variance of losses", fight.loss_variance),
        ):
            rows += [(f"{key}.{side}", f"{name}, {side}", Amount(value)) for side, value in pair._asdict().items()]
        if fight.win_probability:
            given_win = Amount(fight.expected_losses_given_win.attacker)
            rows.append(("expected_losses_given_win.attacker", "expected losses, given a win", given_win))
        return [*rows, ("expected_rolls", "expected rolls", Amount(fight.expected_rolls))]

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
        if self._question.rules.defender_chooses and not (self._question.policy or self._question.stop.when):
            with suppress(RiskError):
                rule = long_run_in_words(long_run_defence(self._question.rules), self.output.digits)
                return [*rule, "The choice that leaves the least chance of a win can differ, and is shown below."]
        return []

    def _outcomes(self) -> Table:
        ends = self.result.survivors.unreduced.items()
        rows = [[self._result(end), *end, *self._question.start.losses_to(end), chance] for end, chance in ends]
        columns = [Column("result", "result"), *ARMIES_LEFT, *LOSSES, CHANCE]
        return Table("outcomes", "Every end", columns, rows, self._outcomes_style)

    def _result(self, end: Survivors) -> str:
        return "wins" if self._question.is_won(end) else "stops" if end.attackers else "wiped out"


def _about(amount: Value) -> str:
    return decimals.written(decimals.plain(1), amount)
