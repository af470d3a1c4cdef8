"""Large battles: the mean and variance of what d defenders cost, and the normal approximation to the win chance.

Suppose that the attacker has infinitely many armies, and let a roll with all the dice cost the attacker
X armies and the defender Y. The attacker's whole loss by the time that d defenders have fallen is then a
renewal-reward process, apart from its last few rolls. Its mean is about rho d + beta, as long_run.py
shows, and by the central limit theorem for such processes it is nearly normal, with the variance

    sigma^2 d,    where sigma^2 = E((X - rho Y)^2) / E(Y).

The chance that a attackers win is about the chance that this loss is below a:

    Phi((a - rho d - beta) / (sigma sqrt(d))).

Here Phi is the standard normal distribution function, and a leaves out the armies that `keep` or `stop_at`
holds back. The constants rho, beta and sigma^2 are exact, but the chance is not. Among other things it
ignores that a real attacker runs short of dice. So its error is measured, in floats, against the exact
chances at a few sizes.
"""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from math import ceil, sqrt
from statistics import NormalDist
from typing import Any, NamedTuple, Unpack

import sympy
from sympy import Expr

from riskexact.battles.grids import Grid
from riskexact.battles.process import QUANTITIES
from riskexact.core import inputs
from riskexact.core.errors import RiskError
from riskexact.core.results import Displayed
from riskexact.core.values import Ratio, ratio
from riskexact.formulas.long_run import EndlessAttack
from riskexact.formulas.methods import corner_battle, is_quick_grid
from riskexact.game.editions import RulesLike, read_rules
from riskexact.game.questions import BattleQuestion, RollQuestion
from riskexact.game.tactics import FORMULA, TacticsOptions
from riskexact.rolls.methods import require_rolls
from riskexact.rolls.roll import Roll

_SIZES = (10, 30, 100, 300)  # the numbers of defenders at which the approximation is compared with the exact chances
_DEVIATIONS = 6  # this many standard deviations above the mean, the approximation is within 1e-9 of 1


def asymptotics(rules: RulesLike = None, **tactics: Unpack[TacticsOptions]) -> "Asymptotics":
    """Return the exact constants of large battles, and the normal approximation that follows from them.

    Parameters
    ----------
    rules, keep, stop_at
        As `battle` takes them. The dice must be numbered.

    Returns
    -------
    Asymptotics
        On average, d defenders cost about `loss_ratio * d + offset` attackers, with a variance of about `variance * d`.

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
    corner = corner_battle(read_rules(rules), FORMULA.read(tactics))
    require_rolls(corner.matchups.values())
    mean = EndlessAttack.of(corner, QUANTITIES["attacker_losses"])
    roll = Roll(RollQuestion(corner.rules, corner.rules.most_dice))
    spread = sum(chance * (lost.attacker - mean.slope * lost.defender) ** 2 for lost, chance in roll.items())
    return Asymptotics(corner, mean.slope, mean.offset, spread / roll.expected_losses.defender, mean.settles)


class LargestError(NamedTuple):
    """The battle against a given number of defenders in which the approximation is furthest off, and both chances."""

    defenders: int
    attackers: int
    exact: Ratio
    approximate: float


@dataclass(frozen=True, repr=False)
class Asymptotics(Displayed):
    """The exact constants of large battles, as `asymptotics` returns them."""

    question: BattleQuestion  # the smallest battle with all the dice, which holds the rules and the tactics
    loss_ratio: Expr  # rho
    offset: Expr  # beta
    variance: Expr  # sigma^2, the variance that each defender adds
    settles: bool  # whether the mean cost is sure to tend to the line. Otherwise it may swing round it for ever

    def win_probability(self, attackers: object = "a", defenders: object = "d") -> Expr:
        """Return the normal approximation to the win chance, for numbers or symbols. It is not the exact chance."""
        a, d = _read_armies(attackers, "attackers"), _read_armies(defenders, "defenders")
        if not self.variance:
            raise RiskError("with these dice a battle's cost has no variance, so it has no normal approximation")
        return (1 + sympy.erf((a - self._mean(d)) / sympy.sqrt(2 * self.variance * d))) / 2

    def threshold(self, defenders: object = "d", chance: object = "1/2") -> Expr:
        """Return the number of attackers at which the normal approximation reaches the chance.

        That number need not be whole. `armies_needed` gives the fewest attackers exactly.
        """
        d = _read_armies(defenders, "defenders")
        level = inputs.symbol(chance) or sympy.Rational(*open_chance(chance).as_integer_ratio())
        return self._mean(d) + sympy.sqrt(2 * self.variance * d) * sympy.erfinv(2 * level - 1)

    @cached_property
    def exact_chances(self) -> dict[int, list[Ratio]]:
        """For a few numbers of defenders, the exact win chances of 1, 2, ... attackers, until they are nearly 1.

        Numbers of defenders that would take more than a second or two are left out. The result is empty if the
        variance is 0, since there is then no normal approximation to compare with.
        """
        largest = {d: self.question.starting_at(self._ample_attackers(d), d) for d in _SIZES}
        sizes = [d for d, question in largest.items() if is_quick_grid(question)]
        if not (self.variance and sizes):
            return {}
        rows = Grid(largest[sizes[-1]], "win").rows()
        return {d: [ratio(row[d - 1]) for row in rows[: self._ample_attackers(d)]] for d in sizes}

    @cached_property
    def largest_errors(self) -> list[LargestError]:
        """The largest error of the approximation against each number of defenders in `exact_chances`."""
        found = []
        for d, chances in self.exact_chances.items():
            normal = NormalDist(float(self._mean(d)), sqrt(self.variance * d))
            every = (LargestError(d, a, exact, normal.cdf(a)) for a, exact in enumerate(chances, 1))
            found.append(max(every, key=lambda each: abs(float(each.exact) - each.approximate)))
        return found

    def __repr__(self) -> str:
        return f"<Asymptotics: loss ratio {self.loss_ratio}, offset {self.offset}, variance {self.variance}>"

    def _mean(self, d: Any) -> Expr:
        """Return the mean of the normal distribution: rho d + beta, plus the attackers that may not be spent."""
        return self.loss_ratio * d + self.offset + self.question.tactics.floor

    def _ample_attackers(self, d: int) -> int:
        """Return a number of attackers that is nearly certain to beat d defenders."""
        return ceil(self._mean(d) + _DEVIATIONS * sqrt(self.variance * d)) + self.question.start.attackers


def open_chance(chance: object) -> Fraction:
    """Return the chance that a user gave. Raise RiskError unless it is strictly between 0 and 1, even as a float."""
    level = inputs.chance(chance)
    if float(level) in (0, 1):
        raise RiskError("the normal approximation never reaches a chance so near 0 or 1; ask for one such as 99.9%")
    return level


def _read_armies(given: Any, name: str) -> Expr:
    """Return the armies that a user gave: a whole number from 1 on, a symbol, or any other exact expression."""
    if isinstance(given, Expr) and not given.has(sympy.Float) and not given.is_Integer:
        return given
    return inputs.symbol(given) or sympy.Integer(inputs.whole(given, name, 1))
