"""Policies as maps over the states of a battle, and in words. The views of several subjects share these.

A map has the attackers down and the defenders across, and says in each cell what a player does in that state. The
attacker either rolls or stops. A defender who chooses has a whole response in each state: a number of dice against
each throw of the attacker. The same few responses recur in many states. So each gets a letter in the map, and a
legend describes it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import count, product
from operator import itemgetter
from string import ascii_uppercase
from typing import TYPE_CHECKING

from riskexact.core import numerals
from riskexact.core.errors import RiskError, listed
from riskexact.core.numerals import in_short
from riskexact.game.questions import BattleQuestion
from riskexact.game.rules import State
from riskexact.game.tactics import PolicyTable, Response
from riskexact.presentation.document import Column, Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from riskexact.formulas.long_run import LongRunDefence

MAP_FIGURE_SIZE = 4.75, 4.6  # in inches, with room for the legend
_RANKS = ("highest", "second", "third", "fourth")
_NO_ROLL = "no roll"

Throw = tuple[int, ...]


def stop_map(question: BattleQuestion) -> Table:
    """Return a map that says in each state whether the attacker rolls or stops."""
    title = "Where to roll and where to stop. Attackers down, defenders across"
    return _map("map", title, question, lambda s: "stop" if question.is_over(s) else "roll", {"roll": "#", "stop": "."})


class DefenceMap:
    """The map of a defender who chooses how many dice to roll, with a letter for each response.

    The responses are lettered from A, in decreasing order of their mean number of dice over the listed throws.
    """

    def __init__(self, question: BattleQuestion, policy: PolicyTable) -> None:
        self._question, self._policy = question, policy
        most_dice_first = sorted(policy.responses, key=lambda each: (-sum(each.dice) / len(each.dice), each.dice))
        # Responses to different numbers of attacking dice can have the same description, and then share a letter.
        letters = dict(zip(dict.fromkeys(map(response_in_words, most_dice_first)), _letters()))
        self._letter_of = [letters[response_in_words(response)] for response in policy.responses]
        self._legend = {letter: words for words, letter in letters.items()}

    @cached_property
    def tables(self) -> list[Table]:
        """The map and its legend."""
        index = self._policy.index

        def letter(state: State) -> str:
            return self._letter_of[index[state]] if state in index else _NO_ROLL

        title = "The defender's response in each state. Attackers down, defenders across"
        columns = [Column("response", "response"), Column("rule", "the defender rolls")]
        return [
            _map("defence_map", title, self._question, letter, {_NO_ROLL: "."}),
            Table("responses", "", columns, list(self._legend.items())),
        ]

    def draw(self, axes: Axes) -> None:
        """Draw the map with its legend."""
        legend = {letter: f"{letter}: {words}" for letter, words in self._legend.items()}
        draw_map(axes, self.tables[0], legend, is_lettered=True)


def draw_map(axes: Axes, table: Table, legend: Mapping[str, str], is_lettered: bool = False) -> None:
    """Draw a map. `legend` describes each word in its cells. With `is_lettered`, a small map also shows those words."""
    from riskexact.presentation import charts

    if not table.rows or len(table.columns) < 2:
        raise RiskError("a map needs an army on each side")
    charts.policy_map(axes, [list(map(str, row[1:])) for row in table.rows], legend, is_lettered)


def _map(key: str, title: str, question: BattleQuestion, cell: Callable[[State], str], marks: dict[str, str]) -> Table:
    """Return a grid with `cell(state)` for each state from 1 v 1 up to the start of the battle."""
    attackers, defenders = (range(1, most + 1) for most in question.start)
    columns = [Column("attackers", "attackers"), *(Column(str(d), str(d)) for d in defenders)]
    rows: list[list[str | int]] = [[a, *(cell(State(a, d)) for d in defenders)] for a in attackers]
    keys = "attackers", "defenders", "choice"
    return Table(key, title, columns, rows, "decimal", "grid", keys, across="defenders", marks=marks)


def _letters() -> Iterator[str]:
    """Yield A to Z, then AA, AB and so on."""
    return ("".join(letters) for length in count(1) for letters in product(ascii_uppercase, repeat=length))


def long_run_in_words(defence: LongRunDefence, digits: int) -> list[str]:
    """Return two sentences: the defender's best response in large battles, and the ratio of losses that it gives."""
    ratio = defence.loss_ratio
    about = "" if ratio.is_Integer else f", or about {numerals.written(numerals.plain(digits), ratio)}"
    return [
        "In the long run the attacker loses most for each defender if the defender rolls "
        f"{response_in_words(defence.response)}.",
        f"That ratio is {in_short(ratio)}{about}.",
    ]


def response_in_words(response: Response) -> str:
    """Return a brief but exact description of how many dice to roll against which throws.

    An example is "2 dice if the attacker's second die is at most 3, and otherwise 1".
    """
    *larger, fewest = sorted(set(response.dice), reverse=True)
    if not larger:
        return f"always {dice_count(fewest)}"
    cases = [f"{dice_count(dice)} {_when_to_roll(dice, response.against)}" for dice in larger]
    return f"{'; else '.join(cases)}, and otherwise {fewest}"


def _when_to_roll(dice: int, against: Mapping[Throw, int]) -> str:
    """Return a phrase for the throws against which the defender rolls this number of dice.

    The phrase is a list of throws, or a bound on the attacker's die of one rank, with a list of the throws that the
    bound misses. The phrase that lists the fewest throws is taken. The bound may also cover throws against which more
    dice are rolled, because the sentence has dealt with those before.
    """
    chosen = [throw for throw in against if against[throw] == dice]
    phrases = [(len(chosen), f"against {_listed_throws(chosen)}")]
    for rank, name in zip(range(len(chosen[0])), _RANKS):
        too_high = min(throw[rank] for throw in against if against[throw] < dice)
        covered = [throw[rank] for throw in chosen if throw[rank] < too_high]
        missed = [throw for throw in chosen if throw[rank] >= too_high]
        if covered:
            bound = f"if the attacker's {name} die is at most {max(covered)}"
            phrases.append((len(missed), f"{bound} or the throw is {_listed_throws(missed)}" if missed else bound))
    return min(phrases, key=itemgetter(0))[1]


def _listed_throws(throws: Sequence[Throw]) -> str:
    """Return throws as in "6-5 or 6-4". One with a negative face is written as a tuple, for clarity."""
    return listed(["-".join(map(str, throw)) if min(throw) >= 0 else str(throw) for throw in throws], "or")


def dice_count(number: int) -> str:
    """Return "1 die", "2 dice" and so on."""
    return "1 die" if number == 1 else f"{number} dice"
