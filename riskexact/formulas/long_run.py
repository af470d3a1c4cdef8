"""The long-run ratio rho = E(X) / E(Y) of the attacker's loss X in a full roll to the defender's loss Y.

A defender who chooses can make it greater. The greatest is the rho for which the greatest
E(X - rho Y) is 0, and that expectation can be maximised throw by throw. Dinkelbach's method finds
it: take the best response to the ratio of the last one, until the ratio no longer grows.
"""

from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import NamedTuple

from sympy import Expr

from riskexact.core.display import Displayed
from riskexact.core.errors import RiskError
from riskexact.core.values import Value, exact
from riskexact.formulas.questions import require_full_roll
from riskexact.game.editions import RulesLike, read_rules
from riskexact.game.policies import Response
from riskexact.game.questions import RollQuestion
from riskexact.game.rules import Rules, matchup, require_numeric
from riskexact.rolls.by_throw import splits, splits_cost
from riskexact.rolls.methods import FEWER_DICE, mean_losses, require_rolls, roll_outcomes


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
