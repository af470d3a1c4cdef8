"""The fewest attackers against 1, 2, ... defenders, for each of several chances."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import product
from typing import Any, Unpack

from riskexact.battles.armies_needed import likely_need, need_along
from riskexact.battles.grids import Grid, grid_cost
from riskexact.battles.tabulation import tabulated
from riskexact.core import budget, inputs
from riskexact.core.display import Displayed
from riskexact.core.errors import RiskError
from riskexact.core.mappings import FrozenMapping
from riskexact.core.values import Value
from riskexact.game.editions import RulesLike
from riskexact.game.paths import Path
from riskexact.game.questions import BattleQuestion
from riskexact.game.rules import require_numeric
from riskexact.game.tactics import BATTLE, TacticsOptions

_FEWER = "ask for fewer defenders or chances, or use 'need' for one number"


def need_table(
    defenders: int = 10,
    chances: object = ("50%", "80%", "95%"),
    rules: RulesLike = None,
    **tactics: Unpack[TacticsOptions],
) -> "NeedTable":
    """The fewest attackers against each number of defenders up to a size, as `riskexact table need` lists them.

    Parameters
    ----------
    defenders : int
        The most defenders.
    chances : one chance, or a sequence of them
        Each as `armies_needed` takes it.
    rules, **tactics
        As `battle` takes them. The dice must be numbered.

    Returns
    -------
    mapping
        The attackers for each pair (defenders, chance).

    Raises
    ------
    RiskError
        As `armies_needed` does, and if the table is over a limit.

    Examples
    --------
    >>> need_table(50, ["50%", "80%"])[50, "80%"]
    53
    """
    question = BattleQuestion.read(1, inputs.armies(defenders, "defenders", 1), rules, BATTLE.read(tactics))
    require_numeric(question.rules, "a table of attackers")
    if not (levels := tuple(dict.fromkeys(map(inputs.chance, inputs.one_or_many(chances))))):
        raise RiskError("a table of attackers needs at least one chance, such as 80%")
    most = question.start.defenders

    def fewest(defenders: int, chance: Fraction) -> int:
        return need_along(Path((question.starting_at(0, defenders),)), chance).attackers

    # By estimate, since the search itself can be long.
    likely = question.starting_at(likely_need(Path((question,)), max(levels)) * 49 // 50, most)
    comparing = budget.steps(likely.state_count * len(levels), overhead=0.25) + budget.held(most * len(levels), 1_000)
    (grid_cost(likely) + comparing).require(_FEWER)
    largest = tabulated(question.starting_at(max(1, fewest(most, max(levels))), most))
    beaten_at_once = range(1, min(most, question.tactics.until) + 1)
    attackers = dict.fromkeys(product(beaten_at_once, levels), 0)
    waiting = {level: set(range(beaten_at_once.stop, most + 1)) for level in levels}  # the defenders not yet beaten
    places = max(level.denominator.bit_length() for level in levels) // 3  # so that few cells need settling
    for a, row in enumerate(Grid(largest, "win").rows_to_round(places, resolves_tails=False), 1):
        for level in levels:
            beaten = {d for d in waiting[level] if row[d - 1] >= level}
            attackers |= {(d, level): a for d in beaten}
            waiting[level] -= beaten
    # Under odd rules, fewer defenders may need more attackers than the grid has.
    attackers |= {(d, level): fewest(d, level) for level in levels for d in waiting[level]}
    return NeedTable(largest, levels, attackers)


class NeedTable(FrozenMapping[tuple[int, Fraction], int], Displayed):
    """The fewest attackers by (defenders, chance). A chance may be written in any way that `armies_needed` takes."""

    def __init__(
        self, question: BattleQuestion, chances: tuple[Fraction, ...], attackers: dict[tuple[int, Fraction], int]
    ) -> None:
        self.question, self.chances, self._attackers = question, chances, attackers

    def __getitem__(self, key: Any) -> int:
        try:
            defenders, chance = key
            return self._attackers[defenders, inputs.chance(chance)]
        except (TypeError, ValueError):
            raise KeyError(key) from None

    def __iter__(self) -> Iterator[tuple[int, Fraction]]:
        return product(range(1, self.question.start.defenders + 1), self.chances)

    def __len__(self) -> int:
        return len(self._attackers)

    def equations(self) -> list[tuple[str, Value]]:
        return [(rf"a({defenders},\ {chance})", attackers) for (defenders, chance), attackers in self.items()]

    def __repr__(self) -> str:
        return f"<The fewest attackers against 1 to {self.question.start.defenders} defenders>"
