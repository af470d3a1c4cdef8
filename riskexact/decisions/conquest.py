"""The best way to take some territories in one turn."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any

from sympy import Expr

from riskexact.battles.process import rolls_cost
from riskexact.core import budget
from riskexact.core.errors import LimitError, RiskError
from riskexact.core.numerals import in_short
from riskexact.core.results import Displayed
from riskexact.core.values import Value, exact
from riskexact.decisions.conquest_process import battle_for
from riskexact.decisions.conquest_search import BestPath, Capture, NextAttack, NotSolved, Plan, best_path, good_forest
from riskexact.game.board import ConquestQuestion, Territory
from riskexact.game.editions import RulesLike

_SHARE_FOR_THE_OPTIMUM = 0.05  # of the budget: a player is waiting, and there is a good plan to fall back on


def best_conquest(
    mine: Mapping[Any, int],
    theirs: Mapping[Any, int | tuple[int, RulesLike]],
    rules: RulesLike = None,
    *,
    take: Any = None,
    armies: int = 0,
    board: Any = None,
    move_in: str | int = "dice",
) -> "Conquest":
    """The greatest chance of taking the wanted territories in this turn, and how to play for it.

    Armies are counted as they stand on the board: one stays in every territory.

    Parameters
    ----------
    mine, theirs : dict
        The armies in each territory. One of theirs may have its own rules, as in `campaign`: (2, "capital").
        A territory that is in neither cannot be entered. Names match whatever their case.
    rules : Rules or str, optional
        Classic Risk unless given. A defender who chooses plays against the whole plan.
    take : name or list of names, optional
        Territories or continents: all of `theirs` unless given.
    armies : int
        Reinforcements to place first.
    board : networkx graph or GraphML file, optional
        The classic one unless given. A directed edge is a one-way border.
    move_in : "dice" or 1
        The fewest armies that must move into a territory that is taken.

    Returns
    -------
    Conquest
        It has `win_probability`, `placement`, `next_attack` and `armies_to_move`. If the position is too large,
        `is_optimal` is false, and they are those of a good fixed plan. `unlimited` asks for the optimum anyway.

    Raises
    ------
    RiskError
        If a name is unknown or given twice, or a wanted territory is missing or cannot be reached.

    Examples
    --------
    >>> plan = best_conquest({"Siam": 4}, {"India": 1, "Indonesia": 1})
    >>> plan.win_probability, plan.next_attack({"Siam": 4}, {"India": 1, "Indonesia": 1})
    (12925/31104, NextAttack(source='Siam', target='India', dice=1))
    """
    return Conquest(ConquestQuestion.read(mine, theirs, take, armies, board, move_in, rules))


class Conquest(Displayed):
    """A plan for one turn, as `best_conquest` returns it."""

    def __init__(self, question: ConquestQuestion) -> None:
        battles = {battle_for(defence.rules, defence.armies) for defence in question.theirs.values()}
        budget.total(map(rolls_cost, battles)).require("use fewer dice or faces")
        self.question, self._afresh, optimum = question, lru_cache(maxsize=256)(Conquest), None
        with suppress(LimitError):
            optimum = Plan(question, None, _SHARE_FOR_THE_OPTIMUM)
        self.is_optimal = optimum is not None
        self.plan = optimum or good_forest(question, self.best_path)

    @property
    def win_probability(self) -> Expr:
        """The chance of taking all that is wanted."""
        return exact(self.plan.value)

    @property
    def placement(self) -> dict[Territory, int]:
        """Where the new armies go."""
        return self.plan.placement

    @cached_property
    def best_path(self) -> BestPath:
        return best_path(self.question)

    @cached_property
    def likeliest_line(self) -> list[Capture]:
        return self.plan.likeliest_line()

    def next_attack(self, mine: Mapping[Any, int], theirs: Mapping[Any, Any]) -> NextAttack | None:
        """The source, the target and the number of dice in any later position. None if all is taken, or cannot be."""
        return self._advice(mine, theirs)[0]

    def armies_to_move(self, mine: Mapping[Any, int], theirs: Mapping[Any, Any]) -> int:
        """How many to move in, if the roll that `next_attack` gives for this position takes its target."""
        attack, moved = self._advice(mine, theirs)
        if attack is None:
            raise RiskError("there is no attack to make in this position, and so no move")
        return moved

    def _advice(self, mine: object, theirs: object) -> tuple[NextAttack | None, int]:
        later = self.question.later(mine, theirs)
        armies = later.mine, {territory: defence.armies for territory, defence in later.theirs.items()}
        with suppress(NotSolved):
            # A fixed plan may be at its end where another way is still open.
            if (attack := self.plan.next_attack(*armies)) or self.is_optimal or later == self.question:
                return attack, self.plan.armies_to_move(*armies, attack) if attack else 0
        return self._afresh(later)._advice(mine, theirs) if later != self.question else (None, 0)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Conquest):
            return NotImplemented
        return (self.question, self.is_optimal) == (other.question, other.is_optimal)

    def __hash__(self) -> int:
        return hash(self.question)

    def __reduce__(self) -> tuple[type, tuple[ConquestQuestion]]:
        return Conquest, (self.question,)

    def __repr__(self) -> str:
        kind = "Best conquest" if self.is_optimal else "A fixed plan for the conquest"
        return f"<{kind} of {len(self.question.wanted)} territories: win {in_short(self.plan.value)}>"

    def equations(self) -> list[tuple[str, Value]]:
        return [(rf"P(\text{{take all, {'at best' if self.is_optimal else 'by a fixed plan'}}})", self.plan.value)]
