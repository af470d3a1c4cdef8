"""The best stop, assault and defence. Each opens with one sentence that a player can act on."""

from collections.abc import Sequence
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING

from riskexact.core import decimals
from riskexact.core.values import Value
from riskexact.core.writing import in_full
from riskexact.decisions.assault import Assault
from riskexact.decisions.defence import Defence, Spread
from riskexact.decisions.stopping import StopPlan
from riskexact.game.armies import State
from riskexact.presentation.document import Amount, Cell, Column, Table, facts
from riskexact.presentation.output import Output
from riskexact.presentation.setting import Setting, fighting_setting, fronts_setting, listed, plural
from riskexact.presentation.views.base import LOSSES, View
from riskexact.presentation.views.battles import BattleView
from riskexact.presentation.views.policy_maps import MAP_FIGURE_SIZE, DefenceMap, draw_map, stop_map

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LARGEST_MAP = 100  # armies a side, in an answer for people that did not ask for the map
_MOST_THRESHOLDS = 3  # that one sentence can hold


class StopView(View[StopPlan]):
    figure_size = MAP_FIGURE_SIZE

    def __init__(self, result: StopPlan, output: Output) -> None:
        super().__init__(result, output)
        self._question = result.battle.question
        is_asked_for = bool(output.table) or output.format in ("csv", "json")
        self._shows_map = min(self._question.start) > 0 and (is_asked_for or max(self._question.start) <= _LARGEST_MAP)

    @property
    def title(self) -> str:
        return f"The best stop for {BattleView(self.result.battle, Output()).title}"

    @cached_property
    def setting(self) -> Setting:
        question, worth = self._question, self.result.worth
        payoff = "the attackers left minus the defenders left"
        payoff += f", and {in_full(worth)} more if the territory is taken" if worth else ""
        sentences = [f"Payoff: {'your own function of the end' if worth is None else payoff}. Ties go to stopping."]
        sentences += ["The defender plays to make that payoff least."] * question.rules.defender_chooses
        data = {**question.start._asdict(), "worth": None if worth is None else in_full(worth)}
        return fighting_setting(question.rules, question.stop.thresholds, **data).after(sentences)

    def lead(self) -> list[str]:
        plan, about = self.result, decimals.plain(2)
        value, now = decimals.written(about, plan.unreduced_value), decimals.written(about, plan.payoff_now)
        if not self._question.start.defenders:
            sentences = [f"Move in: no defender is left, and the payoff is {now}."]
        elif self._question.is_over(self._question.start):
            sentences = [f"Do not attack: no way of rolling does better than the payoff of {now} that you have now."]
        else:
            sentences = [
                f"Attack, and keep rolling {self._while()}.",
                f"On average the payoff is then {value}, against {now} for stopping now. "
                f"You take the territory {self.percent(plan.battle.win_probability)} of the time.",
            ]
        has_hint = not self._shows_map and min(self._question.start) > 0
        return sentences + ["The map is large, so add --table map or --plot FILE to see it."] * has_hint

    def tables(self) -> list[Table]:
        plan, question = self.result, self._question
        rows: list[tuple[str, str, Cell]] = [
            ("value", "expected payoff", Amount(plan.unreduced_value)),
            ("value_of_stopping", "payoff of stopping now", Amount(plan.payoff_now)),
        ]
        tables = [facts("summary", "", [*rows, *BattleView(plan.battle, Output()).facts()])]
        if self._shows_map:
            tables.append(stop_map(question))
            if question.policy and question.policy.responses:
                tables += DefenceMap(question, question.policy).tables
        return tables

    def draw(self, axes: "Axes") -> None:
        if "defence_map" in self.output.table and self._question.policy:
            DefenceMap(self._question, self._question.policy).draw(axes)
        else:
            draw_map(axes, stop_map(self._question), {"roll": "roll", "stop": "stop"})

    def _while(self) -> str:
        """Where the attacker rolls, if a few thresholds say that exactly."""
        defenders = range(self._question.start.defenders, 0, -1)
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


class AssaultView(View[Assault]):
    @property
    def title(self) -> str:
        stacks, defenders = self.result.stacks, plural(self.result.question.start.defenders, "defender")
        noun = "stacks" if len(stacks) > 1 else "a stack"
        return f"The best assault with {noun} of {listed(stacks)} against {defenders}"

    @cached_property
    def setting(self) -> Setting:
        question = self.result.question
        data = {"stacks": list(self.result.stacks), "defenders": question.start.defenders}
        each = "Each roll is made by one stack alone, and the count holds for each stack."
        return fighting_setting(question.rules, question.stop, **data).after([each])

    def lead(self) -> list[str]:
        assault = self.result
        first = assault.stack(assault.stacks, assault.question.start.defenders)
        if first is None:
            return ["Do not attack: no stack is large enough to roll."]
        best, in_turn = map(self.percent, (assault.best, assault.one_by_one))
        gain = f"wins {in_turn}" if assault.best != assault.one_by_one else "is just as good"
        size = assault.stacks[first]
        article = "a" if assault.stacks.count(size) > 1 else "the"
        return [
            f"Roll first from {article} stack of {size}, and choose again after each roll.",
            f"The best choices win {best} of the time. To roll the stacks in turn, each for as long as it can, {gain}.",
        ]

    def tables(self) -> list[Table]:
        assault = self.result
        rows: list[tuple[str, str, Cell]] = [
            ("win", "attacker wins, at best", assault.best),
            ("win_in_turn", "with the stacks in turn", assault.one_by_one),
            ("gain", "gain", assault.best - assault.one_by_one),
        ]
        columns = [Column("stack", "stack no."), Column("attackers", "attackers"), Column("win", "attacker wins")]
        openings = [[number, *each] for number, each in enumerate(zip(assault.stacks, assault.openings), 1)]
        title = "If this stack makes the first roll, and the best one each later roll"
        return [facts("summary", "", rows), Table("first", title, columns, openings, "decimal"), *self._second_roll()]

    def _second_roll(self) -> list[Table]:
        assault, defenders = self.result, self.result.question.start.defenders
        if (first := assault.stack(assault.stacks, defenders)) is None:
            return []
        rows: list[list[Cell]] = []
        for losses in assault.first_outcomes:
            stacks = [size - losses.attacker * (index == first) for index, size in enumerate(assault.stacks)]
            left = defenders - losses.defender
            following = assault.stack(stacks, left)
            rows.append([*losses, ", ".join(map(str, stacks)), left, None if following is None else following + 1])
        state = [Column("stacks", "stacks left"), Column("defenders", "defenders left")]
        return [Table("second", "After the best first roll", [*LOSSES, *state, Column("next", "roll stack no.")], rows)]

    def draw(self, axes: "Axes") -> None:
        from riskexact.presentation import charts

        chances = {"the best stack each time": self.result.best, "the stacks in turn": self.result.one_by_one}
        charts.labelled_bars(axes, chances, "way of rolling", "attacker wins")


class DefenceView(View[Defence]):
    @property
    def title(self) -> str:
        attackers = [front.attackers for front in self.result.fronts]
        against = plural(attackers[0], "attacker") if len(attackers) == 1 else f"stacks of {listed(attackers)}"
        return f"The best places for {plural(self.result.armies, 'army')} against {against}"

    @cached_property
    def setting(self) -> Setting:
        fronts = self.result.fronts
        sentences = ["A front holds unless its whole path is taken. Fronts are independent."]
        if any(territory.rules.defender_chooses for front in fronts for territory in front.path.territories):
            sentences.append("A defender who chooses picks the dice for each territory alone.")
        return fronts_setting(fronts, armies=self.result.armies).after(sentences)

    def lead(self) -> list[str]:
        wall, is_single = self.result, len(self.result.fronts) == 1
        if wall.is_safe_already:
            return ["Put the armies where you like: even now, the attackers cannot take a whole path."]
        best, even = (self.percent(spread.unreduced) for spread in (wall.spreads[0], wall.even))
        paths = [", ".join(map(str, defenders)) for defenders in wall.defenders]
        named = [f"{path} on front {number}" for number, path in enumerate(paths, 1)]
        where = f"{paths[0]} along the path" if is_single else "; ".join(named)
        holds = "The front then holds" if is_single else "All the fronts together then hold"
        comparison = f"holds {even}" if wall.even.unreduced != wall.spreads[0].unreduced else "is just as good"
        return [
            f"Bring your defenders up to {where}.",
            f"{holds} {best} of the time. To add the armies evenly {comparison}.",
        ]

    def tables(self) -> list[Table]:
        wall = self.result
        rows: list[list[Cell]] = [[name, *self._cells(spread)] for name, spread in self._named().items()]
        columns = [Column(name, name) for name in ("spread", "defenders", "added")]
        chances: list[tuple[str, str, Cell]] = [
            ("hold", "every front holds, at best", wall.spreads[0].unreduced),
            ("hold_even", "with the even spread", wall.even.unreduced),
        ]
        return [
            Table("spreads", "", [*columns, Column("hold", "chance")], rows, "decimal"),
            facts("summary", "", chances),
            *([self._fronts()] if len(wall.fronts) > 1 or "fronts" in self.output.table else []),
        ]

    def _fronts(self) -> Table:
        wall, columns = self.result, [Column(name, name) for name in ("front", "attackers", "defenders")]
        fronts = enumerate(zip(wall.fronts, wall.defenders, wall.hold_probabilities), 1)
        rows: list[list[Cell]] = [[n, front.attackers, _by_front([held]), p] for n, (front, held, p) in fronts]
        title = "Each front on its own, with the best spread"
        return Table("fronts", title, [*columns, Column("hold", "holds")], rows, "decimal")

    def draw(self, axes: "Axes") -> None:
        from riskexact.presentation import charts

        chances: dict[str, Value] = {
            f"{name}: {_by_front(spread.defenders)}": spread.unreduced for name, spread in self._named().items()
        }
        charts.labelled_bars(axes, chances, "defenders", "every front holds")

    def _named(self) -> dict[str, Spread]:
        return dict(zip(("best", "2nd", "3rd", "4th", "5th"), self.result.spreads)) | {"even": self.result.even}

    def _cells(self, spread: Spread) -> list[Cell]:
        fronts = zip(spread.defenders, self.result.fronts)
        added = [[now - before for now, before in zip(held, front.defenders)] for held, front in fronts]
        return [_by_front(spread.defenders), _by_front(added), spread.unreduced]


def _by_front(armies: Sequence[Sequence[int]]) -> str:
    return "; ".join(",".join(map(str, front)) for front in armies)
