"""Policies as maps over the states, and a choosing defender's responses in words."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import count, product
from operator import itemgetter
from string import ascii_uppercase
from typing import TYPE_CHECKING

from riskexact.battles.choosing_defender import DefencePolicy
from riskexact.core.errors import RiskError, listed
from riskexact.game.questions import BattleQuestion
from riskexact.game.rules import State
from riskexact.game.tactics import PolicyTable, Response
from riskexact.presentation.document import Column, Table
from riskexact.presentation.setting import Setting, battle_setting
from riskexact.presentation.views.base import View

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAP_FIGURE_SIZE = 4.75, 4.6
_RANKS = ("highest", "second", "third", "fourth")
_NO_ROLL = "no roll"
Throw = tuple[int, ...]


def _map(key: str, title: str, question: BattleQuestion, cell: Callable[[State], str], marks: dict[str, str]) -> Table:
    attackers, defenders = (range(1, most + 1) for most in question.start)
    columns = [Column("attackers", "attackers"), *(Column(str(d), str(d)) for d in defenders)]
    rows: list[list[str | int]] = [[a, *(cell(State(a, d)) for d in defenders)] for a in attackers]
    keys = "attackers", "defenders", "choice"
    return Table(key, title, columns, rows, "decimal", "grid", keys, across="defenders", marks=marks)


def stop_map(question: BattleQuestion) -> Table:
    """Whether the attacker rolls or stops, in each state."""
    title = "Where to roll and where to stop. Attackers down, defenders across"
    return _map("map", title, question, lambda s: "stop" if question.is_over(s) else "roll", {"roll": "#", "stop": "."})


class DefenceMap:
    """A choosing defender's policy, with a letter for each response. Early letters roll many dice."""

    def __init__(self, question: BattleQuestion, policy: PolicyTable) -> None:
        self._question, self._policy = question, policy
        boldest_first = sorted(policy.responses, key=lambda each: (-sum(each.dice) / len(each.dice), each.dice))
        # Responses to different numbers of attacking dice can come to the same rule.
        letters = dict(zip(dict.fromkeys(map(response_in_words, boldest_first)), _letters()))
        self._letter_of = [letters[response_in_words(response)] for response in policy.responses]
        self.legend = {letter: words for words, letter in letters.items()}

    @cached_property
    def tables(self) -> list[Table]:
        """The map, and what its letters stand for."""
        index, title = self._policy.index, "The defender's response in each state. Attackers down, defenders across"
        cells = _map(
            "defence_map",
            title,
            self._question,
            lambda state: self._letter_of[index[state]] if state in index else _NO_ROLL,
            {_NO_ROLL: "."},
        )
        columns = [Column("response", "response"), Column("rule", "the defender rolls")]
        return [cells, Table("responses", "", columns, list(self.legend.items()))]

    def draw(self, axes: "Axes") -> None:
        draw_map(axes, self.tables[0], {letter: f"{letter}: {words}" for letter, words in self.legend.items()}, True)


def draw_map(axes: "Axes", table: Table, legend: Mapping[str, str], is_lettered: bool = False) -> None:
    from riskexact.presentation import charts

    if not table.rows or len(table.columns) < 2:
        raise RiskError("a map needs an army on each side")
    charts.policy_map(axes, [list(map(str, row[1:])) for row in table.rows], legend, is_lettered)


class PolicyView(View[DefencePolicy], shows=[DefencePolicy]):
    figure_size = MAP_FIGURE_SIZE

    @property
    def title(self) -> str:
        return "The defender's policy, up to {} against {}".format(*self.result.question.start)

    @cached_property
    def setting(self) -> Setting:
        return battle_setting(self.result.question)

    def tables(self) -> list[Table]:
        return DefenceMap(self.result.question, self.result.table).tables

    def draw(self, axes: "Axes") -> None:
        DefenceMap(self.result.question, self.result.table).draw(axes)


def response_in_words(response: Response) -> str:
    """How many dice to roll against which throws, as briefly as it can be said exactly."""
    *larger, fewest = sorted(set(response.dice), reverse=True)
    if not larger:
        return f"always {_dice(fewest)}"
    cases = [f"{_dice(dice)} {_when(response.against, dice)}" for dice in larger]
    return f"{'; else '.join(cases)}, and otherwise {fewest}"


def _when(against: Mapping[Throw, int], dice: int) -> str:
    """The throws against which so many dice are rolled, unless more are: a bound on one die, and any further ones."""
    chosen = [throw for throw in against if against[throw] == dice]
    phrases = [(len(chosen), f"against {_throws(chosen)}")]
    for rank, name in zip(range(len(chosen[0])), _RANKS):
        first_miss = min(throw[rank] for throw in against if against[throw] < dice)
        further = [throw for throw in chosen if throw[rank] >= first_miss]
        if len(further) < len(chosen):
            bound = f"if the attacker's {name} die is at most {max(t[rank] for t in chosen if t[rank] < first_miss)}"
            phrases.append((len(further), f"{bound} or the throw is {_throws(further)}" if further else bound))
    return min(phrases, key=itemgetter(0))[1]


def _throws(throws: Sequence[Throw]) -> str:
    return listed(["-".join(map(str, throw)) if min(throw) >= 0 else str(throw) for throw in throws], "or")


def _dice(number: int) -> str:
    return "1 die" if number == 1 else f"{number} dice"


def _letters() -> Iterator[str]:
    """A to Z, then AA, AB and so on."""
    return ("".join(letters) for length in count(1) for letters in product(ascii_uppercase, repeat=length))
