"""The rules and battles for which there are formulas in the armies.

The long-run ratio rho = E(X) / E(Y) of the attacker's loss X in a full roll to the defender's loss Y.

A defender who chooses can make it greater. The greatest is the rho for which the greatest
E(X - rho Y) is 0, and that expectation can be maximised throw by throw. Dinkelbach's method finds
it: take the best response to the ratio of the last one, until the ratio no longer grows.

What d defenders cost attackers without end, who always roll all their dice.

The mean cost E(d) is that of one roll plus the mean of E over what is left. From the defender's full
dice on, that is a linear recurrence, so the series of E is rational: N(x) / ((1 - x)^2 R(x)). The
double pole at 1 gives a straight line, and each root of R a power that dies away.
"""

from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from math import gcd
from typing import Any, NamedTuple

import sympy
from sympy import QQ, Expr
from sympy.polys.rings import PolyElement

from riskexact.battles.process import BattleProcess, RollLottery
from riskexact.battles.quantities import Quantity
from riskexact.core.errors import RiskError
from riskexact.core.results import Displayed
from riskexact.core.values import Value, exact
from riskexact.formulas.recurrences import RING, X
from riskexact.game.editions import RulesLike, read_rules
from riskexact.game.questions import BattleQuestion, RollQuestion
from riskexact.game.rules import Rules, State, matchup, require_numeric
from riskexact.game.tactics import Response, Tactics
from riskexact.rolls.methods import FEWER_DICE, mean_losses, require_rolls, roll_outcomes, splits_cost
from riskexact.rolls.roll import splits


def at_full_dice(rules: RulesLike, tactics: Tactics) -> BattleQuestion:
    """The battle in which each side has just enough armies for all its dice."""
    question = BattleQuestion.read(1, 1, rules, tactics)
    require_fixed_dice(question.rules)
    require_numbered_dice(question.rules)
    require_full_roll(question.rules)
    return question.starting_at(*question.full_dice_corner)


def require_full_roll(rules: Rules) -> None:
    """Raise RiskError if the rules forbid the roll in which both sides have all their dice."""
    if not rules.allows(rules.most_dice):
        raise RiskError("no formula here for an attacker who never has as many dice as the defender, and so must stop")


def require_fixed_dice(rules: Rules) -> None:
    """Raise RiskError unless the same dice are rolled whatever was thrown."""
    if rules.defender_chooses:
        raise RiskError(
            "no formula here for a defender who chooses, since the choice changes with the armies; "
            "'battle' with numbers would work, and so would 'formula --asymptotics' or rx.long_run_defence"
        )


def require_numbered_dice(rules: Rules) -> None:
    """Raise RiskError if a die has a symbol, since the armies have one already."""
    if not rules.is_numeric:
        raise RiskError(
            "no formula here in both the armies and the dice; numbered dice would work, "
            "and so would numbers of armies, as in 'formula 5 3 --attack 3dn --defend 2dn'"
        )


@dataclass(frozen=True, repr=False)
class LongRunDefence(Displayed):
    """The greatest `loss_ratio` that a choosing defender can reach, and the response that reaches it."""

    rules: Rules
    loss_ratio: Expr
    response: Response

    @property
    def dice(self) -> dict[tuple[int, ...], int]:
        """The number of dice against each value of the attacker's compared dice, highest first."""
        return dict(self.response.against)

    def equations(self) -> list[tuple[str, Value]]:
        return [(r"\rho", self.loss_ratio)]

    def __repr__(self) -> str:
        return f"<A choosing defender in the long run: loss ratio {self.loss_ratio}>"


class _Action(NamedTuple):
    """A number of dice against one throw, and each side's mean loss times the ways of that throw."""

    dice: int
    attacker_loses: Fraction
    defender_loses: Fraction


def loss_ratio(rules: RulesLike = None) -> Expr:
    """The armies that the attacker loses for each that the defender does, in the long run.

    Parameters
    ----------
    rules : Rules or str, optional
        Classic Risk unless given.

    Returns
    -------
    sympy Rational or expression
        The ratio of the expected losses in a roll with full dice. A formula holds where the
        defender can lose an army; a case in which the defender never does is nan. A defender who
        chooses makes it as large as possible, by a rule that `long_run_defence` gives.

    Raises
    ------
    RiskError
        If the defender need never lose an army.

    Examples
    --------
    >>> loss_ratio(), loss_ratio("dutch")
    (2387/2797, 1945/1943)
    """
    if (rules := read_rules(rules)).defender_chooses:
        return long_run_defence(rules).loss_ratio
    require_full_roll(rules)
    matchup = RollQuestion.read(None, None, rules).matchup
    require_rolls([matchup])
    lost, won = mean_losses(roll_outcomes(matchup))
    if not won:
        raise RiskError("with these dice the defender never loses an army, so the losses have no ratio")
    return exact(lost / won)


def long_run_defence(rules: RulesLike = "dutch") -> LongRunDefence:
    """How a defender who chooses makes large battles cost the attacker most, to `render`.

    Parameters
    ----------
    rules : Rules or str
        Rules in which the defender chooses. The dice must be numbered.

    Returns
    -------
    LongRunDefence
        It has the `loss_ratio`, and the number of `dice` against each throw that achieves it.
        Of equally good numbers that is the largest.

    Raises
    ------
    RiskError
        If the defender does not choose, or need never lose an army.

    Examples
    --------
    >>> best = long_run_defence()
    >>> best.loss_ratio, best.dice[6, 3], best.dice[4, 4]
    (1945/1943, 2, 1)
    """
    if not (rules := read_rules(rules)).defender_chooses:
        raise RiskError("only a defender who chooses has a policy; use rules='dutch'")
    require_numeric(rules, "the defender's best choice")
    require_full_roll(rules)
    by_throw = _actions(rules)
    ratio = Fraction(0)
    while True:
        best = [max(actions, key=partial(_merit, ratio)) for actions in by_throw.values()]
        if not (defender_loses := sum(action.defender_loses for action in best)):
            raise RiskError("with these dice the defender need never lose an army, so the losses have no ratio")
        previous, ratio = ratio, sum((action.attacker_loses for action in best), Fraction(0)) / defender_loses
        if ratio == previous:
            response = Response(rules.most_dice, tuple(by_throw), tuple(action.dice for action in best))
            return LongRunDefence(rules, exact(ratio), response)


def _merit(ratio: Fraction, action: _Action) -> tuple[Fraction, int]:
    return action.attacker_loses - ratio * action.defender_loses, action.dice


def _actions(rules: Rules) -> dict[tuple[int, ...], list[_Action]]:
    found: dict[tuple[int, ...], list[_Action]] = {}
    for dice in range(1, rules.most_dice.defend + 1):
        each = matchup(rules, rules.most_dice.attack, dice)
        (splits_cost(each, rules.most_pairs) * rules.most_dice.defend).require(FEWER_DICE)
        for throw, ways, defender_ways in splits(each, rules.most_pairs):
            won = Fraction(sum(count * more for count, more in enumerate(defender_ways)), sum(defender_ways))
            found.setdefault(throw, []).append(_Action(dice, ways * (each.pairs - won), ways * won))
    return found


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
