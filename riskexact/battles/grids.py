"""One quantity for every battle up to a size."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import product
from typing import Any

from sympy import Expr

from riskexact.battles.fixed_point import enclosures
from riskexact.battles.integer_weights import IntegerTransitions
from riskexact.battles.methods import is_everyday, transitions_of
from riskexact.battles.quantities import QUANTITIES, exact_values, read_quantity
from riskexact.battles.tabulation import tabulated
from riskexact.core import inputs
from riskexact.core.display import Displayed
from riskexact.core.mappings import FrozenMapping
from riskexact.core.ratios import Enclosure, Ratio
from riskexact.core.values import exact, ratio
from riskexact.estimates import battles as estimates
from riskexact.game.armies import State
from riskexact.game.editions import RulesLike
from riskexact.game.questions import BattleQuestion
from riskexact.game.rules import require_numeric
from riskexact.game.stop_rules import StopWhen


def grid(
    attackers: int = 10,
    defenders: int | None = None,
    rules: RulesLike = None,
    *,
    of: str = "win",
    keep: int = 0,
    stop_at: int = 0,
    stop_when: StopWhen = None,
    until: int = 0,
) -> "Grid":
    """One quantity for every battle up to a size, as `riskexact table battles` lists it.

    Parameters
    ----------
    attackers, defenders : int
        The most armies. Left out, the defenders are as many as the attackers.
    rules, keep, stop_at, stop_when, until
        As `battle` takes them. The dice must be numbered.
    of : "win", "attacker_losses", "defender_losses" or "rolls"
        The win chance, or the mean of the others.

    Returns
    -------
    mapping
        A sympy Rational for each pair (attackers, defenders), from 1 each.

    Raises
    ------
    RiskError
        If an argument cannot be read, or the grid is over a limit.

    Examples
    --------
    >>> grid(3, 3)[3, 2]
    6610505/10077696
    >>> grid(3, 3, of="rolls")[2, 1]
    307/216
    """
    attackers = inputs.armies(attackers, "attackers", 1)
    defenders = inputs.armies(attackers if defenders is None else defenders, "defenders", 1)
    question = BattleQuestion.read(attackers, defenders, rules, keep, stop_at, until, stop_when)
    of = read_quantity(of, "a grid")
    require_numeric(question.rules, "a table of battles")
    estimates.check_grid(question)
    return Grid(tabulated(question), of)


class Grid(FrozenMapping[State, Expr], Displayed):
    """The quantity `of` for every battle up to the question's. It is worked out when first asked for."""

    def __init__(self, question: BattleQuestion, of: str) -> None:
        self.question, self.of, self.quantity = question, of, QUANTITIES[of]

    def rows(self) -> list[list[Ratio]]:
        """The exact values, with a row for each number of attackers."""
        attackers, defenders = self._ranges
        return [[self._values[State(a, d)] for d in defenders] for a in attackers]

    def rows_to_round(self, digits: int, resolves_tails: bool = True) -> Iterable[Sequence[Ratio | Enclosure]]:
        """The same rows one by one, known well enough to round to so many places. See `enclosures`."""
        estimates.check_grid_digits(self.question, digits)
        if is_everyday(self.question):
            return self.rows()
        return enclosures(self._transitions, self.quantity, digits, self._one_cell, resolves_tails)

    @cached_property
    def _transitions(self) -> IntegerTransitions:
        return IntegerTransitions(transitions_of(self.question))

    @cached_property
    def _values(self) -> dict[State, Ratio]:
        return exact_values(self._transitions, self.quantity)

    @property
    def _ranges(self) -> list[range]:
        return [range(1, most + 1) for most in self.question.start]

    def _one_cell(self, state: tuple[int, int]) -> Ratio:
        from riskexact.battles.battle import battle_of  # seldom needed, and networkx is slow to import

        return ratio(self.quantity.battle_result(battle_of(self.question.starting_at(*state))))

    def __getitem__(self, armies: Any) -> Expr:
        if armies not in self:
            raise KeyError(armies)
        return exact(self._values[armies])

    def __contains__(self, armies: object) -> bool:
        return isinstance(armies, tuple) and len(armies) == 2 and all(map(range.__contains__, self._ranges, armies))

    def __iter__(self) -> Iterator[State]:
        return map(State._make, product(*self._ranges))

    def __len__(self) -> int:
        return self.question.start.attackers * self.question.start.defenders

    def __reduce__(self) -> tuple[type, tuple[BattleQuestion, str]]:
        return Grid, (self.question, self.of)

    def __repr__(self) -> str:
        return "<Grid of the {} up to {} v {}>".format(self.quantity.meaning, *self.question.start)

    def _latex(self, printer: object) -> str:
        from riskexact.presentation.notebook import grid_in_full

        estimates.check_grid_fractions(self.question)
        return grid_in_full(self.rows())

    def _repr_latex_(self) -> str:
        from riskexact.presentation.notebook import GRID_CORNER, grid_abbreviated

        corner = self.question.starting_at(*(min(most, GRID_CORNER) for most in self.question.start))
        return grid_abbreviated(Grid(corner, self.of).rows(), *self.question.start)
