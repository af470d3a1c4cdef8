"""What d defenders cost attackers without end, who always roll all their dice.

The mean cost E(d) is that of one roll plus the mean of E over what is left. From the defender's full
dice on, that is a linear recurrence, so the series of E is rational: N(x) / ((1 - x)^2 R(x)). The
double pole at 1 gives a straight line, and each root of R a power that dies away.
"""

from math import gcd
from typing import Any, NamedTuple

import sympy
from sympy import QQ, Expr
from sympy.polys.rings import PolyElement

from riskexact.battles.process import BattleProcess, RollLottery
from riskexact.battles.quantities import Quantity
from riskexact.core.errors import RiskError
from riskexact.formulas.series import RING, X
from riskexact.game.armies import State


class EndlessCost(NamedTuple):
    """The series of the mean cost, numerator / ((1 - x)^2 rest)."""

    numerator: PolyElement
    rest: PolyElement

    @classmethod
    def of(cls, battle: BattleProcess, quantity: Quantity) -> "EndlessCost":
        """The battle must start with just the full dice on both sides."""
        attackers, full = battle.question.start
        rolls: dict[int, Any] = {d: battle.roll(State(attackers, d)) for d in range(1, full + 1)}
        if any(not any(lost.defender for lost in roll.losses) for roll in rolls.values()):
            raise RiskError("with these dice the defender can hold for ever, so there is no mean cost")
        rewards = {d: QQ(int(quantity.reward(roll).numerator), roll.total) for d, roll in rolls.items()}
        costs = [QQ(0)]
        for d in range(1, full):
            kills = _kills(rolls[d])
            later = sum(p * costs[d - j] for (j,), p in kills.items() if j)
            costs.append((rewards[d] + later) / (1 - kills.coeff(1)))
        kernel = 1 - _kills(rolls[full])
        first_terms = kernel * sum(cost * X**d for d, cost in enumerate(costs))
        head = RING({power: c for power, c in first_terms.items() if power[0] < full})
        return cls(head * (1 - X) + rewards[full] * X**full, kernel // (1 - X))

    @property
    def slope(self) -> Expr:
        """What each further defender costs, in the long run."""
        return QQ.to_sympy(self.numerator(1) / self.rest(1))

    @property
    def offset(self) -> Expr:
        """The constant in slope * d + offset, from the next term of the expansion at x = 1."""
        top, bottom = self.numerator, self.rest
        derivative = (top.diff(X) * bottom - top * bottom.diff(X))(1) / bottom(1) ** 2
        return self.slope - QQ.to_sympy(derivative)

    @property
    def settles(self) -> bool:
        """Whether the powers die away. They do not if every roll costs the defender a multiple of some number."""
        return gcd(*(power for (power,) in self.rest * (1 - X))) == 1

    def formula(self, d: Expr) -> Expr:
        """The mean cost for every whole d from 1 on."""
        x = RING.symbols[0]
        roots = sympy.roots(self.rest.as_expr(), x) if self.rest.degree() <= 2 else None
        if roots is None or any(multiplicity > 1 for multiplicity in roots.values()):
            raise RiskError(
                "no formula here for attackers without end with more than three pairs, or with a repeated root; "
                "'formula --asymptotics' gives the straight line that it tends to"
            )
        denominator = (1 - X) ** 2 * self.rest
        residue = self.numerator.as_expr() / denominator.diff(X).as_expr()
        powers = (_simplest(-residue.subs(x, root) / root) * _simplest(1 / root) ** d for root in roots)
        general = self.slope * d + self.offset + sympy.Add(*powers)
        whole = self.numerator // denominator  # the polynomial part bends the first few
        bent = [count for (count,), c in sorted(whole.items()) if count]
        first = [(sympy.expand(general.subs(d, n)) + QQ.to_sympy(whole.coeff(X**n)), sympy.Eq(d, n)) for n in bent]
        return sympy.Piecewise(*first, (general, True))


def _kills(roll: RollLottery) -> PolyElement:
    """The generating polynomial of the defender's losses."""
    return RING({(lost.defender,): QQ(ways, roll.total) for lost, ways in zip(roll.losses, roll.ways)})


def _simplest(number: Expr) -> Expr:
    """A number with at most one square root, as p + q sqrt(r)."""
    return number if number.is_Rational else sympy.expand(sympy.radsimp(sympy.together(sympy.expand(number))))
