"""The best conquest, which opens with what to do now."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import networkx as nx

from riskexact.core.errors import listed, plural
from riskexact.core.files import is_among
from riskexact.decisions.conquest import Conquest
from riskexact.decisions.conquest_process import battle_for
from riskexact.game.board import Territory
from riskexact.presentation.document import Cell, Column, Table, facts
from riskexact.presentation.output import Output
from riskexact.presentation.setting import Setting, rules_as_data, rules_sentence
from riskexact.presentation.views.base import Asked, ComparableView

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_NAMED = 4  # territories in a title
_BOX = 1.25, 0.75  # the inches that a figure gives each territory


class ConquestView(ComparableView[Conquest], shows=[Conquest]):
    def __init__(self, result: Conquest, output: Output) -> None:
        super().__init__(result, output)
        self._question = result.question
        widest = max(map(len, self._layers))
        self.figure_size = max(self.figure_size[0], _BOX[0] * widest), _BOX[1] * len(self._layers) + 1.5

    @property
    def title(self) -> str:
        wanted = self._question.wanted
        what = listed(wanted) if 0 < len(wanted) <= _MOST_NAMED else plural(len(wanted), "territory")
        return f"{'The best' if self.result.is_optimal else 'A good'} way to take {what}"

    def was_read_from(self, path: str) -> bool:
        return is_among(path, self._question.files)

    @property
    def asked(self) -> Asked:
        question = self._question
        battles = [battle_for(each.rules, 1).starting_at(0, each.armies) for each in question.theirs.values()]
        position = *question.mine.items(), question.wanted, question.borders, question.armies, question.moves_its_dice
        return Asked(battles, position)

    @classmethod
    def side_by_side(cls, results: Sequence[Conquest]) -> Iterator[tuple[str, list[Cell]]]:
        yield "takes them all", [each.plan.value for each in results]
        yield "is the best play", ["yes" if each.is_optimal else "perhaps not" for each in results]

    @cached_property
    def setting(self) -> Setting:
        question, by_rules = self._question, defaultdict(list)
        for territory, defence in question.theirs.items():
            by_rules[rules_sentence(defence.rules)].append(territory)
        usual = max(by_rules, key=lambda sentence: len(by_rules[sentence]), default="")
        least = "as many armies as dice were rolled" if question.moves_its_dice else "one army"
        sentences = [
            f"Count: armies are as on the board, and one stays in every territory. At least {least} must move in.",
            *(each if each == usual else f"In {listed(by_rules[each])}: {each}" for each in by_rules),
        ]
        theirs = {
            str(territory): {"defenders": defence.armies, "rules": rules_as_data(defence.rules)}
            for territory, defence in question.theirs.items()
        }
        data = {
            "mine": {str(territory): armies for territory, armies in question.mine.items()},
            "theirs": theirs,
            "take": list(map(str, question.wanted)),
            "armies": question.armies,
            "move_in": "dice" if question.moves_its_dice else 1,
            "is_optimal": self.result.is_optimal,
            "placement": {str(territory): armies for territory, armies in self.result.placement.items()},
        }
        return Setting(sentences, data)

    def lead(self) -> list[str]:
        conquest = self.result
        if not self._question.wanted:
            return ["Do not attack: all that you want is yours already."]
        if not conquest.plan.value:
            how = (
                "cannot all be taken in this turn"
                if conquest.is_optimal
                else "are not all taken by any plan that was tried"
            )
            return [f"Do not attack: with these armies they {how}."]
        if conquest.is_optimal:
            chance = f"Best play takes everything {self.percent(conquest.plan.value)} of the time."
        else:
            chance = (
                f"This fixed plan takes everything {self.percent(conquest.plan.value)} of the time, and best play does "
                "at least as well. The position is too large to solve at once; --unlimited asks for the optimum anyway."
            )
        return [self._what_to_do(), chance, self._against_one_path(), "After any roll, ask again as the armies stand."]

    def tables(self) -> list[Table]:
        conquest, path = self.result, self.result.best_path.plan
        rows: list[tuple[str, str, Cell]] = [("win", "takes them all", conquest.plan.value)]
        if path:
            rows.append(("win_by_path", "along the best single path", path.value))
            rows.append(("gain", "gain", conquest.plan.value - path.value))
        return [facts("summary", "", rows), *([self._line()] if conquest.likeliest_line else [])]

    def _line(self) -> Table:
        line = self.result.likeliest_line
        names = {"source": "from", "target": "take", "attacker_loses": "losing", "moved": "move in", "staying": "leave"}
        rows: list[list[Cell]] = [[str(c.source), str(c.target), c.lost, c.moved, c.staying] for c in line]
        if any(capture.lost_elsewhere for capture in line):
            names["lost_elsewhere"] = "after other attacks have cost"
            for row, capture in zip(rows, line):
                row.append(", ".join(f"{lost} from {each}" for each, lost in capture.lost_elsewhere.items()))
        columns = [Column(*name) for name in names.items()]
        return Table("line", "The most likely line of play, battle by battle", columns, rows)

    def draw(self, axes: "Axes") -> None:
        from riskexact.presentation.maps import Place, draw_map

        question, placement = self._question, self.result.placement
        places = {
            territory: Place(f"{armies} + {placement[territory]}" if territory in placement else str(armies), "yours")
            for territory, armies in question.mine.items()
        }
        for territory, defence in question.theirs.items():
            places[territory] = Place(str(defence.armies), "to take" if territory in question.wanted else "on the way")
        line = [(each.source, each.target) for each in self.result.likeliest_line]
        draw_map(axes, self._layers, places, question.borders, line)

    @cached_property
    def _layers(self) -> list[list[Territory]]:
        """The territories in play, by their distance from mine."""
        graph = self._question.graph
        mine = [territory for territory in self._question.mine if graph.out_degree(territory)]
        return list(nx.bfs_layers(graph, mine or list(self._question.mine)))

    def _what_to_do(self) -> str:
        plan, placement = self.result.plan, self.result.placement
        mine = {territory: armies + placement.get(territory, 0) for territory, armies in self._question.mine.items()}
        theirs = {territory: defence.armies for territory, defence in self._question.theirs.items()}
        attack, found = plan.next_attack(mine, theirs), plan.next_roll(mine, theirs)
        assert attack and found
        roll = f"attack {attack.target} from {attack.source} with {attack.dice} {'die' if attack.dice == 1 else 'dice'}"
        if any(won == theirs[attack.target] for _, won in found[2].roll.losses):
            roll += f", and move in {plan.armies_to_move(mine, theirs, attack)} if that roll takes it"
        placing = [f"{armies} on {territory}" for territory, armies in placement.items()]
        return f"Place {listed(placing)}, then {roll}." if placing else f"A{roll[1:]}."

    def _against_one_path(self) -> str:
        territories, path, is_certain = self.result.best_path
        if path is None:
            return "No single path takes everything." if is_certain else "No single path through them all was found."
        best = f"The best single path{'' if is_certain else ' that was found'}, {' - '.join(map(str, territories))},"
        if path.value == self.result.plan.value:
            return f"{best} is just as good."
        return f"{best} has {self.percent(path.value)}."
