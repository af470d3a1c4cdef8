"""Large battles: the straight line that the cost of d defenders tends to, and a normal approximation from it."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from math import ceil, sqrt
from statistics import NormalDist
from typing import Any, NamedTuple, Unpack

import sympy
from sympy import Expr

from riskexact.battles.grids import Grid
from riskexact.battles.process import BattleProcess, method_for
from riskexact.battles.quantities import QUANTITIES
from riskexact.core import budget, inputs
from riskexact.core.errors import RiskError
from riskexact.core.results import Displayed
from riskexact.core.values import Ratio, Value, ratio
from riskexact.formulas.long_run import EndlessCost, at_full_dice
from riskexact.game.editions import RulesLike
from riskexact.game.questions import BattleQuestion, RollQuestion
from riskexact.game.tactics import FORMULA, TacticsOptions
from riskexact.rolls.methods import require_rolls
from riskexact.rolls.roll import Roll

_SIZES = (10, 30, 100, 300)  # defenders, against whom the approximation is held to the exact chances
_DEVIATIONS = 6  # beyond so many the approximation is within 1e-9 of 1


def asymptotics(rules: RulesLike = None, **tactics: Unpack[TacticsOptions]) -> "Asymptotics":
    """How large battles go: exact constants, and the normal approximation that follows from them.

    Parameters
    ----------
    rules, keep, stop_at
        As `battle` takes them. The dice must be numbered.

    Returns
    -------
    Asymptotics
        d defenders cost `loss_ratio * d + offset` attackers, with a variance of about `variance * d`.

    Raises
    ------
    RiskError
        If the defender chooses, or can hold for ever.

    Examples
    --------
    >>> big = asymptotics()
    >>> big.loss_ratio, big.offset, big.variance
    (2387/2797, -164501904/743204855, 45832106880/21881515573)
    >>> round(big.threshold(1000, "0.9"))
    912
    """
    question = at_full_dice(rules, FORMULA.read(tactics))
    require_rolls(question.matchups.values())
    cost = EndlessCost.of(BattleProcess(question, method_for(question)), QUANTITIES["attacker_losses"])
    roll = Roll(RollQuestion(question.rules, question.rules.most_dice))
    # By the central limit theorem for renewal-reward processes.
    spread = sum(chance * (lost.attacker - cost.slope * lost.defender) ** 2 for lost, chance in roll.items())
    return Asymptotics(question, cost.slope, cost.offset, spread / roll.expected_losses.defender, cost.settles)


class LargestError(NamedTuple):
    """Against so many defenders, the attackers for whom the approximation is furthest off. It is a float."""

    defenders: int
    attackers: int
    exact: Ratio
    approximate: float


@dataclass(frozen=True, repr=False)
class Asymptotics(Displayed):
    """The exact constants of large battles, as `asymptotics` returns them."""

    question: BattleQuestion
    loss_ratio: Expr
    offset: Expr
    variance: Expr
    settles: bool  # whether the mean cost tends to the line, or else swings round it for ever

    def win_probability(self, attackers: object = "a", defenders: object = "d") -> Expr:
        """The normal approximation to the win chance, for numbers or letters. It is not the exact chance."""
        a, d = _armies(attackers, "attackers"), _armies(defenders, "defenders")
        if not self.variance:
            raise RiskError("with these dice a battle's cost has no variance, so it has no normal approximation")
        return (1 + sympy.erf((a - self._mean(d)) / sympy.sqrt(2 * self.variance * d))) / 2

    def threshold(self, defenders: object = "d", chance: object = "1/2") -> Expr:
        """The attackers at which that approximation reaches the chance. `armies_needed` has the exact number."""
        d = _armies(defenders, "defenders")
        level = inputs.symbol(chance) or sympy.Rational(*open_chance(chance).as_integer_ratio())
        return self._mean(d) + sympy.sqrt(2 * self.variance * d) * sympy.erfinv(2 * level - 1)

    @cached_property
    def exact_chances(self) -> dict[int, list[Ratio]]:
        """For a few numbers of defenders, the exact win chance of 1, 2, ... attackers, until it is all but 1."""
        largest = {d: self.question.starting_at(self._plenty(d), d) for d in _SIZES}
        if not (sizes := [d for d, question in largest.items() if self.variance and _is_quick(question)]):
            return {}
        rows = Grid(largest[sizes[-1]], "win").rows()
        return {d: [ratio(row[d - 1]) for row in rows[: self._plenty(d)]] for d in sizes}

    @cached_property
    def largest_errors(self) -> list[LargestError]:
        """Where the approximation is furthest from the exact chance, at each of those sizes."""
        found = []
        for d, chances in self.exact_chances.items():
            normal = NormalDist(float(self._mean(d)), sqrt(self.variance * d))
            every = (LargestError(d, a, exact, normal.cdf(a)) for a, exact in enumerate(chances, 1))
            found.append(max(every, key=lambda each: abs(float(each.exact) - each.approximate)))
        return found

    def equations(self) -> list[tuple[str, Value]]:
        return [(r"\rho", self.loss_ratio), (r"\beta", self.offset), (r"\sigma^2", self.variance)]

    def __repr__(self) -> str:
        return f"<Asymptotics: loss ratio {self.loss_ratio}, offset {self.offset}, variance {self.variance}>"

    def _mean(self, d: Any) -> Expr:
        """The attackers that d defenders take, with those that may not be spent."""
        return self.loss_ratio * d + self.offset + self.question.tactics.floor

    def _plenty(self, d: int) -> int:
        return ceil(self._mean(d) + _DEVIATIONS * sqrt(self.variance * d)) + self.question.start.attackers


def _is_quick(question: BattleQuestion) -> bool:
    """Whether every exact chance up to this battle takes only a second or two."""
    return budget.steps(question.state_count * (question.rules.most_pairs + 4), question.bits / 2).seconds < 1.5


def open_chance(chance: object) -> Fraction:
    """The chance that a user gave, which must be below 1."""
    if float(level := inputs.chance(chance)) in (0, 1):
        raise RiskError("the normal approximation never reaches a chance so near 0 or 1; ask for one such as 99.9%")
    return level


def _armies(given: Any, name: str) -> Expr:
    if isinstance(given, Expr) and not given.has(sympy.Float) and not given.is_Integer:
        return given
    return inputs.symbol(given) or sympy.Integer(inputs.whole(given, name, 1))
